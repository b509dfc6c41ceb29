import json
from types import SimpleNamespace

import pytest

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import kinds
from provision.cluster.plugins.module_utils.kube.addons import object_requests, objects
from tests.unit.node.states import kubectl, summaries


def item(kind, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", "namespace": "n"}, **fields}


def template(image, *volumes):
    return {"spec": {"containers": [{"name": "a", "image": image}], "volumes": list(volumes)}}


def workload(kind, *volumes, image="old"):
    return item(kind, spec={"template": template(image, *volumes)})


FAILED = {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}


def diff(wanted, live, listed=None):
    live = {kinds.identity(one): one for one in live}
    predicted = {kinds.identity(one): one for one in wanted if kinds.identity(one) in live}
    predicted = {name: one for name, one in predicted.items() if one["kind"] != "Job"}
    listed = [item(one["kind"]) for one in wanted] if listed is None else listed
    return objects.diff({"live": live, "predicted": predicted, "listed": listed}, {"name": "addon", "objects": wanted})


def test_only_what_is_missing_is_created():
    (change,) = diff([item("Service"), item("Role")], [item("Role")])
    assert change.step == ("apply", ["Service n/a"])
    assert diff([item("Role")], [item("Role")]) == []


def test_only_an_update_that_restarts_pods_needs_consent():
    live = [item("Deployment", spec={"replicas": 1, "template": template("old")})]
    (scaled,) = diff([item("Deployment", spec={"replicas": 2, "template": template("old")})], live)
    (restarted,) = diff([item("Deployment", spec={"replicas": 1, "template": template("new")})], live)
    assert (scaled.consent, restarted.consent) == ([], ["addon-restart"])
    assert '+  "replicas": 2,' in scaled.diff


def test_a_secret_shows_no_diff():
    assert [change.diff for change in diff([item("Secret", data="new")], [item("Secret", data="old")])] == [""]


def test_passwords_in_other_objects_stay_out_of_the_diff():
    def settings(password, level):
        variables = [{"name": "DB_PASSWORD", "value": password}, {"name": "LEVEL", "value": level}]
        return item("Custom", spec={"env": variables, "file": f"token: {password}", "url": f"http://me:{password}@db"})

    (change,) = diff([settings("hunter2", "debug")], [settings("hunter1", "info")])
    assert "hunter" not in change.diff
    assert '"value": "debug"' in change.diff


@pytest.mark.parametrize(
    ("image", "outdated", "consents"),
    [
        ("hub/a:1", [item("Role")], ["remove-addon"]),
        ("mirror:5000/a:1", [item("Role")], ["remove-addon"]),
        ("hub/a:2", [item("Role"), workload("Job") | FAILED], ["addon-restart", "addon-restart"]),
        ("hub/a:2", [item("Role"), workload("Job")], ["addon-restart", "remove-addon"]),
        ("hub/a:2", [item("Role"), workload("DaemonSet")], ["remove-addon", "remove-addon"]),
    ],
)
def test_only_a_new_version_prunes_an_addon_without_its_own_consent(image, outdated, consents):
    live = [workload("Deployment", image="hub/a:1"), *outdated]
    changes = diff([workload("Deployment", image=image)], live, listed=list(map(kinds.reference, live)))
    assert [change.consent for change in changes if change.step[0] == "delete"] == [[kind] for kind in consents]


def test_putting_back_an_edited_image_is_no_new_version():
    edited = workload("Deployment", image="a:2")
    fields = {"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"a"}': {"f:image": {}}}}}}}
    edited["metadata"]["managedFields"] = [{"manager": "kubectl-set", "fieldsV1": fields}]
    _, deletion = diff([workload("Deployment", image="a:1")], [edited, item("Role")], listed=[item("Role")])
    assert deletion.consent == ["remove-addon"]


def test_an_entry_whose_object_has_gone_needs_no_consent():
    assert [(change.step[0], change.consent) for change in diff([], [], listed=[item("DaemonSet")])] == [("record", [])]


def test_a_fetch_that_fails_beside_an_unknown_kind_is_no_absence(monkeypatch):
    complaints = 'no matches for kind "Gone"\nError from server (InternalError): etcdserver: request timed out'
    kubectl(monkeypatch)
    answer = SimpleNamespace(returncode=1, stdout="", stderr=complaints)
    monkeypatch.setattr(objects.Kubectl, "attempt", lambda *_, **__: answer)
    with pytest.raises(Problem, match="kubectl get"):
        objects.observe({"name": "addon", "objects": [item("Role")]})


def test_what_holds_other_peoples_data_is_never_listed_for_pruning():
    kept = [item("Namespace"), item("CustomResourceDefinition"), item("PersistentVolumeClaim")]
    assert diff(kept, kept, listed=[]) == []
    assert summaries(diff([item("Role")], [item("Role")], listed=[])) == ["Record which objects are ours"]


def test_an_edited_configmap_restarts_only_what_mounts_it_and_only_once():
    old, new, volume = item("ConfigMap", data="edited"), item("ConfigMap", data="ours"), {"configMap": {"name": "a"}}
    same = [workload("Deployment", volume), workload("DaemonSet")]
    assert [(change.target, change.step[0]) for change in diff([new, *same], [old, *same])] == [
        ("ConfigMap n/a", "apply"),
        ("Deployment n/a", "restart"),
    ]
    changes = diff([new, workload("Deployment", volume, image="new")], [old, same[0]])
    assert [change.step[0] for change in changes] == ["apply", "apply"]


def test_a_job_runs_again_only_when_it_failed_or_has_another_image():
    job = workload("Job")
    assert diff([job], [job]) == []
    assert summaries(diff([job], [job | FAILED])) == ["Run it again"]
    assert summaries(diff([workload("Job", image="new")], [job])) == ["Run it again"]


def test_a_lost_webhook_gets_its_certificate_before_its_server_restarts(monkeypatch):
    live = [workload("Job"), workload("Deployment", {"secret": {}})]
    wanted, calls = [*live, item("MutatingWebhookConfiguration")], kubectl(monkeypatch)
    objects.apply(objects.unobserved(), {"name": "addon", "objects": wanted}, diff(wanted, live))
    assert [call[0] for call in calls if call[0] != "apply"] == ["delete", "wait", "rollout"]


@pytest.mark.parametrize(("scope", "dry_run"), [("Cluster", False), ("Namespaced", True)])
def test_only_a_crd_that_differs_is_dry_run_and_never_a_job(monkeypatch, scope, dry_run):
    crd = item("CustomResourceDefinition", spec={"scope": "Cluster"})
    live = [crd | {"spec": {"scope": scope, "conversion": {"strategy": "None"}}}, workload("Job")]
    calls = kubectl(monkeypatch, get=json.dumps({"items": live}))
    state = objects.observe({"name": "addon", "objects": [crd, workload("Job")]})
    assert (any("--dry-run=server" in call for call in calls), "Job n/a" in state["live"]) == (dry_run, True)


def test_a_users_objects_wait_for_a_webhook_that_is_starting(monkeypatch):
    answers = [SimpleNamespace(returncode=code, stdout="", stderr="failed calling webhook") for code in (0, 1, 0)]
    monkeypatch.setattr(objects.Kubectl, "attempt", lambda *_, **__: answers.pop(0))
    monkeypatch.setattr("time.sleep", lambda _: None)
    want = {"name": "own", "paths": ["own"], "objects": [item("Service")]}
    objects.apply(objects.unobserved(), want, objects.diff(objects.unobserved(), want))
    assert answers == []


def test_a_new_crd_is_awaited_though_it_has_no_conditions_yet(monkeypatch):
    stages = [None, *([{"type": "Established", "status": status}] for status in ("False", "True"))]

    def attempt(self, verb, raw, path, **options):
        live = {"metadata": {"name": "a", "resourceVersion": "1"}, "status": {"conditions": stages.pop(0)}}
        answer = {"type": "MODIFIED", "object": live} if "watch" in path else live | {"items": [live]}
        return SimpleNamespace(returncode=0, stdout=json.dumps(answer))

    monkeypatch.setattr(objects.Kubectl, "attempt", attempt)
    monkeypatch.setattr("time.sleep", lambda _: None)
    crd = item("CustomResourceDefinition", spec={"group": "example.com", "names": {"kind": "Route"}})
    object_requests.await_definitions(objects.Kubectl(), [crd], [item("Route", apiVersion="example.com/v1")])
    assert stages == []
