"""The order of `provision trust`, with stand-ins for SSH. The lab tests it against real servers."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from provision.cli import app
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.engine.phases import trust


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Two nodes behind a jump host. None of them knows our key."""
    site = SimpleNamespace(recorded=[], installed=[], silent=set(), open=set(), counts=[])

    @dataclass(frozen=True)
    class Login:
        host: str
        user, jumps, command, is_strict, records = "root", "", "", False, ("known_hosts",)

        @classmethod
        def of(cls, host, *_):
            return cls(host)

        def record(self, key):
            site.recorded.append(self.host)

        def key_pair(self):
            return "id_ed25519"

    class Connection:
        def __init__(self, login, jump, shown):
            if login.host in site.silent:
                raise Problem("node-unreachable", "It does not answer.")
            self.host, self.is_new = login.host, login.host not in site.recorded
            self.key = SimpleNamespace(get_name=lambda: "ssh-ed25519")
            self.transport = SimpleNamespace(close=lambda: site.open.discard(self))
            site.open.add(self)
            site.counts.append(len(site.open))

        def try_key(self, key):
            return self.host in site.installed

        def install_key(self, key, password):
            site.installed.append(self.host)

    monkeypatch.setattr(trust, "Login", Login)
    monkeypatch.setattr(trust, "Connection", Connection)
    monkeypatch.setattr(trust, "ssh", SimpleNamespace(fingerprint=lambda key: "SHA256:x", usable_key=lambda key: key))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "env.conf").write_text("MASTERS=m1=198.51.100.11\nWORKERS=w1=198.51.100.21\nSSH_JUMP=198.51.100.1\n")
    return site


def run(password="secret"):
    environment = {"SSH_PASSWORD": password, "ENV_FILE": None}
    result = CliRunner().invoke(app, ["trust", "--json"], env=environment, catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


def test_the_jump_host_goes_first_and_a_second_run_changes_nothing(site):
    assert run()[0] == 0
    assert site.recorded == ["198.51.100.1", "198.51.100.11", "198.51.100.21"]
    assert (site.installed[0], sorted(site.installed), site.open) == ("198.51.100.1", site.recorded, set())
    status, document = run(password="")
    assert (status, document["changes"], {key["state"] for key in document["host_keys"]}) == (0, [], {"known"})


def test_a_large_fleet_has_few_connections_open_at_once(site, tmp_path, monkeypatch):
    monkeypatch.setattr(trust, "MOST_FORKS", 4)
    (tmp_path / "env.conf").write_text("MASTERS=198.51.100.11\nWORKERS=198.51.100.21-60\nSSH_JUMP=198.51.100.1\n")
    assert (run()[0], len(site.installed)) == (0, 42)
    # The jump host's, and for each node at work the one that installs the key and the one that proves it.
    assert max(site.counts) <= 1 + 2 * 4


def test_a_silent_node_costs_only_itself(site):
    site.silent.add("198.51.100.21")
    status, document = run()
    assert (status, [node["outcome"] for node in document["nodes"]]) == (1, ["changed", "unreachable"])
