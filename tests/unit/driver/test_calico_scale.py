"""When Calico gets Typha and route reflectors."""

import copy

import pytest

from lab import manifests
from provision import catalogue
from provision.cluster.plugins.plugin_utils.addons import calico
from provision.cluster.plugins.plugin_utils.addons.calico import BGP_PEER, REFLECTOR_LABEL
from provision.cluster.plugins.plugin_utils.artifacts.downloads import name_of
from provision.features.addons import typha
from provision.features.addons.calico import CALICO_NODE
from provision.planning import pod_network, rollout
from provision.resolve.needs import Needs
from tests.command.standins import manifests as standins
from tests.support import need
from tests.unit.driver.test_bundled import pack


def listing(fleet, count):
    """List so many nodes in env.conf. All but the first three are silent."""
    silent = [f"198.18.{number // 250}.{number % 250 + 1}" for number in range(count - 3)]
    fleet.hosts |= {address: address for address in silent}
    return fleet.set(WORKERS=",".join(["198.51.100.21-22", *silent]))


def holding(fleet, count):
    """Give the cluster so many Nodes, whatever env.conf lists."""
    fleet.m1["cluster"]["nodes"] |= {f"x{number}": copy.deepcopy(fleet.registered("w1")) for number in range(count - 3)}
    fleet.m1["cluster"]["daemonsets"][CALICO_NODE] |= {"wanted": count, "ready": count}
    return fleet


def with_typha(fleet, ours=True):
    fleet.m1["cluster"]["deployments"][typha.DEPLOYMENT] = {"ours": ours, "image": "typha:v3", "wanted": 3, "ready": 3}
    return fleet


def with_reflectors(fleet, *names):
    fleet.m1["cluster"]["bgp_peers"] = [BGP_PEER]
    for node in map(fleet.registered, names):
        node["labels"][REFLECTOR_LABEL] = "true"
        node["annotations"]["projectcalico.org/RouteReflectorClusterID"] = "244.0.0.1"
    return fleet


def scale(fleet):
    settings = fleet.desired.addons["calico"]
    return settings["typha_replicas"], settings["routes"]


def marked(fleet):
    return [name for name, node in fleet.desired.labels.items() if REFLECTOR_LABEL in node["labels"]]


def hosts_of_typha(fleet):
    """The nodes that get its image, which must be those that open its port."""
    nodes = fleet.desired.nodes
    pulling = [node.name for node in nodes if any("typha" in image for image in node.settings["images"]["images"])]
    assert pulling == [node.name for node in nodes if typha.PORT in node.settings["firewall"]["ports"]]
    return pulling


@pytest.mark.parametrize(
    ("count", "replicas", "routes"),
    [
        (50, 0, "mesh"),
        (51, 3, "mesh"),
        (100, 3, "mesh"),
        (101, 3, "reflectors"),
        (601, 4, "reflectors"),
        (5000, 20, "reflectors"),
    ],
)
def test_a_new_cluster_goes_by_the_listed_nodes(bare, count, replicas, routes):
    assert scale(listing(bare, count)) == (replicas, routes)


@pytest.mark.parametrize(("count", "raised"), [(250, False), (251, True)])
def test_a_large_fleet_gets_a_larger_neighbour_table(bare, count, raised):
    assert listing(bare, count).node("w1").settings["host"].get("neighbours", False) == raised


def test_an_older_env_conf_goes_by_the_clusters_nodes(built):
    assert scale(holding(built, 801)) == (5, "both")


def test_the_keys_overrule_the_size(bare):
    assert scale(listing(bare, 200).set(CALICO_TYPHA="no", CALICO_REFLECTORS="no")) == (0, "mesh")
    assert bare.found("calico-not-scaled") == []


def test_typha_brings_its_manifest_image_port_and_wait(bare):
    assert hosts_of_typha(bare) == [] and typha.DEPLOYMENT not in bare.desired.workloads
    desired = listing(bare, 51).desired
    assert name_of(desired.addons["calico"]["manifest"]) == "calico-typha.yaml"
    assert hosts_of_typha(bare) == ["m1", "w1", "w2"] and typha.DEPLOYMENT in desired.workloads


def test_in_local_mode_one_typha_runs_on_the_master(built):
    assert scale(holding(built, 60).on_its_own("m1", "master")) == (1, "mesh")
    assert hosts_of_typha(built) == ["m1"]


def test_a_cluster_that_has_shrunk_keeps_fewer_typhas_than_nodes(built):
    assert scale(with_typha(built)) == (2, "mesh")


def test_someone_elses_typha_is_left_alone(built):
    assert scale(with_typha(holding(built, 60), ours=False)) == (0, "mesh")
    assert built.found("calico-not-scaled") == []


@pytest.mark.parametrize(
    "rule",
    [
        "allow from 198.51.100.0/24 to any port 5473 proto tcp",
        'public rich-rule=rule family="ipv4" source address="198.51.100.0/24" port port="5473" protocol="tcp" accept',
    ],
)
def test_a_silent_api_closes_no_port_and_begins_no_move(built, rule):
    built.m1["cluster"] = {"error": "connection refused"}
    built.w1["firewall"]["record"] = [rule]
    assert typha.PORT in built.node("w1").settings["firewall"]["ports"]
    assert scale(listing(built, 101))[1] == "mesh" and marked(built) == []


def test_typhas_ports_must_be_free_on_members_until_it_runs(built):
    for parts in (built.m1, built.w1):
        parts["network"]["listening"].append(typha.PORT)
    assert built.found("port-in-use") == []
    assert holding(built, 51).found("port-in-use") == []
    assert "is in use" in built.finding("calico-not-scaled").message
    assert built.set(CALICO_TYPHA="yes").found("port-in-use") == [("error", "m1"), ("warning", "w1")]
    assert with_typha(built).found("port-in-use") == []


@pytest.mark.parametrize("minor", manifests.CALICO)
def test_a_users_manifest_has_typha_or_is_warned_of(bare, minor):
    plain, other = (need(manifests.calico(minor, name), "Calico's manifest") for name in ("calico", "calico-typha"))
    assert scale(listing(bare, 60).set(CALICO_MANIFEST=plain)) == (0, "mesh")
    assert "CALICO_MANIFEST lacks it" in bare.finding("calico-not-scaled").message
    assert scale(bare.set(CALICO_MANIFEST=other)) == (3, "mesh")
    assert bare.desired.addons["calico"]["manifest"] == {"path": str(other)}


def test_every_bundle_holds_typha(bare):
    needs = Needs(bare.config, catalogue.release("1.34.3"))
    assert {"calico.yaml", "calico-typha.yaml"} <= set(map(name_of, needs.files("x86_64")))
    (bare.folder / "contents/files").mkdir(parents=True)
    (bare.folder / "contents/files/calico-typha.yaml").touch()
    assert scale(listing(pack(bare), 60)) == (3, "mesh")
    assert bare.findings() == []


def test_an_older_bundle_goes_without_typha_and_takes_none_away(bare, built):
    assert scale(listing(pack(bare, without="typha"), 60)) == (0, "mesh")
    assert [(finding.id, finding.severity) for finding in bare.findings()] == [("calico-not-scaled", "warning")]
    assert scale(with_typha(built).set(BUNDLE="site.bundle")) == (2, "mesh")


def test_only_typha_may_be_missing_from_a_bundle_and_only_if_no_one_asked_for_it(bare):
    def dispensable():
        names = Needs(bare.config, catalogue.release("1.34.3")).dispensable("x86_64")
        return sorted(name.rpartition("/")[2].partition(":")[0] for name in names if "calico" in name)

    assert dispensable() == ["calico-typha.yaml", "typha"]
    bare.set(CALICO_TYPHA="yes")
    assert dispensable() == []


def refusing(fleet, name, *images):
    for image in images:
        fleet.answer(name, fleet.desired.addons["calico"]["images"][image], direct="refused")
    return fleet


def test_a_new_node_that_can_pull_nothing_does_not_cost_the_cluster_its_typha(bare):
    assert scale(refusing(listing(bare, 60), "w1", "node", "typha")) == (3, "mesh")
    assert scale(refusing(bare, "w2", "typha")) == (0, "mesh")
    assert bare.finding("calico-not-scaled").evidence == "w2"


def test_a_running_typha_stays_when_its_image_cannot_be_had(built):
    assert scale(refusing(with_typha(holding(built, 60)), "w1", "typha")) == (3, "mesh")


def test_members_with_a_firewall_of_their_own_get_typha_only_when_told(built):
    holding(built, 60).w1["firewall"]["drops_input"] = True
    assert scale(built) == (0, "mesh") and "Allow TCP 5473" in built.finding("calico-not-scaled").fix
    assert scale(built.set(CALICO_TYPHA="yes")) == (3, "mesh")


def test_the_mesh_stays_while_calico_node_is_not_ready_on_a_node_that_is(built):
    with_reflectors(with_typha(holding(built, 101)), "m1", "w1", "w2")
    built.m1["cluster"]["daemonsets"][CALICO_NODE]["ready"] = 98
    assert scale(built)[1] == "both" and "calico-node" in built.finding("calico-not-scaled").message


def test_the_key_halts_a_move_that_is_half_done(built):
    with_reflectors(holding(built, 101), "m1", "w1").set(CALICO_REFLECTORS="no")
    assert (scale(built)[1], marked(built)) == ("both", ["m1", "w1"])


def test_no_move_begins_beside_the_sites_bgp_configuration_or_as_numbers(built):
    with_typha(holding(built, 101)).m1["cluster"]["bgp_mesh"] = True
    assert (scale(built)[1], built.finding("calico-not-scaled").evidence) == ("mesh", "BGPConfiguration default")
    del built.m1["cluster"]["bgp_mesh"]
    built.registered("w1")["annotations"]["projectcalico.org/ASNumber"] = "64600"
    assert (scale(built)[1], built.finding("calico-not-scaled").evidence) == ("mesh", "the AS number of w1")


def test_a_users_manifest_keeps_its_own_bgp_configuration(bare):
    own = {"apiVersion": "crd.projectcalico.org/v1", "kind": "BGPConfiguration", "metadata": {"name": "default"}}
    objects = [*standins.calico(), own | {"spec": {"asNumber": 64600}}]
    calico.edit(objects, bare.set(CALICO_REFLECTORS="yes").desired.addons["calico"])
    specs = [item["spec"] for item in objects if item["kind"] == "BGPConfiguration"]
    assert specs == [{"asNumber": 64600, "nodeToNodeMeshEnabled": False}]


def test_a_typha_runs_on_any_node_but_leaves_a_dead_one(bare):
    objects = standins.calico_with_typha()
    calico.edit(objects, listing(bare, 60).desired.addons["calico"])
    first, last = objects[-1]["spec"]["template"]["spec"]["tolerations"]
    assert (first["key"], first["tolerationSeconds"]) == ("node.kubernetes.io/unreachable", 300)
    assert last == {"operator": "Exists"}


def test_rebooting_the_last_reflector_needs_consent(built):
    with_reflectors(built, "m1").m1["cluster"]["bgp_mesh"] = False
    steps = [rollout.reboot(built.node(name), []) for name in ("m1", "w1")]
    pod_network.hold(steps, *built.observe())
    assert ["pod-network" in step.consent for step in steps] == [True, False]


def test_each_stage_of_the_move_waits_for_the_one_before(built):
    holding(built, 101)
    assert (scale(built)[1], marked(built)) == ("both", [])
    assert (scale(with_reflectors(built))[1], marked(built)) == ("both", ["m1", "w1", "w2"])
    with_reflectors(built, "m1", "w1").registered("w1")["ready"] = False
    assert scale(built)[1] == "both"
    assert scale(with_reflectors(built, "w2"))[1] == "reflectors"


def test_a_further_reflector_comes_only_when_fewer_than_two_are_in_service(built):
    with_reflectors(holding(built, 5), "m1", "x0", "x1").m1["cluster"]["bgp_mesh"] = False
    built.registered("x0")["ready"] = False
    assert (built.found("calico-reflectors-down"), marked(built)) == ([], ["m1"])
    built.registered("x1")["ready"] = False
    assert (scale(built)[1], marked(built)) == ("reflectors", ["m1", "w1"])
    assert built.finding("calico-reflectors-down").evidence == "not in service: x0, x1"


@pytest.mark.parametrize(("mesh", "findings"), [(True, [("warning", None)]), (False, [])])
def test_the_sites_own_bgp_is_left_alone(built, mesh, findings):
    with_typha(holding(built, 101)).m1["cluster"] |= {"bgp_peers": ["rack-1"], "bgp_mesh": mesh}
    assert (scale(built)[1], marked(built), built.found("calico-not-scaled")) == ("mesh", [], findings)
