"""Declares what is known of any vendor's driver. Each vendor's `<vendor>_driver.State` adds its own keys."""

from __future__ import annotations

from typing import TYPE_CHECKING, Sequence

from ..core.typed import NotRequired, TypedDict

if TYPE_CHECKING:
    from typing_extensions import ReadOnly


class Device(TypedDict):
    """One accelerator, as its vendor's tool lists it."""

    index: int
    name: str
    #: "OK", or what the tool says is wrong.
    health: str
    healthy: bool
    #: The PCI address.
    bus: NotRequired[str]
    #: The number in the name of its device file, where that can differ from `index`.
    minor: NotRequired[str]
    memory_mib: NotRequired[int]


class Process(TypedDict):
    """A process that computes on an accelerator."""

    pid: int
    name: str
    #: The device's index. None when it is not known.
    device: int | None


class Holder(TypedDict):
    """A container or a process outside Kubernetes that holds accelerators."""

    name: str
    #: Their indexes. None when it may use any.
    devices: list[int] | None


class LastInstall(TypedDict):
    #: The names of the packages or files that we installed last.
    source: str
    #: The node has not rebooted since.
    this_boot: bool


class ToolStatus(TypedDict):
    """How asking the vendor's tool went."""

    #: It is installed.
    tool: bool
    hung: bool
    error: str


class DriverState(ToolStatus):
    """The `<vendor>_driver` part of a snapshot."""

    #: The version that runs. Empty unless the tool worked, like `devices` and `processes`.
    driver: str
    devices: ReadOnly[Sequence[Device]]
    processes: list[Process]
    last_install: LastInstall
    #: Only a snapshot has these two. `holders` is empty while the tool lists no device, and `unlisted_holders` then
    #: has those that were found without it.
    holders: NotRequired[list[Holder]]
    unlisted_holders: NotRequired[list[Holder]]


class PackageOrder(TypedDict):
    """What a driver needs from the package manager, where the packages' names depend on the node's sources."""

    #: Names to install as they are, such as the driver's.
    packages: list[str]
    #: The version of each of the vendor's packages that the node has.
    installed: dict[str, str]
    #: The version that runs. Empty where none does.
    driver: str
    #: The further parts that the node must end up with, whatever their packages are called.
    parts: list[str]
    #: Packages whose hold is ours, and must not keep them from being installed.
    lifted: NotRequired[list[str]]


class PackageSelection(TypedDict):
    """What the node's sources offer for a `PackageOrder`."""

    #: The driver's.
    version: str
    #: Each package's upstream version, or "" for any.
    packages: dict[str, str]
    #: For each part that nothing fits, what is offered in its place.
    lacking: dict[str, str]
