"""Looks for the files and programs that a runtime's settings name, and finds the line that names them."""

from __future__ import annotations

import os
import re

from ..core import gaps
from ..core.system import PATH


def line_of(text: str | None, *words: str) -> int:
    """Return the line number of the last word, looking for each after the one before. Comments do not count."""
    source, position = re.sub(r"(?m)^[ \t]*#.*", "", text or ""), 0
    for word in words:
        match = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])").search(source, position)
        position = match.start() if match else position
    return source.count("\n", 0, position) + 1


def file_fault(path: str) -> str:
    """Say why a daemon could not read this file. The answer is empty if it can."""
    if os.path.isdir(path):
        return "is a folder"
    return "" if os.path.exists(path) else "does not exist"


def _can_run(path: str) -> bool:
    """Tell whether a file can be run. The kernel also answers no on a mount with noexec."""
    return not gaps.blind() and os.path.isfile(path) and os.access(path, os.X_OK)


def programs(name: str, environment: dict[str, str]) -> list[str]:
    """List the programs of this name for a service with this environment. It runs the first."""
    folders = [""] if "/" in name else environment.get("PATH", PATH).split(":")
    by_real_path: dict[str, str] = {}
    for path in filter(_can_run, (os.path.join(folder, name) for folder in folders)):
        by_real_path.setdefault(os.path.realpath(path), path)
    return list(by_real_path.values())


def program_fault(name: str, environment: dict[str, str]) -> str:
    """Say why a service with this environment could not start a program. The answer is empty if it can."""
    if programs(name, environment):
        return ""
    if "/" in name:
        return file_fault(name) or "is not executable"
    return f"is not in {environment['PATH']}" if "PATH" in environment else "is not installed"
