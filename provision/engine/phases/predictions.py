"""The last phases of `precheck`, `plan` and `inventory --resolve`, which say what an `apply` would do."""

from collections import defaultdict

from provision.checks.gaps import with_failed_looks
from provision.engine.advice import nothing_to_change
from provision.engine.phase import Phase
from provision.engine.run import Run
from provision.findings import Finding
from provision.model import certificates
from provision.model.desired import Desired
from provision.model.document import Resolved
from provision.output import metrics
from provision.output.folding import Folder
from provision.planning import routes
from provision.transport import inventory, inventory_text


def _resolved(desired: Desired) -> Resolved:
    resolved: Resolved = {
        "kubernetes": desired.release.version,
        "calico": desired.release.calico,
        "pod_cidr": desired.pod_cidr,
        "service_cidr": desired.service_cidr,
    }
    if desired.stack.npus:
        resolved["mindcluster"] = desired.stack.mindcluster
    if desired.stack.volcano:
        resolved["volcano"] = desired.stack.volcano_version
    return resolved


def _accelerators(desired: Desired, folder: Folder) -> list[str]:
    """Return a line for each set of nodes that have the same accelerators and driver."""
    names: dict[str, list[str]] = defaultdict(list)
    for node in desired.nodes:
        hardware = node.hardware
        if hardware.usable:
            names[f"{hardware.found} × {hardware.product}, with driver {hardware.driver}"].append(node.name)
    return [
        f"{folder.names(nodes)} {'has' if len(nodes) == 1 else 'have'} {devices}."
        for devices, nodes in folder.odd_last(names.items(), lambda pair: pair[1])
    ]


class SumUpPrecheck(Phase[Run]):
    """Say which sources, versions and ranges an install would use."""

    title = "Sum up"

    def run(self, run: Run) -> None:
        desired, outcome = run.desired, run.outcome
        outcome.extra["sources"] = routes.table(desired)
        if desired.gateway:
            outcome.extra["resolved"] = _resolved(desired)
        if outcome.errors:
            outcome.next.append("Correct the errors above, then run `provision precheck` again.")
            return
        outcome.next.append(
            f"Ready for Kubernetes {desired.release.version} with Calico {desired.release.calico}, "
            f"pods in {desired.pod_cidr} and services in {desired.service_cidr}."
        )
        outcome.next += _accelerators(desired, Folder(outcome.rows, in_full=run.options.verbose))
        outcome.next.append("Next: provision master" if desired.master else "Next: provision worker --join LINE")


class SumUpPlan(Phase[Run]):
    """Add the certificates and the gauges of health, so that one scheduled `plan` is enough to monitor a cluster."""

    title = "Sum up"

    def run(self, run: Run) -> None:
        outcome = run.outcome
        outcome.extra["certificates"] = certificates.listing(run.desired.nodes)
        run.session.report(certificates.stale_kubeconfig(run.session.workspace.kubeconfig))
        outcome.gauges = metrics.health(run.fleet, run.desired)
        outcome.revise(lambda findings: with_failed_looks(findings, run.desired))
        if not outcome.errors:
            command = "apply" if run.options.join is None else "worker --join LINE"
            outcome.next.append(f"Next: provision {command}" if outcome.steps else nothing_to_change(outcome))


class WriteInventory(Phase[Run]):
    """Give the Ansible inventory, with every role's variables."""

    title = "Write the inventory"

    def is_needed(self, run: Run) -> bool:
        return not run.outcome.errors

    def run(self, run: Run) -> None:
        hosts = inventory.resolved(run.desired)
        run.outcome.extra.update({"inventory": hosts, "yaml": inventory_text.dump(hosts)})
        if any(node.logins for node in run.desired.nodes):
            message = "The logins are left out."
            fix = "Give them to ansible-playbook in provision_logins, from a vault."
            run.session.report([Finding("inventory-lacks-logins", "info", None, message, fix=fix)])
