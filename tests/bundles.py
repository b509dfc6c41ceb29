"""Bundles made from the lab's sources."""

import shlex
import shutil
import tempfile
from pathlib import Path

from lab import programs, pythons, repositories
from lab.keys import keys
from provision.bundle import archive
from tests.support import configure, need


def package_bundle(path):
    """One that holds only the lab's slice of Debian."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        others = shutil.ignore_patterns("*Release*", "lock", ".*")
        shutil.copytree(repositories.debian(), Path(scratch, "packages/debian-12/amd64"), ignore=others)
        archive.write(Path(scratch), {"kubernetes": programs.RELEASES["1.34"], "platforms": ["debian-12/amd64"]}, path)


def packing_config():
    """The lab's env.conf with its authority, which this machine's apt does not trust."""
    return configure("packing.conf", CA_BUNDLE=str(keys() / "ca.crt"))


def packing(repository):
    """The options and the environment with which `bundle create` asks nothing outside the lab."""
    need(shutil.which("micromamba"), "micromamba, for another Python")
    options = ["--repository", repository, "--keyring", keys() / "Release.key", "--python", pythons.standalone()]
    index = {"PIP_CONFIG_FILE": "/dev/null", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(pythons.wheels())}
    return shlex.join(map(str, options)), index
