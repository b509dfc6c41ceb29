"""Puts provision itself on a node, for local mode. Nodes have no package index, so it is assembled here."""

import subprocess
import sys
import tempfile
from pathlib import Path

from lab import nodes
from lab.cache import CHECKOUT, cached, sh

LOCK = CHECKOUT / "requirements-dev.txt"
_PIP = [sys.executable, "-m", "pip", "install", "--quiet", "--python-version=3.11", "--only-binary=:all:"]
_UNPACK = """
python3 -m venv --without-pip /opt/provision
cd /opt/provision/lib/python3.11/site-packages
tar -x
for script in bin/*; do sed '1s|.*|#!/opt/provision/bin/python|' "$script" > "/opt/provision/$script"; done
chmod +x /opt/provision/bin/*
ln -sf /opt/provision/bin/provision /usr/local/bin
"""


def _wheel(folder: Path) -> Path:
    sh(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}", cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def _dependencies(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sh(*_PIP, f"--constraint={LOCK}", f"--target={out}", _wheel(Path(scratch)))
    sh("rm", "-r", out / "provision")


def dependencies() -> Path:
    return cached("controller", [LOCK], _dependencies)


def install(node: str) -> None:
    """Install the wheel that the checkout builds now."""
    with tempfile.TemporaryDirectory() as scratch:
        site, archive = Path(scratch, "site"), Path(scratch, "site.tar")
        sh(*_PIP, "--no-deps", f"--target={site}", _wheel(Path(scratch)))
        sh("tar", "-cf", archive, "-C", dependencies(), ".", "-C", site, "provision")
        with archive.open("rb") as stream:
            subprocess.run(nodes.ssh(node, "sh", "-ec", _UNPACK), stdin=stream, check=True)
