"""Add-ons on real API servers."""

from pathlib import Path

import yaml

from lab import manifests
from provision.cluster.plugins.module_utils.kube.addons import objects
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.cluster.plugins.plugin_utils.addons import addons
from tests.support import need

SETTINGS = {
    "name": "calico",
    "cache": "",
    "proxy": {},
    "ca_bundle": "",
    "images": {"node": "mirror.example/node:1"},
    "pod_cidr": "10.244.0.0/16",
    "autodetection": "interface=enp.*",
    "mtu": 0,
}


def item(kind, name, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name} | fields.pop("metadata", {}), **fields}


def test_calico_is_accepted_and_its_drift_is_repaired(api):
    path = need(manifests.calico(api.minor), "Calico's real manifest")
    wanted = addons.objects(SETTINGS | {"manifest": {"path": str(path)}}, {})
    api.converge(objects, name="calico", objects=wanted)
    edit = ("set", "env", "daemonset/calico-node", "-n", "kube-system", "-c", "calico-node")
    api.kubectl(*edit, "IP_AUTODETECTION_METHOD=first-found", "THEIRS=kept")
    api.kubectl("delete", "serviceaccount", "calico-node", "-n", "kube-system")

    created, updated = api.converge(objects, name="calico", objects=wanted)
    assert created.summary == "Create ServiceAccount kube-system/calico-node"
    assert (updated.target, updated.consent) == ("DaemonSet kube-system/calico-node", ["addon-restart"])
    assert {"IP_AUTODETECTION_METHOD=interface=enp.*", "THEIRS=kept"} <= set(api.kubectl(*edit, "--list").splitlines())


def test_only_our_own_objects_are_pruned_and_never_a_namespace(api):
    inside = {"namespace": "pruned"}
    api.converge(
        objects, name="pruned", objects=[item("Namespace", "pruned"), item("ConfigMap", "old", metadata=inside)]
    )
    api.kubectl("create", "configmap", "theirs", "-n", "pruned")
    api.converge(objects, name="pruned", objects=[item("ConfigMap", "new", metadata=inside)])
    assert api.kubectl("get", "configmaps", "-n", "pruned", "-o", "name").split() == [
        "configmap/new",
        "configmap/theirs",
    ]


def test_a_secrets_content_is_in_no_diff(api):
    def secret(value):
        return [item("Secret", "login", metadata={"namespace": "default"}, data={"password": value})]

    api.converge(objects, name="login", objects=secret("b25l"))
    (change,) = api.converge(objects, name="login", objects=secret("dHdv"))
    assert change.diff == ""


def test_a_kubeconfig_that_only_kubectl_can_use_shows_the_same(api, tmp_path):
    item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "both", "namespace": "default"}}
    api.converge(objects, name="both", objects=[item | {"data": {"key": "1"}}])
    special = yaml.safe_load(Path(api.access["kubeconfig"]).read_text())
    special["clusters"][0]["cluster"]["tls-server-name"] = "127.0.0.1"
    (tmp_path / "special").write_text(yaml.safe_dump(special))
    want = api.access | {"name": "both", "objects": [item | {"data": {"key": "2"}}]}
    wants = want, want | {"kubeconfig": str(tmp_path / "special")}
    assert [Kubectl.given(want).reads_directly for want in wants] == [True, False]
    direct, by_kubectl = (objects.diff(objects.observe(one), one) for one in wants)
    assert (direct, len(direct)) == (by_kubectl, 1)
