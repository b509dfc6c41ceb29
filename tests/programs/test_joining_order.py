"""The real ansible-playbook: its tags on our playbooks, and its strategy with our action plugin on a toy play."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from lab.cache import CHECKOUT
from provision.cluster.plugins.action.access import AT_ONCE
from provision.transport.runner import link_collection

WORKERS = [f"w{number}" for number in range(1, 11)]
FORKS = AT_ONCE + 2


@pytest.fixture
def ansible(tmp_path):
    link_collection(tmp_path)
    toys = tmp_path / "ansible_collections/toy/box/plugins"
    (toys / "modules").mkdir(parents=True)
    (toys / "modules/access.py").symlink_to(Path(__file__).with_name("toys") / "access.py")
    for name in ("action", "module_utils"):
        (toys / name).symlink_to(CHECKOUT / "plugins" / name)
    groups = {"masters": {"hosts": {"m1": None}}, "workers": {"hosts": dict.fromkeys(WORKERS)}}
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"vars": local, "children": groups}}))
    own = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path), "ANSIBLE_HOME": str(tmp_path), "ANSIBLE_PIPELINING": "true"}
    own["ANSIBLE_INTERNAL_POLL_INTERVAL"] = "0.02"

    def run(*arguments):
        command = [Path(sys.executable).with_name("ansible-playbook"), "--inventory=hosts.json", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | own, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def listed_tasks(printed):
    return re.findall(r"provision\.cluster\.(\w+) : (.*?)\tTAGS", printed)


def test_skipping_a_roles_tag_skips_its_validation_too(ansible):
    everything = listed_tasks(ansible("provision.cluster.apply", "--list-tasks"))
    others = {role for role, _ in everything} - {"images", "labels"}
    left = listed_tasks(ansible("provision.cluster.apply", "--list-tasks", f"--skip-tags={','.join(others)}"))
    assert left == [task for task in everything if task[0] in ("images", "labels")]


def test_tags_still_select_roles(ansible):
    chosen = listed_tasks(ansible("provision.cluster.apply", "--list-tasks", "--tags=proxy,docker"))
    assert {role for role, name in chosen if not name.startswith("Validating")} == {"proxy", "docker"}


def play_the_toy(ansible, folder, masters_tasks, idle_seconds):
    """Return what the toy module told each worker, in a play that is laid out as the first of nodes.yml is."""
    real = yaml.safe_load((CHECKOUT / "playbooks/nodes.yml").read_text())[0]
    access = {"folder": str(folder), "host": "{{ inventory_hostname }}", "idle_seconds": idle_seconds}
    kept = {"content": "{{ answer | to_json }}", "dest": f"{folder}/{{{{ inventory_hostname }}}}.json"}
    tasks = [
        {"block": masters_tasks, "when": "'masters' in group_names"},
        {
            "block": [{"toy.box.access": access, "delegate_to": "m1", "register": "answer"}, {"copy": kept}],
            "when": "'workers' in group_names",
        },
    ]
    play = {"hosts": "all", "gather_facts": False, "strategy": real["strategy"], "tasks": tasks}
    (folder / "toy.yml").write_text(yaml.safe_dump([play]))
    ansible("toy.yml", f"--forks={FORKS}")
    return [json.loads((folder / f"{name}.json").read_text()) for name in WORKERS]


def test_workers_that_wait_in_every_other_fork_leave_the_master_its_own(ansible, tmp_path):
    until_they_wait = f"until [ $(ls {tmp_path} | grep -c calling-) -ge {AT_ONCE} ]; do sleep 0.2; done"
    steps = [until_they_wait, "true", "true", f"touch {tmp_path}/founded"]
    answers = play_the_toy(ansible, tmp_path, [{"shell": step, "timeout": 240} for step in steps], idle_seconds=240)
    assert not any("unfounded" in answer for answer in answers)
    assert max(answer["calls"] for answer in answers) == AT_ONCE


def test_once_a_wait_has_been_in_vain_no_other_worker_waits(ansible, tmp_path):
    answers = play_the_toy(ansible, tmp_path, [], idle_seconds=2)
    assert all(answer["unfounded"] for answer in answers)
    assert 1 <= [answer["patience"] for answer in answers].count(2) <= AT_ONCE
