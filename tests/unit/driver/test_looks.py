"""The real program that takes looks, behind a stand-in for ssh. Its only look compares no add-ons."""

import functools
import itertools
import os
import sys
import types

import pytest

from provision.cluster.plugins.module_utils.inspection import asked_looks, look_server
from provision.config import load
from provision.model.snapshot import targets
from provision.transport import connection, failures, looks, programs

#: As ssh does, it prints its settings for -G, gives the last word to a shell, and exits 255 for a host that is down.
SSH = """#!/bin/sh
for last; do host=$command command=$last; done
case $1 in -G) printf 'stricthostkeychecking ask\\n%s\\n' "$SETTING"; exit ;; -Ocheck) exit 255 ;; esac
case $host in down) echo "ssh: connect to host down port 22: No route to host" >&2; exit 255 ;; esac
echo $$ >> "$0.log"
echo If your login fails, try again later
exec sh -c "$command"
"""
#: As sudo does under a German locale, it prompts with no newline, and again after a wrong password.
SUDO = """#!/bin/sh
until printf %s "$4" >&2; read -r given || exit 1; [ "$given" = right ]; do echo Das hat nicht funktioniert >&2; done
shift 4
exec "$@"
"""
NO_ADDONS = {"addons": {}}


class Site:
    def __init__(self, folder, keys, password):
        (folder / "env.conf").write_text(f"MASTERS=m1\nNODE_PYTHON={sys.executable}\n{keys}\n")
        self.folder, self.targets = folder, targets(load(folder / "env.conf", {}))
        self.programs = programs.Programs(connection.Sharing(folder))
        self.looks = looks.Looks(self.programs)
        self.looks.prepare(self.targets, password)

    def look(self, request=NO_ADDONS):
        events = []
        self.looks.take("comparison", {one.alias: (one, request) for one in self.targets}, "", events.append)
        return {event.host: event for event in events if event.status != "start"}

    @property
    def logins(self):
        return list(map(int, (self.folder / "ssh.log").read_text().split()))


@pytest.fixture
def site(tmp_path, monkeypatch):
    for name, text in (("ssh", SSH), ("sudo", SUDO), ("id", "#!/bin/sh\necho 0\n")):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    made = []
    yield lambda keys="", password="unused": made.append(Site(tmp_path, keys, password)) or made[-1]
    for one in made:
        one.looks.close()
        one.programs.close()


def finding(site, event):
    return failures.explain(event, next(one for one in site.targets if one.alias == event.host), event.host)


def test_a_node_takes_many_looks_after_one_login(site):
    one = site()
    assert [one.look()["m1"].result for _ in range(3)] == [{"comparison": {}}] * 3
    assert len(one.logins) == 1


def test_a_node_with_another_python_gets_the_code_as_text(site, monkeypatch):
    sent, node_code = [], looks._node_code
    monkeypatch.setattr(looks, "MAGIC_NUMBER", b"else")
    monkeypatch.setattr(looks, "_node_code", lambda compiled: sent.append(compiled) or node_code(compiled))
    assert site().look()["m1"].result == {"comparison": {}}
    assert False in sent


def test_sudo_gets_its_password_and_a_wrong_one_is_named_in_any_language(site, tmp_path):
    (tmp_path / "id").write_text("#!/bin/sh\necho 1000\n")
    assert site(password="right").look()["m1"].status == "ok"
    one = site(password="wrong")
    assert finding(one, one.look()["m1"]).id == "sudo-password-refused"


def test_a_program_that_has_gone_is_started_again(site):
    one = site()
    one.look()
    os.kill(one.logins[0], 9)
    assert one.look()["m1"].status == "ok"


def test_only_the_first_workers_stay_connected(site, monkeypatch):
    monkeypatch.setattr("provision.transport.programs.MOST_KEPT", 2)
    fleet = site("WORKERS=w1,w2,w3")
    assert {event.status for event in fleet.look().values()} == {"ok"}
    assert sum(os.path.exists(f"/proc/{process}") for process in fleet.logins) == 2


def test_each_failure_costs_only_its_node_and_names_its_cause(site, tmp_path):
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/bare.yml").write_text("NODE_PYTHON: /nowhere/python3\n")
    fleet = site("WORKERS=down,bare")
    events = fleet.look()
    assert events.pop("m1").status == "ok"
    assert {host: finding(fleet, events[host]).id for host in events} == {
        "down": "node-unreachable",
        "bare": "python-missing",
    }


def test_a_bug_in_a_look_is_reported_and_the_next_look_works(site):
    one = site()
    assert finding(one, one.look({})["m1"]).evidence == "KeyError: 'addons'"
    assert (one.look()["m1"].status, len(one.logins)) == ("ok", 1)


def test_a_node_that_hangs_is_given_up(site, tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "START_SECONDS", 0.2)
    (tmp_path / "id").write_text("#!/bin/sh\nexec cat > /dev/null\n")
    one = site()
    assert finding(one, one.look()["m1"]).evidence == "Error: no answer within 0.2 seconds."


def test_a_python_that_could_look_but_not_run_the_roles_is_refused(monkeypatch):
    monkeypatch.setattr("ansible.module_utils.basic._PY_MIN", (3, 9))
    assert looks.too_old_for_ansible((3, 8)) == "ansible-core requires Python 3.9 or later, and it has 3.8."
    assert looks.too_old_for_ansible((3, 9)) == ""


def test_no_cache_outlasts_a_look(monkeypatch):
    module = types.ModuleType(f"{look_server.PACKAGE}.reader")
    module.read = functools.lru_cache(itertools.count().__next__)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    before = module.read(), module.read()
    look_server._forget()
    assert (before, module.read()) == ((0, 0), 1)


def test_a_login_that_a_look_comes_upon_is_masked(monkeypatch):
    login = 'http://me:hun"ter2@proxy.example.com'
    monkeypatch.setitem(asked_looks.LOOKS, "snapshot", lambda request: {"file": f"proxy={login}/"})
    assert (
        asked_looks.answer("snapshot", {"logins": {"HTTP_PROXY": login}}) == '{"snapshot": {"file": "proxy=********/"}}'
    )


@pytest.mark.parametrize(
    ("keys", "setting", "ending"),
    [
        ("SSH_JUMP=gate", "", "ssh-jump-%%C -W '[%h]:%p' -- gate"),
        ("", "proxyjump a,me@[2001:db8::1]:2200", "ssh-jump-%%C -J a -l me -p 2200 -W '[%h]:%p' -- 2001:db8::1"),
        ("SSH_JUMP=gate", "controlpath /s\ncontrolmaster auto\ncontrolpersist 600", "accept-new -W '[%h]:%p' -- gate"),
        ("SSH_JUMP=gate", "controlpath /s\ncontrolmaster auto\ncontrolpersist no", "jump-%%C -W '[%h]:%p' -- gate"),
    ],
)
def test_one_connection_to_a_jump_host_serves_all_nodes(site, monkeypatch, keys, setting, ending):
    monkeypatch.setenv("SETTING", setting)
    one = site(keys)
    command = connection.ssh_command(one.targets[0], connection.Sharing(one.folder), keep=False)
    assert next(word for word in command if word.startswith("ProxyCommand=")).endswith(ending)


@pytest.mark.parametrize("setting", ["proxyjump %r@gate", "proxycommand nc %h %p"])
def test_a_way_that_cannot_be_shared_is_left_as_it_is(site, monkeypatch, setting):
    monkeypatch.setenv("SETTING", setting)
    one = site()
    assert "ProxyCommand" not in str(connection.variables(one.targets[0], connection.Sharing(one.folder)))
    assert connection.has_own_proxy(one.targets[0])
