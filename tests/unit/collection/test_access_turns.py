"""Whether a call of `access` takes a turn and may wait, after what earlier calls have met."""

import types

import pytest
from ansible import constants
from ansible.plugins.action import normal

from provision.cluster.plugins.action import access
from provision.cluster.plugins.module_utils.core import run_lock


@pytest.mark.parametrize(
    ("earlier", "turns", "idle_seconds"),
    [
        ([], 1, 30),
        ([{"unfounded": True}], 1, 0),
        ([{"unreachable": True}], 0, 0),
        ([{"failed": True}], 0, 0),
        ([{"failed": True}, {"join_line": "kubeadm join"}], 1, 30),
        ([{"unreachable": True}, {"unfounded": True}], 1, 0),
    ],
)
def test_calls_go_without_turns_only_while_they_fail(tmp_path, monkeypatch, earlier, turns, idle_seconds):
    answers, seen = iter([*earlier, {}]), []

    def is_taken(number):
        with run_lock.opened(f"{tmp_path}/access-{number}") as turn:
            return not run_lock.take(turn)

    def run_the_module(self, *_):
        seen.append((sum(map(is_taken, range(access.AT_ONCE))), self._task.args["idle_seconds"]))
        return next(answers)

    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))
    monkeypatch.setattr(normal.ActionModule, "run", run_the_module)
    for _ in range(len(earlier) + 1):
        access.ActionModule(types.SimpleNamespace(args={"idle_seconds": 30}), None, None, None, None).run()
    assert seen[-1] == (turns, idle_seconds)
