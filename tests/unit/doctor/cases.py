"""Cases for doctor, built by hand."""

from provision.doctor.case import Case
from provision.doctor.diagnosis import diagnose
from provision.findings import Finding

NOW, DAY, GPU = 1_800_000_000, 86400, "nvidia.com/gpu"
RUNNING = {"active": True, "log": ""}


def pod(key, node="w1", ready=False, **more):
    basics = {"key": key, "owner": key.rstrip("-0123456789"), "images": ["app"], "since": NOW - 600}
    return basics | {"node": node, "ready": ready, "phase": "Running" if node else "Pending"} | more


def crashing(key, message="", reason="CrashLoopBackOff", **more):
    container = {"name": "main", "image": "app:1", "reason": reason, "message": message}
    last_exit = "Error, exit code 1" if "Crash" in reason else ""
    return pod(key, containers=[container | {"last_exit": last_exit}], **more)


def workload(key, ready=1, **more):
    return {"key": key, "images": ["app"], "wanted": 1, "pods": 1, "ready": ready} | more


def hook(name, service, **more):
    return {"name": name, "service": service, "fails_closed": False, "backends": {"app": name}, "endpoints": 1} | more


def claim(key, storage_class="local-path", consumed=True, age=600):
    return {"key": key, "bound": False, "storage_class": storage_class, "consumed": consumed, "since": NOW - age}


class Site:
    """A healthy master and GPU worker, for a test to break."""

    def __init__(self):
        self.hosts = {
            name: {"name": name, "role": role, "address": address, "joined": True, "clock": NOW}
            | {"services": {"containerd": RUNNING, "kubelet": RUNNING}, "certificates": {"/a.crt": NOW + 300 * DAY}}
            for name, role, address in (("m1", "master", "198.51.100.11"), ("w1", "worker", "198.51.100.21"))
        }
        self.m1, self.w1 = self.hosts.values()
        self.w1 |= {"vendor": "nvidia", "usable": True, "found": 4, "healthy": 4, "resource": GPU}
        self.nodes = {
            name: {"key": name, "ready": True, "address": host["address"]} for name, host in self.hosts.items()
        }
        self.nodes["w1"]["offers"] = {GPU: 4}
        self.plugin = pod("kube-system/nvidia-device-plugin-1", ready=True)
        self.api = {"version": "v1.34.3", "taken": NOW, "served": ["policy/v1"], "pods": [self.plugin]}
        self.earlier = []

    def add(self, **parts):
        for name, value in parts.items():
            self.api[name] = self.api.get(name, []) + value if isinstance(value, list) else value
        return self

    def has(self, id, node="w1", severity="warning"):
        self.earlier.append(Finding(id, severity, node, "From the node's state."))
        return self

    @property
    def case(self):
        cluster = self.api if "error" in self.api else self.api | {"nodes": list(self.nodes.values())}
        return Case(hosts=list(self.hosts.values()), findings=self.earlier, cluster=cluster)

    def ids(self, asked=""):
        return [finding.id for finding in diagnose(self.case, asked) if asked or finding.id != "not-examined"]

    def only(self, asked=""):
        (finding,) = (finding for finding in diagnose(self.case, asked) if finding.id != "not-examined")
        assert finding.fix
        return finding
