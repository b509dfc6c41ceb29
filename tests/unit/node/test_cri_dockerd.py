import pytest

from provision.cluster.plugins.module_utils.runtime import cri_dockerd
from tests.unit.node.states import bare, running

WANT = {"pause_image": "hub.example/pause:3.10", "archive": {"name": "cri-dockerd.tgz"}}


def steps(state, want=WANT):
    return [
        change.step[0] if change.target == cri_dockerd.UNIT else change.step for change in cri_dockerd.diff(state, want)
    ]


def test_it_is_installed_once_and_restarted_when_it_runs_with_other_settings():
    assert steps(bare("cri_dockerd")) == ["install", "write", "enable", "restart"]
    unit = cri_dockerd.diff(bare("cri_dockerd"), WANT)[1].step[2]
    command = unit.split("ExecStart=")[1].splitlines()[0].split()
    state = {"installed": True, "unit": unit, "service": running("cri_dockerd", command=command)}
    assert steps(state) == []
    assert steps(state, WANT | {"pause_image": "other"}) == ["write", "restart"]
    assert steps(state | {"service": running("cri_dockerd", command=command[:-1])}) == ["restart"]


@pytest.mark.parametrize("unit", [None, "[Service]\n"])
@pytest.mark.parametrize(("active", "expected"), [(True, []), (False, ["restart"])])
def test_someone_elses_is_only_kept_running(unit, active, expected):
    assert steps(bare("cri_dockerd", unit=unit, service=running("cri_dockerd", active=active))) == expected
