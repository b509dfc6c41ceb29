"""Pins a bundle's images in containerd, so that kubelet does not delete what an offline node cannot pull again."""

from __future__ import annotations

from ..core import files
from ..core.change import Change, some
from ..core.system import attempt, run
from ..core.typed import NotRequired, TypedDict
from .crictl import CTR

RECORD = "image_pins"
TARGET = "image pins"
_LABEL = "io.cri-containerd.pinned"


class Settings(TypedDict):
    """The part of the `images` role's settings that decides the pins."""

    runtime: str
    #: For each image that the bundle gives, its name in the bundle.
    bundled: NotRequired[dict[str, str]]


def observe() -> list[str]:
    """Return the names that we have pinned, from our record. An older containerd does not report pins over CRI."""
    return list(files.load_record(RECORD).get("images", []))


def diff(pinned: list[str], want: Settings, lacking: list[str]) -> list[Change]:
    """Pin the bundle's images, and unpin those of an earlier bundle.

    An image that is loaded again has lost its pin. Without a bundle the pins stay: missing is not unwanted.
    """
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
    for change in changes:
        action, names = change.step
        for name in names:
            if action == "pin":
                run(*CTR, "images", "label", name, f"{_LABEL}=pinned")
                pinned.add(name)
            else:
                # It may have been deleted by hand.
                attempt(*CTR, "images", "label", name, f"{_LABEL}=")
                pinned.discard(name)
        files.save_record(RECORD, {"images": sorted(pinned)})
