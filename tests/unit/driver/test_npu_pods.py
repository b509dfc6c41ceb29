"""Which pods a cluster completes, and the pod that `apply` shows and `verify` tries."""

import pytest
import yaml

from provision.cluster.plugins.plugin_utils.addons import addons
from provision.cluster.plugins.plugin_utils.addons.npu_admission import MUTATING_API, POLICY
from provision.engine.advice import advise
from provision.engine.phases import verify
from provision.findings import Finding
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.steps import Step

PLUGIN = """
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin-daemonset, namespace: kube-system}
spec:
  template:
    metadata: {labels: {}}
    spec:
      nodeSelector: {}
      volumes: []
      containers: [{name: plugin, image: plugin, volumeMounts: [], args: [device-plugin -volcanoType=true]}]
"""
MUTATING, VALIDATING = "MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"
A2 = {"accelerator-type": "module-910b-8"}


def equip(fleet, *kinds, mutating=True):
    for name, kind in zip(("w1", "w2"), kinds, strict=False):
        fleet.equip(name, kind)
        fleet.settle(name)
    fleet.m1["cluster"]["api_versions"] = ["v1", *([MUTATING_API] if mutating else [])]
    return fleet


def policies(fleet):
    (fleet.folder / "plugin.yaml").write_text(PLUGIN)
    want = fleet.desired.addons["mindcluster"] | {"manifests": [{"path": str(fleet.folder / "plugin.yaml")}]}
    return {item["kind"]: item for item in addons.objects(want, {}) if item["kind"].endswith("Policy")}


def advice(fleet, **parts):
    outcome = Outcome("apply", **parts)
    advise(outcome, *fleet.observe(), Options("apply", fleet.folder / "env.conf"))
    return outcome


def shown(fleet, **parts):
    """The scheduler, selector and annotations of each pod, read from the text that a user would paste."""
    texts = [line.split("\n", 1)[1].removesuffix("EOF") for line in advice(fleet, **parts).next if "<<'EOF'" in line]
    return [
        (pod["spec"].get("schedulerName"), pod["spec"].get("nodeSelector"), pod["metadata"].get("annotations"))
        for pod in map(yaml.safe_load, texts)
    ]


@pytest.mark.parametrize(
    ("version", "kinds"), [("1.34", [MUTATING, VALIDATING]), ("1.30", [VALIDATING]), ("1.29", []), ("1.23", [])]
)
def test_the_run_that_founds_a_cluster_installs_the_policies_of_its_release(bare, version, kinds):
    bare.equip("w1", "a2")
    assert list(policies(bare.set(K8S_VERSION=version))) == kinds


def test_a_cluster_that_exists_gets_only_the_policies_that_it_serves(built):
    assert list(policies(equip(built, "a2", mutating=False))) == [VALIDATING]
    built.m1["cluster"]["api_versions"].append(MUTATING_API)
    assert list(policies(built)) == [MUTATING, VALIDATING]


def test_a_plugin_that_takes_no_orders_from_volcano_needs_no_policy(built):
    assert policies(equip(built, "a2").set(VOLCANO="no")) == {}
    (built.folder / "patches").mkdir()
    (built.folder / "patches/plugin.yaml").write_text(PLUGIN.replace("=true", "=false"))
    assert policies(built.set(VOLCANO="", ADDON_PATCHES="patches")) == {}


@pytest.mark.parametrize(
    "silence",
    [lambda fleet: fleet.parts.pop("w2"), lambda fleet: fleet.w2["ascend_driver"].update(hung=True, devices=[])],
)
def test_a_node_that_cannot_be_seen_changes_no_policy(built, silence):
    before = policies(equip(built, "a2", "a3"))
    built.deploy("mindcluster", "volcano")
    silence(built)
    assert policies(built) == before


def test_apply_shows_plain_pods_where_they_run(built):
    assert shown(equip(built, "a2", "nvidia")) == [(None, None, None)] * 2
    limits = [pod["spec"]["containers"][0]["resources"]["limits"] for pod in advice(built).extra["example_pods"]]
    assert limits == [{"huawei.com/Ascend910": 1}, {"nvidia.com/gpu": 1}]


def test_among_several_kinds_each_pod_selects_its_own(built):
    assert shown(equip(built, "a2", "a3")) == [(None, A2, None), (None, {"accelerator-type": "module-a3-16"}, None)]


def test_where_nothing_completes_it_the_pod_has_every_field(built):
    assert shown(equip(built, "a2", "a2", mutating=False)) == [("volcano", A2, {POLICY: "chip8-node8"})]


def test_no_pod_is_shown_before_its_node_has_joined_or_after_an_error(bare):
    bare.equip("w1", "a2")
    steps = [Step("m1", "control_plane", state="done")]
    assert shown(bare, steps=steps) == []
    steps.append(Step("w1", "join", state="done"))
    assert len(shown(bare, steps=steps)) == 1
    assert shown(bare, steps=steps, findings=[Finding("cluster-not-ready", "error", None, "")]) == []


def tried(fleet):
    device = verify.trials(*fleet.observe(), {"w1"})[0]["devices"]["w1"]
    return device["scheduler"], device["selector"], device["annotations"]


def test_verify_tries_the_plain_pod_where_that_must_run(built):
    assert tried(equip(built, "a3")) == ("default-scheduler", {"kubernetes.io/hostname": "w1"}, {})


def test_verify_names_the_policy_and_block_of_a_950_superpod(built):
    built.host_vars("w1", "ASCEND_CHIP: '950'\nACCELERATOR_TYPE: 950-SuperPod-Atlas-8\n")
    scheduler, _, annotations = tried(equip(built, "a2", mutating=False))
    assert (scheduler, annotations) == ("volcano", {POLICY: "chip8-node8-ra64-sp", "sp-block": "1"})
