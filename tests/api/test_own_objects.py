"""A user's objects on real API servers: what is deleted, which fields stay, and when a Job runs."""

import base64
import json
import uuid

import pytest

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import kinds
from provision.cluster.plugins.module_utils.kube.addons import object_requests, objects
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.cluster.plugins.plugin_utils.addons import extra_manifests


class Site:
    """A file of manifests, with a namespace and a ledger of its own."""

    def __init__(self, api, path):
        self.api, self.path, self.name = api, path, f"site-{uuid.uuid4().hex[:8]}"
        api.kubectl("create", "namespace", self.name)

    def want(self, *items):
        placed = [{**item, "metadata": {"namespace": self.name} | item["metadata"]} for item in items]
        self.path.write_text(json.dumps(placed))
        paths = {"paths": [str(self.path)]}
        return {"name": self.name, "objects": extra_manifests.build(paths, {})} | paths

    def plan(self, *items):
        return self.api.plan(objects, **self.want(*items))

    def converge(self, *items):
        return self.api.converge(objects, **self.want(*items))

    def as_released(self, *items):
        """Apply them as a release did that stamped nothing and remembered no runs."""
        placed = [kinds.moved({**one, "metadata": one["metadata"] | {"namespace": self.name}}, True) for one in items]
        data = {"format": "1", "objects": json.dumps(list(map(kinds.reference, placed)))}
        ledger = item("v1", "ConfigMap", f"provision-{self.name}", data=data)
        ledger["metadata"]["namespace"] = "kube-system"
        object_requests.apply(Kubectl.given(self.api.access), [ledger, *placed])

    def kubectl(self, command, *more):
        return self.api.kubectl(*command.split(), *more, f"--namespace={self.name}")

    def patch(self, what, patch, *options):
        self.kubectl(f"patch {what}", "--patch", json.dumps(patch), *options)

    def get(self, what):
        return json.loads(self.kubectl(f"get {what} --output=json --ignore-not-found") or "null")

    def end(self, path, status):
        """No controller or kubelet is here to do it."""
        path = path.format(self.name)
        changed = json.loads(self.api.kubectl("get", "--raw", path)) | {"status": status}
        self.api.kubectl("replace", "--raw", f"{path}/status", "-f", "-", stdin=json.dumps(changed))


@pytest.fixture
def site(api, tmp_path):
    return Site(api, tmp_path / "own.json")


def item(version, kind, name, **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def settings(name="settings", **data):
    return item("v1", "ConfigMap", name, data=data)


def web(replicas=1, image="web:1", level="info", **spec):
    container = {"name": "web", "image": image, "args": ["--fast"], "env": [{"name": "LEVEL", "value": level}]}
    container["ports"] = [{"containerPort": 80, "name": "http"}]
    pod = {"containers": [container], "volumes": [{"name": "settings", "configMap": {"name": "settings"}}]}
    spec |= {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}}
    return item(
        "apps/v1", "Deployment", "web", spec=spec | {"template": {"metadata": {"labels": {"app": "web"}}, "spec": pod}}
    )


def pod_spec(image):
    return {"restartPolicy": "Never", "containers": [{"name": "work", "image": image}]}


def job(image="work:1"):
    return item("batch/v1", "Job", "work", spec={"template": {"spec": pod_spec(image)}})


def definition(group):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Route", "plural": "routes"}, "versions": versions}
    return item("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"routes.{group}", spec=spec)


def consents(changes):
    return [change.consent for change in changes]


def container(site):
    return site.get("deployment web")["spec"]["template"]["spec"]["containers"][0]


def test_every_deletion_waits_for_one_consent_and_says_how_to_go_on(site):
    site.converge(web(), settings(a="1"), item("v1", "ServiceAccount", "bare"), job())
    changes = site.converge()
    assert consents(changes) == [["delete-objects"]] * 4
    assert all("restore the file" in one.diff and "--allow delete-objects" in one.diff for one in changes)
    assert site.kubectl("get deployments,configmaps,serviceaccounts,jobs --output=name") == ""


def test_what_has_gone_or_was_made_anew_only_leaves_the_ledger(site):
    site.converge(settings("gone", a="1"), settings(a="1"), item("v1", "ServiceAccount", "bare"))
    saved = site.kubectl("get configmap/settings --output=json --show-managed-fields")
    site.kubectl("delete configmap/gone configmap/settings serviceaccount/bare")
    site.api.kubectl("create", "-f", "-", stdin=saved)
    site.kubectl("create serviceaccount bare")
    assert consents(site.converge()) == [[], []]
    assert site.get("configmap settings") and site.get("serviceaccount bare")


def test_what_was_made_anew_does_not_become_ours_by_an_edit(site):
    site.converge(settings(a="ours"))
    site.kubectl("delete configmap settings")
    site.kubectl("create configmap settings --from-literal=a=theirs")
    assert consents(site.converge(settings(a="ours"))) == [["operator-setting"]]
    assert site.plan() == []


def test_replacing_a_class_is_a_deletion(site):
    site.converge(item("storage.k8s.io/v1", "StorageClass", site.name, provisioner="example.com/a"))
    changes = site.converge(item("storage.k8s.io/v1", "StorageClass", site.name, provisioner="example.com/b"))
    assert consents(changes + site.converge()) == [["delete-objects"]] * 2


def test_a_move_to_another_version_or_group_deletes_nothing(site):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 3}
    old, new = (f"{age}.{site.name}.example" for age in ("old", "new"))
    for version, group in (("v1", old), ("v2", new)):
        scaler = item(f"autoscaling/{version}", "HorizontalPodAutoscaler", "web", spec=spec)
        changes = site.converge(scaler, definition(group), item(f"{group}/v1", "Route", "web"))
    assert not any(consents(changes))
    assert site.get("hpa web") and site.get(f"routes.{old} web")


def test_an_entry_that_was_spelled_with_a_namespace_is_the_same_object(site):
    role = item("rbac.authorization.k8s.io/v1", "ClusterRole", site.name, rules=[])
    site.as_released(role)
    assert not any(consents(site.converge(role)))
    assert consents(site.converge()) == [["delete-objects"]]


def test_taken_fields_stay_while_the_others_are_repaired_and_updated(site):
    site.converge(web())
    site.kubectl("scale deployment web --replicas=5")
    site.kubectl("set image deployment/web web=web:hotfix")
    edit = {"name": "web", "args": ["--slow"], "ports": [{"containerPort": 80, "name": "plain"}]}
    site.patch("deployment web", {"spec": {"template": {"spec": {"containers": [edit]}}}})
    assert site.plan(web()) == []

    site.kubectl("set env deployment/web LEVEL-")
    assert consents(site.converge(web())) == [["addon-restart"]]
    (change,) = site.converge(web(level="debug"))
    assert (change.consent, "It keeps spec.replicas" in change.diff) == (["addon-restart"], True)
    found = container(site)
    assert (found["image"], found["args"], found["ports"][0]["name"]) == ("web:hotfix", ["--slow"], "plain")
    assert (found["env"][0]["value"], site.get("deployment web")["spec"]["replicas"]) == ("debug", 5)


def test_changing_a_taken_field_in_the_file_takes_it_back_with_consent(site):
    site.converge(web())
    site.kubectl("scale deployment web --replicas=0")
    assert site.plan(web()) == []
    site.converge(web(level="debug"))
    assert site.get("deployment web")["spec"]["replicas"] == 0
    site.converge(web())
    (change,) = site.converge(web(replicas=2))
    assert change.consent == ["operator-setting"]
    assert "Your file changes spec.replicas, which" in change.diff
    assert consents(site.converge(web(replicas=3))) == [[]]

    site.kubectl("scale deployment web --replicas=4")
    assert consents(site.converge(web(replicas=4))) == [[]]
    site.kubectl("scale deployment web --replicas=6")
    assert site.plan(web(replicas=4)) == []


def test_an_operators_apply_and_a_rotated_password_stay(site):
    group = f"{site.name}.example"
    secret = item("v1", "Secret", "login", stringData={"password": "first"})
    wanted = definition(group), item(f"{group}/v1", "Route", "web", spec={"weight": 1, "host": "a"}), secret
    site.converge(*wanted)
    theirs = json.dumps(item(f"{group}/v1", "Route", "web", spec={"weight": 9}))
    apply = ("apply", "--server-side", "--force-conflicts", "--field-manager=operator", "--validate=false")
    site.api.kubectl(*apply, "-n", site.name, "-f", "-", stdin=theirs)
    site.patch("secret login", {"stringData": {"password": "rotated"}})
    assert site.plan(*wanted) == []

    secret["stringData"]["user"] = "me"
    assert consents(site.converge(*wanted)) == [[]]
    assert base64.b64decode(site.get("secret login")["data"]["password"]) == b"rotated"


def test_what_went_with_a_taken_type_is_not_put_back(site):
    spec = {"type": "NodePort", "externalTrafficPolicy": "Local", "ports": [{"port": 80, "nodePort": 30917}]}
    rolling = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 2}}
    wanted = web(strategy=rolling), item("v1", "Service", "web", spec=spec)
    site.converge(*wanted)
    site.patch("deployment web", {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}})
    site.patch("service web", {"spec": {"type": "ClusterIP"}})
    assert site.plan(*wanted) == []


def test_a_rollback_that_brings_an_old_stamp_back_stays(site):
    site.converge(web())
    annotations = site.get("deployment web")["metadata"]["annotations"]
    site.converge(web(image="web:2"))
    template = {"spec": {"containers": [{"name": "web", "image": "web:1"}]}}
    site.patch("deployment web", {"metadata": {"annotations": annotations}, "spec": {"template": template}})
    assert consents(site.converge(web(image="web:2"))) == [[]]
    assert container(site)["image"] == "web:1"


def test_a_released_ledger_opens_with_no_restart_and_no_run(site):
    account = item("v1", "ServiceAccount", "bare")
    site.as_released(web(), settings(a="1"), job(), account)
    site.kubectl("scale deployment web --replicas=5")
    site.kubectl("delete job work")
    changes = site.converge(web(), settings(a="1"), job(), account)
    assert [(change.step[0], change.consent) for change in changes] == [("stamp", [])] * 3
    assert "It keeps spec.replicas" in changes[0].diff
    assert (site.get("deployment web")["spec"]["replicas"], site.get("job work")) == (5, None)
    site.converge(web(), settings(a="1"), job("work:2"), account)
    assert site.get("job work")


def test_an_addon_stays_scaled_but_not_to_nothing(site):
    deployment = web()
    deployment["metadata"]["namespace"] = site.name
    want = {"name": site.name, "objects": [deployment]}
    site.api.converge(objects, **want)
    site.kubectl("scale deployment web --replicas=3")
    assert site.api.plan(objects, **want) == []
    site.kubectl("set image deployment/web web=web:edited")
    site.api.converge(objects, **want)
    assert (container(site)["image"], site.get("deployment web")["spec"]["replicas"]) == ("web:1", 3)
    site.kubectl("scale deployment web --replicas=0")
    site.api.converge(objects, **want)
    assert site.get("deployment web")["spec"]["replicas"] == 1


def test_a_job_runs_once_for_each_spec(site):
    site.converge(job())
    assert consents(site.plan(job("work:2"))) == [["delete-objects"]]
    conditions = [{"type": kind, "status": "True"} for kind in ("FailureTarget", "Failed")]
    site.end("/apis/batch/v1/namespaces/{}/jobs/work", {"conditions": conditions, "startTime": "2024-01-01T00:00:00Z"})
    webhook = item("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", site.name)
    assert [change.step for change in site.plan(job(), webhook)] == [("apply", [kinds.identity(webhook)])]

    assert consents(site.converge(job("work:2"))) == [["addon-restart"]]
    assert site.plan(job()) == []
    site.kubectl("delete job work")
    assert site.plan(job("work:2")) == []
    assert consents(site.converge()) == [[]]
    site.converge(job())
    assert site.get("job work") is None


def test_a_pod_that_does_not_restart_runs_once_too(site):
    first, second = (item("v1", "Pod", "work", spec=pod_spec(image)) for image in ("work:1", "work:2"))
    site.converge(first, account := item("v1", "ServiceAccount", "default"))
    assert consents(site.plan(second, account)) == [["delete-objects"]]
    site.end("/api/v1/namespaces/{}/pods/work", {"phase": "Succeeded", "qosClass": "BestEffort"})
    assert consents(site.converge(second, account)) == [["addon-restart"]]
    site.kubectl("delete pod work")
    assert site.plan(second, account) == []


def test_a_run_that_is_cut_short_neither_loses_a_job_nor_repeats_one(site):
    with pytest.raises(Problem, match="kubectl apply"):
        site.converge(job(), settings("Not a name"))
    assert site.get("job work") is None

    with pytest.raises(Problem, match="kubectl apply"):
        site.converge(job(), job() | {"metadata": {"name": "Not a name"}})
    site.kubectl("delete job work")
    assert not any(change.step[0] == "apply" for change in site.plan(job()))


def running_as(kind, **account):
    if kind == "deployment":
        made = web()
        made["spec"]["template"]["spec"].update(account)
        return made
    template = {"spec": {"template": {"spec": pod_spec("work:1") | account}}}
    return item("batch/v1", "CronJob", "web", spec={"schedule": "0 3 * * *", "jobTemplate": template})


def account_of(site, kind):
    spec = site.get(f"{kind}/web")["spec"]
    return spec.get("jobTemplate", {"spec": spec})["spec"]["template"]["spec"].get("serviceAccountName")


@pytest.mark.parametrize("kind", ["deployment", "cronjob"])
@pytest.mark.parametrize("field", ["serviceAccountName", "serviceAccount"])
def test_a_workloads_account_follows_its_file(site, kind, field):
    for account in ("first", "second", None, "third"):
        site.converge(running_as(kind, **({field: account} if account else {})))
        assert account_of(site, kind) == account


@pytest.mark.parametrize("in_the_file", [{}, {"serviceAccountName": "first"}])
def test_an_account_that_someone_else_has_set_stays(site, in_the_file):
    site.converge(running_as("deployment", serviceAccountName="first"))
    site.converge(running_as("deployment", **in_the_file))
    site.kubectl("set serviceaccount deployment/web theirs")
    site.converge(running_as("deployment", **in_the_file))
    assert account_of(site, "deployment") == "theirs"


def test_an_account_that_someone_else_has_applied_stays(site):
    for account in ("first", "second"):
        site.converge(running_as("deployment", serviceAccountName=account))
    theirs = item("apps/v1", "Deployment", "web", spec={"template": {"spec": {"serviceAccountName": "theirs"}}})
    options = ("--server-side", "--force-conflicts", "--field-manager=argo", "--validate=false", "--filename=-")
    site.api.kubectl("apply", f"--namespace={site.name}", *options, stdin=json.dumps(theirs))
    site.converge(running_as("deployment", serviceAccountName="second"))
    assert account_of(site, "deployment") == "theirs"


def test_a_pod_template_that_is_a_list_gets_the_servers_refusal(site):
    site.converge(web())
    mistyped = web()
    mistyped["spec"]["template"]["spec"] = [mistyped["spec"]["template"]["spec"]]
    with pytest.raises(Problem):
        site.plan(mistyped)
