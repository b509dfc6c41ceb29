"""The phases that end a command which has changed the cluster."""

import shlex

from provision.checks.gaps import with_failed_looks
from provision.cluster.plugins.module_utils.kube.kubeconfigs import BALANCER_ADDRESS
from provision.engine.advice import JOIN_LINE_HOURS, advise
from provision.engine.phase import Phase
from provision.engine.predicting import api_down
from provision.engine.remembering import remember
from provision.engine.results import result_of
from provision.engine.run import Run
from provision.engine.settling import drop_what_is_repaired
from provision.features.kubernetes.membership import API_ADDRESS
from provision.model.desired import Node
from provision.planning import gates
from provision.transport import inventory, inventory_text
from provision.transport.events import Event

#: The module that renews a node's certificates.
RENEWAL = "renewal"


def _fetch_access(run: Run, master: Node) -> None:
    """Fetch the kubeconfig unless ours is current, and a join line if the command is for masters alone."""
    workspace, outcome = run.session.workspace, run.outcome
    # A worker in local mode has no HAProxy of ours to join through.
    invites = run.options.traits.only_role == "master" and run.desired.endpoint != BALANCER_ADDRESS
    was_replaced = any(step.node == master.name and step.role in (API_ADDRESS.name, RENEWAL) for step in outcome.steps)
    is_stale = was_replaced or not workspace.has_kubeconfig(master.parts["membership"]["admin"])

    def listen(event: Event) -> None:
        if kubeconfig := result_of(event).get("kubeconfig"):
            workspace.replace_kubeconfig(kubeconfig)
        if join_line := result_of(event).get("join_line"):
            outcome.extra["join"] = join_line

    if invites or is_stale:
        lifetime = f"{JOIN_LINE_HOURS}h" if invites else ""
        request = {"provision_token_lifetime": lifetime, "provision_fetch_kubeconfig": is_stale}
        run.session.play("access", {master.name: (master.seen.target, request)}, {}, listen)


def _give_access(run: Run, master: Node) -> None:
    """Leave the user a kubeconfig, and say where it is."""
    _fetch_access(run, master)
    workspace, outcome = run.session.workspace, run.outcome
    if not workspace.kubeconfig.exists():
        return
    workspace.remember_cluster()
    path = workspace.offer_kubeconfig()
    outcome.extra["kubeconfig"] = str(path)
    if path == workspace.kubeconfig:
        export = f"export KUBECONFIG={shlex.quote(str(path))}"
        outcome.next.append(f"Your ~/.kube/config was left alone. For kubectl: {export}")
    else:
        outcome.next.append(f"kubectl finds the cluster through {path}.")


class HandOver(Phase[Run]):
    """Leave the user a kubeconfig and the inventory, and have the cluster remember the settings.

    An error in the cluster's phase does not prevent it: that may be any node's fault, and finding out takes kubectl.
    """

    title = "Save the kubeconfig and the settings"

    def is_needed(self, run: Run) -> bool:
        master = run.desired.master
        at_fault = {error.node for error in set(run.outcome.errors).difference(run.late_errors)}
        master_is_sound = master is None or master.name not in at_fault
        return run.desired.gateway is not None and None not in at_fault and master_is_sound

    def run(self, run: Run) -> None:
        master = run.desired.master
        if master and master.name in gates.members(run.outcome.steps, run.desired):
            _give_access(run, master)
        if not run.api_is_down:
            remember(run)
            run.session.workspace.keep_inventory(inventory_text.dump(inventory.resolved(run.desired)))


class RefreshKubeconfig(Phase[Run]):
    """Replace our kubeconfig, if the command has made it stale."""

    title = "Save the kubeconfig"

    def run(self, run: Run) -> None:
        assert run.desired.master
        _give_access(run, run.desired.master)


class SumUp(Phase[Run]):
    """Bring the findings up to date with what was done, and say what to do next."""

    title = "Sum up"

    def run(self, run: Run) -> None:
        outcome = run.outcome
        outcome.revise(lambda findings: with_failed_looks(findings, run.desired))
        if run.api_is_down and not outcome.errors:
            # The changes that were to bring it back are held, or did not help.
            outcome.add(api_down(run.fleet))
        drop_what_is_repaired(run)
        advise(outcome, run.fleet, run.desired, run.options)
