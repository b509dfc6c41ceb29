"""The device guard's way onto nodes, and off them."""

import json

import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.runtime.guards import device_guard
from provision.features.runtime import runtimes, ungiven_devices
from tests.command.fleet import Fleet
from tests.command.standins.containerd import BUNDLES
from tests.pod_specs import GPUS, UID, in_containerd

NVIDIA, ASCEND = "/usr/bin/nvidia-container-runtime", "/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime"
CONFIG, DAEMON_JSON = "/etc/containerd/config.toml", "/etc/docker/daemon.json"
RUNTIMES = 'plugins."io.containerd.grpc.v1.cri".containerd.runtimes'
GUARDED = "/usr/local/libexec/provision/guarded"


def programs(node, runtime="containerd"):
    """Those of the running daemon's runtimes, by name."""
    if runtime == "docker":
        found = {name: one["path"] for name, one in node.loaded["docker"]["Runtimes"].items()}
    else:
        runtimes = node.loaded["containerd"]["containerd"]["runtimes"]
        found = {name: (one["options"] or {}).get("BinaryName") for name, one in runtimes.items()}
    return {name: program for name, program in found.items() if name != "runc"}


def ids(run):
    return [(finding["node"], finding["id"]) for finding in run.findings() if "device" in finding["id"]]


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    """Gives a cluster with one GPU node, as a release that had no guard built it."""

    def build(**settings):
        fleet = Fleet(tmp_path / "site", workers=("nvidia",))
        fleet.set(**settings)
        with monkeypatch.context() as patch:
            for module in (runtimes, ungiven_devices):
                patch.setattr(module, "is_guarded", lambda node: False)
            fleet.run("apply").expect(0)
        return fleet

    return build


def test_a_new_cluster_has_it_on_both_vendors_nodes_and_no_other(mixed):
    assert [programs(node) for node in mixed.nodes] == [{}, {"nvidia": GUARDED + NVIDIA}, {"ascend": GUARDED + ASCEND}]
    assert f'exec {ASCEND} "$@"' in mixed.w2.disk.read(GUARDED + ASCEND)
    assert device_guard.PROGRAM not in mixed.m1.disk


@pytest.mark.parametrize("runtime", ["containerd", "docker"])
def test_an_earlier_cluster_gets_it_with_no_container_stopped(earlier, runtime):
    fleet = earlier(CONTAINER_RUNTIME=runtime)
    assert programs(fleet.w1, runtime) == {"nvidia": NVIDIA}
    assert ids(fleet.run("precheck")) == ids(fleet.run("doctor")) == [("w1", "devices-unguarded")]
    docker = fleet.w1.service("docker").pid if runtime == "docker" else None

    assert {change["role"] for change in fleet.run("apply").expect(0).changes()} == {runtime}
    assert programs(fleet.w1, runtime) == {"nvidia": GUARDED + NVIDIA}
    assert runtime != "docker" or fleet.w1.service("docker").pid == docker
    assert fleet.run("apply").expect(0).changes() == []


def test_an_adopted_node_is_told_gets_it_on_request_and_keeps_it(earlier):
    fleet = earlier()
    fleet.w1.disk.remove(files.STATE)
    told = fleet.run("apply").expect(0)
    assert "HARDEN=yes" in told.findings(id="devices-unguarded", severity="warning")[0]["fix"]
    assert programs(fleet.w1) == {"nvidia": NVIDIA}

    fleet.set(HARDEN="yes")
    fleet.run("apply").expect(0)
    fleet.unset("HARDEN")
    again = fleet.run("apply").expect(0)
    assert (programs(fleet.w1), again.changes(), ids(again)) == ({"nvidia": GUARDED + NVIDIA}, [], [])


DRIFTS = {
    "the program is gone": lambda disk: disk.remove(device_guard.PROGRAM),
    "the wrapper is edited": lambda disk: disk.write(GUARDED + NVIDIA, f'#!/bin/sh\nexec {NVIDIA} "$@"\n', 0o755),
    "anyone may edit it": lambda disk: disk.change(device_guard.PROGRAM, mode=0o777),
    "NVIDIA's tool has run": lambda disk: disk.write(CONFIG, disk.read(CONFIG).replace(GUARDED, "")),
}


@pytest.mark.parametrize("drift", DRIFTS.values(), ids=DRIFTS)
def test_drift_is_named_and_repaired(mixed, drift):
    def picture():
        return [mixed.w1.disk.entry(path)[:2] for path in (device_guard.PROGRAM, GUARDED + NVIDIA, CONFIG)]

    before = picture()
    drift(mixed.w1.disk)
    assert ids(mixed.run("plan").expect(3)) == [("w1", "devices-unguarded")]
    mixed.run("apply").expect(0)
    assert picture() == before


def test_a_further_handler_is_guarded_and_stays_the_operators(mixed):
    before = mixed.w1.disk.read(CONFIG)
    mixed.w1.add_program(f"{NVIDIA}.cdi")
    options = f'{{BinaryName = "{NVIDIA}.cdi", SystemdCgroup = true}}'
    handler = f'[{RUNTIMES}.cdi]\nruntime_type = "io.containerd.runc.v2"\noptions = {options}'
    mixed.w1.disk.write(CONFIG, f"{before}\n{handler}\n")
    mixed.w1.reboot()
    mixed.run("apply").expect(0)
    assert programs(mixed.w1)["cdi"] == f"{GUARDED}{NVIDIA}.cdi"

    mixed.w1.disk.write(CONFIG, before)
    mixed.run("apply --yes").expect(0)
    assert f"{NVIDIA}.cdi" not in mixed.w1.disk.read(CONFIG)


def test_a_runtime_that_docker_had_is_guarded_with_no_question_and_given_back(tmp_path):
    fleet, theirs = Fleet(tmp_path / "site", workers=("nvidia",)), {"nvidia": {"path": "nvidia-container-runtime"}}
    fleet.set(CONTAINER_RUNTIME="docker")
    fleet.w1.disk.write(DAEMON_JSON, json.dumps({"runtimes": theirs}))
    fleet.run("apply").expect(0)
    assert 'exec nvidia-container-runtime "$@"' in fleet.w1.disk.read(programs(fleet.w1, "docker")["nvidia"])

    fleet.run("reset --yes").expect(0)
    assert programs(fleet.w1, "docker") == {"nvidia": "nvidia-container-runtime"}
    assert not [path for path in fleet.w1.disk.tree("/usr/local/libexec") if fleet.w1.disk.read(path)]


def test_a_reset_leaves_the_running_containerd_a_wrapper_that_only_hands_over(mixed):
    mixed.run("reset --yes").expect(0)
    assert device_guard.PROGRAM not in mixed.w1.disk
    assert GUARDED not in (mixed.w1.disk.read(CONFIG) or "")
    assert mixed.w1.disk.read(GUARDED + NVIDIA) == f'#!/bin/sh\n{files.HEADER}exec {NVIDIA} "$@"\n'


def test_a_pod_that_took_gpus_earlier_is_named_and_restarts_only_by_name(earlier):
    fleet = earlier()
    bundle, node = f"{BUNDLES}/sandbox", fleet.w1
    spec = in_containerd(f"{GPUS}=all", devices=["/dev/nvidia0", "/dev/nvidia1"])
    node.disk.make_folder(f"/var/log/pods/team_notebook_{UID}")
    for name, text in {"config.json": json.dumps(spec), "runtime": NVIDIA, "init.pid": "4242"}.items():
        node.disk.write(f"{bundle}/{name}", text)
    node.disk.make_folder("/proc/4242")

    held = fleet.run("apply --yes").expect(3)
    assert "team/notebook" in held.findings(id="pod-holds-ungiven-devices")[0]["message"]
    assert (programs(node), bundle in node.disk) == ({"nvidia": GUARDED + NVIDIA}, True)

    fleet.run("apply --allow ungiven-devices").expect(0)
    assert bundle not in node.disk
