"""Will STORAGE give what it promises, and harm nothing?"""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.runtime import images
from provision.features.runtime.images import pulls
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node

HELPER_MISSING = "storage-helper-image-missing"


@node_check(HELPER_MISSING)
def helper_image(node: Node, desired: Desired) -> Iterator[Finding]:
    """One that cannot be pulled is an error among those of the sources."""
    helper = desired.helper_image
    lacking = node.seen.joined and helper in images.lacking(node.parts["images"], node.settings["images"])
    if lacking and not node.parts["probes"].get(pulls(node).get(helper, "")):
        message = f"It lacks {helper}, which local-path runs to make each volume."
        yield finding("warning", message, "`provision apply` repairs this.", repair="auto")
