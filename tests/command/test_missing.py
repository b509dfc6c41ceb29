"""Missing is not unwanted: an older or thinner copy of the settings is no order to take anything away."""

import json

import pytest

from tests.command.fleet import Fleet

HELD = 3
PROXY = "http://ops:hidden@proxy.example.com:3128"
RECORD = ("ConfigMap", "kube-system/provision-applied")


def held_for(run):
    return {kind for change in run.changes("held") for kind in change["consent"]}


def proxy_of(node):
    return node.disk.read(f"/proc/{node.service('containerd').pid}/environ")


def test_the_cluster_keeps_who_applied_what_and_no_secret(built):
    built.host_vars("w1", "NODE_LABELS: {rack: a2}\nREGISTRY_LOGINS: me:hidden@other.lab\n")
    built.set(HTTPS_PROXY=PROXY, REGISTRY_LOGINS="me:hidden@registry.lab:5000")
    built.run("apply --yes", env={"SUDO_USER": "carol"}).expect(0)
    data = built.api.get(*RECORD)["data"]
    assert (data["by"].partition("@")[0], data["file"]) == ("carol", str(built.folder / "env.conf"))
    assert json.loads(data["nodes"])["w1"]["NODE_LABELS"] == {"rack": "a2"}
    assert json.loads(data["cluster"])["HTTPS_PROXY"] == "http://***@proxy.example.com:3128"
    assert "hidden" not in json.dumps(data)
    assert "applied" not in built.run("apply").expect(0).playbooks


def test_plan_shows_how_the_settings_differ(built):
    built.set(NODE_LABELS="site=a", CALICO_MTU="1400").run("apply --yes").expect(0)
    run = built.set(NODE_LABELS="site=b").unset("CALICO_MTU").run("plan").expect(HELD)
    (finding,) = run.findings(id="config-differs", severity="warning")
    assert finding["evidence"] == "CALICO_MTU was 1400, and is not set\nNODE_LABELS was site=a, and is site=b"
    differences = run.document["applied"]["differences"]
    assert [(one["key"], one["dropped"]) for one in differences] == [("NODE_LABELS", False), ("CALICO_MTU", True)]


@pytest.mark.parametrize("data", [{"format": "3"}, {"format": "2"}, {"cluster": "{"}])
def test_a_record_that_cannot_be_read_stops_the_run(built, data):
    built.api.patch(*RECORD, {"data": data})
    built.w1.stop("kubelet")
    run = built.run("apply --yes").expect(1)
    assert (run.errors(), run.effects) == ([("", "record-unreadable")], [])


@pytest.mark.parametrize("has_record", [True, False], ids=["recorded", "of an earlier release"])
@pytest.mark.parametrize(
    "setting",
    [
        {"NODE_LABELS": "rack=a2"},
        {"REGISTRY_LOGINS": "me:hidden@registry.lab:5000"},
        {"HTTPS_PROXY": PROXY},
        {"SCHEDULE_ON_MASTER": "yes"},
        {"REGISTRY_MIRRORS": "http://registry.lab:5000"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_key_that_has_gone_waits_for_its_own_consent(built, setting, has_record):
    built.set(**setting).run("apply --yes").expect(0)
    if not has_record:
        built.api.delete(*RECORD)
    built.unset(*setting)
    for _ in range(2):
        run = built.run("apply --yes").expect(HELD)
        assert (run.effects, held_for(run)) == ([], {"remove-settings"})
    assert built.run("apply --allow remove-settings").expect(0).effects
    assert built.run("apply").expect(0).findings(id="config-differs") == []


@pytest.mark.parametrize(
    "setting", [{"CALICO_MTU": "1400"}, {"IP_AUTODETECTION_IFACE": "enp1s0"}, {"NO_PROXY": "a.example.com"}], ids=str
)
def test_the_record_also_guards_a_key_whose_loss_removes_nothing(built, setting):
    built.set(HTTPS_PROXY=PROXY, **setting).run("apply --yes").expect(0)
    run = built.unset(*setting).run("apply --yes").expect(HELD)
    assert run.effects == [] and "remove-settings" in held_for(run)


def test_a_node_that_was_kept_plain_gives_no_device_away_without_its_host_vars(built):
    built.add("w3", "nvidia")
    path = built.host_vars("w3", "ACCELERATOR: none\n")
    built.run("apply").expect(0)
    path.unlink()
    built.run("apply --yes").expect(HELD)
    assert (built.w3.default_runtime, "nvidia.com/gpu.present" in built.w3.labels) == ("runc", False)


def test_a_dropped_key_is_not_forgotten_while_a_node_that_it_shapes_is_away(built):
    built.set(HTTPS_PROXY=PROXY, NO_PROXY="a.example.com").run("apply --yes").expect(0)
    built.unset("NO_PROXY").w2.silence()
    built.run("apply --allow remove-settings").expect(1)
    built.w2.mend()
    assert {change["node"] for change in built.run("apply --yes").expect(HELD).changes("held")} == {"w2"}


def test_a_proxy_keeps_its_login(built):
    built.set(HTTPS_PROXY=PROXY).run("apply --yes").expect(0)
    built.set(HTTPS_PROXY=PROXY.replace("ops:hidden@", "")).run("apply --yes").expect(HELD)
    assert "hidden" in proxy_of(built.w1)


def test_a_reservation_outlasts_its_host_vars(converged):
    fleet = converged("nvidia")
    path = fleet.host_vars("w1", "RESERVED_DEVICES: [0, 1]\n")
    fleet.set(GPU_SHARING="hami").run("apply --yes --allow remove-addon").expect(0)
    path.write_text("RESERVED_DEVICES: [0]\n")
    run = fleet.run("apply --yes").expect(HELD)
    assert (run.effects, held_for(run)) == ([], {"shared-devices"})
    assert all(
        "No longer reserved: w1: GPU 1" in run.changes(role=role)[0]["diff"] for role in ("labels", "gpu_plugin")
    )
    fleet.run("apply --allow shared-devices").expect(0)


def test_ports_and_peers_follow_the_real_members(converged):
    fleet = converged("cpu", masters=3)
    far = fleet.world.add("w9", "203.0.113.9")
    for node in fleet.nodes:
        node.enable_ufw()
    fleet.set(WORKERS=f"{fleet.w1.address},{far.address}").run("apply --yes").expect(0)
    rules = fleet.m1.firewall_rules
    assert "allow from 203.0.113.0/24 to any port 2379 proto tcp" in rules
    run = fleet.set(MASTERS=fleet.m1.address, WORKERS=fleet.w1.address).run("apply --yes").expect(0)
    assert (run.effects, fleet.m1.firewall_rules) == ([], rules)


def test_a_member_that_env_conf_never_listed_is_let_through(built):
    far = built.world.add("w9", "203.0.113.9")
    built.run("apply", config=built.write_config("all.conf", WORKERS=far.address).name).expect(0)
    built.m1.enable_ufw()
    built.run("apply --yes").expect(0)
    assert "allow from 203.0.113.9 to any port 179 proto tcp" in built.m1.firewall_rules
    assert built.run("apply").expect(0).effects == []


def test_under_cron_the_shells_proxy_stays(bare):
    shell = {"http_proxy": PROXY, "no_proxy": ".corp.example.com"}
    bare.on_its_own(bare.m1).run("master", env=shell).expect(0)
    before = proxy_of(bare.m1)
    assert "hidden@proxy.example.com" in before and ".corp.example.com" in before
    for line in ("apply --yes", "apply --yes --allow remove-settings"):
        run = bare.run(line).expect(0)
        assert (run.effects, proxy_of(bare.m1), "hidden" in run.printed) == ([], before, False)
    assert bare.run("apply", env=shell).expect(0).effects == []

    bare.set(http_proxy="", https_proxy="").run("apply --yes").expect(HELD)
    bare.run("apply --allow remove-settings").expect(0)
    assert "proxy.example.com" not in proxy_of(bare.m1)


@pytest.mark.parametrize("line", ["apply --yes", "worker", "upgrade --yes", "reset --yes", "remove w1 --yes"])
def test_an_unset_variable_stops_a_command_that_changes_nodes(built, line):
    built.write_config("cron.conf", 'HTTPS_PROXY="http://ops:$PW@proxy.example.com:3128"\n')
    run = built.run(line, config="cron.conf").expect(2)
    assert (run.errors(), run.playbooks) == ([("", "config-unset-variable")], [])


def test_an_unset_variable_only_warns_a_command_that_looks(built):
    built.write_config("cron.conf", 'NODE_LABELS="$LABELS"\n')
    assert built.run("plan", config="cron.conf").expect(0).findings(id="config-unset-variable", severity="warning")


def test_host_vars_of_an_address_apply_to_a_named_node(built):
    built.set(WORKERS=f"w1={built.w1.address},w2={built.w2.address}")
    built.host_vars(built.w1.address, "NODE_LABELS: {rack: a, row: '1'}\n")
    built.host_vars("w1", "NODE_LABELS: {rack: b}\n")
    assert built.run("apply").expect(0).findings(id="config-ignored-file") == []
    assert {"rack": "b", "row": "1"}.items() <= built.w1.labels.items()


def test_a_second_line_for_a_key_is_named_unless_it_builds_on_the_first(built):
    first = f"WORKERS={built.w1.address}\n"
    built.write_config("twice.conf", f"{first}WORKERS={built.w2.address}\n", WORKERS=None)
    (finding,) = built.run("plan", config="twice.conf").findings(id="config-key-repeated")
    assert finding["message"] == "twice.conf line 9: WORKERS is set again, so line 8 has no effect"
    built.write_config("twice.conf", f'{first}WORKERS="$WORKERS,{built.w2.address}"\n', WORKERS=None)
    assert (
        built.run("plan", config="twice.conf")
        .expect(0)
        .findings(severity="warning", node=None, id="config-key-repeated")
        == []
    )


@pytest.mark.parametrize("command", ["plan --metrics gauges.prom", "apply"])
def test_limit_names_what_it_leaves_out(built, command):
    built.api.delete("DaemonSet", "kube-system/calico-node")
    built.w2.disk.write("/proc/sys/net/ipv4/ip_forward", "0")
    run = built.run(f"{command} --limit w1")
    (finding,) = run.findings(id="limit-leaves-changes")
    assert (finding["evidence"], run.effects) == ("the cluster (calico), w2 (host)", [])
    assert "Nothing to change." not in run.document["next"]
    if command != "apply":
        assert 'provision_drift_changes{node=""} 1' in (built.folder / "gauges.prom").read_text()


@pytest.mark.parametrize("fault", ["the API is down", "a listing fails", "the master needs a repair"])
def test_the_masters_copy_stands_in_for_a_record_that_cannot_be_read(built, fault):
    built.set(HTTPS_PROXY=PROXY, NO_PROXY="a.example.com").run("apply --yes").expect(0)
    built.unset("NO_PROXY")
    built.api.down, built.api.failing = fault != "a listing fails", ["storageclasses"]
    if fault == "the master needs a repair":
        built.m1.disk.write("/proc/sys/net/ipv4/ip_forward", "0")
    built.run("apply --yes").expect(1)
    assert all("a.example.com" in proxy_of(node) for node in built.nodes)


def test_a_worker_in_local_mode_keeps_a_record_of_its_own(tmp_path):
    fleet = Fleet(tmp_path / "site", workers=("nvidia",))
    line = fleet.on_its_own(fleet.m1).run("master").expect(0).document["join"]
    path = fleet.host_vars("w1", "ACCELERATOR: none\n")
    fleet.on_its_own(fleet.w1).run(f"worker --join '{line}'").expect(0)
    path.unlink()
    assert fleet.run("apply --yes").expect(HELD).effects == []
    fleet.run("apply --allow remove-settings").expect(0)
    assert fleet.w1.default_runtime == "nvidia"


def test_a_reservation_outlasts_its_node_object_too(converged):
    fleet = converged("nvidia")
    path = fleet.host_vars("w1", "RESERVED_DEVICES: [0, 1]\n")
    fleet.set(GPU_SHARING="hami").run("apply --yes --allow remove-addon").expect(0)
    before = fleet.api.get("ConfigMap", "kube-system/hami-device-plugin")["data"]
    fleet.api.delete("Node", "w1")
    path.unlink()
    for _ in range(2):
        assert held_for(fleet.run("apply --yes").expect(HELD)) == {"shared-devices"}
    assert fleet.api.get("ConfigMap", "kube-system/hami-device-plugin")["data"] == before


def test_a_listed_node_that_is_away_keeps_its_record_without_its_node_object(built):
    path = built.host_vars("w2", "NODE_LABELS: {rack: a}\n")
    built.run("apply").expect(0)
    built.w2.silence()
    built.api.delete("Node", "w2")
    path.unlink()
    built.set(NODE_LABELS="site=a").run("apply").expect(1)
    assert "w2" in json.loads(built.api.get(*RECORD)["data"]["nodes"])


def test_an_emptied_patch_is_a_dropped_one(mixed):
    spec = {"template": {"spec": {"nodeSelector": {"site": "serving"}}}}
    patch = {"kind": "DaemonSet", "metadata": {"name": "nvidia-device-plugin-daemonset"}, "spec": spec}
    path = mixed.write("patches/plugin.yml", json.dumps(patch))
    mixed.set(ADDON_PATCHES="patches").run("apply --yes --limit m1").expect(0)
    path.write_text("")
    run = mixed.run("apply --yes").expect(HELD)
    assert run.effects == [] and "remove-settings" in held_for(run)


def test_a_dropped_key_is_forgotten_although_a_member_is_not_listed(built):
    built.set(RESOLV_CONF="/etc/resolv.conf").run("apply").expect(0)
    built.unset("RESOLV_CONF").set(WORKERS=built.w1.address).run("apply --allow remove-settings").expect(0)
    built.w1.stop("kubelet")
    assert built.run("apply").expect(0).roles("w1") == ["kubelet"]


def test_a_shell_with_only_no_proxy_drops_no_exclusion(bare):
    bare.on_its_own(bare.m1).run("master", env={"http_proxy": PROXY, "no_proxy": ".corp.example.com"}).expect(0)
    assert bare.run("apply --yes", env={"no_proxy": "localhost"}).expect(0).effects == []


def test_consent_within_a_limit_settles_a_dropped_key_for_those_nodes_alone(built):
    built.set(HTTPS_PROXY=PROXY, NO_PROXY="a.example.com").run("apply --yes").expect(0)
    built.unset("NO_PROXY").run("apply --limit w1 --allow remove-settings").expect(0)
    built.w1.disk.remove("/etc/provision/containerd.env")
    run = built.run("apply --yes").expect(HELD)
    assert ({change["node"] for change in run.changes("held")}, run.roles("w1")[0]) == ({"m1", "w2"}, "proxy")
