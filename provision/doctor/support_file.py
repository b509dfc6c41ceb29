"""A case on disk: gzipped JSON, whose own checksum shows damage."""

import gzip
import json
import zlib
from pathlib import Path

from provision.doctor.case import Case
from provision.findings import Finding, UsageError
from provision.output_files import FileKind

FORMAT = 1
LARGEST = 256 << 20
KIND = "provision-support"


def _starts_as_one(head: bytes) -> bool:
    try:
        return zlib.decompressobj(wbits=31).decompress(head, 100).startswith(f'{{"kind": "{KIND}"'.encode())
    except zlib.error:
        return False


#: For its owner alone: it names the site's machines and pods.
FILE = FileKind("a support file", _starts_as_one)


def save(case: Case, path: Path) -> None:
    document = {"kind": KIND, "format": FORMAT, "case": case.model_dump(mode="json", exclude_defaults=True)}
    FILE.write(path, gzip.compress(json.dumps(document).encode()))


def load(path: Path) -> Case:
    fix = "Make it again with `provision doctor --save FILE`, and copy it as it is."
    try:
        with gzip.open(path) as stream:
            content = stream.read(LARGEST + 1)
        if len(content) > LARGEST:
            raise ValueError(f"it unpacks to more than {LARGEST >> 20} MB")
        document = json.loads(content)
        if document["kind"] == KIND and document["format"] <= FORMAT:
            return Case.model_validate(document["case"])
        cause, fix = "it is not a support file, or a newer provision wrote it", "Upgrade provision."
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError) as error:
        cause = str(error).partition("\n")[0][:200]
    raise UsageError([Finding("support-file-invalid", "error", None, f"{path} cannot be read.", cause, fix)])
