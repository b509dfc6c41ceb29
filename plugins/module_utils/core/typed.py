"""Gives node code the parts of `typing` that Python 3.7 lacks.

mypy sees the real ones. At run time they check nothing, and calling a `TypedDict` class makes a plain dict.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Final, Literal, Protocol

    from typing_extensions import NotRequired, ReadOnly, TypedDict, TypeGuard
else:

    class _Subscriptable:
        def __class_getitem__(cls, parameters):
            return cls

    Final = Literal = NotRequired = Protocol = ReadOnly = TypeGuard = _Subscriptable

    class TypedDict:
        def __init_subclass__(cls, total=True):
            super().__init_subclass__()

        def __new__(cls, *arguments, **fields):
            if cls is TypedDict:
                # The functional syntax, TypedDict("Name", {"a-key": str}), declares a class.
                return type(arguments[0], (TypedDict,), {})
            return dict(*arguments, **fields)


__all__ = ["Final", "Literal", "NotRequired", "Protocol", "ReadOnly", "TypeGuard", "TypedDict"]
