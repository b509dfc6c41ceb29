"""Room for inotify watches and instances on accelerator nodes. A higher limit is never lowered.

The limits are per user, and kubelet, the runtime and most pods all run as root.
"""

from __future__ import annotations

from ..core import files
from ..core.change import Change, Data
from . import sysctl_files

# The name sorts after the distributions' files, and before those in which operators set a higher limit.
FILE = "/etc/sysctl.d/60-provision-inotify.conf"
INSTANCES, WATCHES = "fs.inotify.max_user_instances", "fs.inotify.max_user_watches"
LEAST = {INSTANCES: 8192, WATCHES: 524288}


def limits() -> dict[str, int]:
    """The limits in force. Empty on a kernel without inotify."""
    texts = {name: sysctl_files.in_force(name) for name in LEAST}
    return {name: int(text) for name, text in texts.items() if text}


def observe() -> Data:
    return {"limits": limits(), "file": files.read(FILE)}


def too_low(key: str, value: str) -> bool:
    return value.isdigit() and int(value) < LEAST.get(key, 0)


def diff(state: Data, their_files: list[Data]) -> list[Change]:
    changes, text = [], files.HEADER
    for name, now in state["limits"].items():
        theirs = [int(value) for value in sysctl_files.values(their_files, name) if value.isdigit()]
        value = max(LEAST[name], now, *theirs)
        text += f"{name} = {value}\n"
        if now < LEAST[name]:
            step = ("run", "sysctl", "-w", f"{name}={value}")
            changes.append(Change(name, f"Raise {name} to {value} (now {now})", step=step))
    return changes + files.own_file(FILE, state["file"], text, "the inotify limits to set at boot")
