"""Finds the runc and the shim that containerd will really start, and asks each for its version.

Both are looked up on the service's own path, where a copy in /usr/local comes before the packaged one.
"""

from __future__ import annotations

import os
import re

from ..core.change import Data
from ..core.system import TIMED_OUT, attempt, last_lines
from ..core.typed import TypedDict
from ..linux import named_paths

SHIM = "containerd-shim-runc-v2"


class Program(TypedDict):
    path: str
    version: str
    error: str


class State(TypedDict):
    runc: list[Program]
    has_shim: bool
    foreign_shim: Program | None


def _asked(path: str, flag: str) -> Data:
    """`version` is empty where the program does not give one, as some builds of runc do not."""
    done = attempt(path, flag, timeout=10)
    version = re.search(r"(?i)(?:runc version|version:) +v?(\d+\.\d+\S*)", done.stdout)
    said = last_lines(done.stderr or done.stdout, 2) or f"it exits {done.returncode}"
    failed = done.returncode not in (0, TIMED_OUT)
    return {"path": path, "version": version[1] if version else "", "error": said if failed else ""}


def observe(containerd: str, environment: dict[str, str]) -> Data:
    """Each runc in the order of the path, and the first shim unless it came with containerd."""
    own = (
        named_paths.programs(os.path.join(os.path.dirname(containerd), SHIM), environment) if "/" in containerd else []
    )
    shims = named_paths.programs(SHIM, environment) or own
    is_foreign = bool(shims) and list(map(os.path.realpath, own)) != [os.path.realpath(shims[0])]
    return {
        "runc": [_asked(path, "--version") for path in named_paths.programs("runc", environment)],
        "has_shim": bool(shims),
        "foreign_shim": _asked(shims[0], "-v") if is_foreign else None,
    }
