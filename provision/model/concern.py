"""The declaration of a concern: something on a node that provision keeps as it should be."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from provision.catalogue import Platform, Release
from provision.cluster.plugins.module_utils.core.change import Change
from provision.cluster.plugins.module_utils.core.concern import Comparison
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.module_utils.linux.package_types import Manager, PackageSource
from provision.cluster.plugins.module_utils.vendors.accelerators import PackageOrders
from provision.config import Config
from provision.model.cluster_settings import ClusterSettings, Prospect
from provision.model.desired import Node, RoleSettings
from provision.model.feature import Feature

State = TypeVar("State")
Settings = TypeVar("Settings", bound=RoleSettings)
#: Packages by name, each with its version, or with "" for any.
Pins = dict[str, str]


@dataclass(frozen=True)
class PackageIndex:
    """A package manager on the controller that has read a platform's repositories, and how to run it."""

    manager: Manager
    options: list[str]
    environment: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Packages(Generic[Settings]):
    """What a concern installs. Precheck's rehearsal, the proxy's route and bundles all follow from this."""

    #: What the node still lacks. None when nothing is to be installed.
    lacking: Callable[[Node, Settings], Pins | None]
    #: What a bundle must hold for any node of a platform.
    for_bundle: Callable[[Prospect, Platform], Pins] = lambda prospect, platform: {}
    #: Further packages for a bundle, which can be chosen only once the repositories have been read.
    choose_for_bundle: Callable[[Prospect, PackageIndex], Pins] = lambda prospect, index: {}
    #: The candidates for one repository beyond the system's own, in the order of preference.
    sources: Callable[[Config, Release, Platform], list[PackageSource]] = lambda config, release, platform: []
    #: What the node must also work out as it rehearses the install.
    rehearsal: Callable[[Node, Settings], PackageOrders] = lambda node, settings: {}


@dataclass(frozen=True)
class Demands:
    """What a node's concerns need of it together."""

    #: The packages that it lacks, by role.
    packages: dict[str, Pins]
    #: The hosts of the sources in use that the proxy does not reach.
    direct_hosts: list[str]
    #: The UDP ports on which it serves the other nodes.
    udp_ports: list[int]


@dataclass(frozen=True)
class Inputs(Generic[State, Settings]):
    """The arguments of a concern's `diff`."""

    state: State
    settings: Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class Concern(Feature, Generic[State, Settings]):
    #: Its module of node code. The driver plans with the very `diff` that the role applies with.
    node: Comparison[State, Settings]
    #: Its part of the snapshot, where that has another name than the concern.
    part: str = ""
    #: Returns its role's settings for one node, or None where the node does not get the role.
    settings: Callable[[Node, ClusterSettings], Settings | None] = lambda node, cluster: None
    #: In place of `settings`, for a concern that serves the others. It is asked after them.
    settings_for_demands: Callable[[Node, ClusterSettings, Demands], Settings | None] | None = None
    packages: Packages[Settings] | None = None
    #: The UDP ports that the firewall must open to the other nodes.
    udp_ports: Callable[[Settings], list[int]] = lambda settings: []
    #: The images that it builds on the node, which are then not pulled.
    builds: Callable[[Node, ClusterSettings], list[str]] = lambda node, cluster: []
    #: The files that the controller copies to the node for these changes. They are fetched before anything changes.
    files: Callable[[Settings, list[Change]], list[Download]] = lambda settings, changes: []
    #: The files on the node that these changes write, beyond their targets. Precheck sees that none is immutable.
    also_writes: Callable[[list[Change]], Collection[str]] = lambda changes: ()
    #: The files that a bundle must hold for a kind of CPU.
    bundle_files: Callable[[Prospect, str], list[Download]] = lambda prospect, machine: []
    #: Returns the inputs as the role will meet them, given the changes that earlier roles have planned by name.
    foresee: Callable[[Inputs[State, Settings], Node, dict[str, list[Change]]], Inputs[State, Settings]] | None = None
    #: False: the node may join the cluster while this is held or has failed.
    needed_to_join: bool = True

    @property
    def part_name(self) -> str:
        return self.part or self.name

    def state(self, node: Node) -> State:
        return cast(State, node.seen.part(self.part_name))

    def get(self, node: Node) -> Settings | None:
        """Return its resolved settings on a node, or None where the node does not get the role."""
        return cast("Settings | None", node.settings.get(self.name))

    def of(self, node: Node) -> Settings:
        """Return its resolved settings on a node that is known to get the role."""
        return cast(Settings, node.settings[self.name])


def unpinned(names: Collection[str]) -> Pins:
    return dict.fromkeys(names, "")
