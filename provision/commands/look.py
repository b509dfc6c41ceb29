"""`precheck` and `plan`, which only look."""

from provision.checks.gaps import with_failed_looks
from provision.engine.advice import nothing_to_change
from provision.engine.session import Session
from provision.engine.survey import survey
from provision.model import certificates
from provision.output import metrics
from provision.planning import routes


def precheck(session: Session) -> None:
    desired, outcome = survey(session, compare_addons=False).desired, session.outcome
    outcome.extra["sources"] = routes.table(desired)
    if desired.gateway:
        chosen = {"kubernetes": desired.release.version, "calico": desired.release.calico}
        outcome.extra["resolved"] = chosen | {"pod_cidr": desired.pod_cidr, "service_cidr": desired.service_cidr}
        outcome.extra["resolved"] |= {"mindcluster": desired.stack.mindcluster} if desired.stack.npus else {}
        outcome.extra["resolved"] |= {"volcano": desired.stack.volcano_version} if desired.stack.volcano else {}
    if outcome.errors:
        outcome.next.append("Correct the errors above, then run `provision precheck` again.")
        return
    outcome.next.append(
        f"Ready for Kubernetes {desired.release.version} with Calico {desired.release.calico}, "
        f"pods in {desired.pod_cidr} and services in {desired.service_cidr}."
    )
    for node in desired.nodes:
        if (own := node.hardware).usable:
            outcome.next.append(f"{node.name} has {own.found} × {own.product}, with driver {own.driver}.")
    outcome.next.append(f"Next: provision {'master' if desired.master else 'worker --join LINE'}")


def plan(session: Session) -> None:
    outcome = session.outcome
    found = survey(session)
    outcome.steps = found.steps
    outcome.extra["certificates"] = certificates.listing(found.desired.nodes)
    session.report(certificates.stale_kubeconfig(session.workspace.kubeconfig))
    outcome.gauges = metrics.health(found.fleet, found.desired)
    outcome.findings = with_failed_looks(outcome.findings, found.desired)
    if not outcome.errors:
        command = "apply" if session.options.join is None else "worker --join LINE"
        outcome.next.append(f"Next: provision {command}" if outcome.steps else nothing_to_change(outcome))
