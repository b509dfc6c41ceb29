"""Writes a backup file on this machine, and checks one within limits before a restore trusts it."""

import gzip
import hashlib
import io
import os
import tarfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, cast

from pydantic import ValidationError

from provision.cluster.plugins.module_utils.core.change import Problem, some
from provision.cluster.plugins.module_utils.lifecycle import backup, backup_file
from provision.cluster.plugins.module_utils.lifecycle.backup_file import CONTENTS, CONTROL_PLANE, FORMAT
from provision.cluster.plugins.plugin_utils.reading import bounded_json
from provision.cluster.plugins.plugin_utils.reading.user_files import MEGABYTE
from provision.store import backup_facts
from provision.store.backup_facts import Contents
from provision.store.workspace import hand_over, open_private

#: For backup.json, and for the zip's list of members.
MAX_INDEX_SIZE, MAX_VALUES = 8 * MEGABYTE, 50_000
#: The control plane's archive, unpacked. etcd's authors advise against a database of half this size.
MAX_UNPACKED_SIZE, MAX_ARCHIVED_FILES = 16 << 30, 10_000
#: provision compresses no member. This leaves room for a backup that someone has zipped anew.
MAX_GROWTH = 64 * MEGABYTE
#: The files of the control plane's archive that no restore can do without.
_NEEDED = (backup.DATABASE, *(f"{backup.FOLDER}/pki/ca.{part}" for part in ("crt", "key")))
_DAMAGE = (OSError, EOFError, ValueError, LookupError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error)


class _Rationed(io.RawIOBase):
    """A stream that gives only so many bytes. zipfile and tarfile read as much of an index as a header claims."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, name: str, ration: int) -> None:
        self._stream, self._name, self.ration = stream, name, ration

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        data = self._stream.read(self.ration + 1 if size is None or size < 0 else min(size, self.ration + 1))
        self.ration -= len(data)
        if self.ration < 0:
            raise ValueError(f"{self._name} lists too much")
        return data


def write(target: Path, facts: backup_file.Facts, members: Mapping[str, Path]) -> None:
    """Write a backup, and check it before it takes the target's name. So the file is there whole or not at all."""
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with open(draft, "xb", opener=open_private) as stream:
            backup_file.write(stream, facts, members)
            stream.flush()
            os.fsync(stream.fileno())
        verify(draft)
        hand_over(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _check_sizes(archive: zipfile.ZipFile, size: int) -> None:
    """Refuse a zip that would unpack to far more than its own size.

    zipfile unpacks no more than a member's stated size, and only these two methods in small pieces.
    """
    entries = archive.infolist()
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise ValueError("a member is compressed by another method than deflate")
    if sum(entry.file_size for entry in entries) > size + MAX_GROWTH:
        raise ValueError(f"it unpacks to more than {MAX_GROWTH // MEGABYTE} MB beyond its own size")


def _open(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except KeyError:
        raise ValueError(f"it lacks {name[:200]}") from None


def _contents(archive: zipfile.ZipFile, path: Path) -> Contents:
    """Read and check backup.json. Damage is a ValueError."""
    with _open(archive, CONTENTS) as member:
        content = member.read(MAX_INDEX_SIZE + 1)
    if len(content) > MAX_INDEX_SIZE:
        raise ValueError(f"{CONTENTS} is larger than {MAX_INDEX_SIZE // MEGABYTE} MB")
    try:
        document = bounded_json.loads(content, MAX_VALUES)
        if isinstance(document, dict) and isinstance(document.get("format"), int) and document["format"] > FORMAT:
            raise Problem("backup-invalid", f"A newer provision wrote {path}.", fix="Upgrade provision.")
        return backup_facts.read(document)
    except ValidationError as error:
        # Not the error's own text, which quotes values.
        faults = [f"{'.'.join(map(str, fault['loc']))[:80] or 'the whole'}: {fault['msg']}" for fault in error.errors()]
        raise ValueError(f"{CONTENTS}: {some(faults, 4)}") from None
    except ValueError as error:
        raise ValueError(f"{CONTENTS}: {error}") from None


def _check_control_plane(member: IO[bytes]) -> None:
    """Check that the control plane's archive is within limits, and holds etcd's data and the CA.

    A restore opens it only after it has stopped the cluster.
    """
    filled_files: set[str] = set()
    total = 0
    with gzip.open(member) as unpacked:
        headers = _Rationed(unpacked, CONTROL_PLANE, 2 * MAX_INDEX_SIZE)
        with tarfile.open(fileobj=cast(IO[bytes], headers), mode="r:") as archive:
            for count, entry in enumerate(archive, start=1):
                total += entry.size
                if total > MAX_UNPACKED_SIZE or count > MAX_ARCHIVED_FILES or entry.size < 0:
                    limits = f"{MAX_UNPACKED_SIZE >> 30} GB or {MAX_ARCHIVED_FILES:,} files"
                    raise ValueError(f"{CONTROL_PLANE} holds more than {limits}")
                if entry.isfile() and entry.size:
                    filled_files.add(entry.name)
    if lacking := [name for name in _NEEDED if name not in filled_files]:
        raise ValueError(f"{CONTROL_PLANE} lacks {some(lacking)}")


def _sha256(stream: IO[bytes]) -> str:
    """Hash a stream in pieces. Python 3.10 has no `hashlib.file_digest`."""
    digest = hashlib.sha256()
    while piece := stream.read(MEGABYTE):
        digest.update(piece)
    return digest.hexdigest()


def _verified(stream: IO[bytes], path: Path) -> Contents:
    """Check every part of an open backup, and return its backup.json."""
    size = os.fstat(stream.fileno()).st_size
    rationed = _Rationed(stream, "the zip", MAX_INDEX_SIZE)
    with zipfile.ZipFile(cast(IO[bytes], rationed)) as archive:
        _check_sizes(archive, size)
        # Enough to read each member, and the control plane's twice.
        rationed.ration = 3 * size + MAX_INDEX_SIZE
        contents = _contents(archive, path)
        for name in dict.fromkeys([CONTROL_PLANE, *contents["sha256"]]):
            with _open(archive, name) as member:
                digest = _sha256(member)
            if digest != contents["sha256"].get(name):
                raise ValueError(f"{name[:200]} does not match its checksum")
        with _open(archive, CONTROL_PLANE) as member:
            _check_control_plane(member)
    return contents


def verify(path: Path) -> Contents:
    """Return a backup's backup.json, once that is sound and every member has matched its checksum."""
    try:
        with path.open("rb") as stream:
            return _verified(stream, path)
    except _DAMAGE as error:
        message = f"{path} is not a backup of provision's, or is damaged. No node was touched."
        raise Problem("backup-invalid", message, str(error)[:600], "Use another copy of it.") from error


def unpack(path: Path, folder: Path) -> Path:
    """Extract the control plane's archive into a folder, and return its path."""
    with zipfile.ZipFile(path) as archive:
        return Path(archive.extract(CONTROL_PLANE, folder))
