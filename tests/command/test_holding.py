"""A change that needs consent waits for it."""

import re
from pathlib import Path

import pytest

from provision import features
from provision.cluster.plugins.module_utils.core import consent as kinds
from provision.model import consent

HELD = 3
MANUAL = Path(__file__).parents[2] / "docs/commands.md"


@pytest.fixture
def walled(built):
    """Someone has turned a firewall on."""
    built.w1.enable_ufw()
    return built


def test_a_held_change_is_not_made(walled):
    before = walled.picture()
    run = walled.run("apply").expect(HELD)
    assert [(change["node"], change["consent"]) for change in run.changes("held")] == [("w1", ["firewall"])]
    assert walled.picture() == before


@pytest.mark.parametrize("option", ["--yes", "--allow firewall"])
def test_an_option_gives_consent(walled, option):
    assert walled.run(f"apply {option}").expect(0).roles("w1") == ["firewall"]
    assert walled.w1.firewall_rules


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("n", HELD)])
def test_a_terminal_is_asked_once(walled, answer, status):
    run = walled.run("apply", answers=[answer]).expect(status)
    assert [question.partition(" [")[0] for question in run.questions] == ["Go ahead with them?"]
    assert bool(walled.w1.firewall_rules) is (answer == "y")


def test_yes_does_not_give_what_loses(bare):
    bare.w1.enforce_selinux()
    bare.run("apply --yes").expect(HELD)
    assert bare.api.names("Node") == ["m1", "w2"]
    bare.run("apply --allow selinux").expect(0)
    assert bare.w1.disk.read("/sys/fs/selinux/enforce") == "0"


def test_a_node_whose_devices_are_held_stays_cordoned(built):
    node = built.add("w3", "nvidia")
    node.add_holder(1)
    built.run("apply --yes").expect(HELD)
    assert node.is_cordoned
    built.run("apply --allow shared-devices").expect(0)
    assert not node.is_cordoned


def test_yes_does_not_lift_the_cordon_of_a_reserved_gpu(built):
    node = built.add("w3", "nvidia")
    built.host_vars("w3", "RESERVED_DEVICES: 0\n")
    for _ in range(2):
        built.run("apply --yes").expect(HELD)
        assert node.is_cordoned


def test_an_idle_privileged_container_holds_the_devices(built):
    node = built.add("w3", "nvidia")
    node.add_container("notebook", Privileged=True)
    (held,) = built.run("apply --yes").expect(HELD).changes("held")
    assert "container notebook" in held["diff"] and node.is_cordoned


@pytest.fixture
def due_for_a_reboot(built):
    built.w1.disk.write("/run/reboot-required", "")
    return built


@pytest.mark.parametrize(("volume", "status"), [({}, HELD), ({"medium": "Memory"}, 0)])
def test_an_emptydir_in_memory_is_not_data(due_for_a_reboot, volume, status):
    due_for_a_reboot.api.add_pod("model", "w1", volumes=[{"name": "shm", "emptyDir": volume}])
    due_for_a_reboot.run("apply --yes --reboot").expect(status)


def test_an_ephemeral_volume_is_data(due_for_a_reboot):
    due_for_a_reboot.api.add_pod("train", "w1", volumes=[{"name": "work", "ephemeral": {"volumeClaimTemplate": {}}}])
    due_for_a_reboot.run("apply --yes --reboot").expect(HELD)
    assert "default/train" not in due_for_a_reboot.api.evictions
    due_for_a_reboot.run("apply --yes --reboot --allow emptydir-data").expect(0)
    assert "default/train" in due_for_a_reboot.api.evictions


@pytest.mark.parametrize(("answers", "status"), [("yyy", 0), ("yyn", HELD), ("yny", HELD)])
def test_a_terminal_asks_a_question_of_its_own_for_each_kind_that_loses(due_for_a_reboot, answers, status):
    due_for_a_reboot.api.add_pod("notebook", "w1", owner=None, volumes=[{"name": "work", "emptyDir": {}}])
    run = due_for_a_reboot.run("apply --reboot", answers=list(answers)).expect(status)
    questions = [question.partition(" [")[0] for question in run.questions]
    assert questions == ["Go ahead with them?", consent.LOSING["unowned-pods"], consent.LOSING["emptydir-data"]]
    assert ("default/notebook" in due_for_a_reboot.api.evictions) is (status == 0)


def test_yes_asks_nothing_on_a_terminal_either(bare):
    bare.w1.enforce_selinux()
    assert bare.run("apply --yes", answers=[]).expect(HELD).questions == []


def test_every_kind_has_a_tier_and_the_manual_lists_it_there():
    named = {value for name, value in vars(kinds).items() if name.isupper()}
    named |= {kind for feature in features.roles() for kind in feature.consents}
    assert named == {*consent.INTERRUPTING, *features.losing_consents(), kinds.RESET}
    _, interrupting, losing = re.split(r"\| \w+ \| Needed to \|", MANUAL.read_text().partition("## Exit status")[0])

    def listed(table):
        return {kind for cell in re.findall(r"(?m)^\| (`.*?) \|", table) for kind in re.findall("`(.*?)`", cell)}

    assert (listed(interrupting), listed(losing)) == (set(consent.INTERRUPTING), named - set(consent.INTERRUPTING))
