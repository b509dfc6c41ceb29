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

from provision.cluster.plugins.module_utils.change import Data
from provision.cluster.plugins.module_utils.images import full_name
from provision.cluster.plugins.plugin_utils import bounded_json
from provision.cluster.plugins.plugin_utils.bundles import MOST_VALUES, REFERENCE, blob
from provision.findings import UsageError

#: Layers are larger, and are never held in memory.
LARGEST_DOCUMENT = 4 << 20
_DAMAGED = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class Image:
    name: str
    architecture: str
    #: Its configuration's digest, and those of its manifest and index, by which a runtime may list it instead.
    ids: tuple[str, ...]
    #: Docker reads OCI's layout only from 25.
    for_any_docker: bool


def _json(content: bytes) -> Any:
    return bounded_json.loads(content, MOST_VALUES)


def _documents(path: Path) -> dict[str, bytes]:
    """In one pass, since the archive may be compressed."""
    found = {}
    with tarfile.open(path, "r:*") as archive:
        for entry in archive:
            stream = archive.extractfile(entry) if entry.isfile() and entry.size <= LARGEST_DOCUMENT else None
            if stream and (content := stream.read()).lstrip()[:1] in (b"{", b"["):
                found[posixpath.normpath(entry.name)] = content
        # tarfile takes a cut between two members, or inside a header, for the end.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError
    return found


def _configs(documents: dict[str, bytes], descriptor: Data, above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """An index may list architectures that the archive does not hold."""
    document, chain = _json(documents.get(blob(descriptor["digest"]), b"{}")), (descriptor["digest"], *above)
    if "config" in document:
        yield document["config"]["digest"], *chain
    for entry in document.get("manifests", []):
        yield from _configs(documents, entry, chain)


def _images(documents: dict[str, bytes]) -> Iterator[Image]:
    listed = _json(documents.get("manifest.json", b"[]"))
    for entry in _json(documents.get("index.json", b"{}")).get("manifests", []):
        notes = entry.get("annotations", {})
        name = notes.get("io.containerd.image.name") or notes.get(REFERENCE, "")
        for ids in _configs(documents, entry, ()) if ":" in name else ():
            yield Image(full_name(name), _json(documents[blob(ids[0])])["architecture"], ids, bool(listed))
    for entry in listed:
        config = documents[entry["Config"]]
        ids = (f"sha256:{hashlib.sha256(config).hexdigest()}",)
        yield from (
            Image(full_name(name), _json(config)["architecture"], ids, True) for name in entry["RepoTags"] or []
        )


def read(path: Path) -> list[Image]:
    fix = "Make it with `docker save NAME:TAG -o FILE`. It may be compressed with gzip or xz."
    try:
        # BuildKit lists its attestations as images of an unknown architecture.
        found = [image for image in _images(_documents(path)) if image.architecture != "unknown"]
    except _DAMAGED + _MALFORMED as error:
        raise UsageError.of(f"{path} is not an archive of images, or is cut short.", fix) from error
    if not found:
        raise UsageError.of(f"{path} holds no image that has a name and a tag.", fix)
    return list({(image.name, image.architecture): image for image in reversed(found)}.values())
