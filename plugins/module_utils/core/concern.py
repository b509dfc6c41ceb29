"""Declares what a concern's module must provide.

A concern is one thing that we keep in order on a node, such as Docker or the firewall. Its module has:

- `State` and `observe()`: what is on the node now;
- `Settings`: what is wanted;
- `diff(state, want)`: the changes that are due. It is pure, so the driver calls it too, to plan;
- `apply(state, want, changes)`: makes those changes.

mypy checks a module against these protocols wherever it is passed as one. The parameters with two underscores are
positional-only, for which Python 3.7 has no `/`.
"""

from __future__ import annotations

from typing import Callable, TypeVar

from .change import Change
from .typed import NotRequired, Protocol, TypedDict

StateT = TypeVar("StateT")
SettingsT = TypeVar("SettingsT")
StateT_contra = TypeVar("StateT_contra", contravariant=True)
SettingsT_contra = TypeVar("SettingsT_contra", contravariant=True)


class BaseSettings(TypedDict):
    """What is added to any role's settings on their way to the node."""

    #: The kinds of consent that the user has given.
    consent: NotRequired[list[str]]
    #: The role's rendered templates, by name.
    texts: NotRequired[dict[str, str]]


class Comparison(Protocol[StateT_contra, SettingsT_contra]):
    """The part of a concern that the driver needs in order to plan."""

    def diff(self, __state: StateT_contra, __want: SettingsT_contra) -> list[Change]: ...


class Convergence(Comparison[StateT_contra, SettingsT], Protocol[StateT_contra, SettingsT]):
    """A concern without its `observe`, for those that need the settings in order to look."""

    @property
    def Settings(self) -> Callable[..., SettingsT]:
        """The module's own class. Without it, mypy would let `diff` and `apply` ask for different settings."""

    def apply(self, __state: StateT_contra, __want: SettingsT, __changes: list[Change]) -> None: ...


class NodeConcern(Convergence[StateT, SettingsT], Protocol[StateT, SettingsT]):  # pylint: disable=duplicate-bases
    """A whole concern, whose three functions agree on one state and one kind of settings."""

    def observe(self) -> StateT: ...
