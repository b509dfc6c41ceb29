"""What joins the GPUs of a server with NVSwitches: the fabric manager, and from the B200 on its subnet manager.

Until they run, CUDA fails with error 802, though nvidia-smi works.
"""

from __future__ import annotations

import contextlib
import glob
import os
from pathlib import Path

from ...core import files
from ...core.change import Change, Data
from ...core.system import attempt, run, run_parallel
from ...linux import systemd

SERVICE, FAULT = "nvidia-fabricmanager", "nvidia-fabric-manager-down"
MODULE, MODULE_FILE = "ib_umad", "/etc/modules-load.d/provision-nvlink.conf"
SYSFS = "/sys"
_NVIDIA, _MELLANOX = "0x10de", "0x15b3"
_VPD_SECONDS = 5


def _bytes(path: str) -> bytes:
    with contextlib.suppress(OSError):
        return Path(path).read_bytes()
    return b""


def _has_switch_bridge() -> bool:
    """NVLink 5 switches are not on the PCI bus. A network chip manages them, and says so in its product data."""
    vendors = {
        folder: _bytes(f"{folder}/vendor").decode().strip() for folder in glob.glob(f"{SYSFS}/bus/pci/devices/*")
    }
    if _NVIDIA not in vendors.values():
        return False
    # One that is passed through to a virtual machine is not this node's.
    own = [folder for folder in vendors if not os.path.realpath(f"{folder}/driver").endswith("/vfio-pci")]
    folders = [folder for folder in own if vendors[folder] == _MELLANOX]
    folders += glob.glob(f"{SYSFS}/class/infiniband/*/device")
    return any(b"SW_MNG" in _bytes(f"{folder}/vpd") for folder in set(map(os.path.realpath, folders)))


def observe_subnet() -> Data | None:
    """None unless the switches are those that need a subnet manager. A sick card's product data can hang a reader."""
    if not run_parallel({"bridge": _has_switch_bridge}, _VPD_SECONDS).get("bridge"):
        return None
    loaded = os.path.exists(f"{SYSFS}/class/infiniband_mad")
    return {
        "loaded": loaded,
        "loadable": loaded or attempt("modprobe", "--dry-run", MODULE).returncode == 0,
        "file": files.read(MODULE_FILE),
    }


def module_changes(subnet: Data | None) -> list[Change]:
    """The subnet manager reaches the switches through this module, which nothing else loads."""
    if not (subnet and subnet["loadable"]):
        return []
    changes = files.own_file(
        MODULE_FILE, subnet["file"], f"{files.HEADER}{MODULE}\n", f"the order to load {MODULE} at boot"
    )
    if not subnet["loaded"]:
        changes.append(Change(MODULE, f"Load the {MODULE} module", fault=FAULT, step=("load",)))
    return changes


def load_module() -> None:
    run("modprobe", MODULE)


def start() -> None:
    """It is enabled last, or a recent systemd would be reloaded for that alone."""
    if not systemd.unit(SERVICE)["active"]:
        systemd.restart(SERVICE)
    systemd.enable(SERVICE)
