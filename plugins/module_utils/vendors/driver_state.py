"""Declares what is known of any vendor's driver. Each vendor's `<vendor>_driver.State` adds its own keys."""

from __future__ import annotations

from typing import Sequence

from ..core.installers import LastInstall
from ..core.typed import NotRequired, ReadOnly, TypedDict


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


class ToolStatus(TypedDict):
    """How asking the vendor's tool went."""

    #: It is installed.
    tool: bool
    hung: bool
    error: str


class Holders(TypedDict, total=False):
    """Who holds the devices. A driver's own `observe` leaves these out, and the snapshot adds them."""

    #: Empty while the vendor's tool lists no device.
    holders: list[Holder]
    #: Those that were then found without the tool.
    unlisted_holders: list[Holder]


class DriverState(ToolStatus, Holders):
    """The `<vendor>_driver` part of a snapshot."""

    #: The version that runs. Empty unless the tool worked, like `devices` and `processes`.
    driver: str
    devices: ReadOnly[Sequence[Device]]
    processes: list[Process]
    last_install: LastInstall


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
