"""Pins a bundle's images in containerd, so that kubelet does not delete what an offline node cannot pull again."""

from __future__ import annotations

from ..core import files
from ..core.change import Change, Data, some
from ..core.system import attempt, run

RECORD, TARGET = "image_pins", "image pins"
_LABEL = ("ctr", "--namespace=k8s.io", "images", "label")
_KEY = "io.cri-containerd.pinned"


def observe() -> list[str]:
    """The names that we have pinned. An older containerd takes the label, and does not report it over CRI."""
    return list(files.load_record(RECORD).get("images", []))


def diff(pinned: list[str], want: Data, lacking: list[str]) -> list[Change]:
    """An image that is loaded again has lost its pin. Without a bundle the pins stay: missing is not unwanted."""
    bundled = list(want.get("bundled") or {})
    if want["runtime"] != "containerd" or not bundled:
        return []
    due = [name for name in bundled if name not in pinned or name in lacking]
    outdated = [name for name in pinned if name not in bundled]
    changes = [Change(TARGET, "Pin the bundle's images", some(due), step=("pin", due))] if due else []
    return changes + removal(outdated)


def removal(names: list[str]) -> list[Change]:
    return [Change(TARGET, "Let kubelet delete these images", some(names), step=("unpin", names))] if names else []


def apply(changes: list[Change]) -> None:
    pinned = set(observe())
    for action, names in (change.step for change in changes):
        for name in names:
            if action == "pin":
                run(*_LABEL, name, f"{_KEY}=pinned")
            else:
                # It may have been deleted by hand.
                attempt(*_LABEL, name, f"{_KEY}=")
        pinned = pinned.union(names) if action == "pin" else pinned.difference(names)
        files.save_record(RECORD, {"images": sorted(pinned)})
