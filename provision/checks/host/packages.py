"""Reports what the rehearsal of each node's installs showed, with its own sources and packages as they are."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.inspection import rehearsal
from provision.cluster.plugins.module_utils.linux import package_manager
from provision.findings import Finding, Severity
from provision.model import consent
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node
from provision.resolve import rehearsals


def _severity(fault: str, is_busy: bool) -> Severity:
    """Return "error" only for what is certain. During someone else's install, sound packages can look broken."""
    is_certain = fault == package_manager.BROKEN_FAULT or not is_busy
    return "error" if is_certain and fault != rehearsal.UNTOLD else "warning"


@node_check(rehearsal.FAULT)
def failing_installs(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report the problems of the installs that are due. A first look may have rehearsed others too."""
    roles = rehearsals.done(node)
    if not roles:
        return
    problems = node.parts["rehearsal"]["problems"]
    is_busy = any(problem["id"] == package_manager.BUSY_FAULT for problem in problems)
    for problem in problems:
        if not problem["role"] or problem["role"] in roles:
            severity = _severity(problem["id"], is_busy)
            yield Finding(problem["id"], severity, None, problem["message"], problem["evidence"], problem["fix"])


@node_check(package_manager.DISRUPTED)
def replaced_runtimes(node: Node, desired: Desired) -> Iterator[Finding]:
    roles = rehearsals.done(node)
    if not roles:
        return
    for change in node.parts["rehearsal"]["held"]:
        if change["role"] in roles:
            message = f"Running containers would stop. To do: {change['summary']}."
            fix = f"When that suits their owners, give {consent.option_for(change['consent'])}."
            yield finding("warning", message, fix, repair="consent")
