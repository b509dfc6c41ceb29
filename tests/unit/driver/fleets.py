"""Recorded snapshots of three nodes with an env.conf, for a test to alter and then resolve, check or plan."""

import json
from pathlib import Path

from provision.checks.sources import host_of
from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.host import raised_limits
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.kube import labels
from provision.cluster.plugins.module_utils.lifecycle import upkeep
from provision.cluster.plugins.module_utils.linux import daemon, distribution, systemd
from provision.cluster.plugins.module_utils.runtime.guards import device_guard
from provision.cluster.plugins.plugin_utils.artifacts import upkeep_program
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from provision.config import load
from provision.model.snapshot import Seen, Snapshot, targets
from provision.planning import plan
from provision.planning.precheck import run_checks
from provision.resolve import resolve

RECORDED = Path(__file__).parents[1] / "recorded"
HOSTS = {"198.51.100.11": "m1", "198.51.100.21": "w1", "198.51.100.22": "w2"}
#: What the nodes were built with.
SETTINGS = {
    "MASTERS": "198.51.100.11",
    "WORKERS": "198.51.100.21-22",
    "K8S_VERSION": "1.34.3",
    "IMAGE_REGISTRY": "registry.lab:5000",
    "INSECURE_REGISTRIES": "registry.lab:5000",
    "REGISTRY_MIRRORS": "http://registry.lab:5000",
    "PACKAGE_MIRROR": "https://files.lab/k8s/v1.34",
    "KUBEADM_IGNORE_PREFLIGHT": "NumCPU",
}
PUBLIC_SOURCES = dict.fromkeys(["IMAGE_REGISTRY", "INSECURE_REGISTRIES", "REGISTRY_MIRRORS", "PACKAGE_MIRROR"], "")
PROXY = "http://proxy.example.com:3128"
OPENEULER = 'NAME="openEuler"\nVERSION="22.03 (LTS-SP4)"\nID="openEuler"\nVERSION_ID="22.03"\n'
#: Each kind's PCI device id, subsystem, number of chips and board.
NPUS = {
    "a2": ("d802", "19e5:3002", 8, "0x38"),
    "a3": ("d803", "19e5:3003", 16, "0xb1"),
    "910": ("d801", "0200:0100", 8, "0x02"),
    "310p": ("d500", "0200:0100", 4, "0x64"),
}
#: A workload of each add-on, as the API shows it.
WORKLOADS = {
    "volcano": ("deployments", "volcano-system/volcano-scheduler", "vc-scheduler"),
    "mindcluster": ("daemonsets", "kube-system/ascend-device-plugin-daemonset", "ascend-k8sdeviceplugin"),
    "gpu_plugin": ("daemonsets", "kube-system/nvidia-device-plugin-daemonset", "k8s-device-plugin"),
}


def link(name, *addresses, mtu=1500):
    return {"name": name, "mtu": mtu, "up": True, "mac": "", "addresses": list(addresses)}


def failure(cause):
    return {"cause": cause, "evidence": "what the probe saw"}


def pci(vendor, kind, device, subsystem="0000:0000", driver="", slot=0):
    ids = dict(zip(("subsystem_vendor", "subsystem_device"), subsystem.split(":"), strict=True))
    return {
        "address": f"0000:{slot:02x}:00.0",
        "vendor": vendor,
        "class": kind,
        "device": device,
        "driver": driver,
        **ids,
    }


def port(address, link="UP", tls="0"):
    return {"address": address, "gateway": "", "link": link, "tls": tls}


class Fleet:
    def __init__(self, recording, folder):
        self.parts = json.loads((RECORDED / f"{recording}.json").read_text())
        self.m1, self.w1, self.w2 = (self.parts[name] for name in ("m1", "w1", "w2"))
        self.m1["facts"]["cpus"] = 2
        if self.m1["upkeep"]["program"]:
            # Its checksum changes with every edit of the node code.
            self.m1["upkeep"]["program"] = upkeep.checksum(upkeep_program.text())
        self.folder, self.settings, self.hosts = folder, dict(SETTINGS), dict(HOSTS)
        self.offsets, self.invitation, self.here = {}, None, ("m1", "master")

    def set(self, **settings):
        self.settings |= settings
        return self

    def on_its_own(self, name, role, host_ip="198.51.100.11"):
        """Local mode, on one of the nodes."""
        self.here = name, role
        return self.set(MASTERS="", WORKERS="", HOST_IP=host_ip)

    def host_vars(self, name, text):
        (self.folder / "host_vars").mkdir(exist_ok=True)
        (self.folder / f"host_vars/{name}.yml").write_text(text)

    def move(self, name, address):
        self.parts[name]["network"]["links"][1]["addresses"] = [address]
        self.hosts[address.split("/")[0]] = name

    def install(self, name, release, machine="x86_64"):
        """Give a node another system, by the text of its /etc/os-release."""
        parts, found = self.parts[name], systemd.parse_environment(release)
        parts["facts"] |= {"os": found, "machine": machine}
        parts["packages"]["family"] = distribution.family_of(found)
        return self

    def answer(self, name, source, **causes):
        """Record a source's probe by each route. An empty cause is a success."""
        hosts = [host_of(source).partition(":")[0]]
        routes = {
            route: {"failure": failure(cause) if cause else None, "hosts": hosts} for route, cause in causes.items()
        }
        self.parts[name]["routes"][source], self.parts[name]["probes"][source] = routes, probes.verdict(routes)

    def run_docker(self, name, *containers):
        """Give a node a Docker as it comes, with other people's containers."""
        state = self.parts[name]["docker"]
        state["service"] |= {"exists": True, "active": True, "enabled": True}
        state["version"] = [24, 0, 9]
        runc = {"path": "/usr/bin/runc", "version": "1.1.12", "error": ""}
        self.parts[name]["containerd"]["programs"]["runc"] = [runc]
        state["containers"] = [{"name": one, "pod": False, "restarts": False} for one in containers]
        return state

    def equip(self, name, kind, **state):
        """Give a node accelerators with a working driver, and return the driver's state."""
        parts, sound = self.parts[name], {"health": "OK", "healthy": True}
        if kind == "nvidia":
            parts["facts"]["pci"] += [pci("10de", "030200", "20b2", driver="nvidia", slot=slot) for slot in range(4)]
            devices = [{"index": index, "name": "NVIDIA A100 80GB", "memory_mib": 81920, **sound} for index in range(4)]
            part, own = "nvidia_driver", {"driver": "570.86.15", "device_files": True}
        else:
            device, subsystem, count, board = NPUS[kind]
            parts["facts"]["pci"] += [pci("19e5", "120000", device, subsystem, slot=slot) for slot in range(count)]
            devices = [{"index": index, "name": "Ascend", **sound} for index in range(count)]
            part, own = "ascend_driver", {"driver": "25.5.0", "board": board}
            self.settings = {"ASCEND_ACCEPT_EULA": "yes"} | self.settings
            self.m1["facts"] |= {"cpus": 64, "memory_kib": 256 << 20}
        parts["ungiven_devices"] = {"containers": []}
        parts[part] |= {"tool": True, "error": "", "devices": devices, **own, **state}
        return parts[part]

    def deploy(self, *roles, ours=True, tag="v26.1.0"):
        for kind, name, image in map(WORKLOADS.get, roles):
            workload = {"ours": ours, "image": f"registry.example.com/{image}:{tag}", "wanted": 1, "ready": 1}
            self.m1["cluster"][kind][name] = workload

    def registered(self, name):
        return self.m1["cluster"]["nodes"][name]

    def runs_version(self, version):
        self.m1["membership"]["static_pods"]["kube-apiserver"]["image"] = f"registry.lab:5000/kube-apiserver:v{version}"
        return self.set(K8S_VERSION=version)

    def settle(self, name):
        """Leave a built node's vendor runtime and its Node as an apply would."""
        desired, parts, registered = self.desired, self.parts[name], self.registered(name)
        node, state = next(node for node in desired.nodes if node.name == name), parts["containerd"]
        edit = containerd_edit(state, node.settings["containerd"])
        state["text"], state["record"]["owned"] = edit["files"][state["path"]]["text"], edit["owned"]
        state["live"] |= edit["expected"] | {"runtimes": edit["expected"]["systemd cgroups"]}
        guard = device_guard.texts(state, device_guard.named_in(state["text"]))
        state["guard"] = {
            "files": {path: daemon.checksum(text) for path, text in guard.items()},
            "python": state.get("guard", {}).get("python", "/usr/bin/python3"),
        }
        memlock = "/etc/systemd/system/containerd.service.d/00-provision-memlock.conf"
        state["unit"]["drop_ins"][memlock] = f"{files.HEADER}[Service]\nLimitMEMLOCK=infinity\n"
        state["unit"]["memory_limited"] = []
        text = files.HEADER + "".join(f"{key} = {value}\n" for key, value in raised_limits.INOTIFY.least.items())
        parts["host"]["inotify"] = {"limits": dict(raised_limits.INOTIFY.least), "file": text}
        parts["ascend_runtime"]["version"] = node.settings.get("ascend_runtime", {}).get("version", "")
        parts["nvidia_toolkit"]["installed"] = "nvidia_toolkit" in node.settings
        patch = labels._compare(name, registered, desired.labels[name])[1]
        for key in ("labels", "annotations"):
            registered[key] |= patch["metadata"][key]
        registered |= {"cordoned": "spec" in patch, "offers": {node.hardware.resource: node.hardware.healthy}}

    @property
    def config(self):
        path = self.folder / "env.conf"
        path.write_text("".join(f"{key}='{value}'\n" for key, value in self.settings.items() if value))
        return load(path, {})

    def observe(self, config=None):
        """The snapshot and the wanted state. A node that is not in `parts` did not answer."""
        config = config or self.config
        seen, unseen = [], []
        for target in targets(config, self.here[1]):
            name = self.hosts[target.entry.host] if target.entry else self.here[0]
            if name in self.parts:
                seen.append(Seen(target, self.parts[name], self.offsets.get(name, (0, 0))))
            else:
                unseen.append(target)
        snapshot = Snapshot(seen, unseen, self.invitation)
        return snapshot, resolve(config, snapshot)

    @property
    def desired(self):
        return self.observe()[1]

    def node(self, name):
        return next(node for node in self.desired.nodes if node.name == name)

    def findings(self):
        return run_checks(*self.observe())

    def found(self, id):
        """The severity and node of each finding with this id."""
        return [(finding.severity, finding.node) for finding in self.findings() if finding.id == id]

    def finding(self, id):
        (only,) = (finding for finding in self.findings() if finding.id == id)
        return only

    def steps(self):
        snapshot, desired = self.observe()
        steps = [step for node in desired.nodes for step in plan.for_node(node)[0]]
        steps += plan.for_labels(snapshot, desired, desired.labels)
        return steps + list(plan.for_devices(snapshot, desired, desired.labels, steps))
