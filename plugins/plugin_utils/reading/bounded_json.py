"""Parses JSON that came from outside, within limits on its values and its depth."""

import json
from typing import Any

MAX_DEPTH = 100
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


def count_values(content: bytes) -> int:
    """Count the values without parsing. Commas and brackets in strings count too, so it errs upwards."""
    return content.count(b",") + content.count(b"[") + content.count(b"{")


def loads(content: bytes, max_values: int, **hooks: Any) -> Any:
    """Parse as `json.loads` does. Past a limit it raises ValueError, as for any other fault."""
    if count_values(content) > max_values:
        raise ValueError(f"it holds more than {max_values:,} values")
    try:
        document = json.loads(content, **hooks)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [document] if isinstance(document, (dict, list)) else []
    for _depth in range(MAX_DEPTH):
        if not level:
            break
        contents = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        level = [child for children in contents for child in children if isinstance(child, (dict, list))]
    if level:
        raise ValueError(_TOO_DEEP)
    return document
