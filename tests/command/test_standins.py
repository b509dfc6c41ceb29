"""The stand-ins keep a test off this machine, and agree with the lab where the product can tell."""

import functools
import os
import socket
import subprocess

import pytest

from provision.cluster.plugins.module_utils.core import files, system
from provision.cluster.plugins.module_utils.inspection import asked_looks, snapshot
from tests.command.standins import recording, seams
from tests.command.standins.api import Refusal

Failed = pytest.fail.Exception
COMPARED = (
    *("host/files", "host/sysctls", "host/modules", "host/swap/fstab", "host/swap/active", "firewall/rules"),
    *("containerd/text", "containerd/hosts", "containerd/live", "containerd/version", "kubelet/registered"),
    *("packages/source", "images/containerd", "membership/joined", "api_address/published", "api_server/flags"),
)
WEB = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "web", "labels": {"tier": "front"}},
    "spec": {"replicas": 1, "template": {"spec": {"containers": [{"name": "web", "image": "web:1"}]}}},
}


def test_node_code_writes_only_to_its_node(bare, tmp_path):
    path = tmp_path / "file"
    with bare.w1.entered():
        files.write(str(path), "text", None)
    assert bare.w1.disk.read(path) == "text"
    assert not path.exists()


def test_node_code_that_gets_past_the_stand_ins_fails_the_test(bare, tmp_path):
    with pytest.raises(Failed, match="would reach this machine"), bare.w1.entered():
        os.open(tmp_path / "file", os.O_CREAT)
    with pytest.raises(Failed, match="the program of `true`"), bare.w1.entered():
        system.attempt("true")
    assert not (tmp_path / "file").exists()


def test_the_controller_can_start_no_program_and_reach_no_host(bare):
    with seams.replaced(bare.world):
        with pytest.raises(Failed, match="Popen"):
            subprocess.run(["true"])
        with pytest.raises(Failed, match="socket"):
            socket.create_connection(("127.0.0.1", 9))


def test_a_command_leaves_this_process_as_it_was(bare):
    before = dict(os.environ), os.getcwd(), os.stat, files._replace
    bare.run("apply", env={"SUDO_PASSWORD": "a stand-in"})
    assert (dict(os.environ), os.getcwd(), os.stat, files._replace) == before


def snapshots(fleet, monkeypatch):
    taken, real = {}, snapshot.take

    def take(request):
        parts = real(request)
        return taken.setdefault(parts["facts"]["hostname"], parts)

    monkeypatch.setitem(asked_looks.LOOKS, "snapshot", take)
    fleet.run("plan")
    return taken


def compared(parts):
    return {path: functools.reduce(dict.get, path.split("/"), parts) for path in COMPARED}


@pytest.mark.parametrize("state", ["bare", "built"])
def test_the_simulated_nodes_look_like_the_recorded_ones(request, monkeypatch, state):
    simulated = snapshots(request.getfixturevalue(state), monkeypatch)
    for name, parts in recording(state).items():
        assert compared(simulated[name]) == compared(parts)


def test_an_apply_meets_the_fields_that_another_manager_has_taken(built):
    api = built.api
    api.apply(WEB, "provision")
    api.scale("default/web", 3)
    with pytest.raises(Refusal) as refused:
        api.apply(WEB, "provision")
    rival = '"kubectl" with subresource "scale" using apps/v1'
    assert str(refused.value) == f"Apply failed with 1 conflict: conflict with {rival}: .spec.replicas"
    assert api.apply(WEB, "provision", force=True, dry_run=True)["spec"]["replicas"] == 1
    assert api.get("Deployment", "default/web")["spec"]["replicas"] == 3


def test_an_apply_drops_only_what_it_alone_had_set(built):
    api = built.api
    api.apply(WEB, "provision")
    api.patch("Deployment", "default/web", {"metadata": {"labels": {"team": "a"}}})
    assert api.apply(WEB | {"metadata": {"name": "web"}}, "provision")["metadata"]["labels"] == {"team": "a"}
