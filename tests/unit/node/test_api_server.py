"""The API server's flags: at the founding, on a running master, and through an upgrade."""

import json
from types import SimpleNamespace

import pytest
import yaml

from provision.cluster.plugins.module_utils.core import files, yaml_text
from provision.cluster.plugins.module_utils.kube import static_pods
from provision.cluster.plugins.module_utils.kubeadm import (
    api_manifest,
    api_restart,
    api_server,
    audit,
    kubeadm_documents,
)
from provision.cluster.plugins.module_utils.kubeadm.api_flags import CRI_DOCKERD_STREAMS, MUTATING_POLICIES
from provision.cluster.plugins.module_utils.lifecycle import kubeadm_upgrade
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import consents, refusal
from tests.unit.node.test_kubeadm import WANT as FOUNDING

GATE, API = "MutatingAdmissionPolicy=true", "admissionregistration.k8s.io/v1beta1=true"
WANT = with_texts({"version": "1.34.3", "features": [MUTATING_POLICIES]}, "api_server")
MANIFEST = """\
spec:
  containers:
  - command:
    - kube-apiserver
    # For the audit.
    - "--feature-gates=Theirs=true"
    image: registry.example/kube-apiserver:v1.34.3
"""
CONFIG = """\
apiServer:
  extraArgs:
  - name: feature-gates
    value: Theirs=true
  - {name: audit-log-maxage, value: "30"}
apiVersion: kubeadm.k8s.io/v1beta4
kubernetesVersion: "v1.34.3"
"""
POLICIES = "/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies"


class Master:
    """Stands in for a kubelet that runs what the manifest says, and for the API server that it runs."""

    def __init__(self, manifest):
        self.manifest, self.config, self.fails_on, self.replaced = manifest, CONFIG, "nothing", []
        self.masters, self.running, self.is_direct = 1, 1, False
        manifest.write_text(MANIFEST)

    def complaint(self, timeout=0):
        return "connection refused" if self.fails_on in self.manifest.read_text() else ""

    def get(self, path, timeout=0):
        return {"metadata": {"name": "npus"}} if POLICIES in path else {"data": {"ClusterConfiguration": self.config}}

    def listing(self, path, summarise):
        assert path.endswith("/endpoints?fieldSelector=metadata.name=kubernetes")
        addresses = [{"ip": f"198.51.100.1{n}"} for n in range(self.running)]
        endpoints = {"metadata": {"name": "kubernetes"}, "subsets": [{"addresses": addresses}]}
        return SimpleNamespace(summaries=[summarise(endpoints)], version=None)

    def items(self, path):
        if path.startswith("/api/v1/nodes"):
            return [{"metadata": {"name": f"m{n}"}} for n in range(self.masters)]
        return [self.get(path)] if path == POLICIES else []

    def run(self, verb, *arguments, stdin):
        if verb == "replace":
            self.replaced.append(arguments[0])
        else:
            self.config = json.loads(stdin)["data"]["ClusterConfiguration"]

    @property
    def stored(self):
        return {flag["name"]: flag["value"] for flag in yaml.safe_load(self.config)["apiServer"]["extraArgs"]}


@pytest.fixture
def master(monkeypatch, tmp_path, tool):
    tool("journalctl", "echo 'Error: unknown flag'")
    master = Master(tmp_path / "kube-apiserver.yaml")
    monkeypatch.setattr(api_restart, "SECONDS", 0)
    monkeypatch.setattr(api_restart, "_running", lambda: [api_restart.in_manifest(master.manifest.read_text())])
    for module in (api_server, api_restart, kubeadm_upgrade):
        monkeypatch.setattr(module, "API_MANIFEST", str(master.manifest))
        monkeypatch.setattr(module, "Kubectl", lambda: master)
    return master


def due(want=WANT):
    return api_server.diff(api_server.observe(), want)


def converge():
    api_server.apply(api_server.observe(), WANT, due())


@pytest.mark.parametrize(
    ("version", "flags"),
    [
        ("1.33.4", {}),
        ("1.34.3", {"feature-gates": GATE, "runtime-config": API}),
        ("1.35.0", {"feature-gates": GATE, "runtime-config": API}),
        ("1.36.3", {"feature-gates": "ExtendWebSocketsToKubelet=false"}),
    ],
)
def test_a_cluster_is_founded_with_the_flags_of_its_release(version, flags):
    want = FOUNDING | {"version": version, "api_features": [MUTATING_POLICIES, CRI_DOCKERD_STREAMS], "protections": []}
    given = kubeadm_documents.for_init(want)[1].get("apiServer", {}).get("extraArgs", [])
    assert {flag["name"]: flag["value"] for flag in given} == flags


def test_a_running_master_gets_them_with_consent_beside_the_operators(master):
    assert consents(due()) == ["api-restart"]
    converge()
    ours = f"    - --runtime-config={API}\n    - --feature-gates={GATE}\n"
    assert master.manifest.read_text() == MANIFEST.replace("    # For", f"{ours}    # For")
    assert master.stored == {"audit-log-maxage": "30", "feature-gates": f"Theirs=true,{GATE}", "runtime-config": API}
    assert due() == []


def test_the_last_api_server_of_several_masters_is_not_restarted(master):
    master.masters = 3
    assert refusal(converge)["id"] == "api-server-down"
    assert (master.manifest.read_text(), master.config) == (MANIFEST, CONFIG)
    master.running = 2
    converge()
    assert due() == []


def test_nor_by_a_run_that_follows_an_interrupted_way_back(master):
    master.masters = 3
    files.save_record(api_restart.NOTE, {"earlier": MANIFEST})
    assert "No other master" in refusal(converge)["message"]
    assert master.manifest.read_text() == MANIFEST


def test_a_manifest_on_one_line_gets_them_too(master):
    master.manifest.write_text(json.dumps(yaml.safe_load(MANIFEST)))
    converge()
    assert static_pods.flags(yaml_text.load(master.manifest.read_text()))["feature-gates"] == [GATE, "Theirs=true"]


def test_a_server_that_does_not_come_up_gets_its_manifest_back(master):
    master.fails_on = GATE
    problem = refusal(converge)
    assert problem["message"].endswith("back in place, and it runs.")
    assert "unknown flag" in problem["evidence"]
    assert (master.manifest.read_text(), master.config, files.load_record(api_restart.NOTE)) == (MANIFEST, CONFIG, {})


def test_a_run_that_was_cut_short_still_knows_the_way_back(master, monkeypatch):
    master.fails_on = GATE
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(api_restart, "_comes_up", lambda *flags: 1 / 0)
        converge()
    assert consents(due()) == []
    refusal(converge)
    assert master.manifest.read_text() == MANIFEST


def test_the_server_that_is_being_replaced_does_not_count_as_up(master, monkeypatch):
    monkeypatch.setattr(api_restart, "_running", lambda: [api_restart.in_manifest(MANIFEST)])
    assert refusal(converge)["id"] == "api-server-down"


def test_what_the_operator_turned_off_stays_off(master):
    master.manifest.write_text(MANIFEST.replace("Theirs=true", "MutatingAdmissionPolicy=false"))
    assert due() == []


def test_no_server_gets_the_flags_of_the_release_that_an_upgrade_is_about_to_bring(master):
    master.manifest.write_text(MANIFEST.replace("1.34.3", "1.33.4"))
    assert due() == []


def test_an_upgrade_adds_flags_and_drops_each_gate_in_time(master):
    def upgrade(version, features):
        kubeadm_upgrade._prepare_the_cluster({"version": version, "api_features": features})
        return master.stored["feature-gates"]

    assert upgrade("1.35.0", None) == "Theirs=true"
    assert master.replaced == [f"--raw={POLICIES}/npus"]
    assert upgrade("1.35.0", [MUTATING_POLICIES]) == f"Theirs=true,{GATE}"
    assert upgrade("1.36.0", [CRI_DOCKERD_STREAMS]) == "Theirs=true,ExtendWebSocketsToKubelet=false"
    assert upgrade("1.37.0", []) == "Theirs=true,ExtendWebSocketsToKubelet=false"
    assert upgrade("1.38.0", []) == "Theirs=true"


@pytest.mark.parametrize("version", ["1.23.17", "1.34.3"])
def test_settings_that_name_no_protections_found_a_cluster_with_both(version):
    server = kubeadm_documents.for_init(FOUNDING | {"version": version})[1]["apiServer"]
    given = server["extraArgs"]
    if version != "1.23.17":
        given = {flag["name"]: flag["value"] for flag in given}
    assert given["encryption-provider-config"] == "/etc/kubernetes/pki/provision-encryption.yaml"
    assert (given["audit-log-maxsize"], given["audit-log-maxbackup"]) == ("100", "5")
    assert given["audit-log-path"].startswith(server["extraVolumes"][0]["mountPath"])


WITH_VOLUMES = f"""\
{MANIFEST}    volumeMounts:
      - mountPath: /etc/kubernetes/pki
        name: k8s-certs
  volumes:
  - hostPath: {{path: /etc/kubernetes/pki}}
    name: k8s-certs
"""


@pytest.mark.parametrize("text", [WITH_VOLUMES, MANIFEST, json.dumps(yaml.safe_load(WITH_VOLUMES))])
def test_the_logs_folder_is_mounted_in_any_layout_and_once(text):
    edited = api_manifest.with_volume(text, audit.VOLUME)
    spec = yaml.safe_load(edited)["spec"]
    assert spec["containers"][0]["volumeMounts"][0] == {"mountPath": audit.FOLDER, "name": spec["volumes"][0]["name"]}
    assert spec["volumes"][0]["hostPath"] == {"path": audit.FOLDER, "type": "DirectoryOrCreate"}
    assert len(spec["volumes"]) == 1 + ("k8s-certs" in text)
    assert ("# For the audit." in edited) == (text == WITH_VOLUMES)
    assert api_manifest.with_volume(edited, audit.VOLUME) == edited


def test_the_operators_own_bound_on_the_log_stays(master, monkeypatch):
    monkeypatch.setattr(audit, "write_policy", lambda texts: None)
    want = WANT | {"audit": True}
    master.manifest.write_text(MANIFEST.replace("    # For the audit.", "    - --audit-log-maxsize=7"))
    api_server.apply(api_server.observe(), want, due(want))
    flags = static_pods.flags(yaml_text.load(master.manifest.read_text()))
    assert (flags["audit-log-maxsize"], flags["audit-log-maxbackup"]) == (["7"], ["5"])


@pytest.mark.parametrize("role", ["control_plane", "join"])
def test_every_role_that_starts_an_api_server_brings_the_same_audit_policy(role):
    policy = audit.policy_in(with_texts({}, role)["texts"])
    assert policy == audit.policy_in(WANT["texts"])
    assert {rule["level"] for rule in yaml.safe_load(policy)["rules"]} == {"Metadata", "None"}


def test_another_clusters_api_server_on_the_master_is_not_taken_for_ours():
    manifest = {"advertise-address": ["198.51.100.11"], "etcd-servers": ["https://$(HOST):2379"]}
    assert api_restart.is_same_server(manifest | {"etcd-servers": ["https://m1:2379"]}, manifest)
    assert not api_restart.is_same_server(manifest | {"advertise-address": ["172.18.0.2"]}, manifest)
