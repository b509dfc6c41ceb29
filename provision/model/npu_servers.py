"""The kinds of NPU server, and what Volcano must be told about a pod for each."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from provision import catalogue
from provision.cluster.plugins.plugin_utils.addons import npu_admission
from provision.cluster.plugins.plugin_utils.addons.npu_admission import GANG, POLICY, SERVER_TYPE, SP_BLOCK, VOLCANO

SET_SCHEDULER = f"spec.schedulerName: {VOLCANO}"
UNSET_NODE = "no spec.nodeName (select the node by its label kubernetes.io/hostname)"
SET_GANG = f'the annotation {GANG}: "1"'


@dataclass(frozen=True, order=True)
class Server:
    resource: str
    #: Its label `accelerator-type`. Servers of the 310 and 310P have none.
    type: str
    chips: int
    #: Volcano's name for its layout. Empty where Volcano needs none.
    policy: str
    #: The policy also wants the annotation `sp-block`.
    sp_block: bool
    #: The policy of a controller's pods that ask for at most `replica_chips`.
    replica_policy: str
    replica_chips: int

    @classmethod
    def of(cls, resource: str, labels: dict[str, str], chips: int) -> "Server":
        type = labels.get(SERVER_TYPE, "")
        known = catalogue.table("accelerators")["server_types"].get(type)
        policy, sp_block = (known["policy"], known.get("sp_block", False)) if known else ("", False)
        replicas = catalogue.table("npu_policies")["for_replicas"].get(policy, {"policy": "", "chips": 0})
        return cls(resource, type, chips, policy, sp_block, replicas["policy"], replicas["chips"])

    @property
    def selector(self) -> dict[str, str]:
        return {SERVER_TYPE: self.type} if self.type else {}

    def record(self) -> npu_admission.Server:
        """Return it as the admission policies take it."""
        return cast("npu_admission.Server", dataclasses.asdict(self))

    def annotations(self, count: int, replica: bool = False) -> dict[str, str]:
        """Return the annotations of a pod that asks for `count` chips."""
        if replica and count <= self.replica_chips:
            return {POLICY: self.replica_policy}
        return ({POLICY: self.policy} if self.policy else {}) | ({SP_BLOCK: str(count)} if self.sp_block else {})


def in_words(server: Server, annotations: dict[str, str], with_selector: bool) -> list[str]:
    """Describe the fields that a pod must have, for a message."""
    selectors = [f"the nodeSelector {key}: {value}" for key, value in server.selector.items() if with_selector]
    return selectors + [f'the annotation {key}: "{value}"' for key, value in annotations.items()]


def refusal(servers: Iterable[Server]) -> str:
    """Return what the API server answers to a pod that the device plugin would refuse."""
    choices = set()
    for server in (server for server in servers if server.policy):
        annotations = {POLICY: server.policy} | ({SP_BLOCK: "<its number of chips>"} if server.sp_block else {})
        choices.add(" with ".join(in_words(server, annotations, with_selector=True)))
    sentences = [
        "Ascend's device plugin gives NPUs only to pods that Volcano places",
        f"Give this pod {SET_SCHEDULER}, and {UNSET_NODE}",
        *([f"Name its kind of server by {'; or by '.join(sorted(choices))}"] if choices else []),
        f"For a Deployment whose replicas may start one by one, add {SET_GANG} to its pods",
    ]
    return ". ".join(sentences) + "."
