"""`provision kubeconfig` gives, lists and ends a colleague's access. tests/api shows what the file then allows."""

import base64
import json
import stat
import time

import pytest
import yaml

from provision import features
from provision.checks import colleagues
from provision.cluster.plugins.module_utils.kube import kubeconfigs
from provision.cluster.plugins.module_utils.kube.grants import names, policies, quotas, rights
from tests.command import acme
from tests.command.standins import admission, api, runner

HELD = 3
DAY = 86400
GPU, MIG, HCA = "nvidia.com/gpu", "nvidia.com/mig-1g.10gb", "rdma/hca"
ALICE = "kubeconfig alice --namespace vision"
QUOTA = ("ResourceQuota", f"vision/{names.DEVICE_QUOTA}")


def written(fleet, name="alice.kubeconfig"):
    return yaml.safe_load((fleet.folder / name).read_text())


def server(fleet):
    return written(fleet)["clusters"][0]["cluster"]["server"]


def quota(fleet):
    return {key.removeprefix("requests."): int(value) for key, value in fleet.api.get(*QUOTA)["spec"]["hard"].items()}


def level(fleet):
    return fleet.api.get("Namespace", "vision")["metadata"].get("labels", {}).get(names.ENFORCE)


def has_rights(fleet, name="alice"):
    return f"vision/{names.ROLE}-{name}" in fleet.api.names("RoleBinding")


def warnings(run):
    return [finding["id"] for finding in run.findings(severity="warning")]


def add_namespace(fleet, **labels):
    fleet.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "vision", "labels": labels}})


def set_level(fleet, value):
    fleet.api.patch("Namespace", "vision", {"metadata": {"labels": {names.ENFORCE: value}}})


def offer(monkeypatch, **resources):
    """Have every Node offer further resources."""
    monkeypatch.setattr("tests.command.standins.devices.offers", lambda *_: resources)


def bind(fleet, subject, namespace=None):
    kind = "RoleBinding" if namespace else "ClusterRoleBinding"
    metadata = {"name": "theirs"} | ({"namespace": namespace} if namespace else {})
    binding = {"metadata": metadata, "roleRef": {"kind": "ClusterRole", "name": "edit"}, "subjects": [subject]}
    fleet.api.create({"apiVersion": f"{names.RBAC}/v1", "kind": kind, **binding})


@pytest.fixture
def granted(once, built):
    return once(lambda: built.after(f"{ALICE} --devices 4"))


# The file


def test_a_colleague_gets_a_private_file_for_one_limited_namespace(mixed):
    run = mixed.run(f"{ALICE} --devices 2 --days 7").expect(0)
    path, config = mixed.folder / "alice.kubeconfig", written(mixed)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert config["contexts"][0]["context"]["namespace"] == "vision"
    assert list(config["users"][0]["user"]) == ["token"]
    authority = base64.b64decode(config["clusters"][0]["cluster"]["certificate-authority-data"]).decode()
    assert (server(mixed), authority) == (
        "https://198.51.100.11:6443",
        mixed.m1.disk.read("/etc/kubernetes/pki/ca.crt"),
    )
    assert quota(mixed) == {resource: 2 for vendor in features.VENDORS for resource in vendor.resources}
    assert (level(mixed), has_rights(mixed)) == ("baseline", True)
    assert run.document["granted"]["path"] == str(path)
    assert abs(run.document["granted"]["expires"] - time.time() - 7 * DAY) < 60


def test_the_token_is_in_the_file_alone(built, monkeypatch):
    results, tell = [], runner._PlaybookRun._tell
    monkeypatch.setattr(runner._PlaybookRun, "_tell", lambda *told: (results.append(told[-1]), tell(*told)))
    run = built.run(f"{ALICE} -v").expect(0)
    assert admission.TOKEN not in run.printed + json.dumps(results) + built.api.dump()
    holding = [path for path in built.folder.rglob("*") if path.is_file() and admission.TOKEN in path.read_text()]
    assert holding == [built.folder / "alice.kubeconfig"]
    assert built.m1.disk.glob("/var/lib/provision/staged/*") == []


def test_the_file_does_not_name_a_nodes_own_load_balancer(converged):
    fleet = converged("cpu", masters=3)
    assert kubeconfigs.BALANCER_ADDRESS in fleet.m1.disk.read(kubeconfigs.ADMIN)
    fleet.m1.silence()
    fleet.run(ALICE).expect(0)
    assert server(fleet) == "https://198.51.100.12:6443"


@pytest.mark.parametrize(("host", "expected"), [("k8s.example.com", "k8s.example.com"), ("api.local", "198.51.100.11")])
def test_the_file_names_the_endpoint_unless_only_the_nodes_know_that_name(built, host, expected):
    disk = built.m1.disk
    disk.write(kubeconfigs.ADMIN, kubeconfigs.pointed_at(disk.read(kubeconfigs.ADMIN), f"{host}:6443"))
    disk.write("/etc/hosts", "198.51.100.11 m1 api.local # k8s.example.com\n")
    built.run(ALICE).expect(0)
    assert server(built) == f"https://{expected}:6443"


@pytest.mark.parametrize("name", ["env.conf", "bob.kubeconfig", ".provision/kubeconfig", "absent/file"])
def test_no_other_file_is_replaced(built, name):
    built.run("kubeconfig bob --namespace speech").expect(0)
    assert built.run(f"{ALICE} --output {name} --yes").expect(2).playbooks == []


def test_a_shorter_life_than_was_asked_for_is_reported(built):
    admission.set_flag(built.api, "service-account-max-token-expiration", str(DAY))
    run = built.run(ALICE).expect(0)
    assert warnings(run) == ["access-shortened"]
    assert run.document["granted"]["expires"] < time.time() + DAY + 60


def test_a_second_run_changes_only_the_file_and_says_that_the_first_still_works(granted):
    first, until = written(granted), granted.run("kubeconfig").document["access"][0]["expires"]
    run = granted.run(f"{ALICE} --days 1").expect(0)
    assert [change["role"] for change in run.changes()] == ["kubeconfig"]
    assert written(granted)["users"] != first["users"]
    assert "Earlier files for alice go on working" in run.printed
    assert granted.run("kubeconfig").document["access"][0]["expires"] == until


# The command line


@pytest.mark.parametrize(
    "words",
    [
        "alice",
        "Alice -n vision",
        "../alice -n vision",
        "alice@example.com -n vision",
        "'alice\n' -n vision",
        f"{'a' * 64} -n vision",
        "default -n vision",
        "alice -n Vision",
        "alice -n a/b",
        "alice -n kube-system",
        "alice -n default",
        "alice -n provision-access",
        "alice -n volcano-system",
        "alice -n mindx-dl",
        "alice -n vision --days 4000",
        "alice -n vision --days 0",
        "alice -n vision --devices -1",
        "alice --revoke --devices 0",
        "alice --revoke --no-rdma",
        "--rdma",
        "a/b --revoke",
        "--revoke",
        "-n vision",
        "--devices 0",
    ],
)
def test_bad_usage_contacts_no_node(bare, words):
    assert bare.run(f"kubeconfig {words}").expect(2).playbooks == []


def test_every_namespace_of_an_addon_is_reserved(mixed):
    mixed.set(STORAGE="local-path").run("apply").expect(0)
    assert [name for name in mixed.api.names("Namespace") if not colleagues.is_reserved(name)] == []


@pytest.mark.parametrize("line", [ALICE, "kubeconfig", "kubeconfig alice --revoke"])
def test_it_needs_a_cluster_that_answers(bare, granted, line):
    assert bare.run(line).expect(1).errors() == [("", "control-plane-missing")]
    granted.api.down = True
    assert granted.run(line).expect(1).errors() == [("", "api-server-down")]


def test_a_worker_that_is_down_does_not_matter(built):
    built.w1.silence()
    assert built.run(ALICE).expect(0).findings() == []


def test_local_mode_works_on_the_master_alone(built):
    assert built.on_its_own(built.w1).run(ALICE).expect(1).errors() == [("", "control-plane-missing")]
    built.on_its_own(built.m1).run(ALICE).expect(0)
    assert server(built) == "https://198.51.100.11:6443"
    built.run("kubeconfig alice --revoke").expect(0)
    assert not has_rights(built)


# The quota


def test_a_new_namespace_gets_one_device(built):
    built.run(ALICE).expect(0)
    assert set(quota(built).values()) == {1}


def test_only_devices_changes_a_quota(granted):
    for line, expected in ((ALICE, 4), ("kubeconfig bob -n vision", 4), (f"{ALICE} --devices 0", 0), (ALICE, 0)):
        granted.run(line).expect(0)
        assert set(quota(granted).values()) == {expected}


def test_a_deleted_quota_comes_back_as_it_was(granted):
    granted.api.delete(*QUOTA)
    granted.run(ALICE).expect(0)
    assert set(quota(granted).values()) == {4}


def test_a_newcomer_does_not_change_the_teams_quota_unasked(granted):
    line = "kubeconfig bob -n vision --devices 1"
    assert "for alice too" in granted.run(f"{line} --yes").expect(HELD).printed
    assert (quota(granted)[GPU], has_rights(granted, "bob")) == (4, False)
    assert "shares that quota" in granted.run(f"{line} --allow operator-setting").expect(0).printed
    assert quota(granted)[GPU] == 1


def test_a_quota_that_someone_has_edited_is_replaced_only_with_consent(granted):
    granted.api.patch(*QUOTA, {"spec": {"hard": {f"requests.{GPU}": "2"}}})
    granted.run(ALICE).expect(0)
    granted.run(f"{ALICE} --devices 4").expect(HELD)
    assert quota(granted)[GPU] == 2
    granted.run(f"{ALICE} --devices 4", answers=["y"]).expect(0)
    assert quota(granted)[GPU] == 4


def test_devices_under_a_new_name_are_reported_and_then_covered_for_good(granted, monkeypatch):
    offer(monkeypatch, **{MIG: "7", "nvidia.com/gpumem": "81920", "rdma/hca": "63"})
    (finding,) = granted.run("kubeconfig").expect(0).findings(id="limits-not-enforced")
    assert finding["evidence"] == f"no quota on {MIG}"
    before = quota(granted)
    granted.run(ALICE).expect(0)
    assert quota(granted) == before | {MIG: 4}
    assert warnings(granted.run("kubeconfig")) == []
    offer(monkeypatch)
    granted.run(f"{ALICE} --devices 2").expect(0)
    assert quota(granted)[MIG] == 2


def test_a_third_vendors_devices_are_covered(built, monkeypatch):
    acme.declare(monkeypatch)
    built.run(ALICE).expect(0)
    assert quota(built)[acme.RESOURCE] == 1


def test_a_quota_below_what_runs_stops_no_pod(granted):
    granted.api.add_pod("vision/training", "w1", limits={GPU: "3"})
    run = granted.run(f"{ALICE} --devices 2").expect(0)
    assert (warnings(run), run.deletions) == (["quota-exceeded"], [])


# RDMA ports


def rdma_quota(fleet):
    return quotas.limits_of(fleet.api.get("ResourceQuota", f"vision/{names.RDMA_QUOTA}"))


def test_rdma_ports_are_refused_before_any_node_has_one_and_only_the_option_changes_that(granted):
    assert rdma_quota(granted) == {HCA: 0}
    steps = [("--devices 8", False), ("--rdma", True), ("--devices 0", True), ("--no-rdma", False), ("", False)]
    for words, allowed in steps:
        run = granted.run(f"{ALICE} {words}").expect(0)
        listed = granted.run("kubeconfig").document["access"][0]
        said = (run.document["granted"]["rdma"], listed["rdma"], "may also use the RDMA ports" in run.printed)
        assert (rdma_quota(granted)[HCA] > 0, *said) == (allowed,) * 4


def test_a_newcomer_does_not_give_the_team_rdma_ports_unasked(granted):
    assert "for alice too" in granted.run("kubeconfig bob -n vision --rdma --yes").expect(HELD).printed
    granted.run("kubeconfig bob -n vision --no-rdma").expect(0)
    assert rdma_quota(granted) == {HCA: 0}


def test_a_missing_quota_on_rdma_ports_is_reported_and_covers_someone_elses_plugin_too(granted, monkeypatch):
    granted.api.delete("ResourceQuota", f"vision/{names.RDMA_QUOTA}")
    listing = granted.run("kubeconfig").expect(0)
    assert (warnings(listing), listing.document["access"][0]["rdma"]) == (["limits-not-enforced"], True)
    offer(monkeypatch, **{"rdma/theirs": "63"})
    granted.run(ALICE).expect(0)
    assert rdma_quota(granted) == {HCA: 0, "rdma/theirs": 0}


def test_work_that_has_rdma_ports_goes_on_and_loses_them_only_by_choice(granted):
    granted.api.delete("ResourceQuota", f"vision/{names.RDMA_QUOTA}")
    granted.api.add_pod("vision/training", "w1", limits={HCA: "1"})
    assert "could not start again: pods/training" in granted.run(f"{ALICE} --yes").expect(HELD).printed
    assert warnings(granted.run(f"{ALICE} --rdma").expect(0)) == []
    run = granted.run(f"{ALICE} --no-rdma").expect(0)
    assert (rdma_quota(granted), warnings(run), run.deletions) == ({HCA: 0}, ["quota-exceeded"], [])


# A namespace that exists


def test_someone_elses_namespace_is_opened_only_with_consent_and_fits_its_pods(built):
    add_namespace(built)
    built.api.add_pod("vision/training", "w1", limits={GPU: "3"})
    before = built.picture()
    assert "Its pods: training" in built.run(f"{ALICE} --yes").expect(HELD).printed
    assert built.picture() == before and not (built.folder / "alice.kubeconfig").exists()
    built.run(f"{ALICE} --allow operator-setting").expect(0)
    assert (level(built), quota(built)[GPU]) == ("baseline", 3)


def test_a_stricter_level_stays(built):
    add_namespace(built, **{names.ENFORCE: "restricted"})
    assert "Pod Security's restricted" in built.run(f"{ALICE} --allow operator-setting").expect(0).printed
    assert level(built) == "restricted"


@pytest.mark.parametrize("value", ["privileged", None])
def test_a_level_that_was_loosened_is_reported_and_put_back_with_consent(granted, value):
    set_level(granted, value)
    assert warnings(granted.run("kubeconfig").expect(0)) == ["limits-not-enforced"]
    granted.run(ALICE).expect(HELD)
    granted.run(f"{ALICE} --allow operator-setting").expect(0)
    assert level(granted) == "baseline"


@pytest.mark.parametrize(
    ("name", "spec", "container", "evidence"),
    [
        ("web", {"volumes": [{"name": "root", "hostPath": {"path": "/"}}]}, {}, "deployments/web: hostPath"),
        ("web", {"hostPID": True}, {"securityContext": {"privileged": True}}, "deployments/web: hostPID, privileged"),
        (
            "web",
            {},
            {"securityContext": {"capabilities": {"add": ["KILL", "SYS_ADMIN"]}}},
            "deployments/web: SYS_ADMIN",
        ),
        ("volcano-scheduler", {}, {}, "vision/volcano-scheduler"),
    ],
)
def test_a_namespace_with_privileged_work_or_an_addon_is_refused(built, name, spec, container, evidence):
    add_namespace(built)
    template = {"spec": {"containers": [{"name": "main", "image": "app:1", **container}], **spec}}
    deployment = {"metadata": {"name": name, "namespace": "vision"}, "spec": {"replicas": 0, "template": template}}
    built.api.create({"apiVersion": "apps/v1", "kind": "Deployment", **deployment})
    run = built.run(f"{ALICE} --allow operator-setting --skip-check namespace-unsuitable").expect(1)
    assert [finding["evidence"] for finding in run.findings(id="namespace-unsuitable")] == [evidence]
    assert level(built) is None


@pytest.mark.parametrize(
    ("subject", "namespace"),
    [
        ({"kind": "ServiceAccount", "name": "ci", "namespace": "vision"}, None),
        ({"kind": "ServiceAccount", "name": "default", "namespace": "vision"}, "kube-system"),
        ({"kind": "ServiceAccount", "name": "alice", "namespace": names.HOME}, None),
        ({"kind": "User", "name": "system:serviceaccount:vision:ci"}, None),
        ({"kind": "Group", "name": "system:serviceaccounts:vision"}, None),
        ({"kind": "Group", "name": "system:serviceaccounts"}, None),
    ],
)
def test_rights_that_the_colleague_would_gain_are_refused_unless_they_are_meant(built, subject, namespace):
    bind(built, subject, namespace)
    assert built.run(ALICE).expect(1).errors() == [("", "access-too-wide")]
    assert "vision" not in built.api.names("Namespace")
    built.run(f"{ALICE} --skip-check access-too-wide").expect(0)


def test_a_binding_for_a_similar_namespace_does_not_matter(built):
    bind(built, {"kind": "ServiceAccount", "name": "ci", "namespace": "vision-2"})
    assert built.run(ALICE).expect(0).findings() == []


def test_one_name_has_one_namespace(granted):
    assert granted.run("kubeconfig alice -n speech").expect(1).errors() == [("", "access-name-taken")]
    granted.run("kubeconfig alice --revoke").expect(0)
    granted.run("kubeconfig alice -n speech").expect(0)


# Limits that are not in force, and failures


@pytest.mark.parametrize(
    "flag",
    [("disable-admission", "PodSecurity"), ("disable-admission", policies.KIND), ("controllers", "-resourcequota")],
)
def test_no_right_is_given_until_the_limits_are_enforced(built, flag):
    admission.set_flag(built.api, *flag)
    assert built.run(ALICE).expect(1).errors() == [("m1", "limits-not-enforced")]
    assert not has_rights(built) and not (built.folder / "alice.kubeconfig").exists()
    admission.set_flag(built.api, flag[0], "none")
    built.run(ALICE).expect(0)


def test_services_come_with_the_policies_that_keep_them_in(built, monkeypatch):
    def rules():
        return built.api.get("Role", f"vision/{names.ROLE}")["rules"]

    with monkeypatch.context() as before_1_30:
        before_1_30.setitem(api._BUILT_IN, policies.API, {})
        assert "cannot create Services" in built.run(ALICE).expect(0).printed
        assert rules() == rights.role("vision", with_services=False)["rules"]
    built.run(ALICE).expect(0)
    assert rules() == rights.role("vision", with_services=True)["rules"]


@pytest.mark.parametrize("path", ["clusterrolebindings", "vision/pods", "vision/resourcequotas"])
def test_a_look_that_fails_gives_nothing(built, path):
    built.api.failing.append(path)
    assert built.run(ALICE).expect(1).errors() == [("m1", "api-request-failed")]
    assert "vision" not in built.api.names("Namespace")


def test_a_token_that_cannot_be_noted_is_given_to_no_one(built):
    built.api.failing.append("patch serviceaccount")
    built.run(ALICE).expect(1)
    assert not (built.folder / "alice.kubeconfig").exists()
    assert built.run("kubeconfig").document["access"][0]["state"] == "incomplete"


def test_apply_leaves_the_access_alone_even_if_it_applies_that_namespace(granted):
    manifest = granted.write("team.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: vision, labels: {a: b}}\n")
    granted.set(EXTRA_MANIFESTS=manifest).run("apply").expect(0)
    assert (level(granted), has_rights(granted)) == ("baseline", True)
    assert granted.run("plan").expect(0).changes() == []


# Listing and revoking


def test_the_list_says_who_has_access_and_until_when(built):
    granted = built.after(f"{ALICE} --devices 4")
    granted.run("kubeconfig bob -n speech").expect(0)
    granted.api.patch("ServiceAccount", f"{names.HOME}/bob", {"metadata": {"annotations": {names.EXPIRES: "86400"}}})
    granted.run("kubeconfig carol -n gone").expect(0)
    granted.api.delete("Namespace", "gone")
    listed = granted.run("kubeconfig").expect(0).document["access"]
    assert [(one["name"], one["state"]) for one in listed] == [
        ("alice", "active"),
        ("bob", "expired"),
        ("carol", "incomplete"),
    ]
    assert abs(listed[0]["expires"] - time.time() - 30 * DAY) < 60
    rows = [line.split() for line in granted.run("kubeconfig", json=False).printed.splitlines()]
    assert ["bob", "speech", "1", "no", "1970-01-02", "00:00", "UTC", "expired"] in rows


def test_an_empty_list_changes_nothing(built):
    before = built.picture()
    assert built.run("kubeconfig").expect(0).document["access"] == []
    assert built.picture() == before


def test_revoking_deletes_the_rights_first_and_nothing_of_anyone_elses(granted):
    granted.run("kubeconfig bob -n vision").expect(0)
    granted.api.add_pod("vision/training", "w1")
    run = granted.run(f"{ALICE} --revoke").expect(0)
    assert run.deletions == [f"RoleBinding vision/{names.ROLE}-alice", f"ServiceAccount {names.HOME}/alice"]
    assert "training" in run.document["next"][-1]
    assert [one["name"] for one in granted.run("kubeconfig").document["access"]] == ["bob"]


def test_another_runs_lock_delays_a_grant_but_no_revocation(granted):
    granted.m1.lock()
    assert granted.run(ALICE).expect(1).errors() == [("m1", "node-locked")]
    granted.run("kubeconfig alice --revoke").expect(0)
    assert not has_rights(granted)


@pytest.mark.parametrize("words", ["alcie", "alice -n speech"])
def test_a_mistyped_revocation_fails(granted, words):
    run = granted.run(f"kubeconfig {words} --revoke").expect(1)
    assert (run.errors(), run.deletions) == ([("m1", "access-unknown")], [])


def test_a_revocation_that_was_cut_short_is_finished(granted):
    granted.api.failing.append("delete serviceaccount")
    assert "works any more" not in granted.run("kubeconfig alice --revoke").expect(1).printed
    granted.api.failing.clear()
    assert granted.run("kubeconfig alice --revoke").expect(0).deletions == [f"ServiceAccount {names.HOME}/alice"]
