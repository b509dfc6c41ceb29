"""Provides the lock that a step holds while it changes a node, whether a run or a timer has started it."""

from __future__ import annotations

import contextlib
import fcntl
import os
from typing import Iterator

from . import run_lock
from .change import Problem, locked


def _require_the_node(our_run: str) -> None:
    """Refuse a step while another run has the node, and renew the lease of the step's own."""
    with run_lock.opened(run_lock.RUN) as whole_run_lock:
        last_run, who = run_lock.signature(whole_run_lock)
        if last_run != our_run and not run_lock.take(whole_run_lock, fcntl.LOCK_SH):
            raise locked(who)
    if run_lock.lessee(our_run):
        raise locked(run_lock.lessee(our_run))
    if our_run and last_run not in ("", our_run):
        # Our lease had run out or our connection had gone, and what we saw of the node may no longer hold.
        fix = "Run the same command again, once that run has ended."
        raise Problem("node-locked", f"Another run has had this node since this one locked it: {who}.", fix=fix)
    if our_run:
        with contextlib.suppress(FileNotFoundError):
            os.utime(run_lock.LEASE)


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
        _require_the_node(our_run)
        if not has_step_lock:
            raise locked(run_lock.signature(step_lock)[1])
        run_lock.sign(step_lock, our_run, f"the step `{name}` in process {os.getpid()}")
        yield


@contextlib.contextmanager
def beside_others() -> Iterator[None]:
    """Let a step that only changes its own Nodes go on beside other steps, though not beside another run."""
    _require_the_node(os.environ.get(run_lock.VARIABLE, ""))
    yield
