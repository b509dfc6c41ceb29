"""STORAGE, EXTRA_SCHEDULERS and EXTRA_MANIFESTS, from env.conf to real API servers."""

import base64
import json
import subprocess
from pathlib import Path

import pytest
import yaml

from lab import manifests, programs
from lab.oci import free_port
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.core.system import wait_until
from provision.cluster.plugins.module_utils.inspection import trial_claim
from provision.cluster.plugins.module_utils.kube import cluster, trial_pods
from provision.cluster.plugins.module_utils.kube.addons import objects
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.cluster.plugins.plugin_utils.addons import addons
from tests.support import need
from tests.unit.driver.fleets import Fleet

NFS = {"STORAGE": "nfs", "NFS_SERVER": "nfs.example.com", "NFS_SHARE": "/export"}
VOLUME = """
apiVersion: v1
kind: PersistentVolume
metadata: {name: data, annotations: {pv.kubernetes.io/provisioned-by: rancher.io/local-path}}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}, storageClassName: local-path}
"""
OWN = """
apiVersion: example.com/v1
kind: Job
metadata: {name: first}
spec: {size: 1}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: jobs.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Job, plural: jobs}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader, namespace: misplaced}}
---
{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: team}, stringData: {since: 2024-01-01}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: own}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""


@pytest.fixture
def chosen(api, tmp_path):
    """Gives a role's settings and objects, as the driver resolves them from what the server holds now."""

    def choose(role, **settings):
        fleet = Fleet("built-1.34", tmp_path).runs_version(programs.RELEASES[api.minor]).set(**settings)
        fleet.m1["cluster"] |= cluster.site_addons(Kubectl.given(api.access))
        want = fleet.desired.addons.get(role)
        paths = [one["urls"][0].split("/", 3)[3] for one in addons.files(want or {})]
        local = [{"path": str(need(manifests.storage()[path], "The provisioner's manifest"))} for path in paths]
        return want and want | {"objects": addons.objects(want | {"manifests": local}, {})}

    return choose


def get(api, *what):
    return json.loads(api.kubectl("get", *what, "-o", "json"))


def classes(api):
    return {item["metadata"]["name"]: cluster.is_default(item) for item in get(api, "storageclasses")["items"]}


def test_a_provisioner_is_repaired_and_goes_only_after_its_volumes(api, chosen):
    api.converge(objects, **chosen("storage", STORAGE="local-path"))
    config = ("configmap", "local-path-config", "-n", "local-path-storage")
    api.kubectl("patch", *config, "-p", json.dumps({"data": {"helperPod.yaml": None}}))
    api.converge(objects, **chosen("storage", STORAGE="local-path"))
    assert "registry.lab:5000/library/busybox:1.36.1-musl" in get(api, *config)["data"]["helperPod.yaml"]

    api.kubectl("create", "--validate=false", "-f", "-", stdin=VOLUME)
    assert "free volume data" in trial_claim.risk(Kubectl.given(api.access), "local-path")
    assert api.plan(objects, **chosen("storage")) == []
    api.converge(objects, **chosen("storage", **NFS))
    assert classes(api) == {"local-path": True, "nfs-csi": False}

    api.kubectl("patch", "pv", "data", "-p", json.dumps({"metadata": {"finalizers": None}}))
    api.kubectl("delete", "pv", "data")
    api.converge(objects, **chosen("storage", **NFS | {"NFS_SHARE": "/moved"}))
    assert (classes(api), get(api, "sc", "nfs-csi")["parameters"]["share"]) == ({"nfs-csi": True}, "/moved")
    assert {tuple(change.consent) for change in api.converge(objects, **chosen("storage"))} == {("remove-addon",)}
    assert (classes(api), chosen("storage")) == ({}, None)


def test_the_trials_claim_is_accepted_and_removed(api):
    kubectl = Kubectl.given(api.access)
    kubectl.attempt("create", "serviceaccount", "default", "-n", "kube-system")
    with trial_pods.trial(kubectl, "claim", "busybox") as trial:
        trial.create(trial_claim.items(trial, "local-path", ["m1", "w1"]))
        assert trial_claim.outcome(kubectl, trial) == (False, "")
    # No controller is here to take its finalizer off.
    assert "deletionTimestamp" in get(api, "pvc", trial.name, "-n", "kube-system")["metadata"]


def token(api, account):
    path = f"/api/v1/namespaces/kube-system/serviceaccounts/{account}/token"
    request = json.dumps({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}})
    return json.loads(api.kubectl("create", "--raw", path, "-f", "-", stdin=request))["status"]["token"]


def test_the_real_scheduler_binds_a_pod_with_the_rights_that_it_gets(api, chosen, tmp_path):
    name, admin = "extra-scheduler-packer", Path(api.access["kubeconfig"])
    (tmp_path / "packer.yaml").write_text(
        "name: packer\nprofile: {pluginConfig: [{name: NodeResourcesFit,\n"
        "  args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 1}]}}}]}"
    )
    api.converge(objects, **chosen("extra_schedulers", EXTRA_SCHEDULERS="packer.yaml"))
    kubeconfig, own, log = yaml.safe_load(admin.read_text()), admin.with_name("packer"), tmp_path / "log"
    kubeconfig["users"][0]["user"] = {"token": token(api, name)}
    own.write_text(json.dumps(kubeconfig))
    text = get(api, "configmap", name, "-n", "kube-system")["data"]["config.yaml"]
    (tmp_path / "config.yaml").write_text(f"{text}clientConnection: {{kubeconfig: {own}}}\n")

    kubectl, room = Kubectl.given(api.access), {"cpu": "1", "memory": "1Gi", "pods": "10"}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "packed"}, "status": {"allocatable": room}}
    command = [programs.kubernetes(api.minor) / "kube-scheduler", f"--config={tmp_path}/config.yaml"]
    command += [f"--{use}-kubeconfig={own}" for use in ("authentication", "authorization")]
    command += ["--bind-address=127.0.0.1", f"--secure-port={free_port()}"]
    kubectl.attempt("create", "serviceaccount", "default", "-n", "kube-system")
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            with trial_pods.trial(kubectl, "packer", "busybox") as trial:
                trial.create([node, trial.pod("pod", schedulerName="packer")])
                pod = trial.watch({"pod": trial_pods.placed}, 120)["pod"]
        finally:
            process.kill()
            api.kubectl("delete", "node", "packed", "--ignore-not-found")
    assert trial_pods.placed(pod) and "forbidden" not in log.read_text(), log.read_text()[-3000:]
    assert "Forbidden" in Kubectl(str(own), api.access["kubectl"]).attempt("get", "secrets").stderr

    api.converge(objects, **chosen("extra_schedulers"))
    assert name not in api.kubectl("get", "clusterrolebindings,rolebindings,deployments", "-A", "-o", "name")


def test_a_users_folder_is_applied_changed_and_removed_but_not_its_data(api, chosen, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/all.yaml").write_text(OWN)
    api.kubectl("create", "service", "clusterip", "saved", "--tcp=80")
    api.kubectl("create", "job", "saved", "--image=busybox")
    (tmp_path / "own/saved.yml").write_text(api.kubectl("get", "service/saved", "job/saved", "-o", "yaml"))
    api.kubectl("delete", "service/saved", "job/saved")
    api.converge(objects, **chosen("extra_manifests", EXTRA_MANIFESTS="own"))
    assert base64.b64decode(get(api, "secret", "own", "-n", "team")["data"]["since"]) == b"2024-01-01"

    (tmp_path / "own/all.yaml").write_text(OWN.replace("size", "count"))
    api.converge(objects, **chosen("extra_manifests", EXTRA_MANIFESTS="own"))
    assert get(api, "jobs.example.com", "first")["spec"] == {"count": 1}

    assert {change.target for change in api.converge(objects, **chosen("extra_manifests"))} == {
        "Job.example.com default/first",
        "ClusterRole reader",
        "Secret team/own",
        "Service default/saved",
        "Job default/saved",
    }
    kept = get(api, "crd/jobs.example.com", "namespace/team", "pvc/own")["items"]
    assert not any("deletionTimestamp" in item["metadata"] for item in kept)


def test_what_was_there_before_needs_consent_and_is_never_deleted(api, chosen, tmp_path):
    api.kubectl("create", "configmap", "earlier", "--from-literal=a=theirs")
    (tmp_path / "a.yaml").write_text("{apiVersion: v1, kind: ConfigMap, metadata: {name: earlier}, data: {a: ours}}")
    (change,) = api.converge(objects, **chosen("extra_manifests", EXTRA_MANIFESTS="a.yaml"))
    assert (change.consent, chosen("extra_manifests")) == (["operator-setting"], None)


def test_an_object_whose_crd_has_gone_does_not_stop_its_removal(api, chosen, tmp_path):
    (tmp_path / "a.yaml").write_text("---".join(OWN.replace("example.com", "gone.example").split("---")[:3]))
    api.converge(objects, **chosen("extra_manifests", EXTRA_MANIFESTS="a.yaml"))
    api.kubectl("delete", "crd", "jobs.gone.example")
    assert wait_until(lambda: "gone.example" not in api.kubectl("get", "--raw", "/apis"), 30)
    api.converge(objects, **chosen("extra_manifests"))
    assert not api.kubectl("get", "clusterrole", "reader", "--ignore-not-found")


def test_a_kind_that_its_version_lacks_is_refused(api, chosen, tmp_path):
    (tmp_path / "a.yaml").write_text("{apiVersion: v1, kind: Deployment, metadata: {name: a}}")
    with pytest.raises(Problem, match="serves no Deployment in v1"):
        api.plan(objects, **chosen("extra_manifests", EXTRA_MANIFESTS="a.yaml"))
