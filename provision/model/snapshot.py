"""The nodes that env.conf names, and what one look at them showed."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import yaml

from provision.cluster.plugins.module_utils.inspection.snapshot import Parts
from provision.cluster.plugins.module_utils.kube import cluster, static_pods
from provision.cluster.plugins.module_utils.kube.cluster import RegisteredNode, Workload
from provision.config import Config, NodeEntry

NodeRole = Literal["master", "worker"]
Runtime = Literal["docker", "containerd"]


@dataclass(frozen=True)
class Target:
    """A node before we have seen it."""

    #: Its name in the inventory, until its own is known.
    alias: str
    role: NodeRole
    #: None for the machine that we run on.
    entry: NodeEntry | None
    config: Config
    given_name: str | None = None

    @property
    def aliases(self) -> set[str]:
        """The names and addresses by which env.conf lets the user call it."""
        return {self.alias, *([self.entry.host, self.entry.host.lower()] if self.entry else [])}


def targets(config: Config, local_role: NodeRole = "master", local_name: str | None = None) -> list[Target]:
    """Return the nodes that env.conf lists, masters first. In local mode that is this machine alone."""
    if config.local:
        return [Target("localhost", local_role, None, config.for_node(local_name or ""), local_name)]

    def target(entry: NodeEntry, role: NodeRole) -> Target:
        alias = entry.name or (f"{entry.host}-{entry.port}" if entry.port else entry.host)
        return Target(alias, role, entry, config.for_entry(entry), entry.name)

    masters = [target(entry, "master") for entry in config.masters]
    return masters + [target(entry, "worker") for entry in config.workers]


@dataclass(frozen=True)
class Seen:
    """A node that has answered."""

    target: Target
    parts: Parts
    #: The node's clock is ahead of ours by a number of seconds between these two.
    offset: tuple[float, float] = (0, 0)

    def part(self, name: str) -> Any:
        """Return a part by a name that a declaration gives. That declaration also gives its type."""
        return cast(Mapping[str, Any], self.parts)[name]

    @property
    def joined(self) -> bool:
        return self.parts["membership"]["joined"]

    @property
    def has_packages(self) -> bool:
        """Whether kubelet's package is known to be installed. A full disk may keep the look from telling."""
        return "packages" in self.parts and "kubelet" in self.parts["packages"]["installed"]

    @property
    def adopted(self) -> bool:
        """Whether someone else made it part of its cluster. What works there is kept in place of our defaults."""
        return bool(self.parts.get("adopted"))

    @property
    def versions(self) -> dict[str, str]:
        """Those of its system and its kernel, named as in `cluster.Versions`. They are known without the API."""
        facts = self.parts["facts"]
        return {"system": facts["os"].get("PRETTY_NAME", ""), "kernel": facts["kernel"]}

    @property
    def addresses(self) -> list[str]:
        return [address.split("/")[0] for link in self.parts["network"]["links"] for address in link["addresses"]]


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
    def from_static_pods(cls, pods: Mapping[str, static_pods.StaticPod]) -> "Running | None":
        settings = static_pods.cluster_settings(pods)
        return cls(**settings) if settings else None

    @classmethod
    def from_kubeadm_config(cls, text: str) -> "Running | None":
        if not (config := yaml.safe_load(text)):
            return None
        return cls(
            version=config["kubernetesVersion"].lstrip("v").split("-")[0],
            pod_cidr=config["networking"].get("podSubnet", "").split(",")[0],
            service_cidr=config["networking"].get("serviceSubnet", "").split(",")[0],
            image_repository=config["imageRepository"],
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
    #: Those that did not answer.
    unseen: list[Target] = field(default_factory=list)
    invitation: Invitation | None = None
    #: What an upgrade or a restore is about to make of the cluster.
    assumed: Running | None = None
    #: The alias of a node that is being removed.
    leaving: str = ""
    #: The Nodes that are left alone for that reason. Their machines are among `unseen`, unless only they reach the API.
    in_maintenance: frozenset[str] = frozenset()
    #: Why this machine could not get Typha's manifest, if it has tried in vain.
    typha_failure: str = ""

    @functools.cached_property
    def masters(self) -> list[Seen]:
        return [node for node in self.nodes if node.target.role == "master"]

    @functools.cached_property
    def master(self) -> Seen | None:
        """The one that serves this run: the first whose API server answers, else the first with most of a cluster."""

        def fitness(node: Seen) -> tuple[bool, ...]:
            membership = node.parts["membership"]
            is_staying = node.target.alias != self.leaving
            api_answers = node.joined and "nodes" in (node.parts["cluster"] or {})
            is_founding = membership["unfinished"] == "init"
            return is_staying, api_answers, node.joined, is_founding, bool(membership["static_pods"])

        return max(self.masters, key=fitness, default=None)

    @property
    def api(self) -> cluster.State:
        """What the API server said. It is empty with no cluster, and has only `error` when the server is silent."""
        node = self.master or next((node for node in self.nodes if node.target.entry is None), None)
        return (node.parts["cluster"] if node else None) or {}

    @property
    def registered(self) -> dict[str, RegisteredNode]:
        """The cluster's Nodes by name. Empty also when the API server is down."""
        return self.api.get("nodes", {})

    def node_count(self, config: Config) -> int:
        """Count the cluster's nodes, silent ones and those yet to join included. An older env.conf may list fewer."""
        return max(len(config.masters) + len(config.workers), len(self.registered))

    def config_of(self, name: str, config: Config) -> Config:
        """Return the settings of a Node that only the API tells of."""
        registered = self.registered.get(name)
        return config.for_node(registered["address"] if registered else "").for_node(name)

    @property
    def workloads(self) -> dict[str, Workload]:
        """The cluster's DaemonSets and Deployments, by namespace/name."""
        return self.api.get("daemonsets", {}) | self.api.get("deployments", {})

    @property
    def authority(self) -> str:
        """The fingerprint of the CA, which tells one cluster from another. Empty while no master has one."""
        return self.master.parts["membership"]["authorities"].get("ca.crt", "") if self.master else ""

    @property
    def running(self) -> Running | None:
        if self.assumed:
            return self.assumed
        if self.master:
            return Running.from_static_pods(self.master.parts["membership"]["static_pods"])
        from_the_api = Running.from_kubeadm_config(self.api.get("kubeadm", ""))
        return from_the_api or (self.invitation.running if self.invitation else None)
