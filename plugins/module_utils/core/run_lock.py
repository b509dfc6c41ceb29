"""Holds the lock of a whole run on one node.

The driver runs this file there as a program, and sends it a line every second. It ends when those stop, and the kernel
then frees the lock. Each step holds a second lock of its own, so one that outlives its run still keeps the next out.
In a large fleet most workers get a lease in its place, which is a file and needs no connection.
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
LEASE = "/run/provision-run.lease"
#: A lease lasts for this long after it was given, or after its run's last step here.
LEASE_SECONDS = 1800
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


def lease() -> dict[str, str]:
    """Return the lease in force, if any: its `run`, `who` has it, and the `masters` whose locks that run holds."""
    try:
        with open(LEASE, encoding="utf-8") as file:
            return dict(json.load(file)) if abs(time.time() - os.fstat(file.fileno()).st_mtime) < LEASE_SECONDS else {}
    except (FileNotFoundError, ValueError):
        return {}


def lessee(run: str, masters: str = "") -> str:
    """Say which other run has a lease, if any does.

    It has ended if we hold the lock of one of its masters, which are listed with spaces between them.
    """
    found = lease()
    if not found or found["run"] == run or set(masters.split()) & set(found["masters"].split()):
        return ""
    return f"{found['who']}. If that run has died, delete {LEASE} here, or wait {LEASE_SECONDS // 60} minutes"


def _end_lease() -> None:
    if os.path.exists(LEASE):
        os.unlink(LEASE)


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


def _step_has_ended() -> bool:
    """Wait for a step that an earlier run or a timer has started. Return False if it takes too long."""
    with opened(STEP) as step:
        deadline = time.monotonic() + STEP_SECONDS
        if not take(step):
            _say("waiting", signature(step)[1])
        while not take(step):
            if time.monotonic() > deadline:
                _say("refused", signature(step)[1])
                return False
            time.sleep(0.2)
    return True


def main(action: str, run: str, who: str, masters: str) -> None:
    """Take the run's lock to "hold" it for as long as the driver keeps sending lines, or to "lease" the node.

    "release" ends this run's lease.
    """
    with opened(RUN) as lock:
        holding = threading.Event()
        follower = threading.Thread(target=_follow_the_driver, args=(holding, lock), daemon=True)
        if action == "release":
            if lease().get("run") == run and _outwait(lock) and lease().get("run") == run:
                _end_lease()
            _say("released")
            return
        follower.start()
        _say("started")
        if not _outwait(lock):
            _say("refused", signature(lock)[1])
            return
        if lessee(run, masters):
            _say("refused", lessee(run, masters))
            return
        sign(lock, run, who)
        _end_lease()
        holding.set()
        if not _step_has_ended():
            return
        if action == "lease":
            with opened(LEASE) as file:
                json.dump({"run": run, "who": signature(lock)[1], "masters": masters}, file)
            _say("leased")
        else:
            _say("held")
            follower.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
