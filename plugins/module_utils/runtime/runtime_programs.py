"""Finds the runc and the shim that containerd will really start, and asks each for its version.

Both are looked up on the service's own path, where a copy in /usr/local comes before the packaged one.
"""

from __future__ import annotations

import os
import re

from ..core.system import TIMED_OUT, attempt, last_lines
from ..core.typed import TypedDict
from ..linux import named_paths

SHIM = "containerd-shim-runc-v2"


class Program(TypedDict):
    path: str
    #: Empty where the program does not give one, as some builds of runc do not.
    version: str
    #: Why it does not start. Empty when it does.
    error: str


class State(TypedDict):
    #: Each runc, in the order of the path.
    runc: list[Program]
    has_shim: bool
    #: The shim that containerd will start, unless it came with containerd.
    foreign_shim: Program | None


def _ask_version(path: str, flag: str) -> Program:
    done = attempt(path, flag, timeout=10)
    version = re.search(r"(?i)(?:runc version|version:) +v?(\d+\.\d+\S*)", done.stdout)
    complaint = last_lines(done.stderr or done.stdout, 2) or f"it exits {done.returncode}"
    failed = done.returncode not in (0, TIMED_OUT)
    return {"path": path, "version": version[1] if version else "", "error": complaint if failed else ""}


def observe(containerd: str, environment: dict[str, str]) -> State:
    """Look at the programs that the containerd at this path finds, in this environment."""
    neighbour = os.path.join(os.path.dirname(containerd), SHIM)
    beside_containerd = named_paths.programs(neighbour, environment) if "/" in containerd else []
    shims = named_paths.programs(SHIM, environment) or beside_containerd
    is_foreign = bool(shims) and os.path.realpath(shims[0]) not in map(os.path.realpath, beside_containerd)
    return {
        "runc": [_ask_version(path, "--version") for path in named_paths.programs("runc", environment)],
        "has_shim": bool(shims),
        "foreign_shim": _ask_version(shims[0], "-v") if is_foreign else None,
    }
