import json

import pytest

from provision.cluster.plugins.module_utils.core.change import Change
from provision.findings import Finding
from provision.model.outcome import Outcome, Row
from provision.model.steps import Step


@pytest.mark.parametrize(
    ("severity", "state", "bad_usage", "status"),
    [
        ("warning", "done", False, 0),
        ("warning", "planned", False, 3),
        ("info", "held", False, 3),
        ("error", "held", False, 1),
        ("error", "done", True, 2),
    ],
)
def test_exit_status(severity, state, bad_usage, status):
    findings, steps = [Finding("id", severity, None, "")], [Step("w1", "host", state=state)]
    outcome = Outcome("apply", findings=findings, steps=steps, bad_usage=bad_usage)
    assert (outcome.status, outcome.document()["ok"]) == (status, status == 0)


def test_a_nodes_outcome_is_the_worst_that_happened_to_it():
    rows = [Row(name, "", "worker", unreachable=name == "a") for name in "abcd"]
    steps = [Step("b", "host", state="done"), Step("c", "host", state="done"), Step("d", "host", state="held")]
    outcome = Outcome("apply", rows, [Finding("id", "error", name, "") for name in "ab"], steps)
    assert [node["outcome"] for node in outcome.document()["nodes"]] == ["unreachable", "failed", "changed", "ok"]


def test_the_document_has_the_contracts_fields_and_no_private_step():
    change = Change("/etc/docker/daemon.json", "Set it", "+x", step="a secret")
    finding = Finding("swap-enabled", "warning", "w1", "Swap is on.", "/swapfile", "Turn it off.", "auto")
    outcome = Outcome("worker", [Row("w1", "198.51.100.21", "worker", 9)], [finding], [Step("w1", "docker", [change])])
    document = json.loads(json.dumps(outcome.document()))
    assert isinstance(document.pop("seconds"), float)
    assert document == json.loads("""{
        "schema": 1, "command": "worker", "ok": false, "next": [], "phases": {},
        "nodes": [{"name": "w1", "address": "198.51.100.21", "role": "worker", "outcome": "ok", "calls": 9}],
        "findings": [{"id": "swap-enabled", "severity": "warning", "node": "w1", "message": "Swap is on.",
                      "evidence": "/swapfile", "fix": "Turn it off.", "repair": "auto"}],
        "changes": [{"node": "w1", "role": "docker", "target": "/etc/docker/daemon.json", "summary": "Set it",
                     "diff": "+x", "consent": [], "state": "planned"}]}""")


def test_a_snapshots_findings_have_a_place_of_their_own():
    outcome, seen, failed = Outcome("apply"), Finding("seen", "error", "w1", ""), Finding("failed", "error", "w2", "")
    with outcome.collecting_in(outcome.observed):
        outcome.add(seen)
    outcome.add(failed)
    assert outcome.errors == [seen, failed]
    outcome.observed.clear()
    assert outcome.errors == [failed]


def test_a_phase_counts_the_time_in_which_any_node_was_in_it(monkeypatch):
    outcome = Outcome("apply")
    for since, now in ((10, 14), (11, 15), (20, 21)):
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        outcome.note_time("images", since)
    assert outcome.document()["phases"] == {"images": 6}
