"""The nodes that env.conf names, and what one look at them showed."""

import functools
from dataclasses import dataclass, field
from typing import Literal

import yaml

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube import static_pods
from provision.config import Config, NodeEntry

Role = Literal["master", "worker"]


@dataclass(frozen=True)
class Target:
    """A node before we have seen it. `entry` is None for the machine that we run on."""

    alias: str
    role: Role
    entry: NodeEntry | None
    config: Config
    given_name: str | None = None


def targets(config: Config, local_role: Role = "master", local_name: str | None = None) -> list[Target]:
    if config.local:
        return [Target("localhost", local_role, None, config.for_node(local_name or ""), local_name)]
    listed: list[tuple[Role, tuple[NodeEntry, ...]]] = [("master", config.masters), ("worker", config.workers)]
    found = []
    for role, entries in listed:
        for entry in entries:
            alias = entry.name or (f"{entry.host}-{entry.port}" if entry.port else entry.host)
            found.append(Target(alias, role, entry, config.for_entry(entry), entry.name))
    return found


@dataclass(frozen=True)
class Seen:
    """`parts` is what `module_utils/snapshot.py` returned. The node's clock is ahead of ours by within `offset`."""

    target: Target
    parts: Data
    offset: tuple[float, float] = (0, 0)

    def __getitem__(self, part: str) -> Data:
        found: Data = self.parts[part]
        return found

    @property
    def joined(self) -> bool:
        return bool(self["membership"]["joined"])

    @property
    def has_packages(self) -> bool:
        """kubelet's package is known to be installed. A full disk may keep the look from telling."""
        return "packages" in self.parts and "kubelet" in self["packages"]["installed"]

    @property
    def adopted(self) -> bool:
        """Someone else made it part of its cluster, so what works there is kept in place of our defaults."""
        return bool(self.parts.get("adopted"))

    @property
    def addresses(self) -> list[str]:
        return [own.split("/")[0] for link in self["network"]["links"] for own in link["addresses"]]


@dataclass(frozen=True)
class Running:
    """The settings of a cluster that exists already."""

    version: str
    pod_cidr: str
    service_cidr: str
    image_repository: str
    #: Only a backup gives it. Empty where it was that of the one master.
    endpoint: str = ""
    #: The tag of etcd's image. Empty where no master was seen to run one.
    etcd: str = ""

    @classmethod
    def from_static_pods(cls, pods: Data) -> "Running | None":
        found = static_pods.cluster_settings(pods)
        return cls(**found) if found else None

    @classmethod
    def from_kubeadm_config(cls, text: str) -> "Running | None":
        if not (config := yaml.safe_load(text)):
            return None
        ranges = [config["networking"].get(key, "").split(",")[0] for key in ("podSubnet", "serviceSubnet")]
        return cls(
            config["kubernetesVersion"].lstrip("v").split("-")[0], ranges[0], ranges[1], config["imageRepository"]
        )


@dataclass(frozen=True)
class Invitation:
    """What a join line shows of its cluster, to a worker that has no other way in."""

    running: Running | None
    authority: str
    #: The address of the Node that has this worker's name, if there is one.
    name_holder: str | None
    #: How far this machine's clock is ahead of the API server's.
    clock_offset: float = 0


@dataclass(frozen=True)
class Snapshot:
    nodes: list[Seen]
    unseen: list[Target] = field(default_factory=list)
    invitation: Invitation | None = None
    #: What an upgrade or a restore is about to make of the cluster.
    assumed: Running | None = None
    #: The alias of a node that is being removed.
    leaving: str = ""

    @property
    def masters(self) -> list[Seen]:
        return [node for node in self.nodes if node.target.role == "master"]

    @functools.cached_property
    def master(self) -> Seen | None:
        """The one that serves this run: the first whose API server answers, else the first with most of a cluster."""

        def fitness(node: Seen) -> tuple[bool, ...]:
            answers, member = "nodes" in (node.parts["cluster"] or {}), node["membership"]
            founding = member["unfinished"] == "init"
            return (
                node.target.alias != self.leaving,
                answers and node.joined,
                node.joined,
                founding,
                bool(member["static_pods"]),
            )

        return max(self.masters, key=fitness, default=None)

    @property
    def api(self) -> Data:
        """What the API server said: empty with no cluster, and only an `error` when it did not answer."""
        node = self.master or next((node for node in self.nodes if node.target.entry is None), None)
        return (node and node.parts["cluster"]) or {}

    @property
    def authority(self) -> str:
        """The fingerprint of the CA, which tells one cluster from another. Empty while no master has one."""
        return str(self.master["membership"]["authorities"].get("ca.crt", "")) if self.master else ""

    @property
    def running(self) -> Running | None:
        if self.assumed:
            return self.assumed
        if self.master:
            return Running.from_static_pods(self.master["membership"]["static_pods"])
        known = Running.from_kubeadm_config(self.api.get("kubeadm", ""))
        return known or (self.invitation.running if self.invitation else None)
