"""Provides the lock that a step holds while it changes a node, whether a run or a timer has started it."""

from __future__ import annotations

import contextlib
import fcntl
import os
from typing import Iterator

from . import run_lock
from .change import locked


@contextlib.contextmanager
def alone(name: str) -> Iterator[None]:
    """Hold the step's lock, out of reach of a Ctrl-C or a hang-up: dpkg and kubeadm must not stop halfway.

    It is refused while any run but the step's own holds the node. A run that starts meanwhile waits for the step.
    """
    with contextlib.suppress(PermissionError):
        os.setsid()
    our_run = os.environ.get(run_lock.VARIABLE, "")
    with run_lock.opened(run_lock.STEP) as step_lock:
        # This lock comes first. Otherwise a run could take both between our look at the run's lock and this line.
        has_step_lock = run_lock.take(step_lock)
        with run_lock.opened(run_lock.RUN) as whole_run_lock:
            holding_run, who = run_lock.signature(whole_run_lock)
            if holding_run != our_run and not run_lock.take(whole_run_lock, fcntl.LOCK_SH):
                raise locked(who)
        if not has_step_lock:
            raise locked(run_lock.signature(step_lock)[1])
        run_lock.sign(step_lock, our_run, f"the step `{name}` in process {os.getpid()}")
        yield
