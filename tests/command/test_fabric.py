"""RDMA ports: offering them to pods, never failing for it unasked, and naming the faulty ones."""

import json

import pytest

from provision.cluster.plugins.module_utils.host.rdma import MODULE_FILE, MODULES, RECORD_FILE
from provision.features.fabric import RESOURCE
from tests.command.standins import downloads, rdma
from tests.command.standins.rdma import port

PLUGIN, LABEL = "kube-system/rdma-shared-dp-ds", "provision.cluster/rdma"
IMAGE = "registry.lab:5000/mellanox/k8s-rdma-shared-dev-plugin:v1.5.3"
SPARE = {"state": "DOWN", "physical_state": "Polling", "rate": 10.0}
BOTH_CONSENTS = "--allow remove-settings --allow remove-addon"


def _cable(fleet):
    for node in (fleet.w1, fleet.w2):
        rdma.plug(node, port(0), port(1), port(2, **SPARE))
    return fleet


def _said(run):
    """The node and id of each finding about the fabric."""
    about_it = ("rdma", "gpudirect", "pci-acs", "iommu", "download", "addon-foreign")
    return sorted((one["node"] or "", one["id"]) for one in run.findings() if one["id"].startswith(about_it))


def _someone_installs(fleet, kind, name, image):
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": image}]}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pod, "replicas": 1}
    metadata = {"name": name, "namespace": "kube-system"}
    fleet.api.create({"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec})


@pytest.fixture
def cabled(built):
    """A cluster from before provision knew RDMA, whose workers each have two ports with a link and a spare."""
    return _cable(built)


@pytest.fixture
def offering(once, cabled):
    """That cluster after `apply`."""
    return once(lambda: cabled.after("apply"))


def test_a_new_cluster_offers_the_ports_of_the_nodes_that_have_some(bare):
    assert _said(_cable(bare).run("apply").expect(0)) == []
    assert [RESOURCE in node.offers for node in bare.nodes] == [False, True, True]
    assert MODULE_FILE not in bare.m1.disk
    assert bare.api.get("DaemonSet", PLUGIN)["spec"]["template"]["spec"]["containers"][0]["image"] == IMAGE
    bare.w1.reboot()
    assert sorted(rdma.loaded(bare.w1)) == sorted(MODULES)
    assert bare.run("plan").expect(0).changes() == []


def test_a_port_that_only_manages_the_node_counts_only_when_asked_for(built):
    link = built.w1.parts["network"]["links"][1]
    onboard = {"link_layer": "Ethernet", "rate": 25.0, "driver": "hns3", "netdev": link["name"]}
    rdma.plug(built.w1, port(0, **onboard, address=link["addresses"][0]), port(1, **SPARE | onboard))
    idle = built.run("apply --yes").expect(0)
    assert (idle.effects, idle.playbooks.count("snapshot"), _said(idle)) == ([], 1, [])
    built.set(RDMA="yes").run("apply").expect(0)
    assert RESOURCE in built.w1.offers


def test_a_node_with_another_make_of_card_joins_the_plugins_settings(offering):
    rdma.plug(offering.add("w3"), port(0, driver="bnxt_en", model="14e4:1760", link_layer="Ethernet"))
    offering.run("apply --yes").expect(0)
    assert [RESOURCE in node.offers for node in offering.nodes] == [False, True, True, True]
    offering.w3.silence()
    assert offering.run("plan").changes() == []


def test_the_pods_of_an_infiniband_fabric_get_no_ethernet_card_of_the_same_driver(built):
    bond = {"device": "mlx5_bond_0", "link_layer": "Ethernet", "rate": 200.0, "model": "MT_0000000884"}
    rdma.plug(built.w1, port(0), port(1, netdev=""), port(2, **bond, netdev="bond0", address="192.0.2.1/24"))
    built.run("apply").expect(0)
    config = json.loads(built.api.get("ConfigMap", "kube-system/provision-rdma-devices")["data"]["config.json"])
    assert rdma.selected(built.w1, config["configList"][0]["selectors"]) == ["mlx5_0", "mlx5_1"]


def test_a_worker_on_its_own_has_the_master_label_it(cabled):
    cabled.on_its_own(cabled.w1).run("apply").expect(0)
    cabled.on_its_own(cabled.m1).run("apply").expect(0)
    assert (RESOURCE in cabled.w1.offers, RESOURCE in cabled.w2.offers) == (True, False)


def test_drift_is_repaired(offering):
    offering.w1.disk.remove(MODULE_FILE)
    offering.w1.reboot()
    offering.api.delete("DaemonSet", PLUGIN)
    assert _said(offering.run("status")) == [("", "rdma-not-offered")]
    assert _said(offering.run("apply").expect(0)) == []
    assert RESOURCE in offering.w1.offers


def test_a_registry_without_the_image_is_a_warning_unless_rdma_was_asked_for(cabled):
    for node in cabled.nodes:
        node.mirror_faults[IMAGE] = {"direct": "refused"}
    assert _said(cabled.run("apply --yes").expect(0)) == [("w1", "rdma-not-offered"), ("w2", "rdma-not-offered")]
    assert cabled.api.get("DaemonSet", PLUGIN) is None
    assert [node for node, _ in cabled.set(RDMA="yes").run("apply --yes").expect(1).errors()] == ["w1", "w2"]


def test_the_image_comes_from_a_mirror_when_its_own_registry_fails(cabled):
    original = IMAGE.replace("registry.lab:5000", "ghcr.io")
    cabled.w1.mirror_faults[original] = {"direct": "refused"}
    cabled.unset("IMAGE_REGISTRY").run("apply --yes --allow remove-settings").expect(0)
    pod = cabled.api.get("DaemonSet", PLUGIN)["spec"]["template"]["spec"]
    assert pod["containers"][0]["image"] == f"m.daocloud.io/{original}"


def test_a_manifest_that_cannot_be_had_holds_up_no_other_addon(cabled, monkeypatch):
    downloads.withhold(monkeypatch, "rdma-plugin.yaml")
    assert _said(cabled.set(STORAGE="local-path").run("apply --yes").expect(0)) == [("", "download-failed")]
    assert cabled.api.get("StorageClass", "local-path")
    assert cabled.set(RDMA="yes").run("apply --yes").expect(1).errors() == [("", "download-failed")]


def test_a_module_that_does_not_load_fails_no_run_unless_rdma_was_asked_for(cabled):
    cabled.w1.broken_modules = ["ib_umad"]
    cabled.run("apply --yes").expect(0)
    assert "ib_umad" not in cabled.w1.disk.read(MODULE_FILE)
    again = cabled.run("apply --yes").expect(0)
    assert (again.effects, _said(again), RESOURCE in cabled.w2.offers) == ([], [("w1", "rdma-module-missing")], True)
    assert cabled.set(RDMA="yes").run("apply --yes").expect(1).errors() == [("w1", "rdma-module-missing")]
    cabled.w1.mend()
    cabled.run("apply --yes").expect(0)
    assert RESOURCE in cabled.w1.offers


def test_a_node_whose_ports_cannot_be_shared_is_left_alone(cabled):
    cabled.w1.disk.write("/sys/module/ib_core/parameters/netns_mode", "N\n")
    assert _said(cabled.run("apply --yes").expect(0)) == [("w1", "rdma-netns-exclusive")]
    assert (LABEL in cabled.w1.labels, MODULE_FILE in cabled.w1.disk, LABEL in cabled.w2.labels) == (False, False, True)
    assert cabled.set(RDMA="yes").run("precheck").errors() == [("w1", "rdma-netns-exclusive")]


@pytest.mark.parametrize(
    ("kind", "name", "image"),
    [
        ("Deployment", "network-operator", "nvcr.io/nvidia/cloud-native/network-operator:v25.7.0"),
        ("DaemonSet", "hca", "ghcr.io/mellanox/k8s-rdma-shared-dev-plugin"),
    ],
)
def test_someone_elses_plugin_or_operator_keeps_the_ports(cabled, kind, name, image):
    _someone_installs(cabled, kind, name, image)
    run = cabled.set(RDMA="yes").run("apply --yes").expect(0)
    assert (run.roles("w1"), _said(run), cabled.api.get("DaemonSet", PLUGIN)) == ([], [("", "addon-foreign")], None)


def test_ours_can_make_way_for_an_operator_that_came_later(offering):
    _someone_installs(offering, "Deployment", "network-operator", "network-operator:v1")
    assert _said(offering.run("plan").expect(0)) == [("", "rdma-plugin-conflict")]
    offering.set(RDMA="no").run(f"apply {BOTH_CONSENTS}").expect(0)
    assert offering.api.get("DaemonSet", PLUGIN) is None


@pytest.mark.parametrize("mishap", ["down", "gone", "unseen"])
def test_nothing_is_taken_away_when_the_ports_fail_or_cannot_be_seen(offering, mishap):
    for node in (offering.w1, offering.w2):
        node.rdma_ports = [] if mishap == "gone" else [one | SPARE for one in node.rdma_ports]
        if mishap == "unseen":
            node.fail_probe("rdma")
    run = offering.run(f"apply --yes {BOTH_CONSENTS}")
    assert (run.effects, run.deletions) == ([], [])
    assert _said(run).count(("w1", "rdma-port-down")) == (0 if mishap == "unseen" else 2)


def test_rdma_no_takes_the_ports_away_only_with_consent_and_unloads_nothing(offering):
    offering.host_vars("w1", "RDMA: 'no'\n")
    offering.run("apply --yes")
    assert RESOURCE in offering.w1.offers
    assert MODULE_FILE in offering.w1.disk
    offering.run("apply --allow remove-settings").expect(0)
    assert (RESOURCE in offering.w1.offers, RESOURCE in offering.w2.offers) == (False, True)
    assert (MODULE_FILE in offering.w1.disk, len(rdma.loaded(offering.w1))) == (False, 3)
    assert offering.run("plan").expect(0).changes() == []


def test_reset_takes_our_file_and_record_away_and_unloads_nothing(offering):
    offering.run("reset --yes").expect(0)
    assert (MODULE_FILE in offering.w1.disk, len(rdma.loaded(offering.w1))) == (False, 3)
    assert "cabled" not in json.loads(offering.w1.disk.read(RECORD_FILE) or "{}")


def test_doctor_names_each_faulty_port_also_from_a_support_file(offering):
    offering.w1.rdma_ports[0] |= SPARE
    offering.w2.rdma_ports[1]["rate"] = 200.0
    offering.w1.rdma_ports[1]["mtu"] = 2048
    path = offering.folder / "support.tar.gz"
    for line in (f"doctor --save {path}", f"doctor --from {path}"):
        named = {(one["node"], one["id"], one["message"].split()[2]) for one in offering.run(line).findings()}
        assert named >= {
            ("w1", "rdma-port-down", "mlx5_0/1"),
            ("w2", "rdma-port-slow", "mlx5_1/1"),
            ("w1", "rdma-port-mtu", "mlx5_1/1"),
        }
        assert not [one for one in named if one[2] == "mlx5_2/1"]


@pytest.mark.parametrize(("virtualisation", "expected"), [("none", ["iommu-translating", "pci-acs-on"]), ("kvm", [])])
def test_acs_and_the_iommu_are_named_only_on_bare_metal(mixed, virtualisation, expected):
    rdma.plug(mixed.w2, port(0))
    mixed.w2.pci_route, mixed.w2.virtualisation = {"redirecting": ["0000:17:00.0"], "translated": True}, virtualisation
    assert [id for _, id in _said(mixed.run("doctor"))] == expected


@pytest.mark.parametrize(
    ("flavour", "kernel", "has_ofed", "peermem", "said"),
    [
        ("Open Kernel Module", "5.15.0", True, False, []),
        ("Open Kernel Module", "5.10.0", True, True, []),
        ("Kernel Module", "6.8.0", True, True, []),
        ("Kernel Module", "6.8.0", False, False, [("w1", "gpudirect-unavailable")]),
    ],
)
def test_gpudirect_uses_dma_buf_where_it_can_and_else_peermem(mixed, flavour, kernel, has_ofed, peermem, said):
    node, version_file = mixed.w1, "/proc/driver/nvidia/version"
    rdma.plug(node, port(0))
    node.has_ofed, node.parts["facts"]["kernel"] = has_ofed, kernel
    node.disk.write(version_file, f"{node.disk.read(version_file)}NVIDIA UNIX {flavour}\n")
    assert _said(mixed.run("apply").expect(0)) == said
    assert ("nvidia_peermem" in rdma.loaded(node), "nvidia_peermem" in node.disk.read(MODULE_FILE)) == (peermem,) * 2
    node.kill_driver()
    assert mixed.run("plan").changes(role="rdma") == []


@pytest.mark.parametrize("has_ofed", [True, False])
def test_peermem_is_neither_loaded_nor_missed_beside_its_forerunner(mixed, has_ofed):
    rdma.plug(mixed.w1, port(0))
    mixed.w1.has_ofed = has_ofed
    rdma.load(mixed.w1, "nv_peer_mem")
    assert _said(mixed.run("apply").expect(0)) == []
    assert "nvidia_peermem" not in rdma.loaded(mixed.w1)


def test_a_peermem_that_does_not_load_is_a_warning_even_with_rdma_yes(mixed):
    rdma.plug(mixed.w1, port(0))
    mixed.w1.has_ofed, mixed.w1.broken_modules = True, ["nvidia_peermem"]
    mixed.set(RDMA="yes").run("apply").expect(0)
    assert _said(mixed.run("plan").expect(0)) == [("w1", "gpudirect-unavailable"), ("w2", "rdma-port-missing")]
    assert RESOURCE in mixed.w1.offers
