"""Sets up the service that keeps kubelet from deleting other people's images in Docker.

The concern whose daemon calls Docker sets it up: kubelet's on 1.23, and cri-dockerd's from 1.24.

No setting of kubelet does this. Before it evicts a pod for disk space it deletes unused images whatever its threshold
is, and older releases take the images that they find as they start to be past any minimum age.
"""

from __future__ import annotations

import inspect
import os
import sys

from ...core import files
from ...core.change import Change
from ...core.system import attempt
from ...core.typed import NotRequired, TypedDict
from ...linux import daemon, systemd
from . import image_guard_program

NAME = "provision-image-guard"
PROGRAM = "/etc/provision/image-guard.py"
UNIT = f"/etc/systemd/system/{NAME}.service"
SOCKET = f"/run/{NAME}.sock"
RECORD = "/var/lib/provision/pulled-images.json"
#: The flag of kubelet and of cri-dockerd that sends their calls through the guard, and its value.
FLAG = "docker-endpoint"
ENDPOINT = f"unix://{SOCKET}"
FAULT = "image-guard-missing"
_SOURCE = files.HEADER + inspect.getsource(image_guard_program)
_SYSTEM_PYTHON = "/usr/bin/python3"


class State(TypedDict):
    #: None where `UNIT` does not exist.
    service: systemd.Service | None
    #: The text of `UNIT`, and the checksum of `PROGRAM`.
    unit: str | None
    program: str
    listens: bool
    #: The interpreter with which the unit should run the program.
    python: str


class OwnerState(TypedDict):
    """The key of kubelet's or cri-dockerd's state that holds the guard's."""

    guard: NotRequired[State]


def observe() -> State:
    unit = files.read(UNIT)
    return {
        # Most nodes have none, and are spared the question.
        "service": systemd.unit(NAME) if unit else None,
        "unit": unit,
        "program": daemon.checksum(files.read(PROGRAM)),
        "listens": os.path.exists(SOCKET),
        # A virtual environment may be deleted once provision has run.
        "python": _SYSTEM_PYTHON if os.path.exists(_SYSTEM_PYTHON) else os.path.realpath(sys.executable),
    }


def _unit(python: str) -> str:
    """Return the unit's text. It has no template, since only the node knows its Python."""
    return f"""{files.HEADER}[Unit]
Description=Keeps kubelet from deleting other people's Docker images
Before=kubelet.service cri-docker.service
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={python} -IS {PROGRAM} {SOCKET} /var/run/docker.sock {RECORD}
Restart=always
RestartSec=1
OOMScoreAdjust=-999
LimitNOFILE=65536
TasksMax=infinity

[Install]
WantedBy=multi-user.target
"""


def diff(state: State | None) -> list[Change]:
    """Return the changes that bring the guard up. A saved snapshot that has no such part gives none."""
    if not state:
        return []
    service = state["service"]
    changes = []
    if state["program"] != daemon.checksum(_SOURCE):
        changes.append(Change(PROGRAM, "Write the image guard's program"))
    if state["unit"] != _unit(state["python"]):
        changes.append(Change(UNIT, "Write the image guard's unit"))
    is_current = service and service["active"] and state["listens"] and not changes
    if not service or systemd.at_boot(service):
        changes.append(Change(f"{NAME}.service", "Start the image guard at boot", step="enable"))
    if not is_current:
        summary = "Start the image guard, which keeps other people's images from kubelet"
        changes.append(Change(f"{NAME}.service", summary, fault=FAULT if service else "", step="restart"))
    return changes


def apply(state: OwnerState, changes: list[Change]) -> list[Change]:
    """Carry out those of a concern's changes that are the guard's, and return the others."""
    guard_changes = [change for change in changes if change.target in (PROGRAM, UNIT, f"{NAME}.service")]
    for change in guard_changes:
        if change.step == "enable":
            systemd.enable(NAME)
        elif change.step == "restart":
            systemd.restart(NAME, lambda: os.path.exists(SOCKET))
        else:
            text = _SOURCE if change.target == PROGRAM else _unit(state["guard"]["python"])
            files.write(change.target, text, files.read(change.target))
    return [change for change in changes if change not in guard_changes]


def removal(state: State | None) -> list[Change]:
    is_there = state and (state["unit"] or state["program"])
    return [Change(UNIT, "Stop the image guard and remove it")] if is_there else []


def remove() -> None:
    """Stop the guard, and delete its files."""
    attempt("systemctl", "disable", "--no-reload", "--now", NAME)
    for path in (SOCKET, RECORD, PROGRAM, UNIT):
        if os.path.exists(path):
            os.unlink(path)
