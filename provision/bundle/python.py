"""Packs provision itself for a bundle: its wheel, its dependencies, and a Python to run them."""

import base64
import hashlib
import importlib.metadata
import shutil
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

from provision import catalogue
from provision.bundle import tools
from provision.catalogue import Platform
from provision.cluster.plugins.module_utils.core.system import version_of

PACKAGE = Path(__file__).resolve().parents[1]
#: The oldest C library among the listed systems.
GLIBC_MINOR = 28


def own_wheel(folder: Path) -> Path:
    """Build provision's wheel from the running program, which need not have come from a wheel or from any index."""
    installed = importlib.metadata.distribution("provision")
    info = f"provision-{installed.version}.dist-info"
    # In a checkout the collection's folders are links, which rglob does not follow.
    paths = [path for root in (PACKAGE, *(PACKAGE / "cluster").iterdir()) for path in root.rglob("*")]
    files = {
        str(path.relative_to(PACKAGE.parent)): path.read_bytes()
        for path in sorted(paths)
        if path.is_file() and "__pycache__" not in path.parts
    }
    files |= {f"{info}/{name}": (installed.read_text(name) or "").encode() for name in ("METADATA", "entry_points.txt")}
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [_record_line(name, content) for name, content in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,\n"]).encode()
    wheel = folder / f"provision-{installed.version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return wheel


def _record_line(name: str, content: bytes) -> str:
    """Return a file's line in a wheel's RECORD."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}"


def extras(platforms: list[Platform]) -> str:
    """Return pip's extras for these platforms. Nodes with an old Python need an older ansible-core."""
    has_old_python = any(version_of(platform.system.entry["python"]) < (3, 9) for platform in platforms)
    return "[old-nodes]" if has_old_python else ""


def gather(platforms: list[Platform], pythons: Mapping[str, Path], folder: Path) -> None:
    """Fill a folder with all that install.sh needs to install provision offline.

    `pythons` has an archive of Python for each kind of CPU. pip takes its index and proxy from its own settings.
    """
    (folder / "wheels").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("install.sh"), folder)
    wheel = own_wheel(folder / "wheels")
    version = catalogue.table("programs")["python"]["version"]
    for machine, archive in pythons.items():
        shutil.copyfile(archive, folder / f"python-{machine}.tar.gz")
        tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, GLIBC_MINOR + 1))]
        target = [f"--python-version={version}", *(f"--platform={tag}_{machine}" for tag in tags)]
        command = ["pip", "download", "--quiet", "--only-binary=:all:", f"--dest={folder / 'wheels'}", *target]
        tools.run(sys.executable, "-m", *command, f"{wheel}{extras(platforms)}")
