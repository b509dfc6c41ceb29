import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.runtime import cri_dockerd
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import bare, running

WANT = {"pause_image": "hub.example/pause:3.10", "archive": {"name": "cri-dockerd.tgz"}}


def diff(state, want=WANT):
    return cri_dockerd.diff(state, with_texts(want, "cri_dockerd"))


def steps(state, want=WANT):
    return [change.step[0] if change.target == cri_dockerd.UNIT else change.step for change in diff(state, want)]


@pytest.mark.parametrize("guarded", [False, True])
def test_the_unit_names_the_program_and_the_sockets_that_the_code_expects(guarded):
    unit = with_texts(WANT | {"guard_images": guarded}, "cri_dockerd")["texts"]["cri-docker.service"]
    assert unit.startswith(files.HEADER)
    assert f"ExecStart={cri_dockerd.PROGRAM} --container-runtime-endpoint={cri_dockerd.ENDPOINT} " in unit
    assert (f" --{image_guard.FLAG}={image_guard.ENDPOINT}\n" in unit) is guarded


def test_it_is_installed_once_and_restarted_when_it_runs_with_other_settings():
    assert steps(bare("cri_dockerd")) == ["install", "write", "enable", "restart"]
    unit = diff(bare("cri_dockerd"))[1].step[2]
    command = unit.split("ExecStart=")[1].splitlines()[0].split()
    state = {"installed": True, "unit": unit, "service": running("cri_dockerd", command=command)}
    assert steps(state) == []
    assert steps(state, WANT | {"pause_image": "other"}) == ["write", "restart"]
    assert steps(state | {"service": running("cri_dockerd", command=command[:-1])}) == ["restart"]


@pytest.mark.parametrize("unit", [None, "[Service]\n"])
@pytest.mark.parametrize(("active", "expected"), [(True, []), (False, ["restart"])])
def test_someone_elses_is_only_kept_running(unit, active, expected):
    assert steps(bare("cri_dockerd", unit=unit, service=running("cri_dockerd", active=active))) == expected
