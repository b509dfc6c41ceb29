"""Reads a bundle in place. It is a plain tar, so a member is a range of its bytes and nothing is unpacked."""

import contextlib
import functools
import hashlib
import os
import re
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from ...module_utils.core.change import Data, Problem
from ..reading import bounded_json, user_files

FORMAT = 1
CONTENTS, SUMS = "bundle.json", "SHA256SUMS"
REFERENCE = "org.opencontainers.image.ref.name"
MOST_MEMBERS, LARGEST_INDEX = 50_000, 32 << 20
MOST_VALUES = 200_000
FAULT = "bundle-unsuitable"
_WRONG_PATH = "Correct the path, or make it with `provision bundle create`."


def blob(digest: str) -> str:
    """Return the path of a digest's content in an OCI layout."""
    return f"blobs/{digest.replace(':', '/')}"


class Bundle:
    """A bundle whose list of files is sound. Each member's checksum is checked as it is read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.members = self._list()
            self.sums = self._read_sums()
            self.contents = self._json(CONTENTS)
            self._check_contents()
            self.kubernetes: str = self.contents["kubernetes"]
            self.platforms: list[str] = self.contents["platforms"]
        except user_files.BadFile as bad:
            raise Problem("bundle-invalid", f"{path} cannot be read.", str(bad), _WRONG_PATH) from None
        except OSError as error:
            raise Problem("bundle-invalid", f"{path} cannot be read.", str(error.strerror), _WRONG_PATH) from error
        except (tarfile.TarError, ValueError, RecursionError) as error:
            raise self.invalid(f"it is cut short, compressed or no bundle ({error})") from error

    def invalid(self, cause: str) -> Problem:
        """Make the Problem for a bundle that is damaged."""
        return Problem("bundle-invalid", f"{self.path} is damaged.", cause, "Copy it again, or make it again.")

    def _read_sums(self) -> dict[str, str]:
        """Read each member's SHA-256 from the list, which must name every other member and no more."""
        content = b"".join(self._pieces(SUMS, LARGEST_INDEX))
        if content.count(b"\n") > MOST_MEMBERS:
            raise self.invalid(f"{SUMS} lists more than {MOST_MEMBERS:,} files")
        lines = content.decode().splitlines()
        sums = {name: checksum for checksum, name in (line.split("  ", 1) for line in lines)}
        present = {name for name in self.members if name != SUMS}
        if unmatched := sorted(present.symmetric_difference(sums)):
            raise self.invalid(f"{unmatched[0]} is {'missing' if unmatched[0] in sums else 'not in its list'}")
        return sums

    def _json(self, name: str) -> Data:
        try:
            document = bounded_json.loads(self.read(name), MOST_VALUES)
        except ValueError as error:
            raise self.invalid(f"{name} cannot be read: {error}") from None
        if not isinstance(document, dict):
            raise self.invalid(f"{name} is not a JSON object")
        return document

    def _check_contents(self) -> None:
        form, kubernetes, platforms = map(self.contents.get, ("format", "kubernetes", "platforms"))
        if isinstance(form, int) and form > FORMAT:
            raise Problem("bundle-invalid", f"A newer provision made {self.path}.", fix="Install the one inside it.")
        is_sound = {
            "format": isinstance(form, int),
            "kubernetes": isinstance(kubernetes, str) and re.fullmatch(r"1\.[0-9]{1,3}\.[0-9]{1,3}", kubernetes),
            "platforms": isinstance(platforms, list) and all(isinstance(name, str) for name in platforms),
        }
        if faulty := [field for field, sound in is_sound.items() if not sound]:
            raise self.invalid(f"{CONTENTS} has no valid {faulty[0]}")

    def _list(self) -> dict[str, tarfile.TarInfo]:
        """List the files of the tar. Links, repeats and paths that lead outside are refused."""
        members: dict[str, tarfile.TarInfo] = {}
        with user_files.open_regular(self.path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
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
        """Open the bundle's file at a member's first byte."""
        with self.path.open("rb") as stream:
            stream.seek(self.members[name].offset_data)
            yield stream

    def _pieces(self, name: str, limit: float = float("inf")) -> Iterator[bytes]:
        """Yield a member a megabyte at a time, unchecked."""
        if name not in self.members:
            raise self.invalid(f"{name} is missing")
        size = self.members[name].size
        if size > limit:
            raise self.invalid(f"{name} is larger than {LARGEST_INDEX >> 20} MB")
        with self.at(name) as stream:
            for start in range(0, size, 1 << 20):
                yield stream.read(min(1 << 20, size - start))

    def checked(self, name: str, limit: float = float("inf")) -> Iterator[bytes]:
        """Yield a member in pieces. After the last, fail unless they have the listed checksum."""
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
        """Check every member, and tell `progress` how many bytes of how many are done."""
        done, total = 0, sum(self.members[name].size for name in self.sums)
        for name in self.sums:
            for piece in self.checked(name):
                done += len(piece)
                progress(done, total)

    @property
    def fingerprint(self) -> str:
        """Return a digest that covers every file, so that two people can compare their copies by it."""
        return hashlib.sha256(b"".join(self._pieces(SUMS))).hexdigest()

    def under(self, folder: str) -> dict[str, str]:
        """Return the members in a folder, by their path inside it."""
        return {name.removeprefix(f"{folder}/"): name for name in self.sums if name.startswith(f"{folder}/")}

    def image_json(self, descriptor: Data) -> Data:
        """Read the index or manifest that an OCI descriptor points to."""
        return self._json(f"images/{blob(descriptor['digest'])}")

    @functools.cached_property
    def images(self) -> dict[str, dict[str, Data]]:
        """Return the descriptor of each image's manifest, by its original name and its architecture."""
        try:
            return {
                entry["annotations"][REFERENCE]: {
                    manifest["platform"]["architecture"]: manifest for manifest in self.image_json(entry)["manifests"]
                }
                for entry in self._json("images/index.json")["manifests"]
            }
        except (LookupError, TypeError, AttributeError):
            raise self.invalid("images/index.json does not lead to each image's manifests") from None


@functools.cache
def opened(path: str | os.PathLike[str]) -> Bundle:
    """Open a bundle, once for each path."""
    return Bundle(Path(path))
