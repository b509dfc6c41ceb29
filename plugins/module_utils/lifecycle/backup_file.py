"""Writes the backup file: a zip of the control plane's archive and any settings, with a list of their checksums."""

from __future__ import annotations

import hashlib
import json
import os
import stat
import time
import zipfile
from pathlib import Path
from typing import IO, Mapping, cast

from ..core.typed import TypedDict
from ..kube.static_pods import ClusterSettings

FORMAT = 1
CONTENTS, CONTROL_PLANE = "backup.json", "control-plane.tar.gz"
#: A zip cannot hold an earlier date.
_EARLIEST = (1980, 1, 1, 0, 0, 0)


class Running(ClusterSettings):
    """Says what the cluster ran when it was backed up."""

    #: It is empty if the API was reached at one master's own address, which a restore need not keep.
    endpoint: str


class LocalFacts(TypedDict):
    """Holds the facts that a master knows without its API server."""

    adopted: bool
    created: str
    running: Running
    #: The fingerprint of the cluster's authority.
    authority: str


class Facts(LocalFacts):
    """Holds what a restore must know before it opens the archive."""

    #: kubeadm's stored ClusterConfiguration and KubeletConfiguration, as YAML.
    cluster: str
    kubelet: str


def _entry(name: str) -> zipfile.ZipInfo:
    """Describe a member of the zip, with a mode by which the file that `unzip` makes of it is private too."""
    entry = zipfile.ZipInfo(name, max(time.localtime()[:6], _EARLIEST))
    entry.external_attr = (stat.S_IFREG | 0o600) << 16
    return entry


def _add(archive: zipfile.ZipFile, name: str, path: Path) -> str:
    """Add a file, and return the checksum of what was added."""
    entry, digest = _entry(name), hashlib.sha256()
    entry.file_size = os.stat(path).st_size
    with open(path, "rb") as content, archive.open(entry, "w") as member:
        for piece in iter(lambda: content.read(1 << 20), b""):
            digest.update(piece)
            member.write(piece)
    return digest.hexdigest()


def write(stream: IO[bytes], facts: Facts, members: Mapping[str, Path]) -> None:
    """Write the zip. `members` has the path of each file to add, by its name in the zip."""
    with zipfile.ZipFile(stream, "w") as archive:
        checksums = {name: _add(archive, name, path) for name, path in members.items()}
        archive.writestr(_entry(CONTENTS), json.dumps({"format": FORMAT, **facts, "sha256": checksums}, indent=2))


def facts_in(path: str | Path) -> Facts:
    """Read the facts from a backup that this node wrote itself."""
    with zipfile.ZipFile(path) as archive:
        contents = json.loads(archive.read(CONTENTS))
    return cast(Facts, {key: value for key, value in contents.items() if key != "sha256"})
