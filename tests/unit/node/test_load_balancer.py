"""The files of HAProxy and keepalived, and when each is restarted."""

import pytest

from provision.cluster.plugins.module_utils.kube.kubeconfigs import BALANCER_ADDRESS
from provision.cluster.plugins.module_utils.kubeadm import load_balancer
from provision.cluster.plugins.module_utils.linux import daemon
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import bare, consents, running, summaries

MASTERS = ["198.51.100.11", "198.51.100.12"]
BALANCED = {"masters": MASTERS}
FLOATING = {
    "masters": [],
    "floating": "198.51.100.10",
    "address": MASTERS[0],
    "interface": "enp1s0",
    "python": "/usr/bin/python3",
}


def due(state, settings):
    return load_balancer.diff(state, with_texts(settings, "api_front"))


def written(settings):
    return {change.target: change.step[2] for change in due(bare("api_front"), settings) if change.step[0] == "write"}


def set_up(program, settings, **changes):
    texts = written(settings)
    loaded = daemon.checksum(texts[f"/etc/provision/{program}.conf"])
    state = {"installed": True, "files": texts, "service": running("kubelet"), "loaded": loaded}
    return bare("api_front") | {program: state | changes}


@pytest.mark.parametrize(("program", "settings"), [("haproxy", BALANCED), ("keepalived", FLOATING)])
def test_a_daemon_is_restarted_only_while_it_runs_on_other_settings(program, settings):
    state = set_up(program, settings)
    unit = written(settings)[f"/etc/systemd/system/provision-{program}.service"]
    assert f"Environment=PROVISION_SETTINGS={state[program]['loaded']}\n" in unit
    assert due(state, settings) == []
    stale = set_up(program, settings, loaded="earlier")
    assert summaries(due(stale, settings)) == ["Restart it; clients of the API connect again"]


def test_the_addresses_are_read_back_from_the_files():
    assert load_balancer.balanced_masters(set_up("haproxy", BALANCED)) == MASTERS
    assert load_balancer.floating_address(set_up("keepalived", FLOATING)) == FLOATING["floating"]


def test_the_templates_name_the_address_and_the_script_that_the_code_knows():
    assert f"bind {BALANCER_ADDRESS}\n" in written(BALANCED)["/etc/provision/haproxy.conf"]
    assert f" {load_balancer.CHECK} " in written(FLOATING)["/etc/provision/keepalived.conf"]


@pytest.mark.parametrize(("address", "router"), [("198.51.100.10", 10), ("198.51.100.0", 255)])
def test_keepaliveds_identity_follows_the_address(address, router):
    text = written(FLOATING | {"floating": address})["/etc/provision/keepalived.conf"]
    assert f"virtual_router_id {router}\n" in text
    assert f"auth_pass {daemon.checksum(address)[:8]}\n" in text


def test_a_program_that_is_no_longer_wanted_is_stopped_before_its_files_go():
    changes = due(set_up("haproxy", BALANCED), {"masters": []})
    assert [change.step[0] for change in changes] == ["stop", "write", "write"]
    assert consents(changes) == []
