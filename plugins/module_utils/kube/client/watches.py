"""Waits for API objects to reach a state: it lists them once, and then follows their changes with a watch."""

from __future__ import annotations

import contextlib
import threading
import time
from functools import partial
from typing import Any, Callable, Collection, Generic, Iterator, Sequence, TypeVar

from ...core import system
from ...core.change import Data, Problem
from ..kubectl import EXPIRED, Kubectl, failure, ignoring, with_query

T = TypeVar("T")
#: How long the server keeps one watch open. A connection that has died in silence is noticed soon after.
WATCH_SECONDS = 30
#: The pause before a watch that has ended, or a list that has failed, is asked for again.
PAUSE_SECONDS = 1
#: A condition is looked at this often even if nothing changes, since it may act, and its action may have failed.
_IDLE_SECONDS = 3


def only(path: str, names: Collection[str]) -> str:
    """Narrow a list to the one object that matters. No selector can name several, so for those it stays whole."""
    return with_query(path, f"fieldSelector=metadata.name={min(names)}") if len(set(names)) == 1 else path


def _name(item: Data) -> str:
    return str(item["metadata"]["name"])


class Mirror(Generic[T]):
    """Keeps a summary of each object of a list up to date. The objects are of one namespace, or of none."""

    def __init__(self, kubectl: Kubectl, path: str, summarise: Callable[[Data], T]) -> None:
        self.kubectl, self._path, self._summarise = kubectl, path, summarise
        self._objects: dict[str, T] = {}
        #: Where the next watch starts. It is empty when a list must come first.
        self._version = ""
        #: The failures since the last list. While there are any, the objects are not known.
        self.failures: list[Problem] = []

    @property
    def objects(self) -> dict[str, T]:
        """The summaries by name, as a copy that no watch changes."""
        return self._objects.copy()

    def _list(self) -> None:
        listing = self.kubectl.listing(self._path, lambda item: (_name(item), self._summarise(item)))
        self._objects, self._version, self.failures = dict(listing.summaries), listing.version or "", []

    def _watch(self, seconds: int, on_change: Callable[[], None]) -> None:
        for event in self.kubectl.events(self._path, self._version, seconds):
            item = event["object"]
            if event["type"] == "ERROR":
                raise failure("get", f"Error from server ({item.get('reason')}): {item.get('message')}")
            self._version = item["metadata"]["resourceVersion"]
            if event["type"] == "DELETED":
                self._objects.pop(_name(item), None)
                on_change()
            elif event["type"] != "BOOKMARK":
                summary = self._summarise(item)
                if self._objects.get(_name(item)) != summary:
                    self._objects[_name(item)] = summary
                    on_change()

    def refresh(self, seconds: int, on_change: Callable[[], None] = lambda: None) -> None:
        """Watch for so long, or list if there is no version to watch from, or the server no longer has it."""
        try:
            if self._version:
                with ignoring(*EXPIRED):
                    self._watch(seconds, on_change)
                    return
            self._list()
        except Problem as problem:
            self._version, self.failures = "", [*self.failures, problem]
        on_change()


@contextlib.contextmanager
def _followed(mirrors: Sequence[Mirror[Any]], changed: threading.Event, crashes: list[Exception]) -> Iterator[None]:
    """Keep each mirror up to date from a thread of its own."""
    over = threading.Event()

    def follow(mirror: Mirror[Any]) -> None:
        try:
            while not over.is_set():
                mirror.refresh(WATCH_SECONDS, changed.set)
                over.wait(PAUSE_SECONDS)
        except Exception as error:
            crashes.append(error)

    threads = [threading.Thread(target=follow, args=(mirror,), daemon=True) for mirror in mirrors]
    for thread in threads:
        thread.start()

    def have_ended() -> bool:
        with contextlib.suppress(Problem):
            mirrors[0].kubectl.connections().end_streams()
        return not any(thread.is_alive() for thread in threads)

    try:
        yield
    finally:
        over.set()
        system.wait_until(have_ended, 1, 0.01)


def _wait_on_streams(mirrors: Sequence[Mirror[Any]], is_over: Callable[[], bool], seconds: float) -> bool:
    deadline, changed = time.monotonic() + seconds, threading.Event()
    crashes: list[Exception] = []
    with _followed(mirrors, changed, crashes):
        while time.monotonic() < deadline:
            changed.wait(min(_IDLE_SECONDS, deadline - time.monotonic()))
            changed.clear()
            if crashes:
                raise crashes[0]
            started = time.monotonic()
            if is_over():
                return True
            # A large cluster changes all the time, and judging it must leave the processor to others.
            time.sleep(min(_IDLE_SECONDS, 4 * (time.monotonic() - started)))
    return False


def _refresh_all(mirrors: Sequence[Mirror[Any]]) -> None:
    system.run_parallel({str(index): partial(mirror.refresh, 1) for index, mirror in enumerate(mirrors)})


def _wait_in_turns(mirrors: Sequence[Mirror[Any]], is_over: Callable[[], bool], seconds: float) -> bool:
    """Ask for the changes in short watches, since kubectl's output comes only as it ends."""

    def catch_up() -> bool:
        _refresh_all(mirrors)
        return is_over()

    return system.wait_until(catch_up, seconds, PAUSE_SECONDS)


def wait(mirrors: Sequence[Mirror[Any]], condition: Callable[[], object], seconds: float, patience: int = 0) -> bool:
    """Wait for a condition on some new mirrors of one client, and return whether it came true in time.

    The condition is never asked about objects that are not known. If they are still not known at the end, or after
    `patience` failures in a row, the last failure is raised.
    """
    failures: list[Problem] = []

    def is_over() -> bool:
        longest = max((mirror.failures for mirror in mirrors), key=len)
        failures[:] = longest
        if 0 < patience <= len(failures):
            raise failures[-1]
        return not failures and bool(condition())

    deadline = time.monotonic() + seconds
    _refresh_all(mirrors)
    follow = _wait_on_streams if mirrors[0].kubectl.is_direct else _wait_in_turns
    came_true = is_over() or follow(mirrors, is_over, deadline - time.monotonic())
    if failures:
        raise failures[-1]
    return came_true
