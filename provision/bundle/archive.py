"""Writes a folder as a bundle: a plain tar that `sha256sum -c SHA256SUMS` can check once it is unpacked."""

import json
import tarfile
from pathlib import Path
from typing import TypedDict

from provision.cluster.plugins.plugin_utils.artifacts.bundles import CONTENTS, FORMAT, SUMS
from provision.cluster.plugins.plugin_utils.artifacts.downloads import sha256
from provision.store.output_files import FileKind

#: A tar starts with the name of its first member.
FILE = FileKind("a bundle", lambda head: head.startswith(f"{SUMS}\0".encode()))


class Contents(TypedDict):
    """What bundle.json says of a bundle, apart from its format."""

    #: The version of provision that made it.
    provision: str
    platforms: list[str]
    kubernetes: str
    #: Empty where it holds nothing for NPUs.
    mindcluster: str


def write(folder: Path, contents: Contents, target: Path) -> None:
    """Move a folder's files into a new bundle.

    Each is deleted once it is in, so that the disk needs room for only one copy.
    """
    (folder / CONTENTS).write_text(json.dumps({"format": FORMAT, **contents}, indent=1))
    names = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    (folder / SUMS).write_text("".join(f"{sha256(folder / name)}  {name}\n" for name in names), encoding="utf-8")
    with tarfile.open(target, "w") as archive:
        for name in [SUMS, *names]:
            entry = tarfile.TarInfo(name)
            status = (folder / name).stat()
            entry.size, entry.mtime = status.st_size, int(status.st_mtime)
            with (folder / name).open("rb") as stream:
                archive.addfile(entry, stream)
            (folder / name).unlink()
