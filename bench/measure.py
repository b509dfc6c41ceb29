"""Runs the commands that the benchmark times, on the lab's network."""

import contextlib
import ctypes
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from lab import nodes
from lab.cache import LabError
from lab.network import WORK, inside
from provision.cluster.plugins.module_utils.core.change import Data
from provision.transport.runner import Runner

_PR_SET_CHILD_SUBREAPER = 36


def lab(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "lab", *arguments], check=True)


def timed(*command: str | Path, env: dict[str, str] | None = None) -> tuple[float, str]:
    """The seconds and the output of a command that must succeed."""
    started, environment = time.monotonic(), nodes.environment() | (env or {})
    done = subprocess.run(inside(*command), env=environment, input="", capture_output=True, text=True)
    if done.returncode:
        raise LabError(f"{command} exited {done.returncode}:\n{done.stderr[-1000:]}\n{done.stdout[-3000:]}")
    return time.monotonic() - started, done.stdout


def busy_seconds() -> float:
    """The CPU time that this machine has spent since it started, on the controller and on the nodes alike."""
    user, nice, system, _idle, _waiting, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / os.sysconf("SC_CLK_TCK")


def provision(*arguments: str) -> tuple[float, Data]:
    seconds, printed = timed("provision", *arguments, "--json")
    return seconds, json.loads(printed)


def ping() -> float:
    """With the driver's inventory and Ansible settings, and like the driver with no connection open yet."""
    (WORK / "hosts.yml").write_text(timed("provision", "inventory")[1])
    with contextlib.closing(Runner()) as runner:
        settings = {name: value for name, value in runner.environment().items() if name != "PATH"}
        return timed("ansible", "all", "--inventory", WORK / "hosts.yml", "--module-name=ping", env=settings)[0]


def _descendants(process: str) -> Iterator[str]:
    for listing in Path("/proc", process, "task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in listing.read_text().split():
                yield child
                yield from _descendants(child)


def _megabytes() -> float:
    """PSS divides each shared page among the processes that have it."""
    total = 0
    for process in _descendants(str(os.getpid())):
        with contextlib.suppress(OSError, IndexError):
            total += int(Path("/proc", process, "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total / 1024


def peak_memory(*arguments: str) -> float:
    """Of all that a run starts. ssh's shared connections leave their parents, so this process adopts them."""
    samples, ended = [], threading.Event()

    def sample() -> None:
        while not ended.wait(0.3):
            samples.append(_megabytes())

    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    threading.Thread(target=sample).start()
    try:
        provision(*arguments)
    finally:
        ended.set()
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 0)
    return max(samples)
