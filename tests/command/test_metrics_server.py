"""metrics-server, and the settings by which kubelets get their certificates. tests/api has the approval itself."""

import time

import pytest

from provision.cluster.plugins.module_utils.kube import certificates
from provision.cluster.plugins.module_utils.kubeadm import kubelet_start, serving_certificate
from provision.cluster.plugins.module_utils.lifecycle import renewal, upkeep
from tests.command.fleet import Fleet
from tests.command.standins import manifests, pki

DEPLOYMENT, API, TIMER = "kube-system/metrics-server", "v1beta1.metrics.k8s.io", "provision-approve.timer"
SIGNED, INTERIM = (
    f"{serving_certificate.FOLDER}/{name}" for name in (serving_certificate.SIGNED, serving_certificate.INTERIM)
)


@pytest.fixture
def monitored(once, built):
    return once(lambda: built.set(MONITORING="yes").after("apply"))


def asks(node):
    return serving_certificate.asks(node.loaded["kubelet's settings"])


def image(fleet):
    return fleet.api.get("Deployment", DEPLOYMENT)["spec"]["template"]["spec"]["containers"][0]["image"]


def add_to_kubelets_file(node, line):
    node.disk.write(kubelet_start.CONFIG, f"{node.disk.read(kubelet_start.CONFIG)}{line}\n")


def test_without_the_key_nothing_is_set_up(built):
    assert not any(asks(node) or INTERIM in node.disk or node.runs(TIMER) for node in built.nodes)
    assert built.api.get("Deployment", DEPLOYMENT) is None


def test_a_running_cluster_gets_it_with_no_consent_and_no_kubelet_goes_without_a_certificate(monitored):
    assert image(monitored) == "registry.lab:5000/metrics-server:v0.9.0"
    assert [node.runs(TIMER) for node in monitored.nodes] == [True, False, False]
    for node in monitored.nodes:
        assert asks(node) and node.name in certificates.decode(node.disk.read(INTERIM)).names
    assert monitored.run("apply").expect(0).effects == []


def test_a_new_cluster_of_masters_alone_runs_it(tmp_path):
    fleet = Fleet(tmp_path / "site", masters=3, workers=()).set(MONITORING="yes", SCHEDULE_ON_MASTER="no")
    fleet.run("apply").expect(0)
    assert fleet.api.get("Deployment", DEPLOYMENT)["status"]["readyReplicas"] == 1
    assert all(asks(node) and node.runs(TIMER) for node in fleet.nodes)
    assert fleet.run("apply").expect(0).effects == []


def test_a_node_that_joins_under_a_limit_asks_too(monitored):
    monitored.add("w3")
    monitored.run("apply --limit w3").expect(0)
    assert asks(monitored.w3) and monitored.run("apply").expect(0).effects == []


def test_in_local_mode_each_machine_does_its_part(built):
    built.set(MONITORING="yes")
    built.on_its_own(built.w1).run("worker").expect(0)
    assert asks(built.w1) and not built.api.get("Deployment", DEPLOYMENT)
    built.on_its_own(built.m1).run("master").expect(0)
    assert built.m1.runs(TIMER) and built.api.get("Deployment", DEPLOYMENT)


def test_drift_is_repaired(monitored):
    monitored.api.delete("APIService", API)
    monitored.m1.stop(TIMER)
    monitored.w1.disk.remove(kubelet_start.DROP_IN)
    monitored.run("plan").expect(3)
    monitored.run("apply").expect(0)
    assert monitored.api.get("APIService", API) and monitored.m1.runs(TIMER) and asks(monitored.w1)


@pytest.mark.parametrize(("days", "roles"), [(1, []), (-1, ["kubelet"])])
def test_only_a_signed_certificate_that_has_expired_gives_way_to_an_interim_one(monitored, days, roles):
    monitored.w1.disk.write(SIGNED, pki.issue(monitored.api.key, "system:node:w1", ["w1"], days))
    assert SIGNED in [entry["path"] for entry in monitored.run("certs").document["certificates"]]
    assert monitored.run("apply").expect(0).roles("w1") == roles
    assert (SIGNED in monitored.w1.disk) == (not roles)


@pytest.mark.parametrize(
    "turn_off", [lambda fleet: fleet.set(MONITORING="no"), lambda fleet: fleet.unset("MONITORING")]
)
def test_it_goes_only_with_consent_and_the_certificates_stay(monitored, turn_off):
    turn_off(monitored).run("apply --yes").expect(3)
    assert monitored.api.get("Deployment", DEPLOYMENT)
    monitored.run("apply --allow remove-addon").expect(0)
    assert not (monitored.api.get("Deployment", DEPLOYMENT) or monitored.api.get("APIService", API))
    assert asks(monitored.w1) and monitored.m1.runs(TIMER)
    assert monitored.run("apply").expect(0).effects == []


def test_its_api_is_removed_even_if_the_deployment_has_gone(monitored):
    monitored.api.delete("Deployment", DEPLOYMENT)
    monitored.set(MONITORING="no").run("apply --allow remove-addon").expect(0)
    assert not monitored.api.get("APIService", API)


def test_reset_leaves_nothing_of_it(monitored):
    monitored.run("reset --yes").expect(0)
    assert not monitored.m1.runs(TIMER) and not monitored.m1.disk.glob("/etc/systemd/system/provision-approve.*")
    assert not monitored.w1.disk.glob(f"{serving_certificate.FOLDER}/*")


def test_an_upgrade_brings_the_release_of_the_new_minor(bare):
    bare.set(MONITORING="yes", K8S_VERSION="1.33").run("apply").expect(0)
    assert image(bare).endswith(":v0.8.1")
    bare.set(K8S_VERSION="1.34").run("upgrade --yes").expect(0)
    assert image(bare).endswith(":v0.9.0") and asks(bare.w1)


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"MIRROR": "cn"}, "registry.cn-hangzhou.aliyuncs.com/google_containers/metrics-server:v0.9.0"),
        ({"MIRROR": "official"}, "registry.k8s.io/metrics-server/metrics-server:v0.9.0"),
    ],
)
def test_its_image_follows_the_mirror_and_is_listed(bare, settings, reference):
    assert "metrics-server" not in str(bare.unset("IMAGE_REGISTRY").set(**settings).run("images").expect(0).document)
    assert reference in str(bare.set(MONITORING="yes").run("images").expect(0).document)


@pytest.mark.parametrize("file", ["deployment.yaml", "apiservice.yaml"])
def test_someone_elses_server_is_left_alone_and_so_are_the_kubelets(built, file):
    (theirs,) = manifests.metrics_server(file)
    if file == "deployment.yaml":
        theirs["spec"]["template"]["metadata"] = {"labels": {"app": "theirs"}}
        theirs["spec"]["selector"] = {"matchLabels": {"app": "theirs"}}
    built.api.create(theirs)
    assert not built.run("plan").expect(0).findings(id="addon-foreign")
    run = built.set(MONITORING="yes").run("apply").expect(0)
    assert run.findings(id="addon-foreign") and run.document["changes"] == []


def test_an_adopted_cluster_gets_the_approval_and_no_other_timer(built):
    with built.m1.entered():
        upkeep.take_off(upkeep.observe())
    built.m1.disk.remove("/var/lib/provision/kubeadm.json")
    built.set(MONITORING="yes").run("apply").expect(0)
    again = built.run("apply").expect(0)
    assert built.m1.runs(TIMER) and not built.m1.runs("provision-renew.timer")
    assert again.effects == [] and again.findings(id="upkeep-off") and not again.findings(id="upkeep-failed")


def test_a_kubelet_that_asks_already_keeps_its_certificate_and_is_not_restarted(built):
    add_to_kubelets_file(built.w1, "serverTLSBootstrap: true")
    built.w1.disk.write(SIGNED, pki.issue(built.api.key, "system:node:w1", ["w1"]))
    assert built.set(MONITORING="yes").run("apply").expect(0).roles("w1") == []


@pytest.mark.parametrize("is_the_clusters", [True, False])
def test_an_operators_certificate_stays_and_is_named_if_it_cannot_be_verified(built, is_the_clusters):
    add_to_kubelets_file(built.w1, "tlsCertFile: /etc/site/node.crt")
    built.w1.disk.write("/etc/site/node.crt", pki.issue(built.api.key if is_the_clusters else pki.new_key(), "w1"))
    run = built.set(MONITORING="yes").run("apply").expect(0)
    assert run.roles("w1") == [] and asks(built.w2)
    assert [one["node"] for one in run.findings(id="kubelet-certificate-unsigned")] == ["w1"] * (not is_the_clusters)


def test_a_cluster_whose_kubelets_cannot_be_verified_gets_no_api_that_would_never_come_up(built):
    for node in built.nodes:
        add_to_kubelets_file(node, "tlsCertFile: /etc/site/node.crt")
        node.disk.write("/etc/site/node.crt", pki.issue(pki.new_key(), node.name))
    run = built.set(MONITORING="yes").run("apply").expect(0)
    assert run.findings(id="kubelet-certificate-unsigned", node=None) and not built.api.get("APIService", API)


@pytest.mark.parametrize(("minutes", "nodes"), [(5, []), (20, ["w2"])])
def test_a_kubelet_that_has_long_waited_for_its_certificate_is_named(monitored, minutes, nodes):
    monitored.w1.disk.write(SIGNED, pki.issue(monitored.api.key, "system:node:w1", ["w1"]))
    for node in monitored.nodes:
        node.service("kubelet").started = time.time() - (0 if node.is_master else minutes * 60)
    assert [one["node"] for one in monitored.run("doctor").findings(id="kubelet-certificate-unsigned")] == nodes


def test_nodes_come_and_go_while_it_is_down(monitored):
    monitored.api.patch("Deployment", DEPLOYMENT, {"spec": {"template": {"spec": {"nodeName": "gone"}}}})
    monitored.add("w3")
    assert monitored.run("apply").expect(0).findings(id="metrics-api-unavailable")
    assert monitored.w3.registered
    monitored.run("remove w3 --allow remove-node").expect(0)
    monitored.api.stored("APIService")[API]["status"] = {"conditions": [{"type": "Available", "status": "False"}]}
    assert len(monitored.run("doctor").findings(id="metrics-api-unavailable")) == 1


def test_a_master_that_is_restored_on_a_blank_disk_asks_and_approves_again(monitored):
    backup = monitored.folder / "backup.zip"
    monitored.run(f"backup {backup}").expect(0)
    monitored.world.add("m1", monitored.m1.address)
    monitored.run(f"restore {backup} --yes --allow restore").expect(0)
    assert asks(monitored.m1) and INTERIM in monitored.m1.disk and monitored.m1.runs(TIMER)
    assert monitored.run("apply").expect(0).effects == []


def test_a_renewal_has_kubelet_ask_anew(monitored):
    w1 = monitored.w1
    w1.disk.write(SIGNED, pki.issue(monitored.api.key, "system:node:w1", ["w1"], days=10))
    want = {"name": "w1", "address": w1.address, "credentials": pki.issue(monitored.api.key, "system:node:w1")}
    with w1.entered():
        renewal.apply(renewal.observe(), want, [])
    assert SIGNED not in w1.disk and "w1" in certificates.decode(w1.disk.read(INTERIM)).names


def test_doctor_says_what_an_api_without_its_server_breaks(monitored):
    assert not monitored.run("doctor").expect(0).findings(id="metrics-api-unavailable")
    condition = {"type": "Available", "status": "False", "reason": "MissingEndpoints", "message": "no addresses"}
    monitored.api.stored("APIService")[API]["status"] = {"conditions": [condition]}
    (finding,) = monitored.run("doctor").findings(id="metrics-api-unavailable")
    assert "namespace" in finding["message"] and finding["evidence"] == "MissingEndpoints: no addresses"
