"""Loads the user's own archive of images into the store that kubelet uses."""

from __future__ import annotations

from ..core import installers
from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.consent import OPERATOR_SETTING
from ..core.system import wait_until
from . import images

State = images.State
observe = images.observe


class Settings(BaseSettings):
    runtime: str
    archive: installers.Download
    #: For each name in the archive, the ids that the image may have: Docker's two kinds of store differ on that.
    images: dict[str, list[str]]


def diff(state: State, want: Settings) -> list[Change]:
    present = state["ids"][want["runtime"]]
    changes = []
    for name, ids in want["images"].items():
        if name not in present:
            changes.append(Change(name, "Load the image"))
        elif present[name] not in ids:
            shown = f"-{present[name]}\n+{ids[0]}"
            changes.append(Change(name, "Replace the image of that name", shown, [OPERATOR_SETTING]))
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    with installers.staged(want["archive"]) as (archive, _scratch):
        images.load(want["runtime"], archive)
    wait_until(lambda: not diff(observe(), want), 30)
