import json
from pathlib import Path

import pytest

from lab import manifests
from provision import catalogue
from provision.checks.extra_manifests import refusals
from provision.cluster.plugins.plugin_utils.addons import addons
from provision.cluster.plugins.plugin_utils.artifacts import downloads
from provision.engine.phases import verify
from provision.findings import UsageError
from provision.resolve.needs import Needs
from tests.support import need
from tests.unit.driver.fleets import failure
from tests.unit.driver.test_bundled import pack

HELPER = "registry.lab:5000/library/busybox:1.36.1-musl"
NFS = {"STORAGE": "nfs", "NFS_SERVER": "nfs.example.com", "NFS_SHARE": "/export"}


def give_class(fleet, name, provisioner="example.com/theirs", default=True):
    fleet.m1["cluster"]["storage_classes"] = {name: {"provisioner": provisioner, "default": default, "ours": False}}


def item(version, kind, **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, **fields}


def test_a_role_runs_only_for_its_key_or_its_leftovers(built):
    assert list(built.desired.addons) == ["calico"]
    built.m1["cluster"]["ledgers"] = {"storage": [], "extra-schedulers": ["x"], "extra-manifests": ["x"]}
    _, *leftovers = built.desired.addons.values()
    assert [addons.objects(want, {}) for want in leftovers] == [[], []]


@pytest.mark.parametrize("keys", [{"STORAGE": "local-path"}, NFS])
def test_the_real_manifests_use_only_our_images_and_kubelets_real_folder(bare, keys):
    want = bare.set(DATA_DIR="/data", **keys).desired.addons["storage"]
    paths = [need(manifests.storage()[one["urls"][0].split("/", 3)[3]], "The manifest") for one in want["manifests"]]
    assert list(map(downloads.sha256, paths)) == [one["sha256"] for one in want["manifests"]]
    text = json.dumps(addons.objects(want | {"manifests": [{"path": str(path)} for path in paths]}, {}))
    assert not any(word in text for word in ("docker.io", "registry.k8s.io", "/var/lib/kubelet", "nfs-server"))
    assert all(image in text for image in want["images"].values())
    assert ("/data/kubelet/pods" in text) == (keys is NFS)


def test_the_helper_is_on_every_node_and_in_the_bundle(bare):
    assert all(HELPER in node.settings["images"]["images"] for node in bare.set(STORAGE="local-path").desired.nodes)
    bare.w1["probes"][HELPER] = failure("missing")
    assert bare.found("storage-helper-image-missing") == [("error", "w1")]
    needs = Needs(bare.config, catalogue.release("1.34"))
    assert len([image for image in needs.images() if image.part == "storage"]) == 2
    assert any(file["urls"][0].endswith("local-path-storage.yaml") for file in needs.files("x86_64"))
    names = pack(bare).node("w1").settings["images"]["images"]
    assert (bare.findings(), len(names)) == ([], len(set(names)))


def test_a_member_that_lost_the_helper_gets_it_back(built):
    built.m1["images"]["containerd"].append(HELPER)
    assert built.set(STORAGE="local-path").found("storage-helper-image-missing") == [
        ("warning", w) for w in ("w1", "w2")
    ]


@pytest.mark.parametrize(
    ("name", "default", "ours"), [("a", False, "default"), ("a", True, "plain"), ("local-path", False, "none")]
)
def test_someone_elses_class_is_kept(built, name, default, ours):
    give_class(built, name, default=default)
    assert built.set(STORAGE="local-path").desired.addons["storage"]["class"] == ours


def test_a_default_class_among_the_users_manifests_is_kept_before_it_exists(bare):
    metadata = {"name": "fast", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    (bare.folder / "a.json").write_text(json.dumps(item("storage.k8s.io/v1", "StorageClass", metadata=metadata)))
    assert bare.set(STORAGE="local-path", EXTRA_MANIFESTS="a.json").desired.addons["storage"]["class"] == "plain"


def test_someone_elses_provisioner_is_left_alone_and_still_verified(built):
    built.m1["cluster"]["deployments"]["theirs/local-path-provisioner"] = {"ours": False, "image": "theirs"}
    give_class(built, "standard", "rancher.io/local-path")
    assert built.set(STORAGE="local-path").found("addon-foreign") == [("warning", None)]
    assert "storage" not in built.desired.addons
    assert verify.trials(*built.observe(), {"m1"})[0]["storage_class"] == "standard"


def test_a_lost_class_fails_verify_with_no_pod(built):
    settings, (one,) = verify.trials(*built.set(STORAGE="local-path").observe(), {"m1"})
    assert ("storage_class" in settings, verify.finding(one, built.desired).id) == (False, "storage-provisioner-broken")


def test_volumes_keep_their_provisioner_and_are_named(built):
    built.m1["cluster"] |= {"ledgers": {"storage": ["StorageClass nfs-csi"]}, "volumes": {"nfs.csi.k8s.io": ["pv"]}}
    assert (built.finding("storage-in-use").evidence, built.desired.addons["storage"]["keep"]) == ("pv", ["*nfs*"])


def test_nfs_needs_one_folder_for_kubelet(bare):
    bare.host_vars("w1", "DATA_DIR: /data")
    assert bare.set(**NFS).found("storage-kubelet-dirs-differ") == [("error", None)]


@pytest.mark.parametrize(
    ("keys", "text", "complaint"),
    [
        ({"STORAGE": "nfs"}, "", "needs NFS_SERVER and NFS_SHARE"),
        ({"EXTRA_MANIFESTS": "absent"}, "", "is no file or folder"),
        ({"EXTRA_SCHEDULERS": "a.yaml"}, "name: [", "line 1 is not valid YAML"),
        ({"EXTRA_SCHEDULERS": "a.yaml"}, "", "does not describe one"),
        ({"EXTRA_SCHEDULERS": "a.yaml"}, "{name: a, imag: b}", "imag"),
        ({"EXTRA_SCHEDULERS": "a.yaml"}, "name: default-scheduler", "another scheduler's"),
        ({"EXTRA_SCHEDULERS": "a.yaml,a.yaml"}, "name: a", "two schedulers named a"),
    ],
)
def test_mistakes_show_before_any_node_is_contacted(bare, keys, text, complaint):
    (bare.folder / "a.yaml").write_text(text)
    with pytest.raises(UsageError, match=complaint):
        bare.set(**keys).observe()


CRD = item(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    spec={"group": "example.com", "versions": [{"name": "v1", "served": True}]},
)


@pytest.mark.parametrize(
    ("own", "minor", "ours", "served", "ids"),
    [
        (item("policy/v1beta1", "PodDisruptionBudget"), 24, [], None, []),
        (item("policy/v1beta1", "PodDisruptionBudget"), 25, [], None, ["removed-api-version"]),
        (item("storage.k8s.io/v1beta1", "CSIStorageCapacity"), 23, [], None, []),
        (item("example.com/v1", "Widget"), 34, [], ["v1"], ["removed-api-version"]),
        (item("example.com/v1", "Widget"), 34, [CRD], ["v1"], []),
        (item("v1", "Service"), 34, [item("v1", "Service")], ["v1"], ["manifest-conflict"]),
    ],
)
def test_what_the_cluster_cannot_take_is_refused(own, minor, ours, served, ids):
    assert [one.id for one in refusals([(Path("a.yaml"), own)], ours, minor, served)] == ids
