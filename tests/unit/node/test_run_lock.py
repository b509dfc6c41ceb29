"""The real program, on lock files in a scratch folder."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from provision.cluster.plugins.module_utils.core import run_lock


class Holder:
    def __init__(self, folder, name, silence=30):
        call = f"SILENCE_SECONDS = {silence}; hold({name!r}, {name!r}, '{folder}/run', '{folder}/step')"
        source = Path(run_lock.__file__).read_text().replace("hold(*sys.argv[1:])", call)
        self.process = subprocess.Popen([sys.executable, "-ISc", source], 0, None, subprocess.PIPE, subprocess.PIPE)
        assert self.says()["state"] == "started"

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
    yield lambda *arguments: started.append(Holder(tmp_path, *arguments)) or started[-1]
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
