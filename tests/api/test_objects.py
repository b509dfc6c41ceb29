"""Add-ons on real API servers."""

import json
from pathlib import Path

import pytest
import yaml

from lab import manifests
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import cluster
from provision.cluster.plugins.module_utils.kube.addons import objects, prerequisites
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
    assert [Kubectl.given(want).is_direct for want in wants] == [True, False]
    direct, by_kubectl = (objects.diff(objects.observe(one), one) for one in wants)
    assert (direct, len(direct)) == (by_kubectl, 1)


def test_calico_gains_typha_before_its_nodes_use_it_and_then_leaves_the_mesh(api, monkeypatch):
    def calico(name, **settings):
        path = need(manifests.calico(api.minor, name), "Calico's real manifest")
        return {
            "name": "calico",
            "objects": addons.objects(SETTINGS | settings | {"manifest": {"path": str(path)}}, {}),
        }

    def uses_typha():
        return "TYPHAK8SSERVICENAME" in api.kubectl("get", "daemonset/calico-node", "-n", "kube-system", "-o", "yaml")

    api.converge(objects, **calico("calico"))
    grown = calico("calico-typha", typha_replicas=1, routes="both")
    monkeypatch.setattr(prerequisites, "SECONDS", 0)
    with pytest.raises(Problem, match="calico-typha had no ready pod"):
        api.converge(objects, **grown)
    assert not uses_typha()

    # No controller runs here.
    path, kubectl = "/apis/apps/v1/namespaces/kube-system/deployments/calico-typha", Kubectl.given(api.access)
    ready = kubectl.get(path) | {"status": {"replicas": 1, "readyReplicas": 1}}
    api.kubectl("replace", "--raw", f"{path}/status", "-f", "-", stdin=json.dumps(ready))
    api.converge(objects, **grown)
    assert uses_typha()
    assert cluster._bgp(kubectl) == {"bgp_peers": ["provision-route-reflectors"]}

    api.converge(objects, **calico("calico-typha", typha_replicas=3, routes="reflectors"))
    assert cluster._bgp(kubectl)["bgp_mesh"] is False
    peering = kubectl.get("/apis/crd.projectcalico.org/v1/bgppeers/provision-route-reflectors")["spec"]
    assert (peering["nodeSelector"], peering["peerSelector"]) == ("all()", "has(provision.cluster/route-reflector)")
    typha = kubectl.get(path)["spec"]
    assert (typha["replicas"], typha["template"]["spec"]["tolerations"][-1]) == (3, {"operator": "Exists"})
    api.converge(objects, **calico("calico"))
