"""Declares how a concern tells `reset` what to take off a node."""

from __future__ import annotations

import enum
import os
from dataclasses import dataclass
from functools import partial
from typing import Callable, Iterable

from . import files
from .change import Change, Data
from .typed import NotRequired, TypedDict


class Order(TypedDict):
    """The settings of the `reset` module."""

    pod_cidr: str
    #: The kind of consent that every change waits for. It also tells `reset` from `remove`.
    kind: str
    consent: NotRequired[list[str]]
    #: containerd's files without our settings. Its type belongs to `runtime/`, a layer above this one.
    edit: NotRequired[Data]


class Stage(enum.IntEnum):
    """When a removal is carried out. Within a stage, the order is that of the list of concerns."""

    SERVICES = 1
    #: No service of ours reads them any more.
    FILES = 2
    #: No file of ours overrides the host's earlier settings any more.
    HOST = 3


@dataclass(frozen=True)
class Removal:
    """Some changes to show, and the function that makes them. It is not called when there are none."""

    changes: list[Change]
    carry_out: Callable[[], object]
    stage: Stage = Stage.SERVICES


def remove_file(path: str) -> None:
    files.write(path, None, files.read(path))


def file_removals(paths: Iterable[str]) -> list[Removal]:
    """Return a removal for each of these files of ours that exists."""
    return [
        Removal([Change(path, "Remove our file")], partial(remove_file, path), Stage.FILES)
        for path in paths
        if os.path.exists(path)
    ]
