"""Someone's own archive of images, put into the store that kubelet uses."""

from __future__ import annotations

from ..core import installers
from ..core.change import Change, Data
from ..core.consent import OPERATOR_SETTING
from ..core.system import wait_until
from . import images

observe = images.observe


def diff(state: Data, want: Data) -> list[Change]:
    """`images` gives each name the ids that it may have: Docker's two kinds of store differ on that."""
    found = state["ids"][want["runtime"]]
    return [
        Change(name, "Replace the image of that name", f"-{found[name]}\n+{ids[0]}", [OPERATOR_SETTING])
        if name in found
        else Change(name, "Load the image")
        for name, ids in want["images"].items()
        if found.get(name) not in ids
    ]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    with installers.staged(want["archive"]) as (archive, _):
        images.load(want["runtime"], archive)
    wait_until(lambda: not diff(observe(), want), 30)
