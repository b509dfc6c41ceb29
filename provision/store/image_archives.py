"""Reads the names and architectures in an archive of images, from `docker save` or in OCI's layout."""

import gzip
import hashlib
import lzma
import posixpath
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.runtime.images import full_name
from provision.cluster.plugins.plugin_utils.artifacts.bundles import MOST_MEMBERS, MOST_VALUES, REFERENCE, blob
from provision.cluster.plugins.plugin_utils.reading import bounded_json
from provision.cluster.plugins.plugin_utils.reading.user_files import MAX_TOTAL_SIZE, MEGABYTE
from provision.findings import UsageError

#: Layers are larger, and are never held in memory.
LARGEST_DOCUMENT = 4 << 20
_DAMAGED = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class Image:
    """One image of an archive, for one architecture."""

    name: str
    architecture: str
    #: Its configuration's digest, and those of its manifest and index, by which a runtime may list it instead.
    ids: tuple[str, ...]
    #: Docker reads OCI's layout only from 25.
    for_any_docker: bool


class _TooMuch(Exception):
    """The limit that an archive has passed, worded to follow "it holds more than"."""


class _Documents:
    """An archive's JSON files by name. Each parsing counts, since indexes can name each other many times over."""

    def __init__(self, path: Path) -> None:
        """Read the archive in one pass, since it may be compressed."""
        self.contents: dict[str, bytes] = {}
        self._size_parsed = self._values_parsed = size = 0
        with tarfile.open(path, "r:*") as archive:
            for count, entry in enumerate(archive, 1):
                stream = archive.extractfile(entry) if entry.isfile() and entry.size <= LARGEST_DOCUMENT else None
                if stream and (content := stream.read()).lstrip()[:1] in (b"{", b"["):
                    self.contents[posixpath.normpath(entry.name)] = content
                    size += len(content)
                if count > MOST_MEMBERS:
                    raise _TooMuch(f"{MOST_MEMBERS:,} files")
                if size > MAX_TOTAL_SIZE:
                    raise _TooMuch(f"{MAX_TOTAL_SIZE // MEGABYTE} MB of JSON")
            # tarfile takes a cut between two members, or inside a header, for the end.
            if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
                raise EOFError

    def parsed(self, name: str, if_absent: bytes = b"") -> Any:
        """Parse one of the files. Its shape is whatever the archive's maker wrote."""
        content = self.contents.get(name, if_absent)
        self._size_parsed += len(content)
        self._values_parsed += bounded_json.count_values(content)
        if self._size_parsed > MAX_TOTAL_SIZE or self._values_parsed > MOST_VALUES:
            raise _TooMuch(
                f"{MAX_TOTAL_SIZE // MEGABYTE} MB or {MOST_VALUES:,} values of JSON, with each repeat counted"
            )
        return bounded_json.loads(content, MOST_VALUES)


def _digest_chains(documents: _Documents, descriptor: Data, above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield the ids of each image below a descriptor: its configuration's digest, then those that lead to it.

    An index may list architectures that the archive does not hold. Those yield nothing.
    """
    document = documents.parsed(blob(descriptor["digest"]), b"{}")
    chain = (descriptor["digest"], *above)
    if "config" in document:
        yield document["config"]["digest"], *chain
    for entry in document.get("manifests", []):
        yield from _digest_chains(documents, entry, chain)


def _oci_images(documents: _Documents, for_any_docker: bool) -> Iterator[Image]:
    """Yield the images that OCI's index.json lists with a name and a tag."""
    for descriptor in documents.parsed("index.json", b"{}").get("manifests", []):
        annotations = descriptor.get("annotations", {})
        name = annotations.get("io.containerd.image.name") or annotations.get(REFERENCE, "")
        if ":" not in name:
            continue
        for ids in _digest_chains(documents, descriptor, ()):
            architecture = documents.parsed(blob(ids[0]))["architecture"]
            yield Image(full_name(name), architecture, ids, for_any_docker)


def _images(documents: _Documents) -> Iterator[Image]:
    """Yield the images in both layouts. An archive from a recent Docker has the two side by side."""
    docker_entries = documents.parsed("manifest.json", b"[]")
    yield from _oci_images(documents, for_any_docker=bool(docker_entries))
    for entry in docker_entries:
        architecture = documents.parsed(entry["Config"])["architecture"]
        digest = f"sha256:{hashlib.sha256(documents.contents[entry['Config']]).hexdigest()}"
        for name in entry["RepoTags"] or []:
            yield Image(full_name(name), architecture, (digest,), for_any_docker=True)


def read(path: Path) -> list[Image]:
    """List an archive's images. One that is damaged, or has no named image, is a usage error."""
    fix = "Make it with `docker save NAME:TAG -o FILE`. It may be compressed with gzip or xz."
    try:
        # BuildKit lists its attestations as images of an unknown architecture.
        images = [image for image in _images(_Documents(path)) if image.architecture != "unknown"]
    except _TooMuch as limit:
        raise UsageError.of(f"{path} holds more than {limit}.", f"Save fewer images in one file. {fix}") from None
    except _DAMAGED + _MALFORMED as error:
        raise UsageError.of(f"{path} is not an archive of images, or is cut short.", fix) from error
    if not images:
        raise UsageError.of(f"{path} holds no image that has a name and a tag.", fix)
    # Of two entries for one image the first wins, since OCI's has more ids than Docker's.
    return list({(image.name, image.architecture): image for image in reversed(images)}.values())
