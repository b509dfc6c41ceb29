"""The real ansible-runner takes a resolved inventory through AWX's hands, to a toy play that only shows variables."""

import pytest

from provision.transport import inventory_text
from provision.transport.runner import link_collection
from tests import awx
from tests.command.fleet import Fleet

TEXT = "{{ 7 * 7 }} {% if 1 %}节点{% endif %}"
PLAYBOOK = """
- import_playbook: provision.cluster.slice
  vars: {provision_group: GROUP}
- hosts: masters:all
  gather_facts: false
  tasks:
    - debug:
        msg:
          groups: "{{ group_names }}"
          roles: "{{ provision_roles }}"
          address: "{{ ansible_host }}"
          labels: "{{ lookup('provision.cluster.settings', 'labels').nodes if 'labels' in provision_roles else {} }}"
          awaited: "{{ health_settings.nodes | default([]) }}"
          note: "{{ note | default('') }}"
      vars: {ansible_connection: local}
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    fleet = Fleet(folder / "site", masters=2).set(NODE_LABELS="rack=TEXT")
    resolved = fleet.run("inventory --resolve").expect(0).document["inventory"]["all"]
    masters, shared = resolved["children"]["masters"]["hosts"], resolved["vars"]["provision_fleet"]
    # No label may hold such text, so it is put in afterwards.
    for first in (masters["m1"], shared["guest"]):
        for node in first["labels_settings"]["nodes"].values():
            node["labels"]["rack"] = TEXT
    masters["m2"]["note"] = shared["other_masters"]["m2"]["note"] = TEXT
    return awx.imported(inventory_text.dump({"all": resolved}), folder)


def shown(folder, inventory, group="all"):
    link_collection(folder)
    environment = {"ANSIBLE_COLLECTIONS_PATH": str(folder)}
    ended = awx.Job(folder, inventory, PLAYBOOK.replace("GROUP", group), environment).wait().expect("successful")
    assert ended.changed() == []
    return {data["host"]: data["res"]["msg"] for data in ended.results("runner_on_ok") if data["task"] == "debug"}


def racks(host):
    return {name: node["labels"]["rack"] for name, node in host["labels"].items()}


def test_the_first_masters_slice_gets_the_other_masters(stored, tmp_path):
    hosts = shown(tmp_path, awx.sliced(stored, 1, 2))
    assert sorted(hosts) == ["m1", "m2", "w1"]
    assert racks(hosts["m1"]) == dict.fromkeys(hosts, TEXT)
    assert hosts["m1"]["awaited"] == ["m1", "m2", "w1"]
    assert "control_plane" in hosts["m1"]["roles"] and "join" in hosts["m2"]["roles"]
    assert (hosts["m2"]["groups"], hosts["m2"]["note"]) == (["masters"], TEXT)


def test_another_slice_gets_the_first_master_as_a_guest(stored, tmp_path):
    hosts = shown(tmp_path, awx.sliced(stored, 2, 2))
    assert (hosts["m1"]["address"], hosts["m1"]["roles"]) == ("198.51.100.11", ["labels", "health"])
    assert (racks(hosts["m1"]), hosts["m1"]["awaited"]) == ({"w2": TEXT}, ["w2"])
    assert (hosts["m2"]["roles"], hosts["m2"]["note"]) == ([], TEXT)


@pytest.mark.parametrize(("group", "nodes"), [("all", ["m1", "m2", "w1", "w2"]), ("masters", ["m1", "m2"])])
def test_a_job_that_is_not_sliced_sees_to_the_nodes_of_its_group(stored, tmp_path, group, nodes):
    master = shown(tmp_path, awx.sliced(stored, 1, 1), group)["m1"]
    assert (racks(master), master["awaited"]) == (dict.fromkeys(nodes, TEXT), nodes)
