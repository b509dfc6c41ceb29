"""Declares the state and the settings of the `containerd` concern, which the node and the controller share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.change import Data
from ..core.typed import NotRequired, TypedDict
from . import runtime_programs, runtime_unit
from .guards import device_guard

if TYPE_CHECKING:
    #: What the CRI plugin reports, or should. The keys also stand in messages, so they are no identifiers.
    #: None means that this version of containerd does not report that setting.
    Live = TypedDict(
        "Live",
        {
            "default runtime": str,
            "guarded runtimes": list[str],
            "device guard": list[str],
            "default_runtime table": bool,
            "pause image": str | None,
            "systemd cgroups": list[str],
            "runtimes": list[str],
            "CNI folder": str,
            "registry folder": str | None,
            "mirrors": dict[str, list[str] | None] | None,
            "root": str | None,
        },
        total=False,
    )
else:
    Live = dict


class Import(TypedDict):
    """A file that config.toml imports. Its text is None when it does not exist."""

    path: str
    text: str | None


class Rehearsal(TypedDict):
    """What containerd would make of its settings at its next start."""

    #: What containerd itself says against them. Empty when it accepts them.
    rejection: str
    #: What is wrong with each file and program that the settings name.
    missing: dict[str, str]


class State(Rehearsal):
    service: Data
    #: config.toml, and its text.
    path: str
    text: str | None
    record: Data
    newer_than_daemon: bool
    edited_by_others: bool
    owed: NotRequired[list[str]]
    environment: Data
    #: Empty while containerd is not installed.
    version: list[int]
    flags: dict[str, list[str]]
    root_flag: str | None
    #: Whether config.toml is as its package shipped it.
    packaged: bool
    #: The text of each hosts.toml.
    hosts: dict[str, str | None]
    imports: list[Import]
    #: The imported files that hold settings of the CRI plugin.
    cri_imports: NotRequired[list[str]]
    #: None while no CRI plugin runs. `cri_failure` then has containerd's reason, if it gives one.
    live: Live | None
    cri_failure: str
    #: The names of the pods' running containers.
    pods: list[str]
    #: Why each snapshotter failed to load. Empty for one that works.
    snapshotters: dict[str, str]
    programs: runtime_programs.State
    unit: runtime_unit.State
    guard: NotRequired[device_guard.State]
    #: Docker's containers, where systemd restarts Docker along with containerd.
    docker_containers: list[Data]


class PlainChange(TypedDict):
    """The fields of a `Change`, in which form it travels from the controller to the node."""

    target: str
    summary: str
    diff: str
    consent: list[str]
    fault: str


class FileEdit(TypedDict):
    #: The checksum of the text from which the new one was made.
    base: str
    #: None removes the file.
    text: str | None
    changes: list[PlainChange]


class Edit(TypedDict, total=False):
    """The new files, as the controller has worked them out. It holds either a `problem` or the other keys."""

    problem: dict[str, str]
    files: dict[str, FileEdit]
    #: For each file, the record of our settings in it.
    owned: dict[str, list[Data]]
    #: What the daemon must report once it has loaded the files. The edit for a reset has none.
    expected: Live


class Settings(TypedDict):
    packages: list[str]
    source: NotRequired[Data | None]
    offline: NotRequired[bool]
    proxy: dict[str, str]
    mirrors: list[str]
    insecure: list[str]
    #: Empty for containerd's own default.
    data_root: str
    accelerator: NotRequired[Data]
    pause_image: str
    edit: NotRequired[Edit]
    logins: NotRequired[dict[str, str] | None]
    consent: NotRequired[list[str]]
    texts: NotRequired[dict[str, str]]
