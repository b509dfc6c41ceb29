"""Runs every check: those of `provision.checks`, and the one that needs the plan."""

import shlex
from collections.abc import Iterator

from provision import features
from provision.checks import all_checks
from provision.findings import Finding
from provision.model.checks import Check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.planning import plan


def _files_to_write(node: Node) -> set[str]:
    """Return the paths that this node's steps would write, among other targets."""
    steps, _ = plan.for_node(node)
    concerns = {concern.name: concern for concern in features.concerns()}
    paths: set[str] = set()
    for step in steps:
        paths.update(change.target for change in step.changes)
        paths.update(concerns[step.role].also_writes(step.changes))
    if node.runtime == "docker" and not node.parts["docker"]["version"]:
        # Docker's package adds a group.
        paths.update(["/etc/group", "/etc/gshadow"])
    if not node.seen.joined:
        # dnf holds packages by a line in its settings.
        paths.add("/etc/dnf/dnf.conf")
    return paths


@node_check("file-immutable")
def immutable_files(node: Node, desired: Desired) -> Iterator[Finding]:
    files = node.parts["folders"]["files"] if "folders" in node.parts else {}
    attributes = {path: file["attribute"] for path, file in files.items() if file["attribute"]}
    # Planning is slow, and few nodes have such a file.
    if not attributes:
        return
    for path in sorted(_files_to_write(node).intersection(attributes)):
        fix = f"If it may change, run `chattr -{attributes[path]} {shlex.quote(path)}`."
        yield finding("error", f"{path} is immutable or append-only, and must be changed.", fix)


def run_checks(fleet: Snapshot, desired: Desired, but: Check | None = None) -> list[Finding]:
    checks = [check for check in (*all_checks(), immutable_files) if check is not but]
    return [finding for check in checks for finding in check(fleet, desired)]
