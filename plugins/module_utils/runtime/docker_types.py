"""Declares the state and the settings of the `docker` concern, which several files share."""

from __future__ import annotations

from typing import List

from ..core import owned
from ..core.typed import NotRequired, TypedDict
from ..linux import containers, daemon
from . import runtime_unit
from .guards import device_guard

#: What the running Docker reports. Most keys are those of daemon.json.
Live = TypedDict(
    "Live",
    {
        "registry-mirrors": "list[str]",
        "insecure-registries": "list[str]",
        "labels": "list[str]",
        "live-restore": bool,
        "debug": bool,
        "runtimes": "list[str]",
        "runtimes' programs": NotRequired["dict[str, str]"],
        "cgroup-driver": str,
        "default-runtime": str,
        "log-driver": str,
        "storage-driver": str,
        "containerd-snapshotter": bool,
        "data-root": str,
        "swarm": NotRequired[bool],
    },
)
#: What Docker would report after its next start. None means that it keeps what it has.
Expected = TypedDict(
    "Expected",
    {
        "registry-mirrors": "list[str]",
        "insecure-registries": "list[str]",
        "labels": "list[str]",
        "live-restore": bool,
        "debug": bool,
        "runtimes": "list[str]",
        "runtimes' programs": "dict[str, str]",
        "cgroup-driver": "str | None",
        "default-runtime": str,
        "log-driver": str,
        "storage-driver": "str | None",
        "containerd-snapshotter": "bool | None",
        "data-root": NotRequired["str | None"],
    },
)


class NextStart(daemon.VersionedState[List[owned.Entry]]):
    """What Docker will start from. `path` and `text` are those of daemon.json."""

    flags: dict[str, list[str]]
    #: None while daemon.json is invalid.
    data_root: str | None


class StoreMount(TypedDict):
    """The file system that holds the data root."""

    type: str
    options: list[str]


class Rehearsal(TypedDict):
    """What Docker would make of its settings at its next start."""

    #: What Docker's own validator says against them. Empty when it accepts them, or has no validator.
    rejection: str
    #: The options in use that `docker_keys` lacks and this Docker may have.
    own_options: list[str]
    has_plugins: bool
    store_mount: StoreMount | None
    #: What is wrong with each file and program that the settings name.
    missing: dict[str, str]


class State(NextStart, Rehearsal):
    #: None while Docker is stopped, or does not answer. `error` then says why it does not.
    live: Live | None
    error: str
    containers: list[containers.Container]
    #: The oldest API that the running Docker serves. Only Docker 29 and later is asked.
    minimum_api: str
    unit: runtime_unit.State
    guard: NotRequired[device_guard.State]


class StateAtReset(State):
    #: The runtimes that containers outside Kubernetes were made with.
    in_use: list[str]


class Settings(runtime_unit.Settings):
    mirrors: list[str]
    insecure: list[str]
    #: Empty for Docker's own default.
    data_root: str
