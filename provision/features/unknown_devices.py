"""Says which concerns must be left alone because the look could not tell what they go by."""

from typing import Any

from provision import features
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.model.concern import Concern
from provision.model.desired import Node


def is_left_out(concern: Concern[Any, Any], node: Node) -> bool:
    """Whether a concern would have to go by something that the look could not tell."""
    if concern.part_name not in node.parts or concern.part_name in lost_parts(node.parts):
        return True
    if not node.standing.unknown:
        return False
    for vendor in features.VENDORS:
        if concern is vendor.driver.concern:
            # A driver that is gone altogether may be installed again.
            return vendor.driver.is_installed(concern.state(node))
        if concern in vendor.concerns:
            return True
    # Its settings would lose the vendor's runtime.
    return concern.name == node.runtime
