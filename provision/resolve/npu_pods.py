"""Which kinds of NPU server the cluster has, and whether its API server can complete their pods."""

import dataclasses
from collections.abc import Iterator, Mapping

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kubeadm.api_flags import FEATURES, MUTATING_POLICIES
from provision.cluster.plugins.plugin_utils.addons.npu_admission import MUTATING_API
from provision.config import Config
from provision.model import npu_servers
from provision.model.desired import Node
from provision.model.hardware import NPU_WORKER, Hardware
from provision.model.npu_servers import Server
from provision.model.snapshot import Snapshot
from provision.model.stack import Stack
from provision.resolve import census

#: The first minor that serves ValidatingAdmissionPolicy.
VALIDATING_FROM = 30


def _as_registered(registered: Data, config: Config) -> Iterator[Server]:
    """The census comes first: a node that is down, or whose driver is, offers no chips."""
    labels, earlier = registered["labels"], census.remembered(registered, config)
    for chip in catalogue.chips().values():
        if NPU_WORKER in labels and labels.get("accelerator") == chip["label"]:
            count = earlier.count if earlier else registered["offers"].get(chip["resource"], 0)
            yield Server.of(chip["resource"], labels, count)


def servers(config: Config, fleet: Snapshot, nodes: list[Node], hardware: Mapping[str, Hardware]) -> tuple[Server, ...]:
    """Each kind once. A node that does not answer, or whose tool hangs, counts as its Node describes it."""
    hung = {node.name for node in nodes if node.seen["ascend_driver"]["hung"]}
    found = {
        Server.of(one.resource, one.labels() | config.for_node(name).node_labels, one.found)
        for name, one in hardware.items()
        if one.vendor == "ascend" and one.usable
    }
    for name, registered in fleet.api.get("nodes", {}).items():
        if name not in hardware or name in hung:
            found.update(_as_registered(registered, config))
    return tuple(sorted(found))


def can_mutate(fleet: Snapshot, minor: int) -> bool:
    """A cluster that this run founds will. One that exists says whether it does."""
    served = not fleet.api or MUTATING_API in fleet.api.get("api_versions", [])
    return minor in FEATURES[MUTATING_POLICIES].minors and served


def admission(stack: Stack, minor: int) -> Data:
    """The part of MindCluster's settings that brings the admission policies."""
    if stack.volcano != "ascend" or not stack.servers or minor < VALIDATING_FROM:
        return {}
    kinds = [dataclasses.asdict(server) for server in stack.servers]
    refusal = npu_servers.refusal(stack.servers)
    return {"admission": {"servers": kinds, "complete": stack.completes_pods, "refusal": refusal}}
