"""Waits on a master for its cluster to be founded, for as long as someone is at work on that master."""

from __future__ import annotations

import os

from ..core import files, run_lock
from ..core.system import wait_until
from ..kube import kubeconfigs, membership


def _is_founded() -> bool:
    """Tell whether `kubeadm init` has ended well. Until then the authority may still be replaced."""
    return os.path.exists(kubeconfigs.KUBELET) and membership.observe()["joined"]


def _last_step() -> tuple[float, bool]:
    """Return when the last step on this node began, and whether it still runs.

    The kernel's list tells that. To try the lock itself would turn away a step that starts at the same moment.
    """
    try:
        lock = os.stat(run_lock.STEP)
    except FileNotFoundError:
        return 0, False
    identity = f" {os.major(lock.st_dev):02x}:{os.minor(lock.st_dev):02x}:{lock.st_ino} "
    return lock.st_mtime, identity in (files.read("/proc/locks") or "")


def _outwait(step_runs: bool, seconds: float) -> bool:
    """Wait for the end of a step, or of a pause between steps, or for the cluster. Return whether it came in time."""
    present = _last_step()[0], step_runs
    return wait_until(lambda: _is_founded() or _last_step() != present, seconds)


def await_cluster(idle_seconds: float) -> bool:
    """Wait until the cluster is founded. Return False once no step has run for `idle_seconds`, or one seems stuck."""
    while not _is_founded():
        if not (idle_seconds and _outwait(False, idle_seconds) and _outwait(True, run_lock.STEP_SECONDS)):
            return False
    return True
