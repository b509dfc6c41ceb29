"""Declares the state and the settings of the `docker` concern, which several files share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.change import Data
from ..core.typed import NotRequired, TypedDict
from . import runtime_unit
from .guards import device_guard

if TYPE_CHECKING:
    #: What the running Docker reports. The keys are those of daemon.json, so they are no identifiers.
    Live = TypedDict(
        "Live",
        {
            "registry-mirrors": list[str],
            "insecure-registries": list[str],
            "labels": list[str],
            "live-restore": bool,
            "debug": bool,
            "runtimes": list[str],
            "runtimes' programs": NotRequired[dict[str, str]],
            "cgroup-driver": str,
            "default-runtime": str,
            "log-driver": str,
            "storage-driver": str,
            "containerd-snapshotter": bool,
            "data-root": str,
            "swarm": NotRequired[bool],
        },
    )
else:
    Live = dict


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


class State(Rehearsal):
    service: Data
    #: daemon.json, and its text.
    path: str
    text: str | None
    record: Data
    newer_than_daemon: bool
    edited_by_others: bool
    owed: NotRequired[list[str]]
    environment: Data
    #: Empty while Docker is not installed.
    version: list[int]
    #: The flags and the data root of the next start. The data root is None while daemon.json is invalid.
    flags: dict[str, list[str]]
    data_root: str | None
    #: None while Docker is stopped, or does not answer. `error` then says why it does not.
    live: Live | None
    error: str
    containers: list[Data]
    #: The oldest API that the running Docker serves. Only Docker 29 and later is asked.
    minimum_api: str
    unit: runtime_unit.State
    guard: NotRequired[device_guard.State]


class Settings(TypedDict):
    packages: list[str]
    source: NotRequired[Data | None]
    offline: NotRequired[bool]
    proxy: dict[str, str]
    mirrors: list[str]
    insecure: list[str]
    #: Empty for Docker's own default.
    data_root: str
    accelerator: NotRequired[Data]
    #: Whether kubelet 1.23 calls Docker itself.
    dockershim: NotRequired[bool]
    logins: NotRequired[dict[str, str] | None]
    consent: NotRequired[list[str]]
    texts: NotRequired[dict[str, str]]
