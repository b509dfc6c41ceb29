"""Running programs on a node, and waiting for them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import threading
import time
from contextvars import copy_context
from pathlib import Path
from typing import Any, Callable, Collection, Mapping, TypeVar

from . import gaps
from .change import Problem

T = TypeVar("T")
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# root's current Docker context may be another machine's daemon.
_DOCKER = "unix:///var/run/docker.sock"
TIMED_OUT = 124
CANNOT_RUN = 126
NOT_FOUND = 127


def which(program: str) -> str | None:
    return None if gaps.blind() else shutil.which(program, path=PATH)


def clean_environment(env: Mapping[str, str] | None = None) -> dict[str, str]:
    return {"PATH": PATH, "LC_ALL": "C", "HOME": os.path.expanduser("~"), "DOCKER_HOST": _DOCKER, **(env or {})}


def attempt(
    *command: str, stdin: str = "", timeout: float = 45, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a program in a clean environment, so that no proxy variable of the caller's reaches it."""
    clean = clean_environment(env)
    absent = subprocess.CompletedProcess(command, NOT_FOUND, "", f"{command[0]} is not installed")
    if gaps.blind():
        return absent
    try:
        return subprocess.run(
            command,
            input=stdin,
            env=clean,
            cwd=cwd,
            timeout=timeout,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, TIMED_OUT, "", f"no answer within {timeout:.0f} seconds")
    except FileNotFoundError:
        return absent
    except OSError as error:
        return subprocess.CompletedProcess(command, CANNOT_RUN, "", f"{command[0]} cannot be run: {error.strerror}")


def output(*command: str, absent: Collection[int] = (), optional: bool = False, timeout: float = 45) -> str:
    """What a program that only looks has to say. One that fails raises, so that it cannot pass for "nothing there".

    `absent` has the exit statuses by which the program itself says that something is not there. An `optional` program
    has nothing to list while it is not installed.
    """
    if gaps.blind() or (optional and not which(command[0])):
        return ""
    done = attempt(*command, timeout=timeout)
    if done.returncode and done.returncode not in absent:
        raise look_failed(done)
    return done.stdout


def look_failed(done: subprocess.CompletedProcess[str]) -> Problem:
    """Why a program that only looks gave no answer."""
    named = f"`{' '.join(done.args[:3])}`"
    if done.returncode == TIMED_OUT:
        return Problem("node-hung", f"{named} hangs.", done.stderr, "Find out what holds it up on this node.")
    if done.returncode in (CANNOT_RUN, NOT_FOUND):
        fix = "Install that program again, or move it away."
        return Problem("probe-failed", f"{named} does not start.", done.stderr, fix)
    fix = "Correct what the evidence names, then run the same command again."
    return Problem("probe-failed", f"{named} exited {done.returncode}.", last_lines(done.stderr or done.stdout), fix)


def last_lines(text: str, count: int = 8) -> str:
    return "\n".join([line[:400] for line in text.splitlines() if line.strip()][-count:])


def run(*command: str, stdin: str = "", timeout: float = 60, env: Mapping[str, str] | None = None) -> str:
    done = attempt(*command, stdin=stdin, timeout=timeout, env=env)
    if done.returncode:
        raise Problem(
            "step-failed",
            f"`{' '.join(command[:6])}` exited {done.returncode}.",
            last_lines(done.stderr or done.stdout),
            "Correct what the evidence names, then run the same command again.",
        )
    return done.stdout


def wait_until(condition: Callable[[], object], seconds: float, interval: float = 0.5) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True


def run_parallel(jobs: Mapping[str, Callable[[], T]], seconds: float | None = None) -> dict[str, T]:
    """Run jobs at once. One that has not ended in time is left out of the result, and cannot hold up our exit."""
    results: dict[str, Any] = {}

    def work(name: str) -> None:
        try:
            results[name] = jobs[name]()
        except Exception as error:
            results[name] = error

    threads = [threading.Thread(target=copy_context().run, args=(work, name), daemon=True) for name in jobs]
    started = time.monotonic()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(None if seconds is None else max(0, started + seconds - time.monotonic()))
    ended = dict(results)
    for result in ended.values():
        if isinstance(result, Exception):
            raise result
    return ended


def version_of(text: str) -> tuple[int, ...]:
    """The first dotted number in a text, or () when there is none."""
    found = re.search(r"\d+(?:\.\d+)+", text)
    return tuple(map(int, found.group().split("."))) if found else ()
