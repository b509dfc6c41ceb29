"""Reads a small text file, whatever editor saved it."""

import codecs
from pathlib import Path

from provision.cluster.plugins.plugin_utils.reading import user_files
from provision.cluster.plugins.plugin_utils.reading.user_files import MEGABYTE
from provision.config.mistakes import Invalid


class Unreadable(Invalid):
    """The file could not be opened at all."""


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    """Return a file's text with LF line ends.

    Bytes that are not UTF-8 become U+FFFD, which is harmless in a comment.
    """
    try:
        data = user_files.first_bytes(path, limit + 1)
    except user_files.BadFile as bad:
        raise Unreadable(bad.problem) from None
    if len(data) > limit:
        raise Invalid(f"is larger than {limit // MEGABYTE} MB", "Check that this is the file you meant.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data:
        raise Invalid("is UTF-16 or binary, not plain text", "Save the file as UTF-8.")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
