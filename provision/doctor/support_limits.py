"""Unpacks a support file within limits.

gzip packs a million empty objects into 3 KB, so the limits grow with the packed bytes that were read. Real names,
labels and times pack far less tightly than they allow.
"""

import gzip
import os
from pathlib import Path
from typing import Any

from provision.cluster.plugins.plugin_utils.reading import bounded_json, user_files
from provision.cluster.plugins.plugin_utils.reading.user_files import MEGABYTE

MAX_SIZE, MAX_VALUES = 256 * MEGABYTE, 20_000_000
SIZE_PER_BYTE, VALUES_PER_BYTE = 300, 25
#: What a file may hold however small it is.
FREE_SIZE, FREE_VALUES = 4 * MEGABYTE, 100_000


def document(path: Path) -> Any:
    """Parse the file, after a first pass that measures it and keeps nothing. Raises ValueError past a limit."""
    with user_files.open_regular(path) as packed, gzip.open(packed) as stream:
        if os.fstat(packed.fileno()).st_size > MAX_SIZE:
            raise ValueError(f"it is larger than {MAX_SIZE // MEGABYTE} MB")
        size = values = 0
        while piece := stream.read(MEGABYTE):
            size, values = size + len(piece), values + bounded_json.count_values(piece)
            most_size = min(max(FREE_SIZE, SIZE_PER_BYTE * packed.tell()), MAX_SIZE)
            most_values = min(max(FREE_VALUES, VALUES_PER_BYTE * packed.tell()), MAX_VALUES)
            if size > most_size:
                raise ValueError(f"it unpacks to more than {most_size // MEGABYTE} MB, the limit at its size")
            if values > most_values:
                raise ValueError(f"it holds more than {most_values:,} values, the limit at its size")
        stream.seek(0)
        return bounded_json.loads(stream.read(size), MAX_VALUES)
