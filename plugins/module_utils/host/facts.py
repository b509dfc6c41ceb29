"""Reads what a node is: its system, its identity, its disks and its hardware."""

from __future__ import annotations

import glob
import os
import platform
import re
import socket

from ..core import files, unfinished
from ..core.system import which
from ..core.typed import NotRequired, TypedDict
from ..linux import distribution, package_manager, systemd
from . import swap_contents

#: Display controllers, accelerators and bridges: the classes that GPUs, NPUs and their switches are in.
_PCI_CLASSES = ("0x03", "0x12", "0x0680")
_X86_64_V2_FLAGS = {"ssse3", "sse4_1", "sse4_2", "popcnt"}

# `class` is a keyword, so the class syntax cannot declare it.
_PciClass = TypedDict("_PciClass", {"class": str})


class PciDevice(_PciClass):
    """A device on the PCI bus. Its ids, and its `class`, are hexadecimal without the `0x`."""

    address: str
    #: The kernel driver that is bound to it, or "".
    driver: str
    vendor: str
    device: str
    subsystem_vendor: str
    subsystem_device: str


class Disk(TypedDict):
    """The room on a filesystem. `size` and `free` are in bytes."""

    size: int
    free: int
    inodes: int
    free_inodes: int


class State(TypedDict):
    hostname: str
    #: As `uname -m` prints it.
    machine: str
    kernel: str
    #: The fields of /etc/os-release.
    os: dict[str, str]
    #: The package manager of the system's family is installed.
    package_manager: bool
    systemd: bool
    cgroup_v2: bool
    machine_id: str
    boot_id: str
    updates_want_a_reboot: bool
    product_uuid: str
    cpus: int
    cpu_is_x86_64_v1: NotRequired[bool]
    memory_kib: int
    #: The names of the files in /etc/cni/net.d.
    cni_files: list[str]
    npu_addresses: list[str]
    pci: list[PciDevice]


def _read_stripped(path: str) -> str:
    return (files.peek(path) or "").strip()


def _disk(path: str) -> Disk:
    """Measure the filesystem that holds a path, or that would hold it."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    usage = os.statvfs(path)
    return {
        "size": usage.f_blocks * usage.f_frsize,
        "free": usage.f_bavail * usage.f_frsize,
        "inodes": usage.f_files,
        "free_inodes": usage.f_favail,
    }


def disks(paths: list[str]) -> dict[str, Disk]:
    """Measure the filesystem of each path."""
    return {path: _disk(path) for path in paths}


def _pci_device(folder: str) -> PciDevice:
    def read_id(name: str) -> str:
        return _read_stripped(f"{folder}/{name}")[len("0x") :]

    driver_link = f"{folder}/driver"
    return {
        "address": os.path.basename(folder),
        "driver": os.path.basename(os.readlink(driver_link)) if os.path.islink(driver_link) else "",
        "class": read_id("class"),
        "vendor": read_id("vendor"),
        "device": read_id("device"),
        "subsystem_vendor": read_id("subsystem_vendor"),
        "subsystem_device": read_id("subsystem_device"),
    }


def pci_devices() -> list[PciDevice]:
    """List the PCI devices that could be accelerators or their switches."""
    folders = sorted(glob.glob("/sys/bus/pci/devices/*"))
    return [_pci_device(folder) for folder in folders if _read_stripped(f"{folder}/class").startswith(_PCI_CLASSES)]


def is_x86_64_v1(cpuinfo: str) -> bool:
    """Tell whether it is an x86 CPU that lacks x86-64-v2's instructions, as QEMU's default qemu64 and kvm64 do."""
    flags_line = re.search(r"(?m)^flags\s*:(.*)", cpuinfo)
    flags = set(flags_line.group(1).split()) if flags_line else set()
    return "sse2" in flags and not flags.issuperset(_X86_64_V2_FLAGS)


def observe() -> State:
    return {
        "hostname": socket.gethostname(),
        "machine": platform.machine(),
        "kernel": platform.release(),
        "os": distribution.release(),
        "package_manager": bool(which(package_manager.current().PROGRAM)),
        "systemd": os.path.isdir(systemd.BOOTED),
        "cgroup_v2": os.path.exists("/sys/fs/cgroup/cgroup.controllers"),
        "machine_id": _read_stripped("/etc/machine-id"),
        "boot_id": unfinished.boot_id(),
        "updates_want_a_reboot": os.path.exists("/run/reboot-required"),
        "product_uuid": _read_stripped("/sys/class/dmi/id/product_uuid"),
        "cpus": os.cpu_count() or 1,
        "cpu_is_x86_64_v1": is_x86_64_v1(_read_stripped("/proc/cpuinfo")),
        "memory_kib": swap_contents.memory()["MemTotal"],
        "cni_files": sorted(map(os.path.basename, glob.glob("/etc/cni/net.d/*"))),
        "npu_addresses": re.findall(r"^address_\d+=([\d.]+)", files.peek("/etc/hccn.conf") or "", re.M),
        "pci": pci_devices(),
    }
