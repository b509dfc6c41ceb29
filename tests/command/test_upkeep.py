"""The masters' timers, which a test fires itself, and the backups that they and `reset` leave."""

import base64
import errno
import time
import zipfile

import pytest

from provision.cluster.plugins.module_utils.kube.kubeconfigs import ADMIN
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.cluster.plugins.module_utils.lifecycle import (
    backup,
    kept_backups,
    renewal,
    renewal_lease,
    self_renewal,
    upkeep,
    upkeep_jobs,
)
from provision.cluster.plugins.module_utils.runtime import pod_containers
from tests.command.standins import guard, pki, waiting

SERVING, FOLDER, LEASE = f"{kubeadm.PKI}/apiserver.crt", str(kept_backups.FOLDER), "kube-system/provision-renewal"
NOTE = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}, "data": {"text": "kept"}}
DAY = 86400


def fire(node, job):
    with node.entered():
        return upkeep_jobs.main([job])


def kept(node, kind="daily"):
    return node.disk.glob(f"{FOLDER}/{kind}-*")


def on_day(monkeypatch, day):
    """Backups are dated so many days from now."""
    clock = waiting.Clock()
    clock.time = lambda: time.time() + day * DAY
    monkeypatch.setattr(kept_backups, "time", clock)


def restore_on_a_blank_disk(fleet, path):
    (fleet.folder / "fetched.zip").write_bytes(fleet.m1.disk.entry(path).content)
    fleet.api.objects.clear()
    fleet.world.add("m1", fleet.m1.address)
    fleet.run("restore fetched.zip --yes --allow restore").expect(0)
    return fleet.m1.cluster


def ends_in(node, days, path=SERVING):
    subject = f"system:node:{node.name}" if path == renewal.CURRENT else "kube-apiserver"
    node.disk.write(path, pki.issue(node.cluster.key, subject, [node.address, "127.0.0.1"], days))


def days_left(node, path=SERVING):
    return round(self_renewal.days_left(node.disk.read(path), time.time()))


@pytest.fixture
def restarts(monkeypatch):
    """Who held the Lease at each restart of a control plane."""
    found, real = [], pod_containers.stop_control_plane

    def noting():
        with_lease = guard.current().cluster.get("Lease", LEASE) or {}
        found.append(with_lease.get("spec", {}).get("holderIdentity"))
        real()

    monkeypatch.setattr(pod_containers, "stop_control_plane", noting)
    return found


def said(fleet, id, command="plan"):
    return [f"{one['node']}: {one['message']} {one['evidence']}" for one in fleet.run(command).findings(id=id)]


def test_each_master_gets_timers_and_a_first_backup(converged):
    fleet = converged("cpu", masters=3)
    assert [len(kept(node)) for node in fleet.nodes] == [1, 1, 1, 0]
    assert [node.runs("provision-renew.timer") for node in fleet.nodes] == [True, True, True, False]
    assert (fleet.m2.disk.entry(kept(fleet.m2)[0]).mode, fleet.m2.disk.entry(FOLDER).mode) == (0o600, 0o700)
    run = fleet.run("apply").expect(0)
    assert (run.effects, run.findings(id="backup-old"), run.findings(id="upkeep-failed")) == ([], [], [])


def test_a_master_without_timers_gets_them_with_no_consent(built):
    with built.m1.entered():
        upkeep.take_off(upkeep.observe())
    assert "no daily backup yet" in said(built, "backup-old")[0]
    assert built.run("apply").expect(0).roles("m1") == ["upkeep"]


def test_a_stopped_timer_is_told_and_repaired(built):
    built.m1.stop("provision-backup.timer")
    assert "is off" in said(built, "upkeep-failed", "doctor")[0]
    built.run("apply").expect(0)
    assert built.m1.runs("provision-backup.timer")


def test_an_adopted_cluster_is_told_and_gets_them_on_request_for_good(built):
    with built.m1.entered():
        upkeep.take_off(upkeep.observe())
    built.m1.disk.remove("/var/lib/provision/kubeadm.json")
    run = built.run("apply").expect(0)
    assert run.findings(id="upkeep-off") and "upkeep" not in run.roles("m1")
    assert "upkeep" in built.set(HARDEN="yes").run("apply --yes").expect(0).roles("m1")
    assert not said(built.unset("HARDEN"), "upkeep-off")


def test_a_daily_backup_restores_onto_a_blank_disk(built, monkeypatch):
    built.api.create(NOTE)
    on_day(monkeypatch, 0.0001)
    assert fire(built.m1, "backup") == 0
    assert restore_on_a_blank_disk(built, kept(built.m1)[-1]).get("ConfigMap", "default/note")
    assert len(kept(built.m1)) == 1


def test_a_daily_backup_keeps_a_shared_endpoint_and_no_masters_own(converged):
    for masters, endpoint in ((1, ""), (3, "127.0.0.1:6444")):
        with converged("cpu", masters=masters).m1.entered():
            assert backup.facts()["running"]["endpoint"] == endpoint


def test_a_week_is_kept_and_a_failure_pushes_none_out(built, monkeypatch):
    for day in range(1, 10):
        on_day(monkeypatch, day)
        assert fire(built.m1, "backup") == 0
    week = kept(built.m1)
    on_day(monkeypatch, 10)
    built.m1.fail_program("sync")
    assert (len(week), fire(built.m1, "backup")) == (7, 1)
    assert built.m1.disk.glob(f"{FOLDER}/*") == week


def test_no_backup_is_made_on_a_nearly_full_disk_and_doctor_says_so_until_one_is(built):
    before, disk = kept(built.m1), built.m1.parts["disks"]["/"]
    disk["free"] = 900 << 20
    assert (fire(built.m1, "backup"), kept(built.m1)) == (1, before)
    assert "900 MiB are free" in said(built, "upkeep-failed", "doctor")[0]
    disk["free"] = 9 << 30
    assert (fire(built.m1, "backup"), said(built, "upkeep-failed")) == (0, [])


def test_no_backup_is_made_that_would_bring_on_eviction(built):
    before, disk = kept(built.m1), built.m1.parts["disks"]["/"]
    built.m1.disk.write("/var/lib/etcd/member/snap/db", "x" * 1000)
    disk["free"] = int(disk["size"] * 0.15) + 1000
    assert (fire(built.m1, "backup"), kept(built.m1)) == (1, before)
    assert "evicts pods" in said(built, "upkeep-failed")[0]


def test_doctor_says_when_the_newest_backup_is_old_or_another_clusters(built, monkeypatch):
    (first,) = kept(built.m1)
    built.m1.disk.move(first, f"{first[:-20]}{'0' * 16}.zip")
    assert "no daily backup of this cluster" in said(built, "backup-old", "doctor")[0]
    on_day(monkeypatch, -3)
    fire(built.m1, "backup")
    assert "3 days old" in said(built, "backup-old", "doctor")[0]


def last_backup(run):
    (left,) = run.document["last_backups"]
    assert f"m1:{left['path']}" in " ".join(run.document["next"])
    return left["path"]


def test_reset_leaves_a_last_backup_that_a_new_cluster_does_not_rotate_away(built, monkeypatch):
    built.api.create(NOTE)
    path = last_backup(built.run("reset --yes").expect(0))
    assert not built.m1.runs("provision-backup.timer") and upkeep.PROGRAM not in built.m1.disk
    built.run("apply").expect(0)
    for day in range(1, 10):
        on_day(monkeypatch, day)
        fire(built.m1, "backup")
    built.run("reset --yes").expect(0)
    assert restore_on_a_blank_disk(built, path).get("ConfigMap", "default/note")


@pytest.fixture
def stopped(built):
    """etcd is down, and its file holds a note that no daily backup does."""
    built.api.create(NOTE)
    built.m1.disk.write("/var/lib/etcd/member/snap/db", built.api.dump())
    built.m1.stop("kubelet")
    with built.m1.entered():
        pod_containers.stop_control_plane()
    return built


def test_reset_with_etcd_down_leaves_a_backup_of_its_file(stopped):
    path = last_backup(stopped.run("reset --yes").expect(0))
    assert restore_on_a_blank_disk(stopped, path).get("ConfigMap", "default/note")


def test_reset_with_etcd_down_and_no_daily_backup_says_what_it_left(stopped):
    stopped.m1.disk.remove(FOLDER)
    run = stopped.run("reset --yes").expect(0)
    assert last_backup(run).endswith(".tar.gz") and "`restore` cannot use them" in " ".join(run.document["next"])


@pytest.mark.parametrize("has_a_daily", [True, False])
def test_reset_on_a_full_disk_keeps_a_daily_backup_or_deletes_nothing(built, monkeypatch, has_a_daily):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(backup, "pack", full)
    if has_a_daily:
        assert [last_backup(built.run("reset --yes").expect(0))] == kept(built.m1, "reset")
    else:
        built.m1.disk.remove(FOLDER)
        assert built.run("reset --yes").expect(1).errors() == [("m1", "disk-full")]
        assert "/var/lib/etcd/member/snap/db" in built.m1.disk


def test_a_removed_master_keeps_no_backup_of_the_cluster_that_goes_on(converged):
    fleet = converged("cpu", masters=3)
    fleet.run("remove m3 --allow remove-node").expect(0)
    assert (kept(fleet.m3, "*"), len(kept(fleet.m1))) == ([], 1)


def test_upgrades_backup_is_in_the_workspace_and_holds_the_named_files(built):
    built.write("own/note.yaml", str(NOTE))
    built.set(EXTRA_MANIFESTS="own", K8S_VERSION="1.35").run("upgrade --yes").expect(0)
    (path,) = built.folder.rglob("backup-*.zip")
    assert path.parent.name == ".provision"
    assert {"env.conf", "own/note.yaml"} <= set(zipfile.ZipFile(path).namelist())


@pytest.mark.parametrize(("days", "after", "holders"), [(91, 91, []), (89, 365, ["m1"])])
def test_a_master_renews_ninety_days_ahead_under_the_lease(built, restarts, days, after, holders):
    ends_in(built.m1, days)
    kubelet = built.m1.service("kubelet").starts
    assert (fire(built.m1, "renew"), fire(built.m1, "renew")) == (0, 0)
    assert (days_left(built.m1), restarts, built.m1.service("kubelet").starts) == (after, holders, kubelet)
    assert not renewal_lease.holder(built.api.get("Lease", LEASE), time.time())


def test_kubelets_certificate_alone_restarts_no_pod(built, restarts):
    ends_in(built.m1, 10, renewal.CURRENT)
    assert (fire(built.m1, "renew"), days_left(built.m1, renewal.CURRENT), restarts) == (0, 365, [])


@pytest.mark.parametrize("days", [60, 0.5])
def test_no_master_renews_while_another_holds_the_lease(converged, restarts, days):
    fleet = converged("cpu", masters=3)
    ends_in(fleet.m2, days)
    with fleet.m1.entered():
        renewal_lease.take("m1")
    assert (fire(fleet.m2, "renew"), restarts) == (1, [])
    with fleet.m1.entered():
        renewal_lease.release("m1")
    assert (fire(fleet.m2, "renew"), restarts) == (0, ["m2"])


@pytest.mark.parametrize("exists", [True, False])
def test_of_two_masters_that_saw_the_lease_free_only_one_gets_it(built, monkeypatch, exists):
    with built.m1.entered():
        if exists:
            renewal_lease.take("m3")
            renewal_lease.release("m3")
        free = built.api.get("Lease", LEASE)
        renewal_lease.take("m1")
        monkeypatch.setattr(renewal_lease.Kubectl, "get", lambda *_: free)
        with pytest.raises(renewal_lease.Problem, match="Another master is renewing"):
            renewal_lease.take("m2")


FAULTS = {
    "part of the control plane is down": lambda fleet: fleet.m3.silence(),
    "half done": lambda fleet: fleet.m1.disk.write("/var/lib/provision/upgrade.json", '{"to": "1.35.0"}'),
}


@pytest.mark.parametrize("why", FAULTS)
def test_a_renewal_waits_for_a_sound_cluster_until_the_end_is_close(converged, restarts, why):
    fleet = converged("cpu", masters=3)
    FAULTS[why](fleet)
    fleet.world.settle()
    ends_in(fleet.m1, 20)
    assert (fire(fleet.m1, "renew"), restarts) == (1, [])
    assert why in said(fleet, "upkeep-failed")[0]
    ends_in(fleet.m1, 6)
    assert (fire(fleet.m1, "renew"), restarts) == (0, ["m1"])


@pytest.mark.parametrize(("days", "holders"), [(5, []), (-30, [None])])
def test_without_the_api_only_a_master_at_its_end_renews(built, restarts, days, holders):
    ends_in(built.m1, days)
    built.api.down = True
    assert (fire(built.m1, "renew"), restarts) == (1, holders)


def test_a_renewal_that_was_cut_short_is_finished(built, restarts):
    ends_in(built.m1, 60)
    built.m1.fail_program("sync", times=1)
    assert (fire(built.m1, "renew"), days_left(built.m1), restarts) == (1, 365, [])
    assert (fire(built.m1, "renew"), fire(built.m1, "renew"), restarts) == (0, 0, ["m1"])


def test_a_file_that_a_power_cut_left_empty_is_put_back_and_renewed(built):
    ends_in(built.m1, 60)
    built.m1.fail_program("sync", times=1)
    admin = built.m1.disk.read(ADMIN)
    assert fire(built.m1, "renew") == 1
    for path in (SERVING, ADMIN):
        built.m1.disk.write(path, "")
    assert (fire(built.m1, "renew"), days_left(built.m1), built.m1.disk.read(ADMIN)) == (0, 365, admin)


def test_a_workloads_own_etcd_is_not_restarted_with_the_control_plane(built):
    built.m1.containers["uid-7"] = theirs = {"name": "etcd", "running": True}
    ours = built.m1.containers["etcd"]
    with built.m1.entered():
        pod_containers.stop_control_plane()
        assert not pod_containers.component_runs("etcd")
    assert (theirs["running"], ours["running"]) == (True, False)


def test_nothing_restarts_for_an_authority_that_is_elsewhere_or_has_expired(built, restarts):
    ends_in(built.m1, 5)
    ends_in(built.m1, -1, f"{kubeadm.PKI}/ca.crt")
    assert fire(built.m1, "renew") == 1
    built.m1.disk.remove(f"{kubeadm.PKI}/ca.key")
    assert (fire(built.m1, "renew"), restarts) == (0, [])


@pytest.mark.parametrize("command", ["plan", "apply", "doctor"])
def test_a_certificate_near_its_end_is_told_once(built, command):
    ends_in(built.m1, 20)
    (finding,) = built.run(command).expect(0).findings(id="certificates-expired")
    assert (finding["node"], finding["severity"], SERVING in finding["evidence"]) == ("m1", "warning", True)


def test_a_kubeconfig_that_the_master_has_outlived_is_told_and_fetched_again(built):
    path, ending = built.folder / ".provision/kubeconfig", pki.issue(built.api.key, "admin", days=9)
    user = f"users:\n- user:\n    client-certificate-data: {base64.b64encode(ending.encode()).decode()}\n"
    path.write_text(path.read_text() + user)
    assert said(built, "kubeconfig-expiring") and said(built, "kubeconfig-expiring", "doctor")
    built.run("apply").expect(0)
    assert not said(built, "kubeconfig-expiring")
