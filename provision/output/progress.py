"""Shows what a command is doing: the title of each phase as it begins, and each node's task.

On a terminal the tasks are a live table. Elsewhere each task is a line of its own. With many nodes, both give way to
a count of the nodes in each task, and the slowest few.
"""

import heapq
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Column, Table

from provision.output.ranges import FEW
from provision.output.report import plain

HERE = "this machine"
#: With many nodes, how many of their tasks are counted by name, and how many of the slowest nodes are named.
MOST_TASKS, MOST_SLOWEST = 6, 3
#: Off a terminal, the time between two lines about many nodes.
SECONDS_BETWEEN_LINES = 30.0


class _Task(NamedTuple):
    name: str
    since: float


class _Timed(NamedTuple):
    seconds: float
    node: str
    task: str

    def __str__(self) -> str:
        return f"{self.node} ({self.task}, {self.seconds:.0f} s)"


def _counts(tasks: dict[str, _Task]) -> list[tuple[str, int]]:
    """Count the nodes in each of the commonest tasks, those in any other, and those that wait."""
    busy = Counter(task.name for task in tasks.values() if task.name)
    counts = busy.most_common(MOST_TASKS)
    counts += [("other tasks", busy.total() - sum(dict(counts).values())), ("waiting", len(tasks) - busy.total())]
    return [(name, count) for name, count in counts if count]


def _slowest(tasks: dict[str, _Task]) -> list[_Timed]:
    now = time.monotonic()
    busy = (_Timed(now - task.since, node, task.name) for node, task in tasks.items() if task.name)
    return heapq.nlargest(MOST_SLOWEST, busy)


def _grid() -> Table:
    """Return an empty table in which a row takes one line, however narrow the terminal is."""
    return Table.grid(Column(no_wrap=True), Column(), Column(no_wrap=True), padding=(0, 2))


def _activity(name: str) -> RenderableType:
    text = plain(name or "waiting", "" if name else "dim")
    text.no_wrap, text.overflow = True, "ellipsis"
    return text


class Progress:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        #: Other threads draw these, each from a copy.
        self._tasks: dict[str, _Task] = {}
        #: Whether the command has had many nodes at once. It then gets no line for each task, in small batches either.
        self._has_many = False
        self._counted = self._started
        #: The longest tasks that have ended since the display was cleared.
        self._longest: list[_Timed] = []
        self._live = Live(console=console, get_renderable=self._render, transient=True, refresh_per_second=4)
        self._logger: threading.Thread | None = None
        self._cleared = threading.Event()

    def _render(self) -> RenderableType:
        tasks, table = self._tasks.copy(), _grid()
        if len(tasks) <= FEW:
            for node, task in sorted(tasks.items()):
                table.add_row(plain(node, "bold"), _activity(task.name), f"{time.monotonic() - task.since:.0f} s")
            return table
        for name, count in _counts(tasks):
            table.add_row(plain(f"{count} of {len(tasks)}", "bold"), _activity(name))
        if slowest := _slowest(tasks):
            table.add_row(plain("Slowest:", "dim"))
        for seconds, node, name in slowest:
            table.add_row(plain(node, "bold"), _activity(name), f"{seconds:.0f} s")
        return table

    def _log_counts(self) -> None:
        """Print a line at intervals. It takes a thread, since a node that hangs causes no event."""
        while not self._cleared.wait(self._counted + SECONDS_BETWEEN_LINES - time.monotonic()):
            self._counted, tasks = time.monotonic(), self._tasks.copy()
            if slowest := _slowest(tasks):
                counts = "; ".join(f"{name}: {count}" for name, count in _counts(tasks))
                self._log(f"{counts}. Slowest: {', '.join(map(str, slowest))}")

    def _log(self, line: str) -> None:
        self._console.print(plain(f"[{time.monotonic() - self._started:4.0f} s] {line}"), soft_wrap=True)

    def phase(self, title: str) -> None:
        """Say that a phase of the command begins."""
        self.clear()
        if self._console.is_terminal:
            self._console.print(plain(f"==> {title}", "bold blue"))
        else:
            self._log(f"==> {title}")

    def task(self, node: str, name: str, since: float | None = None) -> None:
        """Show what a node is doing. An empty name says that it has nothing to do just now."""
        now, earlier = time.monotonic(), self._tasks.get(node)
        self._tasks[node] = _Task(name, since or now)
        if self._console.is_terminal:
            self._live.start()
            return
        self._has_many |= len(self._tasks) > FEW
        if node == HERE or not self._has_many:
            if name:
                self._log(f"{node}: {name}")
            return
        if earlier and earlier.name:
            ended = _Timed(now - earlier.since, node, earlier.name)
            self._longest = heapq.nlargest(MOST_SLOWEST, [*self._longest, ended])
        if not self._logger:
            self._logger = threading.Thread(target=self._log_counts, daemon=True)
            self._logger.start()

    def here(self, name: str) -> None:
        """Show what this machine is doing."""
        self.task(HERE, name)

    def meter(self, what: str) -> Callable[[int, int], None]:
        """Return a function that shows how far a transfer on this machine has come, given bytes done and in all."""
        started = shown = time.monotonic()
        interval = 0.25 if self._console.is_terminal else 10

        def show(done: int, total: int) -> None:
            nonlocal shown
            if time.monotonic() - shown > interval:
                shown = time.monotonic()
                of_total = f" of {total >> 20}" if total else ""
                self.task(HERE, f"{what}: {done >> 20}{of_total} MB", started)

        return show

    def clear(self) -> None:
        if self._logger:
            self._cleared.set()
            self._logger.join()
            self._cleared.clear()
        if self._longest and len(self._tasks) > FEW:
            self._log(f"Ended on {len(self._tasks)} nodes. Slowest: {', '.join(map(str, self._longest))}")
        self._logger, self._longest = None, []
        self._tasks.clear()
        self._live.stop()
