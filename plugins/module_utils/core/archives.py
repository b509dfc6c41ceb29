"""Reads the zip files in which a vendor publishes its components."""

from __future__ import annotations

import contextlib
import zipfile
import zlib
from fnmatch import fnmatch
from pathlib import Path
from typing import Iterator

from .change import Problem


def _invalid(name: object, cause: object) -> Problem:
    fix = "Download it again. If it is under .provision/downloads, delete it there."
    return Problem("vendor-package-invalid", f"{name} is not the vendor's zip, or is damaged.", str(cause), fix)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip. Damage that shows while the block reads it is reported as a problem too."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error) as error:
        raise _invalid(path, error) from error


def member(archive: zipfile.ZipFile, pattern: str) -> str:
    """Return the name of the first file whose path ends like `pattern`.

    Of Volcano's two builds, alpine/ sorts before openeuler/.
    """
    names = sorted(name for name in archive.namelist() if fnmatch(f"/{name}", f"*/{pattern}"))
    if not names:
        raise _invalid(archive.filename, f"it holds no {pattern}")
    return names[0]
