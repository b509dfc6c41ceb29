"""chrony goes only where nothing keeps the clock right, and no clock jumps unasked."""

import time

import pytest

from provision.cluster.plugins.module_utils.host.time_sync import CONFIG, SERVICE, SETTLING_SECONDS
from tests.command.standins import services
from tests.command.standins.clock import SITE_SERVER
from tests.command.test_install import assert_converged

HELD = 3
TIMESYNCD = "systemd-timesyncd"


def unkept(*nodes):
    for node in nodes:
        node.clock.is_kept = False


def run_daemon(node, name, seconds=2 * SETTLING_SECONDS):
    node.disk.write(f"/lib/systemd/system/{name}.service", "[Service]\nExecStart=/usr/bin/true\n")
    with node.entered():
        services.start(node, name)
    node.service(name).enabled = True
    node.disk.write(f"/proc/{node.service(name).pid}/comm", f"{name}\n")
    node.service(name).started = time.time() - seconds


def directives(node):
    return [
        line for line in node.disk.read(CONFIG).splitlines() if line.startswith(("server", "pool", "allow", "local"))
    ]


def ids(run):
    return [(finding["node"], finding["id"]) for finding in run.document["findings"] if "time" in finding["id"]]


def test_a_clock_that_is_kept_right_is_left_alone(bare):
    run = bare.set(NTP_SERVERS=SITE_SERVER).run("apply").expect(0)
    assert "time_sync" not in {effect.role for effect in run.effects}


def test_a_new_node_that_needs_chrony_is_looked_at_no_more_often(bare):
    with_a_kept_clock = bare.run("precheck").expect(0).playbooks
    unkept(*bare.nodes)
    assert bare.run("precheck").expect(0).playbooks == with_a_kept_clock == ["snapshot"]


def test_the_masters_serve_a_site_that_has_no_time_server(bare):
    unkept(*bare.nodes)
    bare.m1.enable_ufw()
    bare.run("apply --yes").expect(0)
    assert directives(bare.m1) == ["pool pool.ntp.org iburst", "local stratum 10", "allow 198.51.100.0/24"]
    assert directives(bare.w1) == ["server 198.51.100.11 iburst"]
    assert "allow from 198.51.100.0/24 to any port 123 proto udp" in bare.m1.firewall_rules
    assert_converged(bare)


def test_named_servers_serve_every_node_and_do_not_go_unasked(built):
    unkept(built.m1, built.w1)
    built.set(NTP_SERVERS=SITE_SERVER).run("apply").expect(0)
    assert directives(built.m1) == directives(built.w1) == [f"server {SITE_SERVER} iburst"]
    assert not built.w2.runs(SERVICE)
    assert built.unset("NTP_SERVERS").run("apply --yes").expect(HELD).effects == []


def test_a_silent_master_stays_a_source(converged):
    fleet = converged("cpu", masters=3)
    unkept(*fleet.nodes)
    fleet.run("apply").expect(0)
    fleet.m3.silence()
    assert fleet.run("apply --yes").roles("w1") == []
    assert len(directives(fleet.w1)) == 3


def test_the_install_goes_through_the_proxy(bare):
    unkept(bare.w1)
    bare.set(HTTPS_PROXY="http://proxy.example.com:3128")
    assert "time_sync_settings" in (text := bare.run("inventory --resolve").expect(0).document["yaml"])
    assert "proxy.example.com" in text.partition("time_sync_settings")[2].partition("_settings")[0]


def test_a_clock_that_is_far_off_keeps_its_node_out_until_it_may_be_stepped(bare):
    unkept(*bare.nodes)
    bare.w1.clock.behind = 3600
    bare.run("apply --yes").expect(HELD)
    assert (bare.w1.clock.steps, bare.api.names("Node")) == (0, ["m1", "w2"])
    bare.run("apply --allow clock-step").expect(0)
    assert [node.clock.steps for node in bare.nodes] == [0, 1, 0]
    assert bare.w1.registered
    assert_converged(bare)


def test_a_members_clock_is_not_stepped_from_a_timer(built):
    unkept(built.w1)
    built.set(NTP_SERVERS=SITE_SERVER).run("apply").expect(0)
    built.w1.clock.behind = -30
    (change,) = built.run("apply --yes").expect(HELD).document["changes"]
    assert (change["summary"], built.w1.clock.steps) == ("Step the clock back by 30 seconds", 0)
    built.run("apply", answers=["y"]).expect(0)
    assert built.w1.clock.behind == 0


def test_a_far_clock_that_is_not_ours_to_step_is_an_error(bare):
    bare.w1.clock.behind = 3600
    assert bare.run("precheck").expect(1).errors() == [("w1", "clock-skew")]


def test_the_systems_own_daemon_gives_way_and_starts_at_the_boot_after_a_reset(built):
    unkept(built.w1)
    run_daemon(built.w1, TIMESYNCD)
    run = built.run("apply --yes").expect(0)
    assert (run.effects, ids(run)) == ([], [("w1", "time-not-synchronised")])
    built.set(NTP_SERVERS=SITE_SERVER).run("apply").expect(0)
    assert (built.w1.runs(SERVICE), built.w1.runs(TIMESYNCD)) == (True, False)
    built.run("reset --yes").expect(0)
    assert (built.w1.runs(SERVICE), built.w1.runs(TIMESYNCD)) == (False, False)
    assert [path for path, text in built.picture()["nodes"]["w1"]["files"].items() if "provision-chrony" in text] == []
    built.w1.reboot()
    assert (built.w1.runs(SERVICE), built.w1.runs(TIMESYNCD)) == (False, True)


def test_no_cluster_is_founded_on_a_clock_that_proves_far_off(bare):
    unkept(*bare.nodes)
    for node in bare.nodes:
        node.clock.behind = -8 * 3600
    bare.set(NTP_SERVERS=SITE_SERVER)
    for _ in range(2):
        held = [change for change in bare.run("apply --yes").expect(HELD).document["changes"] if change["consent"]]
        assert sorted(change["node"] for change in held) == ["m1", "w1", "w2"]
        assert bare.m1.cluster is None
    bare.run("apply --allow clock-step").expect(0)
    assert [node.clock.behind for node in bare.nodes] == [0, 0, 0]


def test_no_step_goes_back_past_a_members_certificates(built):
    unkept(built.m1)
    built.set(NTP_SERVERS=SITE_SERVER).run("apply").expect(0)
    built.m1.clock.behind = -365 * 86400
    run = built.run("apply --yes --allow clock-step").expect(0)
    assert built.m1.clock.steps == 0
    assert run.findings(id="clock-skew", node="m1")


def test_each_master_follows_those_before_it(converged):
    fleet = converged("cpu", masters=3)
    unkept(*fleet.nodes)
    fleet.run("apply").expect(0)
    assert [line for line in directives(fleet.m2) if line.startswith(("server", "local"))] == [
        "server 198.51.100.11 iburst",
        "local stratum 11",
    ]


def test_no_master_serves_its_own_clock_beside_one_that_is_kept_right(converged):
    fleet = converged("cpu", masters=3)
    unkept(fleet.m2, fleet.w1)
    fleet.run("apply").expect(0)
    assert directives(fleet.m2) == directives(fleet.w1) == ["pool pool.ntp.org iburst"]


def test_a_members_kubelet_is_repaired_before_chrony_is_tried(built):
    unkept(built.w1)
    built.w1.stop("kubelet")
    built.w1.break_step("time_sync")
    built.set(NTP_SERVERS=SITE_SERVER).run("apply --yes").expect(0)
    assert built.w1.runs("kubelet")


def test_a_daemon_that_has_just_started_gets_its_time(built):
    unkept(built.w1)
    run_daemon(built.w1, TIMESYNCD, seconds=0)
    assert built.set(NTP_SERVERS=SITE_SERVER).run("apply --yes").expect(0).effects == []


@pytest.mark.parametrize("path", ["/etc/systemd/timesyncd.conf", "/run/systemd/netif/state"])
def test_a_daemon_that_someone_has_set_up_is_replaced_only_with_consent(built, path):
    unkept(built.w1)
    run_daemon(built.w1, TIMESYNCD)
    built.w1.disk.write(path, "[Time]\nNTP=ntp.example.com\n")
    run = built.run("apply --yes").expect(0)
    assert (run.effects, ids(run)) == ([], [("w1", "time-not-synchronised")])
    built.set(NTP_SERVERS=SITE_SERVER).run("apply --yes").expect(HELD)
    assert built.w1.runs(TIMESYNCD)
    built.run("apply --allow operator-setting").expect(0)
    assert built.w1.runs(SERVICE)


@pytest.mark.parametrize("name", ["ntpsec", "phc2sys"])
def test_another_kind_of_daemon_is_never_replaced(built, name):
    unkept(built.w1)
    run_daemon(built.w1, name)
    run = built.set(NTP_SERVERS=SITE_SERVER).run("apply --yes --allow operator-setting").expect(0)
    assert (run.roles("w1"), ids(run)) == ([], [("w1", "time-not-synchronised")])


def test_a_failed_look_changes_nothing(built):
    unkept(built.m1, built.w1)
    built.run("apply").expect(0)
    built.m1.fail_probe("time_sync")
    assert built.run("apply --yes").effects == []
