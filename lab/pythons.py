"""Other versions of Python and ansible-core, and provision's dependencies as wheels. The Pythons need micromamba."""

import sys
from pathlib import Path

from lab.cache import CHECKOUT, cached, sh
from lab.controller import LOCK
from lab.programs import CONDA


def python(version: str) -> Path:
    """Its prefix. It trusts what its machine trusts, as a system's own Python does."""

    def build(out: Path) -> None:
        sh(*CONDA, "--root-prefix", out / "root", "--prefix", out / "python", f"python={version}", "pip")
        sh("rm", "-r", out / "root")
        sh("ln", "-sf", "/etc/ssl/certs/ca-certificates.crt", out / "python/ssl/cacert.pem")

    return cached(f"python-{version}", [version], build) / "python"


def standalone() -> Path:
    """A stand-in for python-build-standalone's archive: another build, in the same layout."""
    name = "cpython-x86_64.tar.gz"

    def build(out: Path) -> None:
        sh("tar", "-I", "gzip -1", "-cf", out / name, "-C", python("3.11").parent, "python")

    return cached("python-standalone", [str(python("3.11"))], build) / name


def driver(version: str, ansible: str) -> Path:
    """This checkout's `provision` command, on that Python and with that requirement on ansible-core."""

    def build(out: Path) -> None:
        sh(python(version) / "bin/python", "-m", "venv", out)
        sh(out / "bin/pip", "install", "--quiet", ansible, "--editable", CHECKOUT)

    return cached(f"driver-{version}", [ansible, str(CHECKOUT), CHECKOUT / "pyproject.toml"], build) / "bin/provision"


def wheels() -> Path:
    """A folder that stands in for a package index."""

    def build(out: Path) -> None:
        tags = [f"--platform={tag}_x86_64" for tag in ("manylinux2014", "manylinux_2_17", "manylinux_2_28")]
        wanted = ["--only-binary=:all:", "--python-version=3.11", *tags, f"--requirement={out}/wanted"]
        listed = (CHECKOUT / "pyproject.toml").read_text().split("dependencies = [")[1].split("]")[0]
        (out / "wanted").write_text(listed.replace('"', "").replace(",", ""))
        sh(sys.executable, "-m", "pip", "download", "--quiet", f"--dest={out}", f"--constraint={LOCK}", *wanted)

    return cached("wheels", [LOCK], build)
