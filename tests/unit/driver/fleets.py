"""Recorded snapshots of three nodes with an env.conf, for a test to alter and then resolve, check or plan."""

import json
from pathlib import Path

from provision import plan
from provision.checks import run_checks
from provision.config import load
from provision.resolve import resolve
from provision.snapshot import Seen, Snapshot, targets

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
    "PACKAGE_MIRROR": "http://files.lab/k8s/v1.34",
    "KUBEADM_IGNORE_PREFLIGHT": "NumCPU",
}
PUBLIC_SOURCES = dict.fromkeys(["IMAGE_REGISTRY", "INSECURE_REGISTRIES", "REGISTRY_MIRRORS", "PACKAGE_MIRROR"], "")
PROXY = "http://proxy.example.com:3128"


def link(name, *addresses, mtu=1500):
    return {"name": name, "mtu": mtu, "up": True, "mac": "", "addresses": list(addresses)}


def failure(cause):
    return {"cause": cause, "evidence": "what the probe saw"}


class Fleet:
    def __init__(self, recording, folder):
        self.parts = json.loads((RECORDED / f"{recording}.json").read_text())
        self.m1, self.w1, self.w2 = (self.parts[name] for name in ("m1", "w1", "w2"))
        self.m1["facts"]["cpus"] = 2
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

    def run_docker(self, name, *containers):
        """Give a node a Docker as it comes, with other people's containers."""
        state = self.parts[name]["docker"]
        state["service"] |= {"exists": True, "active": True, "enabled": True}
        state["version"] = [24, 0, 9]
        state["containers"] = [{"name": one, "pod": False, "restarts": False} for one in containers]
        return state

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
        return steps + list(plan.for_labels(snapshot, desired, desired.labels))
