"""Reads the `.sha256sum` file that a maker publishes beside a download."""

import re
from pathlib import Path

ENDING = ".sha256sum"
#: A site's own mirror or folder may have been filled without these files. The maker's server may not lack one.
REQUIRED, OPTIONAL = "required", "optional"


def digest_in(path: Path) -> str:
    """Return the SHA-256 that a file starts with. It is empty when the file starts with none."""
    with path.open("rb") as stream:
        digest = re.match(rb"\s*([0-9a-fA-F]{64})\b", stream.read(200))
    return digest[1].decode().lower() if digest else ""
