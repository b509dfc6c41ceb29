import io
import queue
import re

import pytest
from rich.console import Console

from provision.output import progress
from provision.output.progress import Progress

NODES = [f"gpu-{number:04}" for number in range(1, 1001)]


class Clock:
    now = 1000.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(progress, "time", Clock())
    return progress.time


def display(terminal=False, width=80):
    console = Console(file=io.StringIO(), width=width, force_terminal=terminal, color_system=None, _environ={})
    return Progress(console), console.file


def last_frame(shown, stream):
    """Return the lines that the live display draws now, and stop it."""
    shown._live.refresh()
    frame = re.split(r"\x1b\[(?:2K|\?25l)", stream.getvalue())[-1]
    shown.clear()
    return [" ".join(line.split()) for line in frame.splitlines()]


def test_a_terminal_shows_a_line_for_each_of_a_few_nodes(clock):
    shown, stream = display(terminal=True)
    shown.task("w1", "Pull the images")
    shown.task("m1", "")
    clock.now += 5
    assert last_frame(shown, stream) == ["m1 waiting 5 s", "w1 Pull the images 5 s"]


def test_a_terminal_shows_counts_and_the_slowest_of_many(clock):
    shown, stream = display(terminal=True)
    for number, node in enumerate(NODES):
        shown.task(node, "Pull the images" if number < 600 else "Join" if number < 900 else "")
        clock.now += 1
    assert last_frame(shown, stream) == [
        "600 of 1000 Pull the images",
        "300 of 1000 Join",
        "100 of 1000 waiting",
        "Slowest:",
        "gpu-0001 Pull the images 1000 s",
        "gpu-0002 Pull the images 999 s",
        "gpu-0003 Pull the images 998 s",
    ]


def test_the_display_stays_short_with_many_long_tasks_on_a_narrow_terminal(clock):
    shown, stream = display(terminal=True, width=40)
    for number, node in enumerate(NODES):
        shown.task(node, f"Task {number % 50} " + "with a long name " * 10)
    frame = last_frame(shown, stream)
    assert len(frame) == 11 and "880 of 1000 other tasks" in frame and frame[-1].endswith(" 0 s")


def test_a_journal_gets_each_task_of_a_few_nodes_under_any_of_their_names(clock):
    shown, stream = display()
    for names in ([f"10.0.0.{number}" for number in range(8)], NODES[:8]):
        for node in names:
            shown.task(node, "Look")
            shown.task(node, "")
        shown.clear()
    assert stream.getvalue().count(": Look\n") == 16


def test_a_journal_gets_few_lines_for_many_nodes(clock):
    shown, stream = display()
    for task in range(15):
        for node in NODES:
            shown.task(node, f"Task {task}")
            clock.now += 9 * ((node, task) == ("gpu-0017", 3))
            shown.task(node, "")
    shown.clear()
    for node in NODES:
        shown.task(node, "Reboot")
        shown.task(node, "")
        shown.clear()
    shown.here("Pack the bundle")
    *first, ended, here = stream.getvalue().splitlines()
    assert len(first) == 8 and here.endswith("this machine: Pack the bundle")
    assert "Ended on 1000 nodes. Slowest: gpu-0017 (Task 3, 9 s), " in ended


def test_a_journal_names_a_node_that_hangs_although_nothing_happens(clock, monkeypatch):
    shown, _ = display()
    lines = queue.Queue()
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    for node in NODES:
        shown.task(node, "")
    monkeypatch.setattr(shown, "_log", lines.put)
    shown.task("gpu-0017", "Join", since=clock.now - 300)
    line = lines.get(timeout=60)
    shown.clear()
    assert line == "Join: 1; waiting: 999. Slowest: gpu-0017 (Join, 300 s)"
