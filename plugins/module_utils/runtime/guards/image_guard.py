"""The service that keeps kubelet from deleting other people's images in Docker.

The concern whose daemon calls Docker sets it up: kubelet's on 1.23, and cri-dockerd's from 1.24.

No setting of kubelet does this. Before it evicts a pod for disk space it deletes unused images whatever its threshold
is, and older releases take the images that they find as they start to be past any minimum age.
"""

from __future__ import annotations

import inspect
import os
import sys

from ...core import files
from ...core.change import Change, Data
from ...core.system import attempt
from ...core.typed import TypedDict
from ...linux import daemon, systemd
from . import image_guard_program

NAME = "provision-image-guard"
PROGRAM, UNIT = "/etc/provision/image-guard.py", f"/etc/systemd/system/{NAME}.service"
SOCKET, RECORD = f"/run/{NAME}.sock", "/var/lib/provision/pulled-images.json"
#: The flag of kubelet and of cri-dockerd that sends their calls through the guard, and its value.
FLAG, ENDPOINT = "docker-endpoint", f"unix://{SOCKET}"
FAULT = "image-guard-missing"
_SOURCE = files.HEADER + inspect.getsource(image_guard_program)
_SYSTEMS_PYTHON = "/usr/bin/python3"


class State(TypedDict):
    service: Data | None
    unit: str | None
    program: str
    listens: bool
    python: str


def observe() -> Data:
    unit = files.read(UNIT)
    return {
        # Most nodes have none, and are spared the question.
        "service": systemd.unit(NAME) if unit else None,
        "unit": unit,
        "program": daemon.checksum(files.read(PROGRAM)),
        "listens": os.path.exists(SOCKET),
        # A virtual environment may be deleted once provision has run.
        "python": _SYSTEMS_PYTHON if os.path.exists(_SYSTEMS_PYTHON) else os.path.realpath(sys.executable),
    }


def _unit(python: str) -> str:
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


def diff(state: Data | None) -> list[Change]:
    """No step is planned from a saved snapshot that has no such part."""
    if not state:
        return []
    service, changes = state["service"], []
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


def apply(state: Data, changes: list[Change]) -> list[Change]:
    """Carry out the guard's own among a concern's changes, and return the others."""
    own = [change for change in changes if change.target in (PROGRAM, UNIT, f"{NAME}.service")]
    for change in own:
        if change.step == "enable":
            systemd.enable(NAME)
        elif change.step == "restart":
            systemd.restart(NAME, lambda: os.path.exists(SOCKET))
        else:
            text = _SOURCE if change.target == PROGRAM else _unit(state["guard"]["python"])
            files.write(change.target, text, files.read(change.target))
    return [change for change in changes if change not in own]


def removal(state: Data | None) -> list[Change]:
    is_there = state and (state["unit"] or state["program"])
    return [Change(UNIT, "Stop the image guard and remove it")] if is_there else []


def remove() -> None:
    attempt("systemctl", "disable", "--no-reload", "--now", NAME)
    for path in (SOCKET, RECORD, PROGRAM, UNIT):
        if os.path.exists(path):
            os.unlink(path)
