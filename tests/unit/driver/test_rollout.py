from pathlib import Path
from types import SimpleNamespace

import pytest

from provision.cluster.plugins.module_utils.core.change import Change
from provision.cluster.plugins.module_utils.kube.drain import DRAINED
from provision.engine import rolling
from provision.engine.advice import retry_line
from provision.engine.run import Run
from provision.findings import Finding
from provision.model.options import Options
from provision.model.outcome import Outcome, Row
from provision.model.steps import Step
from provision.planning import gates, rollout

NAMES = ("m1", "w1", "w2")


def restart(name):
    return Step(name, "containerd", [Change("containerd", "Restart", consent=["runtime-restart"], stops_pods=True)])


def turn(name, *consent):
    return [Step(name, "drain", [Change("", "", consent=list(consent))]), restart(name), Step(name, "uncordon")]


def batches(fleet, steps, size):
    return [[node.name for node in batch] for batch in rollout.batches(fleet.desired, steps, size)]


def test_masters_go_singly_and_workers_in_batches(built):
    steps = list(map(restart, NAMES))
    assert batches(built, steps, 1) == [["m1"], ["w1"], ["w2"]]
    assert batches(built, steps, 5) == [["m1"], ["w1", "w2"]]
    assert batches(built, [Step("w1", "containerd", [Change("containerd", "Reload")])], 1) == []


def test_a_node_that_an_earlier_run_left_cordoned_goes_first(built):
    built.registered("w2")["annotations"][DRAINED] = "1"
    built.registered("w1")["cordoned"] = True
    steps = list(rollout.uncordons(built.observe()[0], NAMES, [Step("w1", "drain")]))
    assert [step.node for step in steps] == ["w2"]
    assert batches(built, [restart("m1"), *steps], 1) == [["w2"], ["m1"]]


def test_a_held_drain_holds_the_restart_and_the_reverse():
    steps = turn("w1", "unowned-pods") + turn("w2")
    gates.hold(steps, ["runtime-restart"])
    assert [step.state for step in steps] == ["held"] * 3 + ["planned"] * 3
    gates.hold(steps, [])
    assert {step.state for step in steps} == {"held"}


@pytest.mark.parametrize(("failing", "seen"), [("drain", 1), ("containerd", 2), ("health", 3)])
def test_a_rollout_stops_at_the_first_failure(built, monkeypatch, failing, seen):
    outcome, played = Outcome("apply", steps=turn("w1") + turn("w2")), []

    def note(role):
        played.append(role)
        outcome.findings += [Finding("step-failed", "error", "w1", "")] * (role == failing)

    monkeypatch.setattr(rolling, "drain", lambda run, names: note("drain"))
    monkeypatch.setattr(rolling, "play", lambda run, playbook, due: note(due[0].role))
    monkeypatch.setattr(rolling, "wait_for", lambda run, wanted: note("health"))
    monkeypatch.setattr(rolling, "on_the_api", lambda run, settings, names: note("uncordon"))
    run = Run(SimpleNamespace(outcome=outcome, options=Options("apply", Path())))
    run.fleet, run.desired = built.observe()
    assert not rolling.roll_out(run)
    assert played == ["drain", "containerd", "health"][:seen]
    assert not any(step.due for step in outcome.steps)
    assert outcome.findings[-1].message == "The rollout stopped at w1, and has not touched w2."


def test_a_reboot_asks_for_consent_only_where_something_runs(bare):
    assert rollout.reboot(bare.node("w1"), ["Due."]).consent == set()
    (training,) = bare.run_docker("w1", "training")["containers"]
    assert rollout.reboot(bare.node("w1"), ["Due."]).consent == {"runtime-restart", "unowned-containers"}
    training["restarts"] = True
    assert rollout.reboot(bare.node("w1"), ["Due."]).consent == {"runtime-restart"}


@pytest.mark.parametrize("key", ["holders", "unlisted_holders"])
def test_a_reboot_loses_accelerator_jobs_outside_kubernetes(bare, key):
    bare.equip("w1", "nvidia", **{key: [{"name": "process 7 (python3)", "devices": [0]}]})
    step = rollout.reboot(bare.set(GPU_SHARING="hami", RESERVED_DEVICES="0").node("w1"), ["Due."])
    assert step.consent == {"runtime-restart", "unowned-containers"}
    assert "process 7" in step.changes[0].diff


@pytest.mark.parametrize(("failed", "limit"), [(["w2"], " --limit w2"), (["m1", "w2"], ""), ([None], "")])
def test_the_retry_is_limited_when_only_workers_failed(failed, limit):
    rows = [Row(name, "", "master" if name == "m1" else "worker") for name in NAMES]
    outcome = Outcome("apply", rows, [Finding("step-failed", "error", name, "") for name in failed])
    line = retry_line(outcome, Options("apply", Path("my site.conf"), yes=True))
    assert line == f"provision apply -c 'my site.conf'{limit} --yes"


def test_an_absent_disk_blocks_a_founding_or_the_node_whose_data_it_holds(bare, built):
    for fleet in (bare, built):
        fleet.m1["absent_mounts"] = fleet.w1["absent_mounts"] = [{"point": "/data", "remote": False, "holds": []}]
        fleet.w2["absent_mounts"] = [{"point": "/var", "remote": True, "holds": ["/var/lib/kubelet"]}]
    assert bare.found("data-mount-absent") == [("error", "m1"), ("error", "w2")]
    assert built.found("data-mount-absent") == [("error", "w2")]
