"""MIG_PROFILES: which instances each GPU of a node is divided into."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import Problem, some
from provision.cluster.plugins.module_utils.vendors import freeing
from provision.cluster.plugins.module_utils.vendors.nvidia import mig_layout, nvidia_mig
from provision.cluster.plugins.module_utils.vendors.nvidia.declaration import VENDOR
from provision.config import Config
from provision.config.vendors import MIG_ENTRY
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern
from provision.model.desired import Desired, Node
from provision.model.snapshot import Seen
from provision.model.stages import Stage


def layout(seen: Seen, config: Config) -> dict[str, list[str]]:
    """Return each GPU's instances by its index, the largest first: small ones would leave it no place."""
    every_gpu = [device["index"] for device in seen.parts["nvidia_driver"]["devices"]]
    by_gpu: dict[int, list[str]] = {}
    for entry in filter(None, map(MIG_ENTRY.fullmatch, config.mig_profiles if every_gpu else ())):
        first, last = entry["first"], entry["last"] or entry["first"]
        for index in range(int(first), int(last) + 1) if first else every_gpu:
            by_gpu.setdefault(index, []).extend([entry["profile"]] * int(entry["count"] or 1))
    return {str(index): sorted(by_gpu[index], key=nvidia_mig.size, reverse=True) for index in sorted(by_gpu)}


def resources(by_gpu: dict[str, list[str]]) -> dict[str, int]:
    """Count the instances by the names under which NVIDIA's plugin offers them."""
    names = [f"nvidia.com/mig-{profile.replace('+', '.')}" for profiles in by_gpu.values() for profile in profiles]
    return dict(Counter(names))


def _settings(node: Node, cluster: ClusterSettings) -> nvidia_mig.Settings | None:
    state = node.parts.get("nvidia_mig")
    if not (state and state["gpus"] and node.hardware.vendor == VENDOR.name):
        return None
    wanted, has_traces = layout(node.seen, node.config), state["ours"] or any(state["files"].values())
    return {"gpus": wanted, "member": node.seen.joined} if wanted or has_traces else None


@node_check(freeing.BUSY)
def held_gpus(node: Node, desired: Desired) -> Iterator[Finding]:
    """A drain does not end what runs outside Kubernetes."""
    settings, holders = MIG.get(node), [holder["name"] for holder in node.parts["nvidia_driver"].get("holders", [])]
    with contextlib.suppress(Problem):
        if settings and holders and nvidia_mig.to_divide(MIG.state(node), settings):
            message = "Its GPUs cannot be divided anew while they are in use outside Kubernetes."
            yield finding("error", message, "End that work, or put MIG_PROFILES back as it was.", some(holders))


@node_check(nvidia_mig.FAULT)
def lost_instances(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report the GPUs that we divided and that have no instances, as when the unit has failed at boot."""
    if settings := MIG.get(node):
        state = MIG.state(node)
        divided = [index for index in state["ours"] if index in settings["gpus"]]
        if lost := [index for index, gpu in state["gpus"].items() if index in divided and not gpu["profiles"]]:
            fix = f"See `journalctl -u {mig_layout.SERVICE}` there."
            yield finding("error", f"GPU {some(lost)} did not get its MIG instances back.", fix)


MIG: Concern[nvidia_mig.State, nvidia_mig.Settings] = Concern(
    name="nvidia_mig",
    stage=Stage.DEVICE_LAYOUT,
    node=nvidia_mig,
    settings=_settings,
    needs=(Stage.DRAIN,),
    keys=("MIG_PROFILES",),
    checks=(held_gpus,),
    needed_to_join=False,
)
