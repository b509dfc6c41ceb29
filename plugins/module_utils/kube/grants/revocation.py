"""Ends a holder's access. Their namespace stays, with its work and its limits."""

from __future__ import annotations

from ...core.change import Change, Data, Problem, some
from ...core.typed import NotRequired, TypedDict
from ..kinds import annotations_of, labels_of
from ..kubectl import Access, Kubectl
from . import contents, holders, names


class Settings(Access):
    #: The holder.
    name: str
    #: The namespace that the user takes to be theirs, if one was named.
    namespace: NotRequired[str]


class State(TypedDict):
    #: Every holder's name.
    known: list[str]
    #: The namespace that the holder's ServiceAccount is for. Empty if there is no such account.
    namespace: str
    bindings: list[Data]
    #: The names of the pods that go on in that namespace.
    pods: list[str]


def observe(want: Settings) -> State:
    kubectl, name = Kubectl.given(want), want["name"]
    accounts = holders.accounts(kubectl)
    namespace = annotations_of(accounts[name]).get(names.NAMESPACE, "") if name in accounts else ""
    pods = contents.live_pods(kubectl, namespace) if namespace else []
    return {
        "known": sorted(accounts),
        "namespace": namespace,
        "bindings": [item["metadata"] for item in holders.bindings(kubectl) if labels_of(item)[names.HOLDER] == name],
        "pods": [pod["metadata"]["name"] for pod in pods],
    }


def _deletion(kind: str, namespace: str, name: str, summary: str) -> Change:
    return Change(f"{kind} {namespace}/{name}", summary, step=(f"{kind.lower()}/{name}", f"--namespace={namespace}"))


def diff(state: State, want: Settings) -> list[Change]:
    """The bindings go first: the API server goes on trusting a token that it has checked for ten seconds.

    A name that has nothing is refused, since a mistyped one would leave the real holder their access.
    """
    name, named, fix = want["name"], want.get("namespace"), "`provision kubeconfig` lists who has access."
    if named and state["namespace"] not in ("", named):
        raise Problem("access-unknown", f"{name} has access to {state['namespace']}, not to {named}.", fix=fix)
    changes = [
        _deletion("RoleBinding", binding["namespace"], binding["name"], "Take the rights away")
        for binding in state["bindings"]
    ]
    if name in state["known"]:
        changes.append(_deletion("ServiceAccount", names.HOME, name, "Delete the identity, which ends its tokens"))
    if not changes:
        evidence = f"Those who have: {some(state['known'])}" if state["known"] else ""
        raise Problem("access-unknown", f"No one called {name} has access, so nothing was revoked.", evidence, fix)
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    kubectl = Kubectl.given(want)
    for change in changes:
        kubectl.run("delete", *change.step, "--ignore-not-found")
