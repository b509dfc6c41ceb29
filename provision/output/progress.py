"""A line for each node with its phase and elapsed time: live on a terminal, one line for each phase elsewhere."""

import time
from collections.abc import Callable

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table

from provision.output.report import plain

HERE = "this machine"


class Progress:
    def __init__(self, console: Console) -> None:
        self._console, self._started = console, time.monotonic()
        self._phases: dict[str, tuple[str, float]] = {}
        self._live = Live(console=console, get_renderable=self._render, transient=True, refresh_per_second=4)

    def _render(self) -> RenderableType:
        table, now = Table.grid(padding=(0, 2)), time.monotonic()
        # With more nodes than lines, those that have been busy longest stay in view.
        rows = sorted(self._phases.copy().items(), key=lambda row: (not row[1][0], row[1][1]))[
            : self._console.height - 2
        ]
        for node, (phase, since) in sorted(rows):
            table.add_row(
                plain(node, "bold"), plain(phase or "waiting", "" if phase else "dim"), f"{now - since:.0f} s"
            )
        return table

    def phase(self, node: str, phase: str, since: float | None = None) -> None:
        """An empty phase says that the node has nothing to do just now."""
        self._phases[node] = phase, since or time.monotonic()
        if self._console.is_terminal:
            self._live.start()
        elif phase:
            self._console.print(plain(f"[{time.monotonic() - self._started:4.0f} s] {node}: {phase}"), soft_wrap=True)

    def meter(self, what: str) -> Callable[[int, int], None]:
        """For a transfer on this machine. Without a terminal it prints a line every ten seconds."""
        started = shown = time.monotonic()

        def show(done: int, total: int) -> None:
            nonlocal shown
            if time.monotonic() - shown > (0.25 if self._console.is_terminal else 10):
                shown = time.monotonic()
                self.phase(HERE, f"{what}: {done >> 20}{f' of {total >> 20}' if total else ''} MB", started)

        return show

    def clear(self) -> None:
        self._phases.clear()
        self._live.stop()
