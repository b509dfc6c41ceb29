"""Asks the node what containerd would make of its settings. Nothing here changes the node.

A node cannot parse TOML, so it looks for whatever the text seems to name. The controller picks what counts.
"""

from __future__ import annotations

import glob
import os
import re

from ..core import files
from ..core.scrub import scrub
from ..core.system import attempt, last_lines
from ..linux import daemon, named_paths
from .containerd_types import Import, NextStart, Rehearsal

IMPORTS = re.compile(r"(?ms)^[ \t]*imports\s*=\s*\[.*?\]")
_STRING = re.compile(r"""["']([^"'\n]+)["']""")
_KEYS_OF_FILES = r"base_runtime_spec|ca_file|cert_file|key_file|tls_cert_file|tls_key_file|tcp_tls_\w+"


def _strings_of(keys: str, text: str | None) -> list[str]:
    """Return the strings that are given, alone or in lists, to the keys that this pattern matches."""
    values = re.findall(rf"""\b(?:{keys})["']?\s*=\s*(\[[^=]*\]|"[^"\n]*"|'[^'\n]*')""", text or "")
    return [string for value in values for string in _STRING.findall(value)]


def _imported_by(path: str, text: str | None) -> list[str]:
    """Return the paths that one file imports. containerd expands only a pattern with a star."""
    without_comments = re.sub(r"#.*", "", " ".join(IMPORTS.findall(text or "")))
    paths = []
    for listed in _STRING.findall(without_comments):
        pattern = os.path.normpath(os.path.join(os.path.dirname(path), listed))
        paths += sorted(glob.glob(pattern)) if "*" in pattern else [pattern]
    return paths


def imports(path: str, text: str | None) -> list[Import]:
    """Return the files that a file imports, directly or not, in the order in which containerd loads them."""
    texts = {path: text}
    waiting = _imported_by(path, text)
    while waiting:
        imported = waiting.pop(0)
        if imported not in texts:
            texts[imported] = files.read(imported)
            waiting += _imported_by(imported, texts[imported])
    return [{"path": imported, "text": texts[imported]} for imported in texts if imported != path]


def rejection(program: str, path: str) -> str:
    """Return what containerd says against a file and its imports. It only decodes them, and loads no plugin."""
    done = attempt(program, "--config", path, "config", "dump", timeout=20)
    errors = [line for line in done.stderr.splitlines() if "level=warn" not in line and "level=info" not in line]
    return scrub(last_lines("\n".join(errors), 3)) if done.returncode == 1 else ""


def _missing(state: NextStart, program: str, environment: dict[str, str]) -> dict[str, str]:
    """Return what is wrong with each file and program that the settings name."""
    texts = [state["text"], *(file["text"] for file in state["imports"])]
    text = "\n".join(filter(None, texts))
    paths = _strings_of(_KEYS_OF_FILES, text)
    for hosts_path, hosts_text in state["hosts"].items():
        paths += [os.path.join(os.path.dirname(hosts_path), name) for name in _strings_of("ca|client", hosts_text)]
    faults = {path: named_paths.file_fault(path) for path in paths}
    for runtime in _strings_of("BinaryName", text):
        faults[runtime] = named_paths.program_fault(runtime, environment)
    for shim in map(daemon.shim_program, _strings_of("runtime_type|runtime_path", text)):
        is_beside_containerd = named_paths.programs(os.path.join(os.path.dirname(program), shim), environment)
        faults[shim] = "" if is_beside_containerd else named_paths.program_fault(shim, environment)
    return {name: fault for name, fault in faults.items() if fault}


def observe(state: NextStart, program: str, environment: dict[str, str]) -> Rehearsal:
    # A daemon that runs from this very file has accepted it already.
    is_proven = state["service"]["active"] and not state["newer_than_daemon"] and not state["imports"]
    can_be_asked = state["version"] and state["text"] is not None
    return {
        "rejection": rejection(program, state["path"]) if can_be_asked and not is_proven else "",
        "missing": _missing(state, program, environment),
    }
