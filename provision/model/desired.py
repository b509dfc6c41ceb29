"""The wanted state, with every `auto` settled. It is the only source of role variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import IPv4Interface

from provision.catalogue import Platform, Release, platform
from provision.cluster.plugins.module_utils.inspection.snapshot import Parts
from provision.cluster.plugins.module_utils.kube.labels import WantedNode
from provision.config import Config
from provision.model.hardware import Hardware, Standing
from provision.model.snapshot import NodeRole, Runtime, Seen
from provision.model.stack import Stack

#: Any role's settings. The feature's declaration gives them their own type: `DOCKER.of(node)`.
RoleSettings = Mapping[str, object]


@dataclass(frozen=True)
class Node:
    seen: Seen = field(repr=False)
    config: Config = field(repr=False)
    name: str
    address: IPv4Interface
    #: The network interface that has this address.
    link: str
    runtime: Runtime
    hardware: Hardware
    standing: Standing = field(default_factory=Standing)
    #: The settings of each Ansible role that this node gets, in the order in which they run.
    settings: dict[str, RoleSettings] = field(default_factory=dict)
    #: The URLs of proxies and registries that hold a login. They are secrets, and travel apart.
    logins: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def parts(self) -> Parts:
        """What the look at this node showed."""
        return self.seen.parts

    @property
    def role(self) -> NodeRole:
        return self.seen.target.role

    @property
    def is_master(self) -> bool:
        return self.role == "master"

    @property
    def ip(self) -> str:
        return str(self.address.ip)

    @cached_property
    def platform(self) -> Platform:
        return platform(self.parts["facts"])

    @property
    def own_file(self) -> str:
        """The file in which the user sets a key for this node alone."""
        return "env.conf" if self.config.local else f"host_vars/{self.name}.yml"

    def ignores(self, preflight_check: str) -> bool:
        """Whether env.conf tells kubeadm to ignore one of its checks here."""
        ignored = {name.lower() for name in self.config.kubeadm_ignore_preflight}
        return "all" in ignored or preflight_check.lower() in ignored


@dataclass(frozen=True)
class Storage:
    #: The provisioner that we install.
    kind: str = "none"
    #: The class that STORAGE promises, whoever made it.
    class_name: str = ""
    #: A workload of the wanted provisioner that someone else installed.
    foreign: str = ""
    foreign_class: bool = False
    #: The class that stays the default in place of ours.
    other_default: str = ""
    #: The volumes of each provisioner of ours that is no longer wanted, and stays for them.
    kept: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Leniency:
    """What a run tries to get for an add-on, and goes on without."""

    #: If this is not empty, a manifest that cannot be had is only a warning, whose fix ends with these words.
    if_unavailable: str = ""
    #: By Node, the images that kubelet will pull by itself. The node only tests their sources.
    images: dict[str, list[str]] = field(default_factory=dict)
    #: By Node, a resource that the run waits a little for.
    resources: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Desired:
    config: Config = field(repr=False)
    release: Release
    pod_cidr: str
    service_cidr: str
    nodes: list[Node]
    #: The settings of each add-on's role.
    addons: dict[str, RoleSettings]
    #: Labels, taints and annotations by Node name.
    labels: dict[str, WantedNode]
    #: The workloads, as patterns of namespace/name, that must run before the cluster counts as ready.
    workloads: list[str]
    #: By Node name, also for the workers that a master in local mode knows only by their report.
    hardware: dict[str, Hardware]
    stack: Stack
    #: The resource that each Node must offer before the cluster counts as ready.
    devices: dict[str, str]
    #: The schedulers that must work by then.
    schedulers: list[str]
    #: For each Node that is, or will be, cordoned because others hold its devices: those holders.
    shared: dict[str, list[str]]
    #: The uids of the device plugins' pods on each Node.
    plugin_pods: dict[str, list[str]]
    #: For Kubernetes and each add-on, every source's names for its images, in the order of preference.
    candidates: dict[str, list[dict[str, str]]]
    #: Each image's name at its maker, by its name in this cluster.
    originals: dict[str, str]
    pause_image: str
    verify_image: str
    storage: Storage
    #: What local-path runs to make a volume. Empty without that provisioner.
    helper_image: str
    #: Where members find the API, as host:port.
    endpoint: str
    #: The one among `nodes` that serves this run, or founds the cluster.
    master: Node | None
    #: The Nodes in maintenance. Nothing waits for them.
    left_alone: frozenset[str] = frozenset()
    #: By add-on.
    leniency: dict[str, Leniency] = field(default_factory=dict)

    @property
    def hoped_for(self) -> dict[str, str]:
        """The resource that each Node should offer too, though the cluster counts as ready without it."""
        return {name: resource for addon in self.leniency.values() for name, resource in addon.resources.items()}

    @cached_property
    def masters(self) -> list[Node]:
        return [node for node in self.nodes if node.is_master]

    @cached_property
    def unknown(self) -> frozenset[str]:
        """The nodes whose accelerators this look could not tell."""
        return frozenset(node.name for node in self.nodes if node.standing.unknown)

    @property
    def gateway(self) -> Node | None:
        """The node that talks to the API: the master, or a worker on its own with kubelet's credentials."""
        return self.master or (self.nodes[0] if self.config.local and self.nodes else None)

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        return {node.name: node for node in reversed(self.nodes)}

    def node_named(self, name: str) -> Node | None:
        """Return the first node of that name."""
        return self._by_name.get(name)
