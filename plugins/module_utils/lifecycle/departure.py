"""A node's place in the cluster, taken away from another master: its seat in etcd, and its Node."""

from __future__ import annotations

from ..core.change import Change, Data, Problem, some
from ..core.consent import LOCAL_VOLUMES, REMOVE_NODE
from ..core.system import wait_until
from ..kube import cluster, drain, etcd
from ..kube.kubectl import Kubectl

_DELETE = "delete"


def _selects(term: Data, name: str, labels: Data) -> bool:
    """Whether a term of a volume's node affinity holds for a Node."""

    def holds(rule: Data, value: str | None) -> bool:
        listed = value in rule.get("values", [])
        return {"In": listed, "NotIn": not listed, "DoesNotExist": value is None}.get(
            rule["operator"], value is not None
        )

    by_label = all(holds(rule, labels.get(rule["key"])) for rule in term.get("matchExpressions", []))
    return by_label and all(holds(rule, name) for rule in term.get("matchFields", []))


def local_volumes(volumes: list[Data], nodes: Data, leaving: str) -> list[str]:
    """The PersistentVolumes that only this Node can reach, each named after its claim if it has one."""
    found = []
    for volume in volumes:
        terms = volume["spec"].get("nodeAffinity", {}).get("required", {}).get("nodeSelectorTerms", [])
        hosts = (name for name, node in nodes.items() if any(_selects(term, name, node["labels"]) for term in terms))
        if list(hosts) == [leaving]:
            found.append(cluster.volume_name(volume))
    return found


def observe(want: Data) -> Data:
    """Each setting is optional: `seat` has the member's name and address, and `node` the Node's name."""
    members = etcd.with_health(etcd.members()) if want.get("seat") and etcd.is_here() else []
    if not want.get("node"):
        return {"members": members, "nodes": {}}
    found = drain.observe({**want, "nodes": [want["node"]]})
    volumes = Kubectl.given(want).items("/api/v1/persistentvolumes") if found["nodes"] else []
    return {"members": members, "volumes": local_volumes(volumes, found["nodes"], want["node"]), **found}


def seat_of(members: list[Data], name: str, address: str) -> Data | None:
    return next((one for one in members if one["name"] == name or one["address"] == address), None)


def _keep_quorum(members: list[Data], leaving: Data) -> None:
    voters = [one for one in members if one["votes"]]
    for group in (voters, [one for one in voters if one is not leaving]):
        if 2 * sum(one["healthy"] for one in group) <= len(group):
            evidence = ", ".join(f"{one['name']} is {'healthy' if one['healthy'] else 'down'}" for one in voters)
            fix = "Bring the others back, or remove a dead one first. If most are gone for good, `provision restore`."
            message = "Most of etcd's members must be healthy before and after, or the cluster stops."
            raise Problem("etcd-quorum-at-risk", message, evidence, fix)


def _losses(state: Data, want: Data) -> list[Change]:
    """What goes with the Node. One that is Ready has been drained by then, and any other still has its pods."""
    name, changes = want["node"], []
    pods = drain.moving(state["pods"][name])
    if pods and not state["nodes"][name]["ready"]:
        changes.append(drain.eviction(name, pods, want.get("own_workloads") or [], "Give up its pods"))
    if state["volumes"]:
        shown = f"Their data stays on its disks, and pods that claim them cannot start: {some(state['volumes'], 50)}"
        changes.append(Change(f"node/{name}", "Give up its local volumes", shown, [LOCAL_VOLUMES]))
    return changes


def diff(state: Data, want: Data) -> list[Change]:
    changes = []
    leaving = want.get("seat") and seat_of(state["members"], **want["seat"])
    if leaving:
        _keep_quorum(state["members"], leaving)
        changes.append(Change("etcd", "Take it out of etcd", consent=[REMOVE_NODE], step=leaving["id"]))
    if want.get("node") in state["nodes"]:
        changes += _losses(state, want)
        changes.append(Change(f"node/{want['node']}", "Delete its Node", consent=[REMOVE_NODE], step=_DELETE))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for change in changes:
        if change.target == "etcd":
            etcd.remove(change.step)
            # If it was the leader, the others now elect one.
            wait_until(lambda: any(one["healthy"] for one in etcd.with_health(etcd.observe())), 60)
        elif change.step == _DELETE:
            Kubectl.given(want).run("delete", change.target, "--ignore-not-found")
