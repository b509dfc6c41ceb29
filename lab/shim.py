"""The stand-in for cri-dockerd, packed as its releases are."""

import tarfile
from pathlib import Path

from lab.cache import LAB, cached


def _build(out: Path) -> None:
    with tarfile.open(out / "cri-dockerd.tgz", "w:gz") as archive:
        archive.add(LAB / "cri-dockerd", "cri-dockerd/cri-dockerd")


def release() -> Path:
    return cached("cri-dockerd", [LAB / "cri-dockerd"], _build) / "cri-dockerd.tgz"
