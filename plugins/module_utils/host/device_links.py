"""Makes the links in /dev/char for NVIDIA's device files.

An older runc names a container's devices to systemd by these links, and leaves out one that has none. They do nothing
for a container that got its GPUs from NVIDIA's legacy hook: see `vendors/gpu_access.py`.
"""

from __future__ import annotations

import glob
import os
import stat

from ..core import files
from ..core.change import Change, some
from ..core.typed import TypedDict

RULE = "/etc/udev/rules.d/71-provision-nvidia-dev-char.rules"
FAULT = "device-access-lost"


class State(TypedDict):
    #: The node has such device files.
    devices: bool
    #: The links that are missing, each with the device file that it should point to.
    missing: dict[str, str]
    #: The text of `RULE`.
    rule: str | None


def observe() -> State:
    links = {}
    for path in sorted(glob.glob("/dev/nvidia*") + glob.glob("/dev/nvidia-caps/*")):
        status = os.lstat(path)
        if stat.S_ISCHR(status.st_mode):
            links[f"/dev/char/{os.major(status.st_rdev)}:{os.minor(status.st_rdev)}"] = path
    missing = {link: path for link, path in links.items() if not os.path.lexists(link)}
    return {"devices": bool(links), "missing": missing, "rule": files.read(RULE)}


def diff(state: State, rule_text: str) -> list[Change]:
    if not state["devices"]:
        return []
    changes = []
    missing = state["missing"]
    if missing:
        summary = f"Link {some(list(missing.values()), 4)}"
        changes.append(Change("/dev/char", summary, fault=FAULT, step=("link", missing)))
    return changes + files.own_file(RULE, state["rule"], rule_text, "the rule that links GPUs at boot", FAULT)


def link(missing: dict[str, str]) -> None:
    os.makedirs("/dev/char", exist_ok=True)
    for name, path in missing.items():
        os.symlink(os.path.relpath(path, "/dev/char"), name)
