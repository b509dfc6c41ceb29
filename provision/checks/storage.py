"""Checks that the provisioner of STORAGE can make volumes on each node."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.runtime import images
from provision.features.runtime.images import IMAGES, pulls
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node

HELPER_MISSING = "storage-helper-image-missing"


@node_check(HELPER_MISSING)
def missing_helper_image(node: Node, desired: Desired) -> Iterator[Finding]:
    """Warn of a member that lacks local-path's helper, and can pull it. One that cannot gets the sources' error."""
    helper = desired.helper_image
    if not node.seen.joined or helper not in images.lacking(IMAGES.state(node), IMAGES.of(node)):
        return
    failure = node.parts["probes"].get(pulls(node).get(helper, ""))
    if not failure:
        message = f"It lacks {helper}, which local-path runs to make each volume."
        yield finding("warning", message, "`provision apply` repairs this.", repair="auto")
