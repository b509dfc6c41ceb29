import json

import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.linux import systemd
from provision.cluster.plugins.module_utils.runtime import registry_logins
from tests.unit.node.states import consents, refusal

WANT = {"registries": ["hub.example"], "logins": {"hub.example": "https://me:p%40ss@hub.example"}}
OURS = {"hub.example": {"auth": "bWU6cEBzcw=="}}


@pytest.fixture
def config(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    monkeypatch.setattr(systemd, "unit", lambda name: {})
    monkeypatch.setattr(systemd, "next_start", lambda service: (["kubelet", f"--root-dir={tmp_path}"], {}))
    return tmp_path / "config.json"


def converge(want):
    state = registry_logins.observe()
    changes = registry_logins.diff(state, want)
    registry_logins.apply(state, want)
    assert registry_logins.diff(registry_logins.observe(), want) == []
    return consents(changes)


@pytest.mark.parametrize(("host", "consent"), [("other.example", []), ("hub.example", ["operator-setting"])])
def test_the_operators_entries_stay_or_come_back(config, host, consent):
    theirs = {"auths": {host: {"auth": "theirs"}}, "credHelpers": {}}
    config.write_text(json.dumps(theirs))
    assert converge(WANT) == consent
    assert json.loads(config.read_text()) == theirs | {"auths": theirs["auths"] | OURS}
    assert config.stat().st_mode & 0o777 == 0o600
    assert OURS["hub.example"]["auth"] not in json.dumps(registry_logins.observe())
    assert converge(WANT | {"logins": {"hub.example": "https://me:new@hub.example"}}) == []
    converge({})
    assert json.loads(config.read_text()) == theirs


def test_a_file_with_only_our_login_goes_with_it(config):
    converge(WANT)
    converge({})
    assert not config.exists()


@pytest.mark.parametrize("text", ["{", "[]", '{"auths": 1}'])
def test_a_broken_file_matters_only_when_we_have_a_login(config, text):
    config.write_text(text)
    assert registry_logins.diff(registry_logins.observe(), {}) == []
    assert refusal(registry_logins.diff, registry_logins.observe(), WANT)["id"] == "registry-logins-invalid"
