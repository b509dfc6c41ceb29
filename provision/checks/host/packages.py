"""Would the installs work, with the node's own sources and packages as they are?"""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.inspection import rehearsal
from provision.cluster.plugins.module_utils.linux import package_manager
from provision.findings import Finding, Severity
from provision.model import consent
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node
from provision.resolve import rehearsals


def _severity(id: str, in_flux: bool) -> Severity:
    """In the middle of someone else's install, packages can look broken that will not be."""
    is_certain = id == package_manager.BROKEN_FAULT or not in_flux
    return "error" if is_certain and id != rehearsal.UNTOLD else "warning"


@node_check(rehearsal.FAULT)
def installs(node: Node, desired: Desired) -> Iterator[Finding]:
    """A first look may have rehearsed an install that is not due, which then does not count."""
    roles = rehearsals.done(node)
    problems = node.parts["rehearsal"]["problems"] if roles else []
    in_flux = any(problem["id"] == package_manager.BUSY_FAULT for problem in problems)
    for problem in problems:
        if problem["role"] in {"", *roles}:
            severity = _severity(problem["id"], in_flux)
            yield Finding(problem["id"], severity, None, problem["message"], problem["evidence"], problem["fix"])


@node_check(package_manager.DISRUPTED)
def replaced_runtimes(node: Node, desired: Desired) -> Iterator[Finding]:
    roles = rehearsals.done(node)
    for change in node.parts["rehearsal"]["held"] if roles else []:
        if change["role"] in roles:
            fix = f"When that suits their owners, give {consent.option_for(change['consent'])}."
            yield finding(
                "warning", f"Running containers would stop. To do: {change['summary']}.", fix, repair="consent"
            )
