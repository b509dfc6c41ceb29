"""Workers join as soon as they are prepared and there is a cluster."""

import pytest

from provision.cluster.plugins.module_utils.kubeadm import founding
from tests.command.fleet import Fleet


def joins(run):
    return [effect.node for effect in run.effects if effect.role == "join"]


def test_in_a_founding_run_workers_join_in_the_first_play(tmp_path):
    assert joins(Fleet(tmp_path / "site", masters=3).run("apply").expect(0)) == ["w1", "w2", "m2", "m3"]


def test_a_worker_whose_wait_ended_too_soon_joins_in_the_last_play(tmp_path, monkeypatch):
    answers = [False, True]
    monkeypatch.setattr(founding, "await_cluster", lambda seconds: answers.pop(0))
    assert joins(Fleet(tmp_path / "site", masters=3).run("apply").expect(0)) == ["w2", "m2", "m3", "w1"]


def test_workers_wait_for_the_endpoint_to_move(built):
    for name in ("m2", "m3", "w3"):
        built.add(name)
    run = built.run("apply --yes --allow api-move").expect(0)
    assert joins(run) == ["m2", "m3", "w3"]


@pytest.mark.parametrize("step", ["containerd", "control_plane"])
def test_when_the_master_fails_the_workers_are_prepared_and_join_in_the_next_run(bare, step):
    bare.m1.break_step(step)
    run = bare.run("apply").expect(1)
    assert sorted(run.errors()) == [("m1", "step-failed"), ("w1", "join-token-failed"), ("w2", "join-token-failed")]
    bare.m1.mend()
    assert bare.run("apply").expect(0).roles("w1") == ["join"]


def test_an_init_that_has_not_ended_well_is_no_cluster(built):
    built.m1.disk.write("/var/lib/provision/kubeadm.json", '{"unfinished": "init"}')
    assert built.m1.run_module("access", token_lifetime="15m", await_cluster=True) == {"unfounded": True}
