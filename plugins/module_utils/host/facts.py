"""What a node is: system, identity, room and hardware."""

from __future__ import annotations

import glob
import os
import platform
import re
import socket

from ..core import files, unfinished
from ..core.change import Data
from ..core.system import which
from ..linux import distribution, package_manager, systemd
from . import swap_contents


def _line(path: str) -> str:
    return (files.peek(path) or "").strip()


def _disk(path: str) -> Data:
    """The filesystem that holds, or would hold, a path."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    usage = os.statvfs(path)
    return {
        "size": usage.f_blocks * usage.f_frsize,
        "free": usage.f_bavail * usage.f_frsize,
        "inodes": usage.f_files,
        "free_inodes": usage.f_favail,
    }


def disks(paths: list[str]) -> dict[str, Data]:
    return {path: _disk(path) for path in paths}


def pci_devices() -> list[Data]:
    """Display controllers, accelerators and bridges: the classes that GPUs, NPUs and their switches are in."""
    names = ("class", "vendor", "device", "subsystem_vendor", "subsystem_device")
    return [
        {
            "address": os.path.basename(folder),
            "driver": os.path.basename(os.readlink(f"{folder}/driver")) if os.path.islink(f"{folder}/driver") else "",
            **{name: _line(f"{folder}/{name}")[2:] for name in names},
        }
        for folder in sorted(glob.glob("/sys/bus/pci/devices/*"))
        if _line(f"{folder}/class").startswith(("0x03", "0x12", "0x0680"))
    ]


def is_x86_64_v1(cpuinfo: str) -> bool:
    """Whether it is an x86 CPU that lacks x86-64-v2's instructions, as QEMU's default qemu64 and kvm64 do."""
    listed = re.search(r"(?m)^flags\s*:(.*)", cpuinfo)
    flags = set(listed.group(1).split()) if listed else set()
    return "sse2" in flags and not flags >= {"ssse3", "sse4_1", "sse4_2", "popcnt"}


def observe() -> Data:
    return {
        "hostname": socket.gethostname(),
        "machine": platform.machine(),
        "kernel": platform.release(),
        "os": distribution.release(),
        "package_manager": bool(which(package_manager.current().PROGRAM)),
        "systemd": os.path.isdir(systemd.BOOTED),
        "cgroup_v2": os.path.exists("/sys/fs/cgroup/cgroup.controllers"),
        "machine_id": _line("/etc/machine-id"),
        "boot_id": unfinished.boot_id(),
        "updates_want_a_reboot": os.path.exists("/run/reboot-required"),
        "product_uuid": _line("/sys/class/dmi/id/product_uuid"),
        "cpus": os.cpu_count(),
        "cpu_is_x86_64_v1": is_x86_64_v1(_line("/proc/cpuinfo")),
        "memory_kib": swap_contents.memory()["MemTotal"],
        "cni_files": sorted(map(os.path.basename, glob.glob("/etc/cni/net.d/*"))),
        "npu_addresses": re.findall(r"^address_\d+=([\d.]+)", files.peek("/etc/hccn.conf") or "", re.M),
        "pci": pci_devices(),
    }
