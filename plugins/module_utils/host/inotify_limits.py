"""Raises the limits on inotify watches and instances on accelerator nodes. A higher limit is never lowered.

The limits are per user, and kubelet, the runtime and most pods all run as root.
"""

from __future__ import annotations

from ..core import files
from ..core.change import Change
from ..core.typed import TypedDict
from . import sysctl_files

# The name sorts after the distributions' files, and before those in which operators set a higher limit.
FILE = "/etc/sysctl.d/60-provision-inotify.conf"
INSTANCES, WATCHES = "fs.inotify.max_user_instances", "fs.inotify.max_user_watches"
LEAST = {INSTANCES: 8192, WATCHES: 524288}


class State(TypedDict):
    #: By sysctl, the limits in force.
    limits: dict[str, int]
    #: The text of `FILE`.
    file: str | None


def limits() -> dict[str, int]:
    """Return the limits in force. A kernel without inotify has none."""
    texts = {name: sysctl_files.in_force(name) for name in LEAST}
    return {name: int(text) for name, text in texts.items() if text}


def observe() -> State:
    return {"limits": limits(), "file": files.read(FILE)}


def too_low(key: str, value: str) -> bool:
    """Tell whether a line of a sysctl file sets one of these limits below ours."""
    return value.isdigit() and int(value) < LEAST.get(key, 0)


def diff(state: State, other_files: list[sysctl_files.File]) -> list[Change]:
    changes = []
    # The text is no template, since it keeps any higher limit that the node has.
    text = files.HEADER
    for name, now in state["limits"].items():
        set_by_others = [int(value) for value in sysctl_files.values(other_files, name) if value.isdigit()]
        limit = max(LEAST[name], now, *set_by_others)
        text += f"{name} = {limit}\n"
        if now < LEAST[name]:
            step = ("run", "sysctl", "-w", f"{name}={limit}")
            changes.append(Change(name, f"Raise {name} to {limit} (now {now})", step=step))
    return changes + files.own_file(FILE, state["file"], text, "the inotify limits to set at boot")
