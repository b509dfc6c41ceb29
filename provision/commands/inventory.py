"""`provision inventory`."""

from provision import inventory
from provision.cluster.plugins.module_utils.change import Data
from provision.config import Config
from provision.findings import Finding
from provision.observing import observe
from provision.outcome import Outcome
from provision.session import Session
from provision.snapshot import targets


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
