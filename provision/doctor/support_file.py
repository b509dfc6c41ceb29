"""Saves and loads a case. The file is gzipped JSON, and gzip's own checksum shows damage."""

import gzip
import json
import zlib
from pathlib import Path

from pydantic import ValidationError

from provision.cluster.plugins.plugin_utils.reading.user_files import BadFile
from provision.doctor import support_limits
from provision.doctor.case import Case
from provision.findings import Finding, UsageError
from provision.store.output_files import FileKind

FORMAT = 1
KIND = "provision-support"


def _starts_as_a_support_file(head: bytes) -> bool:
    try:
        return zlib.decompressobj(wbits=31).decompress(head, 100).startswith(f'{{"kind": "{KIND}"'.encode())
    except zlib.error:
        return False


#: For its owner alone: it names the site's machines and pods.
FILE = FileKind("a support file", _starts_as_a_support_file)


def save(case: Case, path: Path) -> None:
    document = {"kind": KIND, "format": FORMAT, "case": case.model_dump(mode="json", exclude_defaults=True)}
    FILE.write(path, gzip.compress(json.dumps(document).encode()))


def load(path: Path) -> Case:
    """Read a support file. One that is damaged, too large or too new is a UsageError."""
    fix = "Make it again with `provision doctor --save FILE`, and copy it as it is."
    try:
        document = support_limits.document(path)
        if document["kind"] == KIND and document["format"] <= FORMAT:
            return Case.model_validate(document["case"])
        cause, fix = "it is not a support file, or a newer provision wrote it", "Upgrade provision."
    except ValidationError:
        cause = "its contents are not those of a support file"
    except (BadFile, OSError, EOFError, zlib.error, ValueError, LookupError, TypeError) as error:
        cause = str(error).partition("\n")[0][:200]
    raise UsageError([Finding("support-file-invalid", "error", None, f"{path} cannot be read.", cause, fix)])
