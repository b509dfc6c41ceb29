"""The real program, on lock files in a scratch folder."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from provision.cluster.plugins.module_utils.core import run_lock, step_lock
from provision.cluster.plugins.module_utils.core.change import Problem


class Holder:
    def __init__(self, folder, name, silence=30, action="hold", masters=""):
        paths = "; ".join(f"{constant} = '{folder}/{constant.lower()}'" for constant in ("RUN", "STEP", "LEASE"))
        call = f"SILENCE_SECONDS = {silence}; {paths}; main({action!r}, {name!r}, {name!r}, {masters!r})"
        source = Path(run_lock.__file__).read_text().replace("main(*sys.argv[1:])", call)
        self.process = subprocess.Popen([sys.executable, "-ISc", source], 0, None, subprocess.PIPE, subprocess.PIPE)
        assert self.says()["state"] == ("released" if action == "release" else "started")

    def says(self):
        return json.loads(self.process.stdout.readline().decode().removeprefix(run_lock.MARK))

    def beat(self):
        def send():
            while self.process.poll() is None and not self.process.stdin.closed:
                self.process.stdin.write(b"\n")
                time.sleep(0.05)

        threading.Thread(target=send, daemon=True).start()
        return self


@pytest.fixture
def holder(tmp_path):
    started = []
    yield lambda *arguments, **named: started.append(Holder(tmp_path, *arguments, **named)) or started[-1]
    for holder in started:
        holder.process.kill()
        holder.process.communicate()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_second_run_is_told_who_holds_it_and_since_when(holder, tmp_path):
    assert holder("first").beat().says()["state"] == "held"
    refusal = holder("second").says()
    assert (refusal["state"], refusal["detail"][:13]) == ("refused", "first, since ")
    assert (tmp_path / "run").stat().st_mode & 0o777 == 0o600


def test_it_is_freed_when_the_driver_dies(holder):
    first = holder("first")
    assert first.says()["state"] == "held"
    first.process.stdin.close()
    first.process.stdin = None
    assert holder("second").says()["state"] == "held"


def test_it_is_freed_when_the_driver_falls_silent(holder):
    assert holder("first", 0.3).says()["state"] == "held"
    assert holder("second").says()["state"] == "held"


def test_a_dead_drivers_last_lines_arriving_late_do_not_keep_it(holder):
    first = holder("first")
    assert first.says()["state"] == "held"
    second = holder("second")
    for _ in range(3):
        time.sleep(0.15)
        first.process.stdin.write(b"\n")
    first.process.stdin.close()
    first.process.stdin = None
    assert second.says()["state"] == "held"


def test_a_step_that_outlives_its_run_is_waited_for(holder, tmp_path):
    with run_lock.opened(str(tmp_path / "step")) as step:
        assert run_lock.take(step)
        run_lock.sign(step, "dead", "the step `join`")
        second = holder("second")
        waiting = second.says()
        assert (waiting["state"], waiting["detail"][:15]) == ("waiting", "the step `join`")
    assert second.says()["state"] == "held"


@pytest.fixture
def step(tmp_path, monkeypatch):
    """Takes a step of some run. Gives the message that refuses it, or nothing."""
    monkeypatch.setattr(os, "setsid", lambda: None)
    for name in ("RUN", "STEP", "LEASE"):
        monkeypatch.setattr(run_lock, name, str(tmp_path / name.lower()))

    def step(run):
        monkeypatch.setenv(run_lock.VARIABLE, run)
        try:
            with step_lock.alone("host"):
                return ""
        except Problem as problem:
            return problem.details["message"]

    return step


@pytest.fixture
def leased(holder):
    """The run "first" has a lease, and no process on the node."""
    first = holder("first", action="lease", masters="m1: m2:")
    assert first.says()["state"] == "leased"
    assert first.process.wait() == 0


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_a_lease_keeps_out_other_runs_and_their_steps(leased, holder, step, tmp_path):
    for action in ("hold", "lease"):
        refusal = holder("second", action=action, masters="x1:").says()
        assert (refusal["state"], refusal["detail"][:13]) == ("refused", "first, since ")
    assert "first, since" in step("") and "first, since" in step("second")
    with pytest.raises(Problem), step_lock.beside_others():
        pass
    assert step("first") == ""
    assert (tmp_path / "lease").stat().st_mode & 0o777 == 0o600


def test_a_lease_is_taken_over_by_whoever_has_one_of_its_masters(leased, holder, step):
    assert holder("second", action="lease", masters="m2: m3:").says()["state"] == "leased"
    assert step("second") == "" and "second, since" in step("first")


def test_only_its_own_run_releases_a_lease(leased, holder, step):
    holder("second", action="release")
    assert step("") != ""
    holder("first", action="release").process.wait()
    assert step("") == ""


def test_a_step_renews_the_lease(leased, step, tmp_path):
    age(tmp_path / "lease", run_lock.LEASE_SECONDS + 1)
    assert (step(""), step("first")) == ("", "")
    assert step("") != ""


def test_a_run_takes_no_step_after_another_has_had_the_node(leased, holder, step, tmp_path):
    age(tmp_path / "lease", run_lock.LEASE_SECONDS + 1)
    second = holder("second")
    assert second.says()["state"] == "held"
    second.process.kill()
    second.process.wait()
    assert step("first").startswith("Another run has had this node since this one locked it: second")
