"""`provision inventory`."""

from provision.cluster.plugins.module_utils.core.change import Data
from provision.config import Config
from provision.engine.observing import observe
from provision.engine.session import Session
from provision.findings import Finding
from provision.model.outcome import Outcome
from provision.model.snapshot import targets
from provision.transport import inventory


def _print(outcome: Outcome, hosts: Data) -> None:
    outcome.extra |= {"inventory": hosts, "yaml": inventory.dump(hosts)}


def unresolved(config: Config, outcome: Outcome) -> None:
    _print(outcome, inventory.build((target.alias, target, {}) for target in targets(config)))


def resolved(session: Session) -> None:
    _, desired = observe(session, probe=True)
    if session.outcome.errors:
        return
    _print(session.outcome, inventory.resolved(desired))
    if any(node.logins for node in desired.nodes):
        message, fix = "The logins are left out.", "Give them to ansible-playbook in provision_logins, from a vault."
        session.report([Finding("inventory-lacks-logins", "info", None, message, fix=fix)])
