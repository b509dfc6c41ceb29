"""Takes a node's place in the cluster away, from another master: its seat in etcd, and its Node."""

from __future__ import annotations

from typing import Mapping

from ..core.change import Change, Data, Problem, some
from ..core.concern import BaseSettings
from ..core.consent import LOCAL_VOLUMES, REMOVE_NODE
from ..core.system import wait_until
from ..core.typed import NotRequired, TypedDict
from ..kube import cluster, drain, etcd
from ..kube.kubectl import Access, Kubectl

_DELETE = "delete"


class Seat(TypedDict):
    """Says which member of etcd a master is. Either key may match."""

    name: str
    address: str


class Settings(BaseSettings, Access):
    #: The member to take out of etcd.
    seat: NotRequired[Seat]
    #: The name of the Node to delete.
    node: NotRequired[str]
    #: The workloads whose pods need no consent to go.
    own_workloads: NotRequired[list[str]]


class State(drain.State):
    members: list[etcd.Member]
    #: The volumes that only the leaving Node can reach.
    volumes: list[str]


def _holds(rule: Data, value: str | None) -> bool:
    """Tell whether one requirement of a node selector holds for a value, which is None for a missing label."""
    if rule["operator"] == "In":
        return value in rule.get("values", [])
    if rule["operator"] == "NotIn":
        return value not in rule.get("values", [])
    if rule["operator"] == "DoesNotExist":
        return value is None
    return value is not None


def _selects(term: Data, name: str, labels: Mapping[str, str]) -> bool:
    """Tell whether a term of a volume's node affinity holds for a Node."""
    by_label = all(_holds(rule, labels.get(rule["key"])) for rule in term.get("matchExpressions", []))
    return by_label and all(_holds(rule, name) for rule in term.get("matchFields", []))


def local_volume(volume: Data, nodes: Mapping[str, cluster.RegisteredNode], leaving: str) -> str | None:
    """Name a PersistentVolume, with its claim if it has one, if only this Node can reach it."""
    terms = volume["spec"].get("nodeAffinity", {}).get("required", {}).get("nodeSelectorTerms", [])

    def reaches(name: str) -> bool:
        return any(_selects(term, name, nodes[name]["labels"]) for term in terms)

    is_local = reaches(leaving) and not any(reaches(name) for name in nodes if name != leaving)
    return cluster.volume_name(volume) if is_local else None


def observe(want: Settings) -> State:
    members = etcd.with_health(etcd.members()) if want.get("seat") and etcd.is_here() else []
    state: State = {"members": members, "volumes": [], "nodes": {}, "pods": {}}
    kubectl, name = Kubectl.given(want), want.get("node")
    if name and kubectl.await_api():
        nodes = state["nodes"] = cluster.nodes(kubectl)
        state["pods"] = {name: drain.pods_on(kubectl, name)}
        if name in nodes:
            state["volumes"] = kubectl.summaries(cluster.VOLUMES, lambda volume: local_volume(volume, nodes, name))
    return state


def seat_of(members: list[etcd.Member], name: str, address: str) -> etcd.Member | None:
    """Find the member of etcd that has this name or this address."""
    return next((member for member in members if member["name"] == name or member["address"] == address), None)


def _has_quorum(voters: list[etcd.Member]) -> bool:
    return sum(member["healthy"] for member in voters) > len(voters) / 2


def _require_quorum(members: list[etcd.Member], leaving: etcd.Member) -> None:
    voters = [member for member in members if member["votes"]]
    if _has_quorum(voters) and _has_quorum([member for member in voters if member is not leaving]):
        return
    evidence = ", ".join(f"{member['name']} is {'healthy' if member['healthy'] else 'down'}" for member in voters)
    fix = "Bring the others back, or remove a dead one first. If most are gone for good, run `provision restore`."
    message = "Most of etcd's members must be healthy before and after this one leaves, or the cluster stops."
    raise Problem("etcd-quorum-at-risk", message, evidence, fix)


def _losses(state: State, want: Settings) -> list[Change]:
    """Name what is lost with the Node. One that is Ready has been drained by then, and any other still has its pods."""
    name, changes = want["node"], []
    pods = drain.moving(state["pods"][name])
    if pods and not state["nodes"][name]["ready"]:
        changes.append(drain.eviction(name, pods, want.get("own_workloads") or [], "Give up its pods"))
    if state["volumes"]:
        shown = f"Their data stays on its disks, and pods that claim them cannot start: {some(state['volumes'], 50)}"
        changes.append(Change(f"node/{name}", "Give up its local volumes", shown, [LOCAL_VOLUMES]))
    return changes


def diff(state: State, want: Settings) -> list[Change]:
    changes = []
    leaving = seat_of(state["members"], **want["seat"]) if want.get("seat") else None
    if leaving:
        _require_quorum(state["members"], leaving)
        changes.append(Change("etcd", "Take it out of etcd", consent=[REMOVE_NODE], step=leaving["id"]))
    if want.get("node") in state["nodes"]:
        changes += _losses(state, want)
        changes.append(Change(f"node/{want['node']}", "Delete its Node", consent=[REMOVE_NODE], step=_DELETE))
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    for change in changes:
        if change.target == "etcd":
            etcd.remove(change.step)
            # If it was the leader, the others now elect one.
            wait_until(lambda: any(member["healthy"] for member in etcd.with_health(etcd.observe())), 60)
        elif change.step == _DELETE:
            Kubectl.given(want).run("delete", change.target, "--ignore-not-found")
