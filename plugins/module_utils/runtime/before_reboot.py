"""Notes Docker's running containers, which the runtime's concern starts again after the reboot."""

from __future__ import annotations

from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.typed import TypedDict
from ..linux import containers, systemd


class State(TypedDict):
    running: list[containers.Container]


class Settings(BaseSettings):
    """This step has no settings of its own."""


def observe() -> State:
    return {"running": containers.running() if systemd.unit("docker")["active"] else []}


def diff(state: State, want: Settings) -> list[Change]:
    return [Change("containers", "Note which run")] if state["running"] else []


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    containers.note(state["running"])
