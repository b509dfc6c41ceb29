"""Reports what the look at a node could not find out. It is an error where something depends on it."""

import dataclasses
from collections.abc import Iterator

from provision import features
from provision.cluster.plugins.module_utils.core.files import UNREADABLE
from provision.cluster.plugins.module_utils.inspection.look import Gap, parts_of
from provision.findings import Finding
from provision.model.checks import check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

#: These parts say whether a node belongs to a cluster. Every command depends on them.
_MEMBERSHIP = ("membership", "upgrade", "moving")
#: No role reads these, but the roles' settings come from them.
_SETTINGS = ("facts", "network", "absent_mounts", "applied")
#: Without these, precheck cannot promise that an install works.
_INSTALL = ("routes", "disks", "folders", "kernel", "basics")


def _gaps_of(node: Node) -> list[Gap]:
    return node.parts.get("gaps", [])


def _error(gap: Gap, node: Node) -> Finding:
    return Finding(gap["id"], "error", node.name, gap["message"], gap["evidence"], gap["fix"])


def _warning(gap: Gap, node: Node) -> Finding:
    return Finding(gap["id"], "warning", node.name, f"{gap['message']} The rest goes on.", gap["evidence"], gap["fix"])


def _needed_parts(node: Node) -> set[str]:
    """Return the parts of the snapshot without which nothing may change on this node."""
    needed = {concern.part_name for concern in features.concerns() if concern.name in node.settings}
    needed.update(_SETTINGS)
    if vendor := features.vendor_of(node.hardware):
        needed.update(vendor.parts)
    if node.is_master:
        needed.add("etcd")
    if not node.seen.joined:
        needed.update(_INSTALL)
    return needed


def _hides_a_needed_part(gap: Gap, node: Node) -> bool:
    return not gap["harmless"] and not _needed_parts(node).isdisjoint(parts_of(gap["observer"]))


def _hides_membership(gap: Gap, node: Node) -> bool:
    """Whether a gap leaves open what cluster the node belongs to.

    A master that seems bare may also have its cluster on a disk that is not mounted.
    """
    seems_bare = node.is_master and not node.seen.joined
    may_hide_a_disk = seems_bare and gap["observer"] == "absent_mounts"
    return not gap["harmless"] and (gap["observer"] in _MEMBERSHIP or may_hide_a_disk)


def unknown_members(desired: Desired) -> Iterator[Finding]:
    """Yield errors for the nodes that may or may not belong to a cluster. No command may go past them.

    A master's error stops every node, since another master might otherwise found a second cluster.
    """
    for node in desired.nodes:
        for gap in _gaps_of(node):
            if _hides_membership(gap, node):
                message = f"{gap['message']} So it is not known what {node.name} holds of a cluster."
                blamed = None if node.is_master else node.name
                yield Finding(gap["id"], "error", blamed, message, gap["evidence"], gap["fix"])


def _has_a_failing_tool(node: Node) -> bool:
    """Whether the vendor's tool lists no device.

    A tool that is not installed, or whose driver awaits its first boot, has not failed.
    """
    vendor = features.vendor_of(node.hardware)
    if vendor is None:
        return False
    state = vendor.driver_state(node.seen)
    return state["tool"] and not state["devices"] and not state["last_install"]["this_boot"]


def with_failed_looks(findings: list[Finding], desired: Desired) -> list[Finding]:
    """Make an error of each warning about a part, or a vendor's devices, that could not be looked at.

    This is for the end of a run. Nothing had to wait for such a part, but no one may take the run for a clean one.
    """
    about_lost_parts = {_warning(gap, node) for node in desired.nodes for gap in _gaps_of(node) if gap["lost"]}
    with_failing_tools = {node.name for node in desired.nodes if _has_a_failing_tool(node)}
    driver_faults = {fault for vendor in features.VENDORS for fault in vendor.driver.faults}

    def graded(finding: Finding) -> Finding:
        is_about_a_failing_tool = finding.node in with_failing_tools and finding.id in driver_faults
        if finding.severity == "warning" and (is_about_a_failing_tool or finding in about_lost_parts):
            return dataclasses.replace(finding, severity="error")
        return finding

    return [graded(finding) for finding in findings]


@check(UNREADABLE)
def gaps(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Report each cause once, though several observers may have met it. `unknown_members` reports its own."""
    for node in desired.nodes:
        by_message: dict[str, list[Gap]] = {}
        for gap in _gaps_of(node):
            by_message.setdefault(gap["message"], []).append(gap)
        for alike in by_message.values():
            if any(_hides_membership(gap, node) for gap in alike):
                continue
            is_needed = any(_hides_a_needed_part(gap, node) for gap in alike)
            yield _error(alike[-1], node) if is_needed else _warning(alike[-1], node)
