from types import SimpleNamespace

import pytest

from provision.cluster.plugins.module_utils.inspection import trial_streams, verify
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl

WORKS = SimpleNamespace(returncode=0, stdout=f"{trial_streams.WORD}\n", stderr="")
SILENT = SimpleNamespace(returncode=0, stdout="", stderr="")
FAILS = SimpleNamespace(returncode=1, stdout="", stderr="error: unable to upgrade connection\n")


@pytest.mark.parametrize(
    ("logs", "command", "outcomes"),
    [
        (WORKS, WORKS, [("passed", ""), ("passed", "")]),
        (WORKS, FAILS, [("passed", ""), ("failed", "runtime")]),
        (WORKS, SILENT, [("passed", ""), ("failed", "runtime")]),
        (FAILS, FAILS, [("failed", "kubelet"), ("failed", "kubelet")]),
    ],
)
def test_logs_and_exec_must_each_bring_the_pods_words_back(monkeypatch, logs, command, outcomes):
    monkeypatch.setattr(Kubectl, "attempt", lambda self, verb, *rest, **options: {"logs": logs, "exec": command}[verb])
    found = verify.judge_streams("w1", *trial_streams.complaints(Kubectl(), {"w1": "listener"})["w1"])
    assert [(one["result"], one["layer"]) for one in found] == outcomes
    assert ("unable to upgrade" in found[1]["detail"]) == (command is FAILS)
