"""A sign is something wrong, before we know whether it is a cause or another's symptom."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from provision.findings import Repair, Severity

#: In a suspect, stands for any node and any topic.
ANY = "*"
#: The id of a possible cause, and the node or topic that it must be about.
Suspect = tuple[str, str]

#: What keeps us from looking at a node.
OUT_OF_REACH = ("node-unreachable", "node-hung")
#: What keeps a node's kubelet from reporting.
KUBELET_DOWN = (*OUT_OF_REACH, "service-failed", "runtime-unresponsive")
#: What takes a whole node out.
NODE_DOWN = (*KUBELET_DOWN, "node-not-ready")
#: What breaks the pods' network.
NETWORK = ("firewall-blocks-cluster", "cni-leftover", "calico-wrong-interface", "no-proxy-incomplete", "cidr-overlap")


@dataclass
class Sign:
    id: str
    severity: Severity
    message: str
    evidence: str = ""
    node: str | None = None
    #: Empty for the one that `explain` gives.
    fix: str = ""
    repair: Repair = "manual"
    #: What it is about, other than a node. Signs of one id and topic become one finding.
    topic: str = ""
    #: It is a symptom of the first of these that is there.
    suspects: list[Suspect] = field(default_factory=list)
    #: The pod that shows it.
    pod: str = ""
    #: The pods whose signs are its symptoms.
    explains: list[str] = field(default_factory=list)
    #: It is worth saying only under a cause.
    faint: bool = False


def on(place: str, ids: Iterable[str]) -> list[Suspect]:
    """Return some faults as suspects on one node or topic."""
    return [(id, place) for id in ids]
