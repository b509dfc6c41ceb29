"""Tells whether memory can take back what swap holds.

`swapoff` does not ask: the kernel kills processes to make room.
"""

from __future__ import annotations

import glob
import os
import re

from ..core import files
from ..core.change import some
from ..core.typed import NotRequired, TypedDict

CGROUPS = "/sys/fs/cgroup"
#: Twice the level at which kubelet evicts pods for memory.
HEADROOM_KIB = 200 << 10
#: For cgroup v2 and v1: the file of a cgroup's limit, and the lines of memory.stat that cannot be dropped without swap.
_LIMITS = (("memory.max", ("anon", "shmem")), ("memory.limit_in_bytes", ("total_rss", "total_shmem", "total_swap")))


class State(TypedDict):
    #: The files and devices that are in use as swap.
    active: list[str]
    used_kib: int
    available_kib: int
    #: Pages that have a copy in memory already, and the compressed ones whose room comes free as they leave.
    in_memory_kib: NotRequired[int]
    #: The cgroups that would pass their own memory limit.
    overflowing: NotRequired[list[str]]


def memory() -> dict[str, int]:
    """Read /proc/meminfo, in KiB."""
    rows = [line.split() for line in (files.read("/proc/meminfo") or "").splitlines()]
    return {row[0].rstrip(":"): int(row[1]) for row in rows}


def _zram_kib(area: str) -> int:
    """Return the memory that a zram device takes for its compressed pages. Any other area takes none."""
    counters = (files.peek(f"/sys/block/{os.path.basename(area)}/mm_stat") or "").split()
    return int(counters[2]) >> 10 if re.fullmatch(r"/dev/zram\d+", area) and counters else 0


def _overflows(folder: str, limit_file: str, counted: tuple[str, ...]) -> bool:
    """Tell whether a cgroup's pages would pass its own limit once they are all in memory. It may end as we read."""
    limit = (files.peek(f"{folder}/{limit_file}") or "").strip()
    if not limit.isdecimal():
        return False
    stat = {name: int(value) for name, value in re.findall(r"(\w+) (\d+)", files.peek(f"{folder}/memory.stat") or "")}
    swapped = int(files.peek(f"{folder}/memory.swap.current") or 0) - stat.get("swapcached", 0)
    return sum(stat.get(name, 0) for name in counted) + max(swapped, 0) > int(limit)


def _overflowing_cgroups() -> list[str]:
    root = f"{CGROUPS}/memory" if os.path.isdir(f"{CGROUPS}/memory") else CGROUPS
    overflowing: list[str] = []
    pending = [root]
    while pending:
        for path in glob.glob(f"{glob.escape(pending.pop())}/*/memory.stat"):
            folder = os.path.dirname(path)
            pending.append(folder)
            if any(_overflows(folder, limit_file, counted) for limit_file, counted in _LIMITS):
                overflowing.append(folder[len(root) :])
    return sorted(overflowing)


def observe() -> State:
    rows = [line.split() for line in (files.read("/proc/swaps") or "").splitlines()[1:]]
    areas = [row[0] for row in rows]
    used_kib = sum(int(row[3]) for row in rows)
    meminfo = memory()
    return {
        "active": areas,
        "used_kib": used_kib,
        "available_kib": meminfo.get("MemAvailable", 0),
        "in_memory_kib": meminfo.get("SwapCached", 0) + meminfo.get("Zswap", 0) + sum(map(_zram_kib, areas)),
        "overflowing": _overflowing_cgroups() if used_kib else [],
    }


def shortage(state: State) -> str:
    """Return the figures that show that the pages do not fit, or "" when they do."""
    returning = state["used_kib"] - state.get("in_memory_kib", 0)
    # MemAvailable is an estimate, and work goes on growing while the pages come back.
    needed = returning + returning // 10 + HEADROOM_KIB
    if returning > 0 and needed > state["available_kib"]:
        swapped, available = state["used_kib"] >> 10, state["available_kib"] >> 10
        return f"{swapped} MiB swapped, {needed >> 10} MiB needed with headroom, {available} MiB available"
    if state.get("overflowing"):
        return f"These cgroups would pass their own memory limit: {some(state['overflowing'], 5)}"
    return ""
