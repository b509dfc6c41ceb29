"""Asking a vendor's tool, which a sick device can hang so that not even a kill ends it."""

from __future__ import annotations

from typing import Callable, Mapping

from ..core.change import Data
from ..core.system import NOT_FOUND, attempt, last_lines, run_parallel

SECONDS = 18


class ToolError(Exception):
    def __init__(self, text: str, installed: bool = True) -> None:
        super().__init__(text)
        self.installed = installed


def ask(*command: str, env: Mapping[str, str] | None = None, harmless: int = 0) -> str:
    done = attempt(*command, timeout=SECONDS + 2, env=env)
    if done.returncode not in (0, harmless):
        said = last_lines(done.stdout + done.stderr, 3) or f"{command[0]} exited {done.returncode}"
        raise ToolError(said, done.returncode != NOT_FOUND)
    return done.stdout


def report(look: Callable[[], Data]) -> Data:
    """What `look` found, in the shape that both vendors share. It has no `devices` unless the tool worked."""
    found: Data = {"tool": True, "hung": False, "error": "", "driver": "", "devices": [], "processes": []}
    try:
        return {**found, **run_parallel({"look": look}, SECONDS).get("look", {"hung": True})}
    except ToolError as error:
        return {**found, "tool": error.installed, "error": str(error)}
