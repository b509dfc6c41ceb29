"""Encrypted Secrets and the audit log: on a new cluster, on one that lacks them, and through its later life."""

import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.kube.kubeconfigs import API_MANIFEST
from provision.cluster.plugins.module_utils.kubeadm import api_restart, audit, encryption
from provision.features.kubernetes import protections
from tests.command.fleet import Fleet

HELD = 3
KEY, READING = encryption.CONFIG, encryption.READING_CONFIG
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"word": "swordfish"}}


def masters(fleet):
    return [node for node in fleet.nodes if node.is_master]


def flags(node):
    return api_restart.in_manifest(node.disk.read(API_MANIFEST))[1]


def configs(fleet):
    return [flags(node).get(encryption.FLAG) for node in masters(fleet)]


def is_protected(fleet):
    wanted = audit.FLAGS | {encryption.FLAG: KEY}
    stored = {one["name"]: one["value"] for one in fleet.api.config["apiServer"]["extraArgs"]}
    return (
        all(flags(node) == wanted and node.runs_pod("kube-apiserver") for node in masters(fleet))
        and wanted.items() <= stored.items()
        and len({node.disk.read(KEY) for node in masters(fleet)}) == 1
        and not any(READING in node.disk for node in masters(fleet))
    )


def warnings(run):
    return {finding["id"] for finding in run.findings() if finding["severity"] == "warning"}


@pytest.fixture
def unprotected(once, tmp_path, monkeypatch):
    """Gives a cluster as earlier releases built it."""

    def build(masters):
        fleet = Fleet(tmp_path / "site", masters, ["cpu"])
        with monkeypatch.context() as patch:
            patch.setattr(protections, "chosen", lambda *_: [])
            fleet.run("apply").expect(0)
        assert configs(fleet) == [None] * masters
        fleet.api.create(SECRET)
        return fleet

    return lambda masters=1: once(build, masters)


def test_every_master_of_a_new_cluster_has_them_without_a_restart(tmp_path):
    fleet = Fleet(tmp_path / "site", 3, ["cpu"])
    run = fleet.run("apply").expect(0)
    assert is_protected(fleet)
    assert "api_server" not in [effect.role for effect in run.effects]
    assert [node.disk.entry(KEY).mode for node in masters(fleet)] == [0o600] * 3
    assert KEY not in fleet.w1.disk


def test_each_cluster_has_its_own_key_and_no_output_shows_it(built):
    stranger, _ = built.add_other_cluster()
    assert stranger.disk.read(KEY) != built.m1.disk.read(KEY)
    secret = encryption.derive_key(built.m1.disk.read(encryption.SEED))["secret"]
    assert secret in built.m1.disk.read(KEY)
    built.m1.disk.remove(KEY)
    printed = built.run("plan").printed + built.run("apply").expect(0).printed
    kept = [path.read_text(errors="replace") for path in built.folder.rglob("*") if path.is_file()]
    assert not any(secret in text for text in [printed, *kept])


def test_an_earlier_cluster_waits_for_consent_and_is_told(unprotected):
    fleet = unprotected()
    run = fleet.run("apply").expect(HELD)
    assert {"secrets-not-encrypted", "audit-log-missing"} <= warnings(run)
    assert configs(fleet) == [None]
    fleet.run("apply --allow api-restart").expect(0)
    assert is_protected(fleet)
    assert fleet.run("apply").expect(0).effects == []


def test_no_master_writes_with_the_key_before_all_can_read(unprotected, monkeypatch):
    fleet, seen, real = unprotected(3), [], api_restart.restart

    def restart(edit):
        real(edit)
        seen.append(configs(fleet))

    monkeypatch.setattr(api_restart, "restart", restart)
    run = fleet.run("apply --yes").expect(0)
    assert seen == [
        [READING, None, None],
        [READING, READING, None],
        [READING, READING, READING],
        [KEY, READING, READING],
        [KEY, KEY, READING],
        [KEY, KEY, KEY],
    ]
    assert [name for name, work in fleet.api.etcd_upkeep if work == "defragment"] == ["m1", "m2", "m3"]
    assert is_protected(fleet)
    assert (run.deletions, fleet.api.evictions) == ([], [])
    assert "secrets-not-encrypted" not in warnings(run)


@pytest.mark.parametrize("absence", ["silent", "not listed", "left out", "broken"])
def test_a_master_that_is_missed_keeps_the_others_at_reading(unprotected, absence):
    fleet = unprotected(3)
    listed = fleet.settings["MASTERS"]
    if absence == "silent":
        fleet.m3.silence(only_ssh=True)
    elif absence == "not listed":
        fleet.set(MASTERS=listed.rpartition(",")[0])
    elif absence == "broken":
        fleet.m3.break_step("api_server")
    fleet.run("apply --yes" + " --limit m1,m2" * (absence == "left out"))
    assert configs(fleet) == [READING, READING, None]
    assert encryption.FLAG not in str(fleet.api.config)
    fleet.m3.mend()
    fleet.set(MASTERS=listed).run("apply --yes").expect(0)
    assert is_protected(fleet)


def test_masters_that_join_in_the_same_run_end_with_the_key(unprotected):
    fleet = unprotected()
    fleet.add("m2"), fleet.add("m3")
    fleet.run("apply --yes").expect(0)
    assert len(masters(fleet)) == 3
    assert is_protected(fleet)


def test_a_rewrite_that_fails_is_taken_up_by_the_next_run(unprotected):
    fleet = unprotected()
    fleet.api.failing.append("/api/v1/secrets")
    fleet.run("apply --yes").expect(1)
    assert READING in fleet.m1.disk
    fleet.api.failing.clear()
    fleet.run("apply --yes").expect(0)
    assert is_protected(fleet)


def test_an_adopted_cluster_is_told_and_gets_them_on_request(unprotected):
    fleet = unprotected()
    fleet.m1.disk.remove(files.STATE / "kubeadm.json")
    run = fleet.run("apply --yes").expect(0)
    assert "HARDEN=yes" in run.findings(id="secrets-not-encrypted")[0]["fix"]
    assert run.findings(id="audit-log-missing")
    assert flags(fleet.m1) == {}
    fleet.set(HARDEN="yes").run("apply --yes").expect(0)
    assert is_protected(fleet)
    run = fleet.unset("HARDEN").run("apply --yes").expect(0)
    assert is_protected(fleet)
    assert "secrets-not-encrypted" not in warnings(run)


def test_a_sites_own_encryption_and_audit_stay(unprotected):
    fleet = unprotected()
    own = {"encryption-provider-config": "/etc/site/keys.yaml", "audit-policy-file": "/etc/site/audit.yaml"}
    lines = "".join(f'    - "--{flag}={path}"\n' for flag, path in own.items())
    manifest = fleet.m1.disk.read(API_MANIFEST) + lines
    for path in own.values():
        fleet.m1.disk.write(path, "the site's")
    fleet.m1.disk.write(API_MANIFEST, manifest)
    run = fleet.run("apply --yes").expect(0)
    assert (flags(fleet.m1), fleet.m1.disk.read(API_MANIFEST)) == (own, manifest)
    assert warnings(run).isdisjoint({"secrets-not-encrypted", "audit-log-missing"})

    assert run.findings(id="backup-incomplete")[0]["evidence"] == "/etc/site/keys.yaml"

    fleet.add("m2")
    assert ("m2", "encryption-flag-not-stored") in fleet.run("precheck").errors()
    fleet.set(MASTERS=fleet.m1.address, K8S_VERSION="1.35")
    refused = fleet.run("upgrade --yes").expect(1)
    assert (refused.errors(), refused.effects) == ([("", "encryption-flag-not-stored")], [])


def test_a_flag_that_only_resembles_the_sites_own_file_changes_nothing(bare):
    flag = "--encryption-provider-config-automatic-reload=true"
    bare.write("patches/kube-apiserver.yaml", f"spec: {{containers: [{{name: kube-apiserver, args: [{flag}]}}]}}")
    bare.set(KUBEADM_PATCHES="patches").run("apply").expect(0)
    assert is_protected(bare)


def test_unreadable_settings_of_kubeadm_do_not_hide_plain_secrets(unprotected):
    fleet = unprotected()
    fleet.api.failing.append("configmaps/kubeadm-config")
    assert "secrets-not-encrypted" in warnings(fleet.run("precheck"))


@pytest.mark.parametrize("path", [KEY, audit.POLICY])
@pytest.mark.parametrize("damage", [None, ""])
def test_a_file_that_keeps_the_api_down_is_written_again(built, path, damage):
    before = built.m1.disk.read(path)
    built.m1.disk.remove(path) if damage is None else built.m1.disk.write(path, damage)
    assert not built.api.answers
    built.run("apply").expect(0)
    assert built.m1.disk.read(path) == before


def test_a_lost_key_that_the_site_had_rotated_is_not_replaced(built):
    built.api.raw_secrets.append(b"k8s:enc:secretbox:v1:theirs:...")
    built.m1.disk.remove(KEY)
    assert ("m1", "encryption-key-lost") in built.run("apply --yes").expect(1).errors()
    assert KEY not in built.m1.disk


def test_a_rotated_key_stays_and_reaches_further_masters(built):
    rotated = encryption.render({"name": "second", "secret": "A" * 43 + "="}, writes=True)
    built.m1.disk.write(KEY, rotated, 0o600)
    built.add("m2"), built.add("m3")
    built.run("apply --yes").expect(0)
    assert [node.disk.read(KEY) for node in masters(built)] == [rotated] * 3
    built.m2.disk.write(KEY, rotated.replace("A" * 43, "B" * 43), 0o600)
    assert "encryption-keys-differ" in warnings(built.run("precheck"))


def test_a_flag_that_was_taken_out_comes_straight_back(built):
    lines = built.m1.disk.read(API_MANIFEST).splitlines(keepends=True)
    built.m1.disk.write(API_MANIFEST, "".join(line for line in lines if encryption.FLAG not in line))
    run = built.run("apply --yes").expect(0)
    assert [one["summary"] for one in run.changes(target=API_MANIFEST)] == ["Restart the API server to encrypt Secrets"]
    assert ("m1", "defragment") in built.api.etcd_upkeep, "it may have stored plain Secrets meanwhile"
    assert is_protected(built)


def test_an_upgrade_keeps_them_although_kubeadms_settings_have_lost_the_key(built):
    config = built.api.config
    config["apiServer"]["extraArgs"] = [one for one in config["apiServer"]["extraArgs"] if one["value"] != KEY]
    built.api.config = config
    run = built.set(K8S_VERSION="1.35").run("upgrade --yes").expect(0)
    assert "api_server" not in run.roles("m1")
    assert is_protected(built)


def test_a_restore_onto_a_blank_master_brings_the_key(built):
    key = built.m1.disk.read(KEY)
    built.run("backup saved.zip").expect(0)
    built.world.add("m1", built.m1.address)
    assert "api_server" not in built.run("restore saved.zip --yes").expect(0).roles("m1")
    assert is_protected(built)
    assert built.m1.disk.read(KEY) == key


def test_a_backup_that_lacks_the_audit_policy_restores(built):
    built.m1.disk.write(API_MANIFEST, built.m1.disk.read(API_MANIFEST).replace("audit-policy-file", "profiling"))
    built.m1.disk.remove(audit.POLICY)
    built.run("backup saved.zip").expect(0)
    assert "api_server" not in built.run("restore saved.zip --yes").expect(0).roles("m1")
    assert is_protected(built)


def test_a_backup_from_before_the_key_restores_and_is_encrypted_again(unprotected):
    fleet = unprotected()
    fleet.run("backup saved.zip").expect(0)
    fleet.run("apply --yes").expect(0)
    fleet.api.etcd_upkeep.clear()
    fleet.run("restore saved.zip --yes").expect(0)
    assert is_protected(fleet)
    assert ("m1", "defragment") in fleet.api.etcd_upkeep


def test_reset_takes_the_key_off(built):
    built.run("reset --yes").expect(0)
    assert not built.m1.disk.glob("/etc/kubernetes/pki/*.yaml")


@pytest.mark.parametrize(
    ("name", "text", "refused"),
    [
        ("kube-apiserver.yaml", "spec: {containers: [{name: kube-apiserver, command: [kube-apiserver]}]}", True),
        ("kube-apiserver+json.yaml", "- {op: replace, path: /spec/containers/0/command, value: [x]}", True),
        ("kube-apiserver+json.yaml", "- {op: add, path: /spec/containers/0/command/-, value: --v=2}", False),
        ("kube-apiserver.yaml", "spec: {containers: [{name: kube-apiserver, args: [--v=2]}]}  # command: no", False),
        ("kube-apiserver.yaml", "spec: {containers: [{name: x, livenessProbe: {exec: {command: [ls]}}}]}", False),
        (
            "kube-apiserver.yaml",
            "spec: {containers: [{name: x, args: [--encryption-provider-config=/kms.yaml]}]}",
            True,
        ),
        ("kube-scheduler.yaml", "spec: {containers: [{name: kube-scheduler, command: [kube-scheduler]}]}", False),
    ],
)
def test_a_patch_that_would_drop_the_key_is_refused(built, name, text, refused):
    built.write(f"patches/{name}", text)
    errors = built.set(KUBEADM_PATCHES="patches").run("precheck").errors()
    assert errors == [("", "kubeadm-patch-drops-flags")] * refused
