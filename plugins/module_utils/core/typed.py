"""Gives node code `TypedDict`, `NotRequired` and `Literal`, which Python 3.7 lacks.

mypy sees the real ones. On a node a `TypedDict` is a plain dict, and the other two may stand only in annotations.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Literal, NotRequired, TypedDict
else:
    Literal = NotRequired = None

    class TypedDict:
        def __init_subclass__(cls, total=True):
            super().__init_subclass__()

        def __new__(cls, *pairs, **fields):
            return dict(*pairs, **fields)


__all__ = ["Literal", "NotRequired", "TypedDict"]
