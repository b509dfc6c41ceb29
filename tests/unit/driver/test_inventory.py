import shlex

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from hypothesis import given
from hypothesis import strategies as st

from provision.model.snapshot import targets
from provision.transport import connection, inventory, inventory_text


def as_ansible_sees(path):
    loader = DataLoader()
    try:
        loaded = loader.load_from_file(str(path), trusted_as_template=True)
    except TypeError:  # Before ansible-core 2.19 every file is trusted.
        loaded = loader.load_from_file(str(path))
    return Templar(loader, {}).template(loaded)


def test_every_value_reaches_ansible_as_it_was(tmp_path):
    texts = ["{{ 7 * 7 }}", "{% if 1 %}x{% endif %}", "$(id)", "`id`", "3", "1.30", "true", "no", "null", "", "节点"]
    values = {"texts": texts, "nested": {"key": "{{ 7 * 7 }}"}, "others": [3, True, None]}
    path = tmp_path / "hosts.yml"
    path.write_text(inventory_text.dump(values) + "untagged: 'a{{ 7 * 7 }}'\n", encoding="utf-8")
    assert as_ansible_sees(path) == values | {"untagged": "a49"}


_TEXTS = st.text() | st.text("01.e_-:#&*!<=~ \n\x85\u2028'\"\\") | st.sampled_from(["yes", "null", "2027-01-04", "<<"])
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner),
    max_leaves=10,
)


class _Loader(yaml.CSafeLoader):
    """Reads !unsafe as Ansible does, which works out the value's type as if it had no quotes."""


_Loader.add_constructor(
    "!unsafe",
    lambda loader, node: loader.resolve(yaml.ScalarNode, node.value, (True, False)).endswith(":str") and node.value,
)


@given(_JSON, _JSON, st.booleans())
def test_any_json_is_read_back_as_it_was(common, own, with_aliases):
    hosts = {"w1": {"common": common, "own": own}, "w2": {"own": [own], "common": common}}
    written = {"all": {"children": {"workers": {"hosts": hosts}}}}
    assert repr(yaml.load(inventory_text.dump(written, with_aliases), _Loader)) == repr(written)


def test_a_play_has_what_hosts_share_once_and_still_as_no_template(tmp_path):
    hosts = {name: {"settings": {"mirrors": ["{{ 7 * 7 }}"]}, "own": [name]} for name in ("w1", "w2", "w3")}
    written = {"all": {"children": {"workers": {"hosts": hosts}}}}
    (tmp_path / "hosts.yml").write_text(text := inventory_text.dump(written, with_aliases=True))
    assert as_ansible_sees(tmp_path / "hosts.yml") == written
    assert (text.count("mirrors"), inventory_text.dump(written).count("mirrors")) == (1, 3)


def test_the_resolved_inventory_survives_ansible_and_holds_no_password(bare, tmp_path):
    resolved = inventory.resolved(bare.set(HTTP_PROXY="http://me:hunter2@proxy.example.com:3128").desired)
    (tmp_path / "hosts.yml").write_text(text := inventory_text.dump(resolved))
    assert as_ansible_sees(tmp_path / "hosts.yml") == resolved
    assert "proxy.example.com" in text and "hunter2" not in text


def test_only_the_master_gets_the_clusters_roles(bare):
    groups = inventory.resolved(bare.desired)["all"]["children"]
    assert groups["masters"]["hosts"]["m1"]["provision_roles"][-4:] == ["upkeep", "calico", "labels", "health"]
    assert groups["workers"]["hosts"]["w1"]["provision_roles"][-1] == "join"


def test_nodes_that_share_a_name_stay_apart(bare):
    bare.w2["facts"]["hostname"] = "w1"
    assert list(inventory.host_names(bare.desired)) == ["m1", "198.51.100.21", "198.51.100.22"]


@pytest.mark.parametrize(("entry", "login"), [("198.51.100.11", ("ops", 2200)), ("me@198.51.100.11:22", ("me", 22))])
def test_an_entrys_own_login_beats_the_common_one(bare, entry, login):
    variables = connection.variables(targets(bare.set(MASTERS=entry, SSH_USER="ops", SSH_PORT="2200").config)[0])
    assert (variables["ansible_user"], variables["ansible_port"]) == login


def test_a_jump_host_gets_our_key(bare, tmp_path):
    (key := tmp_path / "my key").touch()
    target = targets(bare.set(SSH_KEY=key, SSH_JUMP="admin@198.51.100.2:2222").config)[0]
    command = shlex.split(connection.variables(target)["ansible_ssh_common_args"])[-1]
    assert shlex.split(command)[-10:] == f"-i,{key},-l,admin,-p,2222,-W,[%h]:%p,--,198.51.100.2".split(",")


def test_local_mode_uses_no_ssh(bare):
    (target,) = targets(bare.on_its_own("m1", "master").config)
    assert connection.variables(target)["ansible_connection"] == "local"
