"""Holds the lock of a whole run on one node.

The driver runs this file there as a program, and sends it a line every second. It ends when those stop, and the kernel
then frees the lock. Each step holds a second lock of its own, so one that outlives its run still keeps the next out.
It imports nothing of ours, because it is sent alone.
"""

from __future__ import annotations

import fcntl
import json
import os
import select
import sys
import threading
import time
from typing import IO

RUN, STEP = "/run/provision-run.lock", "/run/provision.lock"
#: In a step's environment: the id of the run that it belongs to.
VARIABLE = "PROVISION_RUN"
MARK = "provision-lock "
SILENCE_SECONDS, STEP_SECONDS = 30, 1200
#: In how many different seconds a holder must be heard from to count as alive.
LIVE_TOUCHES = 3


def opened(path: str) -> IO[str]:
    """Open a lock's file, for root alone: whoever can open a file can lock it."""
    return open(path, "a+", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))


def take(lock: IO[str], kind: int = fcntl.LOCK_EX) -> bool:
    """Try to take a lock, without waiting."""
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def sign(lock: IO[str], run: str, who: str) -> None:
    """Write into a lock's file who holds it."""
    lock.truncate(0)
    lock.write(f"{run}\n{who}, since {time.strftime('%Y-%m-%d %H:%M:%S %Z')}")
    lock.flush()


def signature(lock: IO[str]) -> tuple[str, str]:
    """Return the id of the run that signed a lock, and words that say who has held it since when."""
    lock.seek(0)
    run, _newline, who = lock.read().partition("\n")
    return run, who


def _say(state: str, detail: str = "") -> None:
    """Report to the driver."""
    print(MARK + json.dumps({"state": state, "detail": detail, "hostname": os.uname().nodename}), flush=True)


def _follow_the_driver(holding: threading.Event, lock: IO[str]) -> None:
    """Touch the lock's file at each line from the driver, and end the process when the lines stop."""
    while select.select([0], [], [], SILENCE_SECONDS)[0] and os.read(0, 4096):
        if holding.is_set():
            os.utime(lock.fileno())
    os._exit(0)


def _outwait(lock: IO[str]) -> bool:
    """Take the lock once a dead run has let go of it. Return False if its holder is alive.

    A live holder keeps touching the file. One whose link is cut does not, and soon gives up. One touch proves nothing:
    a link that returns delivers a dead driver's last lines, all at once.
    """
    touches, deadline = set(), time.monotonic() + 2 * SILENCE_SECONDS
    while not take(lock):
        touches.add(int(os.fstat(lock.fileno()).st_mtime))
        if len(touches) > LIVE_TOUCHES or time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _step_has_ended(path: str) -> bool:
    """Wait for a step that an earlier run or a timer has started. Return False if it takes too long."""
    with opened(path) as step:
        deadline = time.monotonic() + STEP_SECONDS
        if not take(step):
            _say("waiting", signature(step)[1])
        while not take(step):
            if time.monotonic() > deadline:
                _say("refused", signature(step)[1])
                return False
            time.sleep(0.2)
    return True


def hold(run: str, who: str, path: str = RUN, step_path: str = STEP) -> None:
    """Take the run's lock, and hold it for as long as the driver keeps sending lines."""
    with opened(path) as lock:
        holding = threading.Event()
        follower = threading.Thread(target=_follow_the_driver, args=(holding, lock), daemon=True)
        follower.start()
        _say("started")
        if not _outwait(lock):
            _say("refused", signature(lock)[1])
            return
        sign(lock, run, who)
        holding.set()
        if _step_has_ended(step_path):
            _say("held")
            follower.join()


if __name__ == "__main__":
    hold(*sys.argv[1:])
