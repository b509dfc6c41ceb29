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

#: How dockerd exits over its file, and over its flags.
_REFUSED = (1, 125)
_PLUGIN_FOLDERS = ("/run/docker/plugins", "/etc/docker/plugins", "/usr/lib/docker/plugins")


def _arguments(command: list[str]) -> list[str]:
    """The unit's flags, less any that could make a validation do more than validate."""
    if not command or os.path.basename(command[0]) != "dockerd":
        return []
    return [] if any(re.match(r"--(validate|userns-remap)", word) for word in command) else command[1:]


def rejection(command: list[str], document: Data) -> str:
    """What the validator of Docker 23 or later says against this file and the unit's flags."""
    # Even a validation creates the account that userns-remap names.
    draft = json.dumps({key: value for key, value in document.items() if key != "userns-remap"})
    program = daemon.program("dockerd", command)
    done = attempt(program, "--validate", *_arguments(command), "--config-file=/dev/stdin", stdin=draft, timeout=20)
    if done.returncode not in _REFUSED:
        return ""
    said = [line for line in done.stderr.splitlines() if not re.match(r"See |Run |Usage|WARN|time=", line)]
    return redact(re.sub(r".*with file /dev/stdin: |^Status: ", "", last_lines("\n".join(said), 3)))


def _own_options(command: list[str], state: Data, document: Data) -> list[str]:
    """The options in use that our table lacks and this Docker may have, such as openEuler's hook-spec."""
    given = {*docker_keys.flattened(document), *docker_settings.flag_settings(state["flags"])}
    strange = given - docker_keys.known(state["version"]) - {"config-file"}
    if not strange or state["version"] >= [23]:
        # Its validator decides.
        return sorted(strange)
    done = attempt(daemon.program("dockerd", command), "--help", timeout=20)
    listed = re.findall(r"(?m)^\s+(?:-\w, )?--([\w-]+)", done.stdout + done.stderr)
    if not listed:
        return sorted(strange)
    return sorted(strange & {*listed, *(f"{flag}s" for flag in listed if flag.endswith("-opt"))})


def _named(document: Data, flags: dict[str, list[str]], environment: dict[str, str]) -> Data:
    """What is wrong with each file and program that the settings name."""
    paths = docker_settings.named_files(document, flags)
    faults = {path: named_paths.file_fault(path) for path in paths.values()}
    if "bridge" in paths and os.path.exists(paths["bridge"]):
        del faults[paths["bridge"]]
    for program in docker_settings.runtime_programs(document, flags).values():
        faults[program] = named_paths.program_fault(program, environment)
    return {name: fault for name, fault in faults.items() if fault}


def _mount_of(folder: str) -> Data | None:
    table = mounts.parse_mountinfo(files.read("/proc/self/mountinfo") or "")
    if not table:
        return None
    mount = mounts.holding(os.path.realpath(folder), table)
    return {"type": mount["type"], "options": mount["super_options"]}


def observe(state: Data, command: list[str], environment: dict[str, str]) -> Data:
    try:
        document = docker_settings.parse("", state["text"])
    except Problem:
        document = {}
    validates = state["version"] >= [23]
    # We may define the default runtime, or take the key out.
    draft = {key: value for key, value in document.items() if key != "default-runtime"}
    plugins = [
        f"{glob.escape(state['data_root'] or '')}/plugins/*/config.json",
        *(f"{one}/*" for one in _PLUGIN_FOLDERS),
    ]
    return {
        "rejection": rejection(command, draft) if validates else "",
        "own_options": _own_options(command, state, document) if state["version"] else [],
        "has_plugins": any(map(glob.glob, plugins)),
        "store_mount": _mount_of(state["data_root"] or "/"),
        "missing": _named(document, state["flags"], environment),
    }
