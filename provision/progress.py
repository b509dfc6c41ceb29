"""A line for each node with its phase and elapsed time: live on a terminal, one line for each phase elsewhere."""

import time

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table

from provision.report import plain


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

    def phase(self, node: str, phase: str) -> None:
        """An empty phase says that the node has nothing to do just now."""
        self._phases[node] = phase, time.monotonic()
        if self._console.is_terminal:
            self._live.start()
        elif phase:
            self._console.print(plain(f"[{time.monotonic() - self._started:4.0f} s] {node}: {phase}"), soft_wrap=True)

    def clear(self) -> None:
        self._phases.clear()
        self._live.stop()
