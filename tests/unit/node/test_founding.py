"""The wait for a cluster, on a real lock and the kernel's real list of locks."""

import os

import pytest

from provision.cluster.plugins.module_utils.core import run_lock
from provision.cluster.plugins.module_utils.kubeadm import founding


@pytest.fixture
def lock(tmp_path, monkeypatch):
    monkeypatch.setattr(run_lock, "STEP", str(tmp_path / "step"))
    with run_lock.opened(run_lock.STEP) as opened:
        yield opened


@pytest.fixture
def meanwhile(monkeypatch):
    """Takes what happens on the master, one thing in each wait. The cluster is there once one returns "founded"."""

    def script(*events):
        due, results = list(events), []

        def wait_until(condition, seconds):
            if not condition() and due:
                results.append(due.pop(0)())
            return condition()

        monkeypatch.setattr(founding, "wait_until", wait_until)
        monkeypatch.setattr(founding, "_is_founded", lambda: "founded" in results)
        return due

    return script


def test_it_waits_through_steps_and_the_pauses_between_them(lock, meanwhile):
    def brief_step():
        os.utime(run_lock.STEP, (1, 1))

    meanwhile(brief_step, lambda: run_lock.take(lock), lambda: "founded")
    assert founding.await_cluster(30)


def test_it_ends_when_no_step_follows_one_that_founded_nothing(lock, meanwhile):
    run_lock.take(lock)
    due = meanwhile(lock.close, lambda: None, lambda: "founded")
    assert not founding.await_cluster(30)
    assert len(due) == 1


def test_without_patience_it_only_looks(lock, meanwhile):
    run_lock.take(lock)
    meanwhile(lambda: "founded")
    assert not founding.await_cluster(0)
