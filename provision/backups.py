"""The backup file: a zip of the control plane's archive and the site's settings, with a list of their checksums."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from provision.cluster.plugins.module_utils.change import Data, Problem
from provision.cluster.plugins.module_utils.restore import ARCHIVE
from provision.workspace import hand_over

FORMAT = 1
CONTENTS = "backup.json"


def _digest(stream: IO[bytes]) -> str:
    total = hashlib.sha256()
    while piece := stream.read(1 << 20):
        total.update(piece)
    return total.hexdigest()


def write(target: Path, facts: Data, members: Mapping[str, Path]) -> None:
    """The file is there whole or not at all."""
    draft, checksums = target.with_name(f".{target.name}.{os.getpid()}"), {}
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
                for name, path in members.items():
                    archive.write(path, name)
                    with path.open("rb") as content:
                        checksums[name] = _digest(content)
                archive.writestr(CONTENTS, json.dumps({"format": FORMAT, **facts, "sha256": checksums}, indent=2))
            stream.flush()
            os.fsync(stream.fileno())
        verify(draft)
        hand_over(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def verify(path: Path) -> Data:
    """The facts that it was written with, once every member has matched its checksum."""
    try:
        with zipfile.ZipFile(path) as archive:
            contents: Data = json.loads(archive.read(CONTENTS))
            if contents["format"] > FORMAT:
                raise Problem("backup-invalid", f"A newer provision wrote {path}.", fix="Upgrade provision.")
            for name in {ARCHIVE["name"], *contents["sha256"]}:
                with archive.open(name) as member:
                    if _digest(member) != contents["sha256"][name]:
                        raise ValueError(f"{name} does not match its checksum")
    except (
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        message = f"{path} is not a backup of provision's, or is damaged. No node was touched."
        raise Problem("backup-invalid", message, str(error), "Use another copy of it.") from error
    return contents


def unpack(path: Path, folder: Path) -> Path:
    """The control plane's archive."""
    with zipfile.ZipFile(path) as archive:
        return Path(archive.extract(ARCHIVE["name"], folder))
