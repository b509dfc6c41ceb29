"""What could the look not find out, and does anything depend on it?"""

import dataclasses
from collections.abc import Iterator

from provision import features
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.core.files import UNREADABLE
from provision.cluster.plugins.module_utils.inspection.look import parts_of
from provision.findings import Finding
from provision.model.checks import check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

#: These say whether a node belongs to a cluster. Every command depends on them.
_MEMBERSHIP = ("membership", "upgrade", "moving")
#: No role reads these, but the roles' settings come from them.
_SETTINGS = ("facts", "network", "absent_mounts", "applied")
#: Without these, precheck cannot promise that an install works.
_INSTALL = ("routes", "disks", "folders", "kernel", "basics")


def _finding(gap: Data, node: Node, needed: bool) -> Finding:
    if needed:
        return Finding(gap["id"], "error", node.name, gap["message"], gap["evidence"], gap["fix"])
    return Finding(gap["id"], "warning", node.name, f"{gap['message']} The rest goes on.", gap["evidence"], gap["fix"])


def _is_needed(gap: Data, node: Node) -> bool:
    needed = {*_SETTINGS, *(concern.part_name for concern in features.concerns() if concern.name in node.settings)}
    if vendor := features.vendor_of(node.hardware):
        needed |= vendor.parts
    if node.is_master:
        needed.add("etcd")
    if not node.seen.joined:
        needed |= set(_INSTALL)
    return not gap["harmless"] and not needed.isdisjoint(parts_of(gap["observer"]))


def _hides_membership(gap: Data, node: Node) -> bool:
    """A master that seems bare may also have its cluster on a disk that is not mounted."""
    founding = node.is_master and not node.seen.joined
    return not gap["harmless"] and (gap["observer"] in _MEMBERSHIP or (founding and gap["observer"] == "absent_mounts"))


def unknown_members(desired: Desired) -> Iterator[Finding]:
    """Errors for the nodes that may or may not belong to a cluster. No command may go past them.

    A master's stops every node, since another master might otherwise found a second cluster.
    """
    for node in desired.nodes:
        for gap in node.parts.get("gaps", []):
            if _hides_membership(gap, node):
                message = f"{gap['message']} So it is not known what {node.name} holds of a cluster."
                blamed = None if node.is_master else node.name
                yield Finding(gap["id"], "error", blamed, message, gap["evidence"], gap["fix"])


def _has_a_failing_tool(node: Node) -> bool:
    """A tool that is not installed, or whose driver awaits its first boot, has not failed."""
    vendor = features.vendor_of(node.hardware)
    state = vendor.driver_state(node.seen) if vendor else None
    return bool(state and state["tool"] and not state["devices"] and not state["last_install"]["this_boot"])


def with_failed_looks(findings: list[Finding], desired: Desired) -> list[Finding]:
    """Make an error of each warning about a part, or a vendor's devices, that could not be looked at.

    For the end of a run: nothing had to wait for such a part, but no one may take the run for a clean one.
    """
    lost = [(gap, node) for node in desired.nodes for gap in node.parts.get("gaps", []) if gap["lost"]]
    failed = [_finding(gap, node, needed=False) for gap, node in lost]
    sick = {node.name for node in desired.nodes if _has_a_failing_tool(node)}

    dead_drivers = [fault for vendor in features.VENDORS for fault in vendor.driver.faults]

    def is_failed_look(finding: Finding) -> bool:
        return finding in failed or (
            finding.node in sick and finding.id in dead_drivers and finding.severity == "warning"
        )

    return [dataclasses.replace(one, severity="error") if is_failed_look(one) else one for one in findings]


@check(UNREADABLE)
def gaps(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """One finding for each cause, though several observers may have met it."""
    for node in desired.nodes:
        noted = node.parts.get("gaps", [])
        said = {gap["message"] for gap in noted if _hides_membership(gap, node)}
        needed = {gap["message"] for gap in noted if _is_needed(gap, node)}
        for message, gap in {gap["message"]: gap for gap in noted}.items():
            if message not in said:
                yield _finding(gap, node, message in needed)
