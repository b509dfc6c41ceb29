"""Asks the node what containerd would make of its settings. Nothing here changes the node.

A node cannot parse TOML, so it looks for whatever the text seems to name. The controller picks what counts.
"""

from __future__ import annotations

import glob
import os
import re

from ..core import files
from ..core.change import Data
from ..core.scrub import scrub
from ..core.system import attempt, last_lines
from ..linux import daemon, named_paths

IMPORTS = re.compile(r"(?ms)^[ \t]*imports\s*=\s*\[.*?\]")
_STRING = re.compile(r"""["']([^"'\n]+)["']""")


def _values(keys: str, text: str | None) -> list[str]:
    """The strings that are given to these keys, alone or in lists."""
    given = re.findall(rf"""\b(?:{keys})["']?\s*=\s*(\[[^=]*\]|"[^"\n]*"|'[^'\n]*')""", text or "")
    return [value for one in given for value in _STRING.findall(one)]


def _imported_by(path: str, text: str | None) -> list[str]:
    listed = re.sub(r"#.*", "", " ".join(IMPORTS.findall(text or "")))
    patterns = [os.path.normpath(os.path.join(os.path.dirname(path), one)) for one in _STRING.findall(listed)]
    return [name for one in patterns for name in (sorted(glob.glob(one)) if "*" in one else [one])]


def imports(path: str, text: str | None) -> list[Data]:
    """Each imported file's path and text, in the order in which containerd loads them."""
    texts, pending = {path: text}, _imported_by(path, text)
    while pending:
        name = pending.pop(0)
        if name not in texts:
            texts[name] = files.read(name)
            pending += _imported_by(name, texts[name])
    return [{"path": name, "text": texts[name]} for name in texts if name != path]


def rejection(program: str, path: str) -> str:
    """What containerd says against a file and its imports. It only decodes them, and loads no plugin."""
    done = attempt(program, "--config", path, "config", "dump", timeout=20)
    said = [line for line in done.stderr.splitlines() if "level=warn" not in line and "level=info" not in line]
    return scrub(last_lines("\n".join(said), 3)) if done.returncode == 1 else ""


def _missing(state: Data, program: str, environment: dict[str, str]) -> Data:
    """What is wrong with each file and program that the settings name."""
    text = "\n".join(one["text"] or "" for one in [state, *state["imports"]])
    paths = _values("base_runtime_spec|ca_file|cert_file|key_file|tls_cert_file|tls_key_file|tcp_tls_\\w+", text)
    for path, hosts in state["hosts"].items():
        paths += [os.path.join(os.path.dirname(path), name) for name in _values("ca|client", hosts)]
    faults = {path: named_paths.file_fault(path) for path in paths}
    faults.update({name: named_paths.program_fault(name, environment) for name in _values("BinaryName", text)})
    for shim in map(daemon.shim_program, _values("runtime_type|runtime_path", text)):
        is_beside_it = named_paths.programs(os.path.join(os.path.dirname(program), shim), environment)
        faults[shim] = "" if is_beside_it else named_paths.program_fault(shim, environment)
    return {name: fault for name, fault in faults.items() if fault}


def observe(state: Data, program: str, environment: dict[str, str]) -> Data:
    """A daemon that runs from this very file needs no second opinion."""
    is_proven = state["service"]["active"] and not state["newer_than_daemon"] and not state["imports"]
    asks = state["version"] and state["text"] is not None and not is_proven
    return {
        "rejection": rejection(program, state["path"]) if asks else "",
        "missing": _missing(state, program, environment),
    }
