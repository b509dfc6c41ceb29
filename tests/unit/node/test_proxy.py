import subprocess

import pytest

from provision.cluster.plugins.module_utils.core import logins
from provision.cluster.plugins.module_utils.linux import proxy
from tests.unit.node.states import bare, consents

URL = "http://198.51.100.1:3128"
FILE, DROP_IN = proxy.environment_path("docker"), proxy.drop_in_path("docker")


def want(password="hunter2", **changes):
    login = {"HTTPS_PROXY": URL.replace("//", f"//me:{password}@")}
    return {"daemon": "docker", "proxy": {"HTTPS_PROXY": URL}, "logins": login, "ca_checksum": ""} | changes


def texts(wanted):
    return {change.target: change.step[2] for change in proxy.diff(bare("proxy"), wanted)}


def converged(**changes):
    written = texts(want())
    on_disk = {"drop_in": written[DROP_IN], "environment": logins.seal(written[FILE])}
    return bare("proxy", docker=bare("proxy")["docker"] | on_disk | changes)


def test_only_the_daemon_that_pulls_gets_files_and_only_once():
    assert list(texts(want())) == [FILE, DROP_IN]
    assert texts(want())[DROP_IN].endswith(f"[Service]\nEnvironmentFile={FILE}\n")
    assert proxy.diff(converged(), want()) == []
    assert texts(want(proxy={})) == {}


@pytest.mark.parametrize("password", ["p%40ss", "a$HOME", 'a"b', "a\\b", "a`true`", "a'b#;"])
def test_any_password_survives_the_quoting(password):
    """Within double quotes, an EnvironmentFile has the same escapes as the shell."""
    script = texts(want(password))[FILE] + 'printf "%s " "$HTTPS_PROXY" "$https_proxy"'
    printed = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [f"http://me:{password}@198.51.100.1:3128"] * 2


def test_a_new_password_is_a_change_that_shows_no_password():
    (change,) = proxy.diff(converged(), want("swordfish"))
    assert '+HTTPS_PROXY="http://***@198.51.100.1:3128"' in change.diff
    assert "hunter2" not in str(change.public())
    assert "swordfish" not in str(change.public())


@pytest.mark.parametrize(("drift", "target"), [({"drop_in": None}, DROP_IN), ({"private": False}, FILE)])
def test_drift_is_repaired(drift, target):
    assert [change.target for change in proxy.diff(converged(**drift), want())] == [target]


def test_the_drop_in_goes_before_the_file_that_it_names():
    assert [change.step[1:3] for change in proxy.diff(converged(), want(proxy={}))] == [(DROP_IN, None), (FILE, None)]


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_hiding_the_operators_proxy_needs_consent(scheme):
    state = bare("proxy")
    state["docker"]["theirs"] = {"https_proxy": logins.seal(f"{scheme}them:secret@198.51.100.2:80")}
    change = proxy.diff(state, want())[0]
    assert change.consent == ["operator-setting"]
    assert change.diff.splitlines()[0] == f"-https_proxy={scheme}***@198.51.100.2:80"


def test_the_operators_equal_proxy_needs_none():
    state = bare("proxy")
    state["docker"]["theirs"] = {"HTTPS_PROXY": logins.seal(want()["logins"]["HTTPS_PROXY"] + "/"), "NO_PROXY": "a"}
    assert consents(proxy.diff(state, want())) == []


def test_a_daemon_is_stale_until_it_holds_exactly_our_variables():
    planned = proxy.as_planned({}, want())["configured"]
    assert not proxy.not_loaded({"configured": planned, "running": planned | {"NO_PROXY": "theirs"}})
    assert not proxy.not_loaded({"configured": {}, "running": {"HTTPS_PROXY": "theirs"}})
    assert proxy.not_loaded({"configured": planned, "running": {}})
    assert proxy.not_loaded({"configured": {}, "running": planned})
    assert proxy.not_loaded(proxy.as_planned({"running": planned}, want(ca_checksum="new")))
