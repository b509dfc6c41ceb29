"""cri-dockerd, through which kubelet uses Docker from 1.24. One that someone else set up is only kept running."""

from __future__ import annotations

import os
import tarfile
from pathlib import Path

from ..core import files, installers
from ..core.change import Change, Data, Problem
from ..core.system import attempt
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal, remove_file
from ..linux import daemon, systemd
from .guards import image_guard

NAME, PROGRAM, SOCKET = "cri-docker", "/usr/local/bin/cri-dockerd", "/run/cri-dockerd.sock"
ENDPOINT = f"unix://{SOCKET}"
UNIT = f"/etc/systemd/system/{NAME}.service"


class State(TypedDict):
    service: Data
    unit: str | None
    installed: bool
    guard: NotRequired[image_guard.State]


class Settings(TypedDict):
    archive: Data
    pause_image: str
    guard_images: NotRequired[bool]
    cache: str
    proxy: dict[str, str]
    ca_bundle: str
    bundle: NotRequired[str]
    consent: NotRequired[list[str]]
    texts: NotRequired[dict[str, str]]


def observe() -> Data:
    return {
        "service": systemd.unit(NAME),
        "unit": files.read(UNIT),
        "installed": os.path.exists(PROGRAM),
        "guard": image_guard.observe(),
    }


def _command(want: Data) -> list[str]:
    pause = f"--pod-infra-container-image={want['pause_image']}"
    guard = [f"--{image_guard.FLAG}={image_guard.ENDPOINT}"] if want.get("guard_images") else []
    return [PROGRAM, f"--container-runtime-endpoint={ENDPOINT}", "--network-plugin=cni", pause, *guard]


def _unit(want: Data) -> str:
    return f"""{files.HEADER}[Unit]
Description=CRI for Docker
Wants=docker.service
After=docker.service
Before=kubelet.service
StartLimitIntervalSec=0

[Service]
# Calico's plugin would call the API server through a proxy that systemd gives every service.
UnsetEnvironment=HTTPS_PROXY https_proxy HTTP_PROXY http_proxy
Type=notify
ExecStart={" ".join(_command(want))}
Restart=always
RestartSec=2
LimitNOFILE=infinity
TasksMax=infinity
Delegate=yes
KillMode=process

[Install]
WantedBy=multi-user.target
"""


def is_foreign(state: Data) -> bool:
    return bool(state["service"]["exists"]) and not (state["unit"] or "").startswith(files.HEADER)


def diff(state: Data, want: Data) -> list[Change]:
    service, changes = state["service"], []
    if not is_foreign(state):
        if not state["installed"]:
            changes.append(Change(PROGRAM, f"Install it from {want['archive']['name']}", step="install"))
        changes += files.own_file(UNIT, state["unit"], _unit(want), "cri-dockerd's unit")
    stale = not is_foreign(state) and (changes or systemd.flags(service["command"]) != systemd.flags(_command(want)))
    changes += systemd.at_boot(service)
    if stale or not service["active"]:
        summary = "Restart cri-dockerd, which stops no container" if service["active"] else "Start cri-dockerd"
        changes.append(Change(f"{NAME}.service", summary, step="restart"))
    return (image_guard.diff(state.get("guard")) if want.get("guard_images") else []) + changes


def _install(archive: Data) -> None:
    with installers.staged(archive) as (path, _):
        try:
            with tarfile.open(path) as release:
                installers.extract(release, release.getmember("cri-dockerd/cri-dockerd"), Path(PROGRAM), 0o755)
        except (tarfile.TarError, KeyError, EOFError) as error:
            message = f"{archive['name']} is not a release of cri-dockerd, or is damaged."
            raise Problem("vendor-package-invalid", message, str(error), "Download it again.") from error


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    steps = [change.step for change in image_guard.apply(state, changes)]
    if "install" in steps:
        _install(want["archive"])
    with daemon.rolling_back(state, files.written_by(steps)):
        if "enable" in steps:
            systemd.enable(NAME)
        if "restart" in steps:
            systemd.restart(NAME, lambda: os.path.exists(SOCKET))


def _take_off() -> None:
    attempt("systemctl", "disable", "--no-reload", "--now", NAME)
    if os.path.exists(PROGRAM):
        os.unlink(PROGRAM)
    remove_file(UNIT)


def undo(order: Order) -> list[Removal]:
    state = observe()
    is_ours = state["unit"] and not is_foreign(state)
    changes = [Change(UNIT, f"Stop cri-dockerd, and remove it with {PROGRAM}")] if is_ours else []
    return [Removal(changes, _take_off), Removal(image_guard.removal(state.get("guard")), image_guard.remove)]
