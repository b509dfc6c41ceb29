"""Checks that a pod cannot fill a node's disk, and that kubelet cannot delete other people's images."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.kubeadm import eviction
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from provision.features import hardening
from provision.features.kubernetes.kubelet import KUBELET
from provision.features.runtime import shared_store
from provision.findings import Finding
from provision.model import kubelet_facts
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node


def _how_to_get_the_guard(node: Node, desired: Desired) -> str:
    if not shared_store.wants_guard(node):
        return hardening.ON_REQUEST
    if desired.release.minor == 23:
        return f"Take --{image_guard.FLAG} out of kubelet's flags, then run `provision apply`."
    flag = f"--{image_guard.FLAG}={image_guard.ENDPOINT}"
    return f"After `provision apply`, add {flag} to the command of cri-docker.service, restart it, and apply again."


@node_check("image-collection-off")
def kept_images(node: Node, desired: Desired) -> Iterator[Finding]:
    if KUBELET.of(node)["keep_images"]:
        message = (
            "kubelet bypasses the image guard, and could delete other people's images. "
            "So it is set to evict no pods for disk space."
        )
        yield finding("warning", message, _how_to_get_the_guard(node, desired))


@node_check(image_guard.FAULT)
def unguarded_images(node: Node, desired: Desired) -> Iterator[Finding]:
    is_guarded = shared_store.wants_guard(node) and not shared_store.bypasses_guard(node, desired.release)
    if node.runtime == "docker" and not is_guarded and not KUBELET.of(node)["keep_images"]:
        message = "When its disk fills up, kubelet deletes every Docker image that no pod uses, whoever owns it."
        yield finding("warning", message, _how_to_get_the_guard(node, desired))


@node_check("disk-eviction-off")
def no_disk_threshold(node: Node, desired: Desired) -> Iterator[Finding]:
    state = KUBELET.state(node)
    hard = eviction.in_force(eviction.operators_flags(state), state["config"])
    soft = kubelet_facts.kubelet_setting(state, "eviction-soft", "evictionSoft")
    if not eviction.watches_disk(hard) and "fs.available" not in soft:
        message = "kubelet's own eviction settings name no threshold for disk space, so a pod can fill the disk."
        fix = "Add nodefs.available and imagefs.available to --eviction-hard, or to evictionHard in kubelet's file."
        yield finding("warning", message, fix, ",".join(f"{signal}<{amount}" for signal, amount in hard.items()))
