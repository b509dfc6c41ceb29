"""Links in /dev/char for NVIDIA's device files.

An older runc names a container's devices to systemd by these links, and leaves out one that has none. They do nothing
for a container that got its GPUs from NVIDIA's legacy hook: see `gpu_access.py`.
"""

from __future__ import annotations

import glob
import os
import stat

from ..core import files
from ..core.change import Change, Data, some

RULE = "/etc/udev/rules.d/71-provision-nvidia-dev-char.rules"
FAULT = "device-access-lost"
_AT_BOOT = (
    'ACTION=="add", DEVPATH=="/bus/pci/drivers/nvidia", TEST=="/usr/bin/nvidia-ctk", '
    'RUN+="/usr/bin/nvidia-ctk system create-dev-char-symlinks --create-all"\n'
)


def observe() -> Data:
    found = {path: os.lstat(path) for path in sorted(glob.glob("/dev/nvidia*") + glob.glob("/dev/nvidia-caps/*"))}
    links = {
        f"/dev/char/{os.major(info.st_rdev)}:{os.minor(info.st_rdev)}": path
        for path, info in found.items()
        if stat.S_ISCHR(info.st_mode)
    }
    missing = {link: path for link, path in links.items() if not os.path.lexists(link)}
    return {"devices": bool(links), "missing": missing, "rule": files.read(RULE)}


def diff(state: Data) -> list[Change]:
    if not state["devices"]:
        return []
    missing = state["missing"]
    link = Change("/dev/char", f"Link {some(list(missing.values()), 4)}", fault=FAULT, step=("link", missing))
    rule = files.own_file(RULE, state["rule"], files.HEADER + _AT_BOOT, "the rule that links GPUs at boot", FAULT)
    return [link, *rule] if missing else rule


def link(missing: dict[str, str]) -> None:
    os.makedirs("/dev/char", exist_ok=True)
    for name, path in missing.items():
        os.symlink(os.path.relpath(path, "/dev/char"), name)
