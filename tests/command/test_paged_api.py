"""Lists in pages, watches and changes to many Nodes, by the route through kubectl."""

import pytest

from provision.cluster.plugins.module_utils.kube import cluster, drain, health, marks
from provision.cluster.plugins.module_utils.kube.client import node_edits, watches
from provision.cluster.plugins.module_utils.kube.kubectl import Failure, Kubectl
from tests.command.standins import seams
from tests.command.standins.programs import Exit, Fault

NAMES = ["m1", "w1", "w2"]


@pytest.fixture
def calls(built, monkeypatch):
    """The test runs as node code on m1. This gives the command line of each kubectl that it starts."""
    real, lines = Kubectl.attempt, []

    def attempt(self, *arguments, **options):
        lines.append(" ".join(arguments))
        return real(self, *arguments, **options)

    monkeypatch.setattr(Kubectl, "attempt", attempt)
    with seams.replaced(built.world), built.m1.entered():
        yield lines


def test_a_cluster_that_comes_in_many_pages_needs_no_change(built):
    built.api.most_per_page = 1
    built.run("plan").expect(0)
    assert built.run("doctor").expect(0).findings() == []


def test_a_list_whose_version_expires_begins_anew(built, calls):
    built.api.most_per_page, built.api.compactions = 2, 2
    assert Kubectl().summaries("/api/v1/nodes", lambda item: item["metadata"]["name"]) == NAMES


def test_one_that_keeps_expiring_is_a_failure(built, calls):
    built.api.most_per_page, built.api.compactions = 2, 3
    with pytest.raises(Failure):
        cluster.nodes(Kubectl())


@pytest.mark.parametrize("complaint", ["Error from server (NotFound): gone", "error: unexpected EOF"])
def test_a_list_that_breaks_off_is_never_a_short_list(built, calls, complaint):
    def break_the_next_page(item):
        built.m1.faults.append(Fault(("kubectl",), Exit(complaint)))

    built.api.most_per_page = 2
    with pytest.raises(Failure):
        Kubectl().summaries("/api/v1/nodes", break_the_next_page)


@pytest.mark.parametrize(("compactions", "lists"), [(0, 1), (1, 2)])
def test_a_wait_lists_again_only_when_its_version_has_expired(built, calls, compactions, lists):
    nodes, built.api.compactions = cluster.mirror_nodes(Kubectl()), compactions

    def has_gone():
        if "w2" in built.api.names("Node"):
            built.api.delete("Node", "w2")
        return "w2" not in nodes.objects

    assert watches.wait([nodes], has_gone, 600)
    assert sum("watch" not in line for line in calls) == lists


def test_a_wait_judges_nothing_by_what_it_last_saw_of_a_server_that_is_down(built, calls):
    nodes, looks = cluster.mirror_nodes(Kubectl()), []

    def is_second_look():
        built.api.down = True
        looks.append(nodes.objects)
        return len(looks) > 1

    with pytest.raises(Failure):
        watches.wait([nodes], is_second_look, 600)


def test_a_healthy_cluster_is_not_watched(calls):
    health.wait({"nodes": NAMES, "workloads": ["kube-system/*"], "seconds": 60})
    assert (len(calls), any("watch" in line for line in calls)) == (4, False)


def test_nodes_with_the_same_patch_share_one_kubectl(built, calls):
    node_edits.patch_all(Kubectl(), NAMES, drain.CORDON)
    assert (len(calls), [built.api.get("Node", name)["spec"]["unschedulable"] for name in NAMES]) == (1, [True] * 3)


def test_a_taint_that_someone_sets_meanwhile_stays(built, calls, monkeypatch):
    real, theirs = node_edits.tainted, {"key": "theirs", "effect": "NoSchedule"}

    def tainted(present, steps):
        built.api.patch("Node", "w1", {"spec": {"taints": [theirs]}}, "someone")
        return real(present, steps)

    monkeypatch.setattr(node_edits, "tainted", tainted)
    want = {"nodes": {"w1": {"key": marks.MAINTENANCE, "summary": "Close it", "note": "fan", "closed": True}}}
    state = marks.observe(want)
    marks.apply(state, want, marks.diff(state, want))
    node = cluster.nodes(Kubectl())["w1"]
    assert (node["taints"], node["annotations"][marks.MAINTENANCE]) == (["theirs", marks.MAINTENANCE], "fan")


def test_a_drain_asks_for_each_nodes_pods_and_lists_the_nodes_once(built, calls):
    want = {"nodes": ["w1", "w2"], "seconds": 60, "consent": []}
    state = drain.observe(want)
    drain.apply(state, want, drain.diff(state, want))
    lists = [line.split()[-1].replace("limit=500", "")[:-1] for line in calls if "limit=" in line]
    assert lists == [cluster.pods_path("w1"), cluster.pods_path("w2"), "/api/v1/nodes"]
