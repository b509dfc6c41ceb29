"""Writes the backup file: a zip of the control plane's archive and any settings, with a list of their checksums."""

from __future__ import annotations

import hashlib
import json
import os
import stat
import time
import zipfile
from pathlib import Path
from typing import IO, Mapping

from ..core.change import Data

FORMAT = 1
CONTENTS, CONTROL_PLANE = "backup.json", "control-plane.tar.gz"
#: A zip cannot hold an earlier date.
_EARLIEST = (1980, 1, 1, 0, 0, 0)


def _entry(name: str) -> zipfile.ZipInfo:
    """Whatever `unzip` makes of it is private too."""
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


def write(stream: IO[bytes], facts: Data, members: Mapping[str, Path]) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        checksums = {name: _add(archive, name, path) for name, path in members.items()}
        archive.writestr(_entry(CONTENTS), json.dumps({"format": FORMAT, **facts, "sha256": checksums}, indent=2))


def facts_in(path: Path) -> Data:
    """The facts in a backup that this node wrote itself."""
    with zipfile.ZipFile(path) as archive:
        return {key: value for key, value in json.loads(archive.read(CONTENTS)).items() if key != "sha256"}
