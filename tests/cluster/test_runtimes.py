"""Settings of a real Docker (m1, w1) and a real containerd (w2), on 1.23 with Ascend workers. They run in order."""

import json

import pytest

from lab import vendors
from lab.network import WORK
from tests.cluster import workloads
from tests.cluster.drifts import CONFIG_TOML, DAEMON_JSON
from tests.support import errors, kubectl, lab, main_pid, need, on, provision, put

CRI = 'plugins."io.containerd.grpc.v1.cri"'
OLD_KEYS = f"""version = 2
[{CRI}]
systemd_cgroup = true
[{CRI}.containerd.default_runtime]
runtime_type = "io.containerd.runc.v2"
"""
MIRRORS = f'\n[{CRI}.registry.mirrors."docker.io"]\nendpoint = ["http://registry.lab:5000"]\n'


@pytest.fixture(scope="module", autouse=True)
def built():
    """Both Docker nodes select Ascend's runtime without defining it, as the MindIE guide's file does."""
    need(vendors.available(), "The vendors' real manifests")
    lab("up", "--k8s", "1.23", "--workers", "a2,a2")
    (WORK / "host_vars").mkdir(exist_ok=True)
    (WORK / "host_vars/w2.yml").write_text("CONTAINER_RUNTIME: containerd\n")
    for node in ("m1", "w1"):
        put(node, DAEMON_JSON, '{"default-runtime": "ascend"}')
    put("w2", CONFIG_TOML, OLD_KEYS)
    yield provision("apply --yes --allow operator-setting").expect(0)
    lab("down")


def locked_memory(node):
    name = f"memlock-{node}"
    with workloads.created(workloads.pod(name, "ulimit -l", nodeName=node, restartPolicy="Never")):
        workloads.reach(f"pod/{name}", ".status.phase", "Succeeded")
        return kubectl(f"logs {name}")


def test_each_node_has_its_own_default_runtime():
    assert [on(node, "docker info -f '{{.DefaultRuntime}}'") for node in ("m1", "w1")] == ["runc", "ascend"]
    assert "DOCKER_MIN_API_VERSION=1.24" in on("m1", f"cat /proc/{main_pid('m1', 'docker')}/environ")
    assert provision("apply").expect(0).changes() == []


@pytest.mark.parametrize("node", ["w1", "w2"])
def test_locked_memory_is_unlimited_and_comes_back_without_a_restart(node):
    assert locked_memory(node) == "unlimited"
    pid = main_pid(node, "containerd")
    on(node, f"prlimit --pid {pid} --memlock=65536")
    provision(f"apply --limit {node}").expect(0)
    assert (main_pid(node, "containerd"), locked_memory(node)) == (pid, "unlimited")


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"registry-mirrors": ["hub.example.com"]}, "hub.example.com"),
        ({"no-such-key": True}, "no-such-key"),
        ({"default-runtime": "gone", "runtimes": {"gone": {"path": "/opt/gone/rt"}}}, "/opt/gone/rt"),
    ],
)
def test_a_fault_in_daemon_json_is_named(fault, named):
    sound = on("m1", f"cat {DAEMON_JSON}")
    put("m1", DAEMON_JSON, json.dumps(json.loads(sound) | fault))
    run = provision("precheck")
    put("m1", DAEMON_JSON, sound)
    assert any(named in finding["message"] for finding in run.findings(node="m1")), errors(run)


def test_doctor_gives_the_reason_why_the_cri_plugin_failed_and_apply_repairs_it():
    on("w2", f"cat >> {CONFIG_TOML}; systemctl restart containerd; sleep 5", MIRRORS)
    (finding,) = provision("doctor").findings(id="cri-plugin-failed")
    assert "exclude each other" in finding["message"]
    # Without config_path containerd reads no hosts.toml at all, the operator's included.
    provision("apply --yes --allow operator-setting").expect(3)
    provision("apply --yes --allow operator-setting,remove-settings").expect(0)
