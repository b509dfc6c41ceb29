"""Shows what a command is doing: the title of each phase as it begins, and each node's task.

On a terminal the tasks are a live table. Elsewhere each task is a line of its own.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table

from provision.output.report import plain

HERE = "this machine"


class _Task(NamedTuple):
    name: str
    since: float


class Progress:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._tasks: dict[str, _Task] = {}
        self._live = Live(console=console, get_renderable=self._render, transient=True, refresh_per_second=4)

    def _render(self) -> RenderableType:
        # The live table renders from another thread, hence the copy.
        tasks = self._tasks.copy()
        # With more nodes than lines, those that have been busy longest stay in view.
        busiest_first = sorted(tasks, key=lambda node: (not tasks[node].name, tasks[node].since))
        table = Table.grid(padding=(0, 2))
        for node in sorted(busiest_first[: self._console.height - 2]):
            task = tasks[node]
            activity = plain(task.name) if task.name else plain("waiting", "dim")
            table.add_row(plain(node, "bold"), activity, f"{time.monotonic() - task.since:.0f} s")
        return table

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
        self._tasks[node] = _Task(name, since or time.monotonic())
        if self._console.is_terminal:
            self._live.start()
        elif name:
            self._log(f"{node}: {name}")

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
        self._tasks.clear()
        self._live.stop()
