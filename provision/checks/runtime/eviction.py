"""Can a pod fill a node's disk, and can kubelet delete other people's images?"""

from collections.abc import Iterator

from provision.checks.registry import found, node_check
from provision.cluster.plugins.module_utils.kubeadm import eviction
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.resolve import hardening, identity, shared_store


def _way_to_the_guard(node: Node, desired: Desired) -> str:
    if not shared_store.wants_guard(node):
        return hardening.ON_REQUEST
    if desired.release.minor == 23:
        return f"Take --{image_guard.FLAG} out of kubelet's flags, then run `provision apply`."
    flag = f"--{image_guard.FLAG}={image_guard.ENDPOINT}"
    return f"After `provision apply`, add {flag} to the command of cri-docker.service, restart it, and apply again."


@node_check("image-collection-off")
def kept_images(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.roles["kubelet"]["keep_images"]:
        message = "kubelet reaches other people's images past the image guard, so it evicts no pods for disk space."
        yield found("warning", message, _way_to_the_guard(node, desired))


@node_check(image_guard.FAULT)
def unguarded_images(node: Node, desired: Desired) -> Iterator[Finding]:
    is_guarded = shared_store.wants_guard(node) and not shared_store.bypasses_guard(node, desired.release)
    if node.runtime == "docker" and not is_guarded and not node.roles["kubelet"]["keep_images"]:
        message = "When its disk fills up, kubelet deletes every Docker image that no pod uses, whoever owns it."
        yield found("warning", message, _way_to_the_guard(node, desired))


@node_check("disk-eviction-off")
def operators_thresholds(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.seen["kubelet"]
    thresholds = eviction.in_force(eviction.operators_flags(state), state["config"])
    soft = identity.kubelet_setting(state, "eviction-soft", "evictionSoft")
    if not eviction.watches_disk(thresholds) and "fs.available" not in soft:
        message = "kubelet's own eviction settings name no threshold for disk space, so a pod can fill the disk."
        fix = "Add nodefs.available and imagefs.available to --eviction-hard, or to evictionHard in kubelet's file."
        yield found("warning", message, fix, ",".join(f"{signal}<{amount}" for signal, amount in thresholds.items()))
