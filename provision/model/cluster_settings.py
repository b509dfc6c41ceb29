"""What is settled for the cluster as a whole. Each feature makes its own settings from this."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from provision.catalogue import Release
from provision.cluster.plugins.module_utils.kube.labels import WantedNode
from provision.cluster.plugins.module_utils.linux.daemon import VendorRuntime
from provision.config import Config
from provision.model.desired import Node, Storage
from provision.model.hardware import Hardware
from provision.model.registries import Repository
from provision.model.snapshot import Runtime, Snapshot
from provision.model.stack import Stack


@dataclass(frozen=True)
class Endpoint:
    """Where members find the API server."""

    #: As host:port.
    address: str = ""
    #: The master that tells the cluster of it. Empty where the endpoint is someone else's choice, and is left alone.
    publisher: str = ""
    #: The addresses that each node's HAProxy leads to.
    masters: tuple[str, ...] = ()
    #: The address that keepalived keeps on a healthy master.
    floating: str = ""


@dataclass(frozen=True)
class Peers:
    """Where the cluster's members are."""

    subnets: list[str]
    #: The members that are in none of those, and whose subnet is not known.
    strays: list[str]
    several_masters: bool


@dataclass(frozen=True)
class NodeImages:
    """The images of Kubernetes and of the add-ons that one node needs."""

    pulled: list[str]
    built: list[str]


@dataclass(frozen=True)
class Choices:
    """Which add-ons a cluster gets. This much can be said with no node in sight."""

    config: Config
    release: Release
    stack: Stack
    storage: Storage
    #: False where someone else installed the pod network.
    own_network: bool
    #: How many copies of Calico's Typha run.
    typha_replicas: int = field(default=0, kw_only=True)


@dataclass(frozen=True)
class Prospect:
    """Every cluster that an env.conf may turn out to describe: what `images` lists, and a bundle holds."""

    config: Config
    release: Release
    #: One for each kind of hardware that its nodes may have.
    choices: list[Choices]
    runtimes: list[Runtime]

    def may_have(self, vendor: str) -> bool:
        return any(vendor in choices.stack.vendors for choices in self.choices)


@dataclass(frozen=True)
class ClusterSettings(Choices):
    fleet: Snapshot
    #: They have their names, addresses and hardware, and no settings yet.
    nodes: list[Node]
    #: By Node name. One that does not answer, or is in doubt, is as its Node remembers it.
    hardware: dict[str, Hardware]
    pod_cidr: str
    service_cidr: str
    peers: Peers
    endpoint: Endpoint
    #: The name of the master that serves this run, and founds the cluster if there is none yet.
    founder: str
    #: The cluster is, and is to stay, one machine.
    one_machine: bool
    repository: Repository
    #: Each add-on's images, by their short names.
    images: dict[str, dict[str, str]]
    #: Each image's name at its maker, by its name in this cluster.
    originals: dict[str, str]
    verify_image: str
    #: The API server needs mutating admission policies for the pods of some vendor's devices.
    mutating_policies: bool
    vendor_runtimes: dict[str, VendorRuntime]
    #: Each vendor's `rdma_modules`, by its name.
    rdma_modules: dict[str, Callable[[Node, list[str]], list[str]]]
    #: Labels, taints and annotations by Node name.
    labels: dict[str, WantedNode]
    #: By alias. They follow from all of the above, and are there by the time that a concern is asked for its settings.
    node_images: dict[str, NodeImages] = field(default_factory=dict)

    @cached_property
    def masters(self) -> list[Node]:
        return [node for node in self.nodes if node.is_master]

    @property
    def master_machine(self) -> str:
        """The kind of CPU of the first master, whose copy of a manifest serves for all."""
        return self.masters[0].platform.machine

    @property
    def is_adopted(self) -> bool:
        return any(master.seen.adopted for master in self.masters)

    @cached_property
    def kubernetes_images(self) -> dict[str, str]:
        return self.repository.images(self.release)

    def images_of(self, node: Node) -> NodeImages:
        return self.node_images[node.seen.target.alias]

    def has_control_plane(self, node: Node) -> bool:
        """Whether a node is a master that has joined, or that founds the cluster."""
        return node.is_master and (node.seen.joined or node.name == self.founder)
