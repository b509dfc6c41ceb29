"""Installs Ascend Docker Runtime. The `docker` and `containerd` concerns select it."""

from __future__ import annotations

import os

from ...core import files, installers
from ...core.change import Change, Problem
from ...core.concern import BaseSettings
from ...core.consent import PACKAGE_CHANGE
from ...core.typed import NotRequired, TypedDict
from ...linux import systemd
from . import ascend_trust

FOLDER = "/usr/local/Ascend/Ascend-Docker-Runtime"
PROGRAM = f"{FOLDER}/ascend-docker-runtime"
FAULT = "ascend-runtime-missing"


class State(TypedDict):
    #: Empty where it is not installed.
    version: str
    #: Only a snapshot has it.
    untrusted: NotRequired[ascend_trust.State]


class Settings(installers.Route, BaseSettings):
    #: MindCluster's release.
    version: str
    installer: installers.Download
    #: The operator accepts the vendor's licence agreement.
    accept_eula: bool


def observe() -> State:
    info = systemd.parse_environment(files.read(f"{FOLDER}/ascend_docker_runtime_install.info") or "")
    return {"version": info.get("version", "unknown").lstrip("v") if os.path.exists(PROGRAM) else ""}


def diff(state: State, want: Settings) -> list[Change]:
    installed, version = state["version"], want["version"]
    if installed == version:
        return []
    if not want["accept_eula"]:
        raise Problem(
            "ascend-eula-not-accepted",
            f"Ascend Docker Runtime {version} comes under Huawei's licence agreement, which only you can accept.",
            fix="Read it where MindCluster is published. If you agree, set ASCEND_ACCEPT_EULA=yes in env.conf.",
        )
    if installed:
        return [Change(FOLDER, f"Replace Ascend Docker Runtime {installed} by {version}", consent=[PACKAGE_CHANGE])]
    return [Change(FOLDER, f"Install Ascend Docker Runtime {version}", fault=FAULT)]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    with installers.staged(want["installer"]) as (path, scratch):
        # It insists on rewriting an engine's settings, so it gets a file that no engine reads.
        (scratch / "daemon.json").write_text("{}\n")
        options = ["--install", "--install-scene=docker", f"--config-file-path={scratch}/daemon.json"]
        done = installers.execute(path, scratch, *options, stdin="Y\n", seconds=120)
    # It also exits 0 when it takes the answer for a refusal.
    if done.returncode or observe()["version"] != want["version"]:
        message = f"{path.name} did not install version {want['version']}."
        raise installers.failed(done, message, "/var/log/ascend-docker-runtime/installer.log")
