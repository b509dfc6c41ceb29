"""Raises a group of the kernel's limits, now and at boot. A higher limit is never lowered."""

from __future__ import annotations

from typing import NamedTuple

from ..core import files
from ..core.change import Change
from ..core.typed import TypedDict
from . import sysctl_files


class State(TypedDict):
    #: By sysctl, the limits in force.
    limits: dict[str, int]
    #: The text of the group's file.
    file: str | None


class Group(NamedTuple):
    #: Its name sorts after the distributions' files, and before those in which operators set a higher limit.
    file: str
    #: By sysctl, the lowest limit that will do.
    least: dict[str, int]
    title: str

    def in_force(self) -> dict[str, int]:
        """Return the limits in force, less those that this kernel does not show."""
        texts = {name: sysctl_files.in_force(name) for name in self.least}
        return {name: int(text) for name, text in texts.items() if text}

    def observe(self) -> State:
        return {"limits": self.in_force(), "file": files.read(self.file)}

    def too_low(self, key: str, value: str) -> bool:
        """Tell whether a line of a sysctl file sets one of these limits below ours."""
        return value.isdigit() and int(value) < self.least.get(key, 0)

    def diff(self, state: State, other_files: list[sysctl_files.File]) -> list[Change]:
        changes = []
        # The text is no template, since it keeps any higher limit that the node has.
        text = files.HEADER
        for name, now in state["limits"].items():
            set_by_others = [int(value) for value in sysctl_files.values(other_files, name) if value.isdigit()]
            limit = max(self.least[name], now, *set_by_others)
            text += f"{name} = {limit}\n"
            if now < self.least[name]:
                step = ("run", "sysctl", "-w", f"{name}={limit}")
                changes.append(Change(name, f"Raise {name} to {limit} (now {now})", step=step))
        return changes + files.own_file(self.file, state["file"], text, f"{self.title} to set at boot")


INSTANCES, WATCHES = "fs.inotify.max_user_instances", "fs.inotify.max_user_watches"
#: These are per user, and kubelet, the runtime and most pods all run as root.
INOTIFY = Group("/etc/sysctl.d/60-provision-inotify.conf", {INSTANCES: 8192, WATCHES: 524288}, "the inotify limits")
#: One ARP table serves the host and all its pods. The kernel's own limits are 128, 512 and 1024 entries.
NEIGHBOURS = Group(
    "/etc/sysctl.d/60-provision-neighbours.conf",
    {
        "net.ipv4.neigh.default.gc_thresh1": 4096,
        "net.ipv4.neigh.default.gc_thresh2": 8192,
        "net.ipv4.neigh.default.gc_thresh3": 16384,
    },
    "the limits of the neighbour table",
)
