"""The lock that a step holds while it changes a node, whether a run or a timer has started it."""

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
    own = os.environ.get(run_lock.VARIABLE, "")
    with run_lock.opened(run_lock.STEP) as step:
        # First, so that no run can pass both locks between our look at the one and our taking the other.
        is_ours = run_lock.take(step)
        with run_lock.opened(run_lock.RUN) as whole:
            run, who = run_lock.signature(whole)
            if run != own and not run_lock.take(whole, fcntl.LOCK_SH):
                raise locked(who)
        if not is_ours:
            raise locked(run_lock.signature(step)[1])
        run_lock.sign(step, own, f"the step `{name}` in process {os.getpid()}")
        yield
