"""The phases of `provision certs` and `certs renew`."""

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.cluster.plugins.module_utils.lifecycle import renewal
from provision.engine.acting import Orders, act
from provision.engine.observing import observe
from provision.engine.phase import Phase, Stop
from provision.engine.phases.finish import RENEWAL
from provision.engine.phases.reset import is_a_stranger
from provision.engine.playing import API_SECONDS, wait_for
from provision.engine.run import Run
from provision.model import certificates
from provision.model.desired import Desired, Node
from provision.model.steps import Step
from provision.planning.plan import guarded

_IMPOSSIBLE = "renewal-impossible"


def _identity(node: Node, desired: Desired) -> kubeadm.Identity:
    return {"version": desired.release.version, "name": node.name, "address": node.ip, "runtime": node.runtime}


def _check_the_authority(run: Run) -> None:
    """End the command unless a master can sign with the cluster's authority."""
    master = run.desired.master
    if not (master and master.parts["membership"]["signing_key"]):
        fix = (
            "Run this where a master is reached: set MASTERS and WORKERS. An authority kept elsewhere must sign there."
        )
        run.session.refuse(_IMPOSSIBLE, "No node here holds the key of the cluster's authority.", fix)
        raise Stop
    authorities = [entry for entry in certificates.listing([master]) if entry["path"].endswith("ca.crt")]
    if expired := [entry["path"] for entry in authorities if entry["days"] < 0]:
        fix = "Replace it as Kubernetes' manual describes, or build a new cluster."
        run.session.refuse(_IMPOSSIBLE, "The cluster's authority itself has expired.", fix, some(expired))
        raise Stop


class PlanRenewal(Phase[Run]):
    """List a step for each member whose certificates can be renewed."""

    title = "Plan the renewal"

    def run(self, run: Run) -> None:
        _check_the_authority(run)
        if run.outcome.has_cluster_error():
            raise Stop
        failed = run.outcome.failed
        for node in run.nodes_in_scope:
            if is_a_stranger(node, run.desired):
                message, fix = "It belongs to another cluster.", "Check its address."
                run.session.refuse("kubeadm-leftover-state", message, fix, node=node.name)
            elif node.seen.joined and node.name not in failed:
                changes = renewal.diff(node.parts["membership"], {})
                run.outcome.steps.append(guarded(Step(node.name, RENEWAL, changes), node))


class Renew(Phase[Run]):
    """Renew the masters one by one and then all workers, and wait until every kubelet has come back."""

    title = "Renew the certificates"

    def run(self, run: Run) -> None:
        planned = {step.node for step in run.outcome.steps}
        nodes = [node for node in run.desired.nodes if node.name in planned]
        batches = [[node] for node in nodes if node.is_master]
        if workers := [node for node in nodes if not node.is_master]:
            batches.append(workers)
        for batch in batches:
            if not act(run, "renew", self._orders(run.desired, batch)):
                return
        names = [node.name for node in nodes]
        wait_for(run, {"nodes": [], "restarted": names, "workloads": [], "seconds": 2 * API_SECONDS})

    def _orders(self, desired: Desired, batch: list[Node]) -> Orders:
        """Return the orders for a batch. The master is always among the hosts, since it signs for each kubelet."""
        master = desired.master
        assert master
        orders: Orders = [] if any(node is master for node in batch) else [(master, {})]
        for node in batch:
            request: renewal.Request = {**_identity(master, desired), "node": node.name}
            orders.append((node, {"access": request, RENEWAL: _identity(node, desired)}))
        return orders


class ObserveRenewed(Phase[Run]):
    """Observe the nodes again. The first snapshot's findings stay, since they say why a node was not renewed."""

    title = "Observe the nodes"

    def run(self, run: Run) -> None:
        run.fleet, run.desired = observe(run.session, probe=False)


class ListCertificates(Phase[Run]):
    """List when each certificate expires, and warn of those that do soon."""

    title = "List the certificates"

    def run(self, run: Run) -> None:
        listed = certificates.listing(run.nodes_in_scope)
        run.outcome.extra["certificates"] = listed
        run.session.report(certificates.near_their_end(listed))
