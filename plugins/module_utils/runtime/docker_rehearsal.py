"""Asks the node what Docker would make of its settings. Nothing here changes the node."""

from __future__ import annotations

import glob
import json
import os
import re

from ..core import files
from ..core.change import Data, Problem
from ..core.logins import redact
from ..core.system import attempt, last_lines
from ..linux import daemon, mounts, named_paths
from . import docker_keys, docker_settings
from .docker_types import NextStart, Rehearsal, StoreMount

#: The statuses with which dockerd refuses its file, and its flags.
_REFUSED = (1, 125)
_PLUGIN_FOLDERS = ("/run/docker/plugins", "/etc/docker/plugins", "/usr/lib/docker/plugins")


def _flags_to_validate(command: list[str]) -> list[str]:
    """Return the unit's flags, or none if one of them could make a validation do more than validate."""
    if not command or os.path.basename(command[0]) != "dockerd":
        return []
    return [] if any(re.match(r"--(validate|userns-remap)", word) for word in command) else command[1:]


def rejection(command: list[str], document: Data) -> str:
    """Return what the validator of Docker 23 or later says against this file and the unit's flags."""
    # Even a validation creates the account that userns-remap names.
    draft = json.dumps({key: value for key, value in document.items() if key != "userns-remap"})
    program = daemon.program("dockerd", command)
    flags = _flags_to_validate(command)
    done = attempt(program, "--validate", *flags, "--config-file=/dev/stdin", stdin=draft, timeout=20)
    if done.returncode not in _REFUSED:
        return ""
    errors = [line for line in done.stderr.splitlines() if not re.match(r"See |Run |Usage|WARN|time=", line)]
    return redact(re.sub(r".*with file /dev/stdin: |^Status: ", "", last_lines("\n".join(errors), 3)))


def _own_options(command: list[str], state: NextStart, document: Data) -> list[str]:
    """Return the options in use that our table lacks and this Docker may have, such as openEuler's hook-spec."""
    in_use = {*docker_keys.flattened(document), *docker_settings.flag_settings(state["flags"])}
    known = {*docker_keys.known(state["version"]), "config-file"}
    unknown = sorted(in_use - known)
    if not unknown or state["version"] >= [23]:
        # Its validator decides.
        return unknown
    done = attempt(daemon.program("dockerd", command), "--help", timeout=20)
    flags = re.findall(r"(?m)^\s+(?:-\w, )?--([\w-]+)", done.stdout + done.stderr)
    if not flags:
        return unknown
    # In daemon.json, a flag such as --log-opt is a key in the plural.
    keys = [f"{flag}s" for flag in flags if flag.endswith("-opt")]
    return [option for option in unknown if option in flags or option in keys]


def _missing(document: Data, flags: dict[str, list[str]], environment: dict[str, str]) -> dict[str, str]:
    """Return what is wrong with each file and program that the settings name."""
    paths = docker_settings.named_files(document, flags)
    faults = {path: named_paths.file_fault(path) for path in paths.values()}
    # A bridge's path is a folder.
    if "bridge" in paths and os.path.exists(paths["bridge"]):
        del faults[paths["bridge"]]
    for program in docker_settings.runtime_programs(document, flags).values():
        faults[program] = named_paths.program_fault(program, environment)
    return {name: fault for name, fault in faults.items() if fault}


def _mount_of(folder: str) -> StoreMount | None:
    table = mounts.parse_mountinfo(files.read("/proc/self/mountinfo") or "")
    if not table:
        return None
    mount = mounts.holding(os.path.realpath(folder), table)
    return {"type": mount["type"], "options": mount["super_options"]}


def _has_plugins(data_root: str) -> bool:
    managed = f"{glob.escape(data_root)}/plugins/*/config.json"
    return any(map(glob.glob, [managed, *(f"{folder}/*" for folder in _PLUGIN_FOLDERS)]))


def observe(state: NextStart, command: list[str], environment: dict[str, str]) -> Rehearsal:
    try:
        document = docker_settings.parse("", state["text"])
    except Problem:
        document = {}
    has_a_validator = state["version"] >= [23]
    # We may define the default runtime, or take the key out.
    draft = {key: value for key, value in document.items() if key != "default-runtime"}
    return {
        "rejection": rejection(command, draft) if has_a_validator else "",
        "own_options": _own_options(command, state, document) if state["version"] else [],
        "has_plugins": _has_plugins(state["data_root"] or ""),
        "store_mount": _mount_of(state["data_root"] or "/"),
        "missing": _missing(document, state["flags"], environment),
    }
