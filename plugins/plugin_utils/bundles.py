"""Reads a bundle in place. It is a plain tar, so a member is a range of its bytes and nothing is unpacked."""

import contextlib
import functools
import hashlib
import json
import os
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from ..module_utils.change import Data, Problem

FORMAT = 1
CONTENTS, SUMS = "bundle.json", "SHA256SUMS"
REFERENCE = "org.opencontainers.image.ref.name"
MOST_MEMBERS, LARGEST_INDEX = 50_000, 32 << 20
FAULT = "bundle-unsuitable"


def blob(digest: str) -> str:
    return f"blobs/{digest.replace(':', '/')}"


class Bundle:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.members = self._list()
            lines = b"".join(self._pieces(SUMS, LARGEST_INDEX)).decode().splitlines()
            self.sums = {name: checksum for checksum, name in (line.split("  ", 1) for line in lines)}
            if odd := sorted((set(self.members) - {SUMS}) ^ set(self.sums)):
                raise self.invalid(f"{odd[0]} is {'missing' if odd[0] in self.sums else 'not in its list'}")
            self.contents: Data = json.loads(self.read(CONTENTS))
            if self.contents["format"] > FORMAT:
                raise Problem("bundle-invalid", f"A newer provision made {path}.", fix="Install the one inside it.")
            self.kubernetes: str = self.contents["kubernetes"]
            self.platforms: list[str] = self.contents["platforms"]
        except OSError as error:
            fix = "Correct the path, or make it with `provision bundle create`."
            raise Problem("bundle-invalid", f"{path} cannot be read.", str(error.strerror), fix) from error
        except (tarfile.TarError, ValueError, KeyError, TypeError) as error:
            raise self.invalid(f"it is cut short, compressed or no bundle ({error})") from error

    def invalid(self, cause: str) -> Problem:
        return Problem("bundle-invalid", f"{self.path} is damaged.", cause, "Copy it again, or make it again.")

    def _list(self) -> dict[str, tarfile.TarInfo]:
        members: dict[str, tarfile.TarInfo] = {}
        with tarfile.open(self.path, "r:") as archive:
            for count, entry in enumerate(archive):
                path = PurePosixPath(entry.name)
                if path.is_absolute() or ".." in path.parts or not (entry.isdir() or entry.type == tarfile.REGTYPE):
                    raise self.invalid(f"{entry.name} is a link, or a path that leaves its folder")
                if str(path) in members or count > MOST_MEMBERS:
                    raise self.invalid(f"it holds {entry.name} twice, or more than {MOST_MEMBERS:,} files")
                if entry.isfile():
                    members[str(path)] = entry
            size = self.path.stat().st_size
            if size % tarfile.RECORDSIZE or size < archive.offset + 2 * tarfile.BLOCKSIZE:
                raise self.invalid("it is cut short")
        return members

    @contextlib.contextmanager
    def at(self, name: str) -> Iterator[BinaryIO]:
        """The file, placed at a member's first byte."""
        with self.path.open("rb") as stream:
            stream.seek(self.members[name].offset_data)
            yield stream

    def _pieces(self, name: str, limit: float = float("inf")) -> Iterator[bytes]:
        if name not in self.members:
            raise self.invalid(f"{name} is missing")
        size = self.members[name].size
        if size > limit:
            raise self.invalid(f"{name} is larger than {LARGEST_INDEX >> 20} MB")
        with self.at(name) as stream:
            for start in range(0, size, 1 << 20):
                yield stream.read(min(1 << 20, size - start))

    def checked(self, name: str, limit: float = float("inf")) -> Iterator[bytes]:
        """A member in pieces. After the last, it fails unless they have the listed checksum."""
        digest = hashlib.sha256()
        for piece in self._pieces(name, limit):
            digest.update(piece)
            yield piece
        if digest.hexdigest() != self.sums[name]:
            raise self.invalid(f"{name} does not have its listed checksum")

    def read(self, name: str) -> bytes:
        return b"".join(self.checked(name, LARGEST_INDEX))

    def extract(self, name: str, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as stream:
            stream.writelines(self.checked(name))

    def verify(self, progress: Callable[[int, int], None]) -> None:
        done, total = 0, sum(self.members[name].size for name in self.sums)
        for name in self.sums:
            for piece in self.checked(name):
                done += len(piece)
                progress(done, total)

    @property
    def fingerprint(self) -> str:
        """It covers every file, so two people can compare their copies by it."""
        return hashlib.sha256(b"".join(self._pieces(SUMS))).hexdigest()

    def under(self, folder: str) -> dict[str, str]:
        """The members in a folder, by their path inside it."""
        return {name.removeprefix(f"{folder}/"): name for name in self.sums if name.startswith(f"{folder}/")}

    def image_json(self, descriptor: Data) -> Data:
        found: Data = json.loads(self.read(f"images/{blob(descriptor['digest'])}"))
        return found

    @functools.cached_property
    def images(self) -> dict[str, dict[str, Data]]:
        """By original name and architecture, the descriptor of each manifest."""
        return {
            entry["annotations"][REFERENCE]: {
                one["platform"]["architecture"]: one for one in self.image_json(entry)["manifests"]
            }
            for entry in json.loads(self.read("images/index.json"))["manifests"]
        }


@functools.cache
def opened(path: str | os.PathLike[str]) -> Bundle:
    return Bundle(Path(path))
