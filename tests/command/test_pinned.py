"""Compares whole runs with the files in `pinned/`: the inventory, the plan, the order of plays, and what is written.

A change of structure must leave these files as they are. After a change of behaviour, run with PIN=1 and read the diff.
The wording of messages is not pinned.
"""

import hashlib
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.command.fleet import Fleet
from tests.command.standins import playbooks

PINNED = Path(__file__).with_name("pinned")
PROXY = {"HTTPS_PROXY": "http://me:hidden@proxy.example.com:3128", "REGISTRY_LOGINS": "me:hidden@registry.lab:5000"}
#: By name: the number of masters, the workers' kinds, and the settings.
SITES = {
    "plain": (1, ["cpu"], PROXY | {"STORAGE": "local-path"}),
    "both-vendors": (1, ["nvidia", "a2"], {}),
    "hami-on-docker": (1, ["nvidia"], {"GPU_SHARING": "hami", "CONTAINER_RUNTIME": "docker"}),
    "ascend-on-1.23": (1, ["310p"], {"K8S_VERSION": "1.23.17"}),
    "three-masters": (3, ["cpu"], {}),
    "floating-address": (2, [], {"API_VIP": "198.51.100.10"}),
}


def assert_pinned(name, behaviour):
    path, text = PINNED / f"{name}.yml", yaml.safe_dump(behaviour, sort_keys=False, width=200)
    if os.environ.get("PIN"):
        path.write_text(text)
    assert text == path.read_text()


def _sorted_keys(value):
    return {key: _sorted_keys(value[key]) for key in sorted(value)} if isinstance(value, dict) else value


def inventory_of(fleet):
    text = fleet.run("inventory --resolve").expect(0).document["yaml"]
    inventory = yaml.safe_load(text.replace("!unsafe ", "").replace(str(fleet.folder), "SITE"))
    hosts = {name: own for group in inventory["all"]["children"].values() for name, own in group["hosts"].items()}
    return {
        name: _sorted_keys({key: value for key, value in own.items() if not key.startswith("ansible_")})
        for name, own in hosts.items()
    }


def what_happened(run):
    changes = [
        " ".join([change["node"] or "cluster", change["role"], change["target"], *change["consent"], change["state"]])
        for change in run.document["changes"]
    ]
    findings = {f"{finding['node']} {finding['severity']} {finding['id']}" for finding in run.document["findings"]}
    return {
        "status": run.status,
        "findings": sorted(findings),
        "changes": [re.sub(r"\S+\.zip", "BACKUP", change) for change in changes],
        "playbooks": list(run.playbooks),
        "acted": [f"{effect.node} {effect.role}" for effect in run.effects],
    }


def our_files(fleet):
    """A checksum of each file that says it is ours. The upkeep program is packed source code, and is left out."""
    return {
        f"{name} {path}": hashlib.sha256(text.replace(sys.executable, "PYTHON").encode()).hexdigest()[:12]
        for name, node in fleet.picture()["nodes"].items()
        for path, text in sorted(node["files"].items())
        if path.startswith("/etc/") and "Written by provision" in text
    }


@pytest.mark.parametrize("site", SITES)
def test_an_install_and_a_reset(site, tmp_path):
    masters, workers, settings = SITES[site]
    fleet = Fleet(tmp_path / "site", masters, workers).set(**settings)
    behaviour = {
        "inventory": inventory_of(fleet),
        "images": fleet.run("images").expect(0).document["images"],
        "plan": what_happened(fleet.run("plan")),
        "apply": what_happened(fleet.run("apply --yes").expect(0)) | {"changes": "as planned"},
        "files": our_files(fleet),
        "rerun": what_happened(fleet.run("apply")),
        "reset": what_happened(fleet.run("reset --yes").expect(0)),
        "files left": our_files(fleet),
    }
    assert_pinned(site, behaviour)


def test_later_commands(built):
    lines = ["status", "doctor", "certs", "backup saved.zip", "remove w2 --yes", "restore saved.zip --yes"]
    assert_pinned("later-commands", {line: what_happened(built.run(line)) for line in lines})


def test_a_rollout_that_waits_for_consent(mixed):
    mixed.set(HTTPS_PROXY="http://proxy.example.com:3128", NODE_LABELS="team=a").unset("REGISTRY_MIRRORS")
    lines = ["apply", "worker --yes --limit w1", "apply --yes", "apply --yes --allow remove-settings"]
    assert_pinned("rollout", {line: what_happened(mixed.run(line)) for line in lines})


def test_the_roles_of_each_play():
    def roles(play):
        return list(dict.fromkeys(task.role for task in play.tasks if getattr(task, "role", "")))

    assert_pinned("plays", {name: list(map(roles, playbooks.load(name))) for name in ("apply", "master", "worker")})
