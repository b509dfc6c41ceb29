"""Runs programs on a node, and waits for them."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
import threading
import time
from contextvars import copy_context
from pathlib import Path
from typing import Callable, Collection, Mapping, TypeVar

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
    """Return the path of a program in the system's usual folders, whatever the caller's PATH is."""
    return None if gaps.blind() else shutil.which(program, path=PATH)


def clean_environment(env: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the environment for a program: `env`, and nothing of the caller's but its home."""
    return {"PATH": PATH, "LC_ALL": "C", "HOME": os.path.expanduser("~"), "DOCKER_HOST": _DOCKER, **(env or {})}


def attempt(
    *command: str, stdin: str = "", timeout: float = 45, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a program and return how it ended, without raising.

    It gets a clean environment, so that no proxy variable of the caller's reaches it. One that times out or cannot
    start gets the exit status that a shell would give it.
    """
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
            check=False,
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
    """Run a program that only looks, and return what it prints.

    A failure raises, so that it cannot pass for "nothing there". `absent` has the exit statuses by which the program
    itself says that something is not there. An `optional` program has nothing to list while it is not installed.
    """
    if gaps.blind() or (optional and not which(command[0])):
        return ""
    done = attempt(*command, timeout=timeout)
    if done.returncode and done.returncode not in absent:
        raise look_failed(done)
    return done.stdout


def look_failed(done: subprocess.CompletedProcess[str]) -> Problem:
    """Return the problem of a program that only looks and gave no answer."""
    named = f"`{' '.join(done.args[:3])}`"
    if done.returncode == TIMED_OUT:
        return Problem("node-hung", f"{named} hangs.", done.stderr, "Find out what holds it up on this node.")
    if done.returncode in (CANNOT_RUN, NOT_FOUND):
        fix = "Install that program again, or move it away."
        return Problem("probe-failed", f"{named} does not start.", done.stderr, fix)
    fix = "Correct what the evidence names, then run the same command again."
    return Problem("probe-failed", f"{named} exited {done.returncode}.", last_lines(done.stderr or done.stdout), fix)


def last_lines(text: str, count: int = 8) -> str:
    """Return the last lines of a text that are not blank, each cut to a length fit for a message."""
    return "\n".join([line[:400] for line in text.splitlines() if line.strip()][-count:])


def run(*command: str, stdin: str = "", timeout: float = 60, env: Mapping[str, str] | None = None) -> str:
    """Run a program that changes something, and return what it prints. A failure raises."""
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
    """Wait for a condition, and return whether it came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True


def run_parallel(jobs: Mapping[str, Callable[[], T]], seconds: float | None = None) -> dict[str, T]:
    """Run jobs at once, and return their results by name. A job that has not ended in time is left out.

    The threads are daemons, unlike those of `concurrent.futures`, so one that hangs cannot hold up our exit.
    """
    results: dict[str, T] = {}
    errors: list[Exception] = []

    def work(name: str) -> None:
        try:
            results[name] = jobs[name]()
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=copy_context().run, args=(work, name), daemon=True) for name in jobs]
    started = time.monotonic()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(None if seconds is None else max(0, started + seconds - time.monotonic()))
    if errors:
        raise errors[0]
    # A copy, since a late job may still add its result.
    return dict(results)


def run_in_batches(jobs: Mapping[str, Callable[[], T]], size: int) -> dict[str, T]:
    """Run jobs as `run_parallel` does, but only so many at once."""
    names = list(jobs)
    results: dict[str, T] = {}
    for start in range(0, len(names), size):
        results.update(run_parallel({name: jobs[name] for name in names[start : start + size]}))
    return results


@functools.lru_cache(maxsize=1024)
def version_of(text: str) -> tuple[int, ...]:
    """Return the first dotted number in a text, or () when there is none."""
    number = re.search(r"\d+(?:\.\d+)+", text)
    return tuple(map(int, number.group().split("."))) if number else ()
