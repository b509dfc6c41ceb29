"""Declares the state and the settings that the files of the `objects` concern share."""

from __future__ import annotations

from typing import Dict, List

from ...core.change import Data
from ...core.concern import BaseSettings
from ...core.typed import NotRequired, TypedDict
from ..kubectl import Access

#: For each Job, the digests of the specs that have run, oldest first.
Runs = Dict[str, List[str]]


class Settings(BaseSettings, Access):
    #: The add-on's name, which also names its ledger.
    name: str
    #: The wanted API objects. The controller builds them from the rest of the add-on's settings.
    objects: NotRequired[list[Data]]
    #: Patterns of the identities of objects that stay, although they are no longer wanted.
    keep: NotRequired[list[str]]
    #: The files of EXTRA_MANIFESTS. Only a user's own objects have this key.
    paths: NotRequired[list[str]]


class State(TypedDict):
    #: References to the objects that the ledger lists.
    listed: list[Data]
    #: The wanted and the listed objects that exist, by identity.
    live: dict[str, Data]
    #: The wanted ones among them as applying would leave them, by a dry run.
    predicted: dict[str, Data]
    #: The identities of those that the server could not dry-run yet.
    unchecked: NotRequired[list[str]]
    #: What the ledger remembers of a user's Jobs. None: it has never remembered any.
    runs: NotRequired[Runs | None]
    #: Whether each "version kind" of a user's objects lives in a namespace.
    scopes: NotRequired[dict[str, bool]]
