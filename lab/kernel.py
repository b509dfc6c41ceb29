"""The nodes' kernel: User-Mode Linux, built from Debian's source because Debian's own build lacks cpusets."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from lab.cache import LAB, LabError, cached, sh
from lab.debian import Suite

SOURCE = "linux-source-7.2"
#: Before a system call writes to a process's page, UML faults it in once. If another thread has read that page
#: meanwhile, it is the read-only page of zeros, and the kernel panics. So the test is made into a loop.
FAULT_AGAIN = (r"\bif(?= \(\(pte == NULL\) \|\| !pte_present)", "while")


def options() -> dict[str, str]:
    lines = (LAB / "kernel.options").read_text().splitlines()
    words = [word.partition("=") for line in lines if not line.startswith("#") for word in line.split()]
    return {f"CONFIG_{name}": value or "y" for name, _, value in words}


def _source_package(suite: Suite) -> str:
    offered = suite.names("linux-source-")
    if SOURCE in offered:
        return SOURCE
    return max(offered, key=lambda name: [int(part) for part in name.rpartition("-")[2].split(".")])


def _build(out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="lab-kernel-") as scratch:
        tree = Path(scratch)
        suite = Suite("trixie-backports")
        suite.unpack(_source_package(suite), tree / "deb")
        sh("tar", "-xf", next(tree.glob("deb/usr/src/linux-source-*.tar.xz")), "--strip-components=1", cwd=tree)
        copying = tree / "arch/um/kernel/skas/uaccess.c"
        copying.write_text(re.sub(*FAULT_AGAIN, copying.read_text()))
        sh("make", "ARCH=um", "x86_64_defconfig", cwd=tree)
        with (tree / ".config").open("a") as config:
            config.writelines(f"{name}={value}\n" for name, value in options().items())
        sh("make", "ARCH=um", "olddefconfig", cwd=tree)
        chosen = (tree / ".config").read_text().splitlines()
        lost = [name for name, value in options().items() if value != "n" and f"{name}={value}" not in chosen]
        if lost:
            raise LabError(f"this kernel source dropped {', '.join(lost)}")
        sh("make", "ARCH=um", f"-j{os.cpu_count()}", "linux", "modules", cwd=tree)
        sh("make", "ARCH=um", "modules_install", "INSTALL_MOD_STRIP=1", f"INSTALL_MOD_PATH={out}", cwd=tree)
        shutil.copy(tree / "linux", out / "linux")


def kernel() -> Path:
    """A folder with the `linux` program and its `lib/modules`."""
    return cached("kernel", [SOURCE, repr(options()), *FAULT_AGAIN], _build)
