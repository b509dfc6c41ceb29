"""Locked memory, and the limits that a runtime will start with."""

import resource
import subprocess

import pytest

from provision.cluster.plugins.module_utils.linux import systemd
from provision.cluster.plugins.module_utils.runtime import containerd, docker, runtime_limits, runtime_unit
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node import test_containerd, test_docker
from tests.unit.node.runtime_states import unlimited
from tests.unit.node.states import bare, consents, running

VENDOR = {"accelerator": test_containerd.ASCEND}
FOR_A_VENDOR = with_texts(VENDOR, "containerd")


def test_a_running_containerd_is_unlimited_with_no_restart_and_no_consent():
    state = test_containerd.written(test_containerd.started(containerd=test_containerd.WITH_ASCEND), **VENDOR)
    state |= {"pods": ["training"], "unit": bare("containerd")["unit"] | {"memory_limited": ["containerd"]}}
    drop_in, lift = changes = containerd.diff(state, test_containerd.want(state, **VENDOR))
    assert ("+LimitMEMLOCK=infinity" in drop_in.diff, lift.fault) == (True, "locked-memory-limited")
    assert (consents(changes), [change for change in changes if change.step == "restart"]) == ([], [])


def test_under_docker_containerd_gets_the_drop_in_too():
    targets = [change.target for change in docker.diff(bare("docker"), test_docker.want(**VENDOR))]
    assert targets[-3:] == [*runtime_unit.MEMORY_DROP_INS.values(), "docker"]


def test_a_plain_node_gets_none_and_a_dead_driver_loses_none():
    assert runtime_unit.diff(bare("containerd")["unit"] | {"memory_limited": ["containerd"]}, {}) == []
    assert runtime_unit.diff(unlimited("containerd"), {}) == []


@pytest.fixture
def units(monkeypatch, tmp_path):
    """Writes a file among systemd's, and returns what containerd's service then starts with."""
    monkeypatch.setattr(systemd, "UNIT_FOLDERS", (f"{tmp_path}/lib", f"{tmp_path}/etc"))

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return runtime_limits.at_next_start(running("containerd", file=f"{tmp_path}/lib/containerd.service"))

    return write


def test_the_last_file_to_set_a_limit_is_named(units, tmp_path):
    assert units("etc.conf.d/low.conf", "[Manager]\nDefaultTasksMax=100\n")["TasksMax"]["value"] == "100"
    assert units("lib/containerd.service", "[Service]\nTasksMax=infinity\n")["TasksMax"]["value"] == "infinity"
    limit = units("etc/containerd.service.d/a.conf", "[Service]\n#TasksMax=1\nTasksMax = 20\n")["TasksMax"]
    assert limit == {"name": "TasksMax", "value": "20", "source": f"{tmp_path}/etc/containerd.service.d/a.conf:3"}


@pytest.mark.parametrize(("name", "lifted"), [("etc/containerd.service.d/a.conf", 0), ("lib/containerd.service", 1)])
def test_only_a_drop_in_of_the_operators_keeps_its_limit(units, name, lifted):
    limits = {"containerd": units(name, "[Service]\nLimitMEMLOCK=64M\n")}
    state = unlimited("containerd") | {"limits": limits, "memory_limited": ["containerd"]}
    assert len(runtime_unit.diff(state, FOR_A_VENDOR)) == lifted


def test_the_limit_is_read_from_the_process_and_lifted_in_it(monkeypatch):
    """Raising a hard limit takes a capability that a test may lack, so that one call is only recorded."""
    calls = []
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        resource.prlimit(process.pid, resource.RLIMIT_MEMLOCK, (4096, 4096))
        monkeypatch.setattr(systemd, "unit", lambda name: running(name, pid=process.pid))
        monkeypatch.setattr(resource, "prlimit", lambda *arguments: calls.append(arguments))
        monkeypatch.setattr(systemd, "reread", calls.append)
        runtime_unit.take_effect("containerd", bare("containerd")["unit"], {})
        runtime_unit.take_effect("containerd", bare("containerd")["unit"], FOR_A_VENDOR)
    assert calls == ["containerd", (process.pid, resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY,) * 2)]


@pytest.mark.parametrize("line", ["ExecStart={} --config /x", "EnvironmentFile={}"])
def test_what_the_unit_needs_is_looked_for(units, tmp_path, line):
    units("lib/containerd.service", f"[Service]\nExecStartPre=-/gone\n{line.format(tmp_path / 'gone')}\n")
    lacking = {"path": f"{tmp_path}/gone", "fault": "does not exist", "source": f"{tmp_path}/lib/containerd.service:3"}
    assert runtime_unit.observe(running("containerd", pid=0))["missing_programs"] == {"containerd": lacking}
