"""Notes Docker's running containers, which the runtime's concern starts again after the reboot."""

from __future__ import annotations

from ..core.change import Change, Data
from ..linux import containers, systemd


def observe() -> Data:
    return {"running": containers.running() if systemd.unit("docker")["active"] else []}


def diff(state: Data, want: Data) -> list[Change]:
    return [Change("containers", "Note which run")] if state["running"] else []


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    containers.note(state["running"])
