"""A role's flat variables and their defaults, as the lookup gathers them for its module."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.errors import AnsibleLookupError

from provision import catalogue
from provision.cluster.plugins.plugin_utils.role_settings import ROLES, argument_spec
from provision.config import Config
from provision.transport.runner import link_collection
from tests.command.standins.templates import Scope

NAMES = sorted(role.name for role in ROLES.iterdir())
MAGIC = {
    "inventory_hostname": "w1",
    "group_names": ["workers"],
    "groups": {"masters": ["m1", "m2"], "workers": ["w1"]},
    "ansible_play_role_names": [],
}
SAMPLE_BY_TYPE = {"str": "1.34.3", "list": [], "dict": {}, "bool": False, "int": 1}


def defaults(role):
    return yaml.safe_load((ROLES / role / "defaults/main.yml").read_bytes()) or {}


def keys(role):
    return argument_spec(role)["options"][f"{role}_settings"]["options"]


def looked_up(role, **variables):
    return Scope(MAGIC | variables, {}, defaults(role)).evaluate(f"lookup('provision.cluster.settings', '{role}')")


def gathered(role, **variables):
    return {key: value for key, value in looked_up(role, **variables).items() if key != "texts"}


@pytest.mark.parametrize("role", NAMES)
def test_each_key_has_a_flat_variable_and_each_default_is_one(role):
    options = argument_spec(role)["options"]
    flat = {name: option for name, option in options.items() if name.startswith(f"{role}_")}
    del flat[f"{role}_settings"]
    unrequired = {
        key: {name: option[name] for name in set(option) - {"required"}} for key, option in keys(role).items()
    }
    assert flat == {f"{role}_{key}": option for key, option in unrequired.items()}
    assert set(defaults(role)) <= set(flat)


def test_no_two_roles_share_a_variable():
    names = [f"{role}_{key}" for role in NAMES for key in [*keys(role), "settings"]]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("role", NAMES)
def test_every_task_has_its_roles_tag(role):
    tasks = yaml.safe_load((ROLES / role / "tasks/main.yml").read_bytes())
    assert all(task["tags"] == [role] for task in tasks)


@pytest.mark.parametrize("role", NAMES)
def test_the_defaults_are_valid_and_only_the_required_variables_are_missing(role):
    required = {
        f"{role}_{key}": option["choices"][0] if "choices" in option else SAMPLE_BY_TYPE[option["type"]]
        for key, option in keys(role).items()
        if option.get("required") and f"{role}_{key}" not in defaults(role)
    }
    assert {f"{role}_{key}" for key in gathered(role, **required)} == {*defaults(role), *required}
    if required:
        with pytest.raises(AnsibleLookupError, match=f"has no default for {', '.join(required)}\\."):
            gathered(role)


@pytest.mark.parametrize("role", ["host", "proxy", "docker", "containerd"])
def test_some_roles_need_no_variable(role):
    assert gathered(role)


@pytest.mark.parametrize("role", NAMES)
def test_no_default_removes_an_add_on(role):
    assert not {f"{role}_manifests", f"{role}_paths", f"{role}_schedulers"} & set(defaults(role))


def test_the_mapping_is_passed_on_as_it_is():
    mapping = {"ca_bundle": ""}
    assert gathered("host", host_settings=mapping, host_inotify=True) == mapping


def test_text_from_an_ini_file_or_the_command_line_gets_its_type():
    settings = gathered("docker", docker_offline="no", docker_mirrors="https://a.example,https://b.example")
    assert (settings["offline"], settings["mirrors"]) == (False, ["https://a.example", "https://b.example"])


def test_a_variable_can_need_others():
    with pytest.raises(AnsibleLookupError, match="kind is nfs but all of the following are missing: server, share"):
        gathered("storage", storage_kind="nfs", storage_manifests=[])


def test_the_shared_variables_reach_each_role():
    shared = {"provision_proxy": {"https_proxy": "http://proxy.example:3128"}, "provision_ca_bundle": "PEM"}
    proxy = {"HTTPS_PROXY": "http://proxy.example:3128"}
    checksum = hashlib.sha256(b"PEM").hexdigest()
    assert gathered("proxy", **shared) == {"daemon": "containerd", "proxy": proxy, "ca_checksum": checksum}
    assert gathered("docker", **shared)["proxy"] == proxy
    assert gathered("host", **shared)["ca_bundle"] == "PEM"


def test_the_proxy_is_for_the_runtime_that_the_play_sets_up():
    with_docker = {"ansible_play_role_names": ["provision.cluster.proxy", "provision.cluster.docker"]}
    assert gathered("proxy", **with_docker)["daemon"] == "docker"
    assert gathered("proxy", **with_docker, provision_runtime="containerd")["daemon"] == "containerd"


@pytest.mark.parametrize(
    ("proxy", "complaint"),
    [
        ({"HTTPS_PROXY": "http://me:hunter2@proxy.example:3128"}, "as HTTPS_PROXY in provision_logins"),
        ({"NO_PROXY": ["a.example"]}, "Correct NO_PROXY"),
        ({"https": "http://proxy.example:3128"}, "Correct HTTPS"),
    ],
)
def test_a_proxy_that_would_leak_or_do_nothing_is_refused(proxy, complaint):
    with pytest.raises(AnsibleLookupError, match=complaint) as refusal:
        gathered("proxy", provision_proxy=proxy)
    assert "hunter2" not in str(refusal.value)


def test_the_defaults_that_the_driver_also_has_agree_with_it():
    assert defaults("drain")["drain_seconds"] == Config.model_fields["drain_seconds"].default
    assert defaults("gpu_plugin")["gpu_plugin_shares"] == Config.model_fields["gpu_shares"].default
    assert defaults("storage")["storage_path"] == Config.model_fields["storage_path"].default
    pause_images = {f"registry.k8s.io/pause:{catalogue.release(f'1.{minor}').pause}" for minor in catalogue.minors()}
    assert defaults("containerd")["containerd_pause_image"] in pause_images
    assert defaults("cri_dockerd")["cri_dockerd_pause_image"] in pause_images


def test_real_ansible_gathers_from_the_inventory_and_never_templates_text_twice(tmp_path):
    """The play only prints: it has the role's defaults, and none of its tasks."""
    link_collection(tmp_path)
    (tmp_path / "print.yml").write_text(f"""
- hosts: all
  gather_facts: false
  vars_files: [{ROLES}/proxy/defaults/main.yml]
  vars:
    provision_runtime: docker
    site: example.com
    provision_proxy: {{HTTPS_PROXY: "http://proxy.{{{{ site }}}}", NO_PROXY: !unsafe "{{{{ 1 + 1 }}}}"}}
    wanted: "{{{{ lookup('provision.cluster.settings', 'proxy') }}}}"
  tasks:
    - ansible.builtin.debug: {{msg: "{{{{ [wanted, provision_consent] }}}}"}}
""")
    command = [Path(sys.executable).with_name("ansible-playbook"), "-i", "nowhere,", "-i", ROLES.parent / "inventory"]
    environment = os.environ | {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path), "ANSIBLE_HOME": str(tmp_path)}
    environment |= {"LC_ALL": "C.UTF-8", "ANSIBLE_NOCOLOR": "1"}
    done = subprocess.run([*command, tmp_path / "print.yml"], env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0 and "[WARNING]" not in done.stderr, done.stdout + done.stderr
    settings, consent = json.JSONDecoder().raw_decode(done.stdout.partition("=> ")[2])[0]["msg"]
    assert settings["proxy"] == {"HTTPS_PROXY": "http://proxy.example.com", "NO_PROXY": "{{ 1 + 1 }}"}
    assert (settings["daemon"], consent) == ("docker", [])
