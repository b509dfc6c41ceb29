"""What `doctor` makes of a daemon that has only just started."""

import time

import pytest

from provision.cluster.plugins.module_utils.inspection import examination
from provision.cluster.plugins.module_utils.linux import systemd


@pytest.mark.parametrize(
    ("age", "next_pid", "active"),
    [(0, 0, False), (0, 4194305, False), (0, 4194304, True), (3600, 0, True)],
    ids=["dies", "is-started-again", "stays", "has-run-for-long"],
)
def test_a_crash_loop_is_not_missed_in_its_moment_of_life(tool, monkeypatch, age, next_pid, active):
    monkeypatch.setattr(systemd, "STEADY_SECONDS", 60 if not active else 0.2)
    started = int((time.monotonic() - age) * 1e6)
    shown = f"echo ActiveState=active; echo ExecMainStartTimestampMonotonic={started}"
    tool("systemctl", f"{shown}; [ -e asked ] && echo MainPID={next_pid} || echo MainPID=4194304; touch asked")
    tool("journalctl", "echo 'Error: running with swap on is not supported'")
    found = examination._service("kubelet")
    assert (found["active"], "swap on" in found["log"]) == (active, not active)


@pytest.mark.parametrize(("restarts", "active"), [(0, True), (3, False)])
def test_a_daemon_that_has_crashed_before_is_watched_for_longer(tool, restarts, active):
    started = int((time.monotonic() - systemd.STEADY_SECONDS - 1) * 1e6)
    shown = f"echo ActiveState=active; echo ExecMainStartTimestampMonotonic={started}; echo NRestarts={restarts}"
    tool("systemctl", f"{shown}; [ -e asked ] && echo MainPID=0 || echo MainPID=4194304; touch asked")
    assert systemd.stays_up("kubelet") == active
