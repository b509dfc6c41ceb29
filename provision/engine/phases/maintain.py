"""The phases of `provision maintain NODE`, and of its `--end`."""

import dataclasses
import datetime
from dataclasses import dataclass, field

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.kube import marks
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.kube.marks import MAINTENANCE
from provision.engine import predicting, proving
from provision.engine.observing import observe_again
from provision.engine.phase import Phase, Stop
from provision.engine.phases.remove import Leaver, find
from provision.engine.playing import drain, set_marks
from provision.engine.run import Run
from provision.features.cluster_roles import DRAIN, MARKS
from provision.findings import Finding
from provision.model.maintenance import Maintenance
from provision.model.steps import Step
from provision.planning import pod_network
from provision.store import maintenance as copies
from provision.transport.locks import invoker

REFUSED = "maintenance-refused"


@dataclass
class MaintainRun(Run):
    subject: Leaver = field(init=False)
    note: Maintenance = field(init=False)


def _refuse(run: Run, message: str, fix: str) -> Stop:
    run.session.refuse(REFUSED, message, fix)
    return Stop()


def _excuse_the_others(run: MaintainRun) -> None:
    """Let no fault of another worker fail the command, which does not touch it."""
    own = run.subject.target.alias if run.subject.target else ""
    run.session.tolerate(target for target in run.session.targets if target.role == "worker" and target.alias != own)


class FindNode(Phase[MaintainRun]):
    title = "Find the node"

    def run(self, run: MaintainRun) -> None:
        subject = find(run.options.node.lower(), run.fleet, run.desired)
        if subject and subject.node and run.api_is_down and run.options.maintain.end:
            # It may be the only master, which the next phases repair.
            run.subject = subject
            return
        if run.api_is_down:
            run.outcome.add(predicting.api_down(run.fleet))
            raise Stop
        if not (subject and subject.name in run.fleet.registered):
            known = some(sorted(run.fleet.registered))
            fix = f"It has {known}." if known else "Run this where a master is reached."
            raise _refuse(run, f"The cluster has no node {run.options.node}.", fix)
        run.subject = subject
        _excuse_the_others(run)


class PlanMaintenance(Phase[MaintainRun]):
    """List the drain and the mark. A node that is off already can be marked too."""

    title = "Plan the drain"

    def run(self, run: MaintainRun) -> None:
        subject, master = run.subject, run.desired.master
        if master is None:
            raise _refuse(run, "A worker cannot drain itself.", "Run this on the master.")
        self._protect_the_quorum(run)
        run.session.report(pod_network.last_reflectors(run.fleet, [subject.name]))
        if subject.target and not subject.node:
            run.session.tolerate([subject.target])
        run.note = self._note(run)
        steps = predicting.drains(run, [subject.name])
        if run.outcome.has_cluster_error() or run.outcome.has_error_on(master.name):
            raise Stop
        changes = marks.diff({"nodes": run.fleet.registered}, {"nodes": {subject.name: mark_for(run.note)}})
        run.outcome.steps = [*steps, *([Step(subject.name, MARKS.name, changes)] if changes else [])]

    def _note(self, run: MaintainRun) -> Maintenance:
        reason = (run.options.maintain.reason or "").strip()
        earlier = Maintenance.stored_in(run.fleet.registered[run.subject.name])
        if earlier and earlier.reason == reason:
            return earlier
        now = f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d %H:%M} UTC"
        target = run.subject.target
        known_as = tuple(dict.fromkeys([run.subject.address, *([target.alias] if target and target.entry else [])]))
        return Maintenance(reason=reason, by=invoker(), at=now, known_as=known_as)

    def _protect_the_quorum(self, run: MaintainRun) -> None:
        masters = {name: node for name, node in run.fleet.registered.items() if CONTROL_PLANE in node["labels"]}
        name = run.subject.name
        out = [other for other, node in masters.items() if other in run.fleet.in_maintenance or not node["ready"]]
        out = [other for other in out if other != name]
        if name in masters and out and 2 * (len(masters) - len(out) - 1) <= len(masters):
            message = f"With {some(out)} out of service already, etcd could not do without {name} too."
            raise _refuse(run, message, "Bring the other master back first.")


def mark_for(note: Maintenance) -> marks.Mark:
    summary = f"Mark it as in maintenance: {note.reason}"
    return {"key": MAINTENANCE, "summary": summary, "note": note.annotation(), "closed": True, "cordoned": True}


class CloseNode(Phase[MaintainRun]):
    """Drain the node, and then mark it. A drain that fails leaves it in service."""

    title = "Drain and mark the node"

    def run(self, run: MaintainRun) -> None:
        name, path = run.subject.name, run.session.config.path
        if run.due([DRAIN.name]) and not drain(run, [name]):
            raise Stop
        if not set_marks(run, {name: mark_for(run.note)}):
            raise Stop
        copies.keep(path, copies.last_seen(path) | {name: run.note})
        if holders := run.subject.node.hardware.holders if run.subject.node else ():
            message = "Work outside Kubernetes still holds its devices, and a drain does not end that."
            fix = "Tell its owners before you switch the node off."
            run.outcome.add(Finding("devices-in-use", "warning", name, message, some(list(holders)), fix))
        masters = [node for node in run.fleet.registered.values() if CONTROL_PLANE in node["labels"]]
        if len(masters) < 3 and CONTROL_PLANE in run.fleet.registered[name]["labels"]:
            run.outcome.next.append(f"While {name} is switched off, the cluster's API is down too.")
        run.outcome.next.append(f"{name} is in maintenance. When it is back: provision maintain {name} --end")


class NarrowToNode(Phase[MaintainRun]):
    """Make the phases of `apply` work on this node alone."""

    title = "Check that it is in maintenance"

    def run(self, run: MaintainRun) -> None:
        subject, session = run.subject, run.session
        registered = run.fleet.registered.get(subject.name)
        if registered and MAINTENANCE not in registered["annotations"]:
            run.outcome.next.append(f"{subject.name} is not in maintenance.")
            raise Stop
        if subject.target and not subject.node:
            run.outcome.next.append(f"{subject.name} stays in maintenance.")
            raise Stop
        session.options = dataclasses.replace(session.options, limit=[subject.name])


class ProveAndOpen(Phase[MaintainRun]):
    """Test the node, and open it only if all went well so far."""

    title = "Test the node, and open it"

    def run(self, run: MaintainRun) -> None:
        name, outcome = run.subject.name, run.outcome
        _excuse_the_others(run)
        is_converged = not (outcome.pending or outcome.has_cluster_error() or outcome.has_error_on(name))
        if is_converged:
            # `apply` has said what comes next after it, and here that is the test.
            outcome.next.clear()
            outcome.extra.pop("example_pods", None)
        if is_converged and run.desired.master is None:
            outcome.next.append(
                f"It is converged. To test and open it, run on the master: provision maintain {name} --end"
            )
        elif is_converged and self._opens(run, name):
            has_a_cordon = run.fleet.registered[name]["cordoned"]
            closed = f" It keeps a cordon that is not ours: `kubectl uncordon {name}` lifts it." if has_a_cordon else ""
            outcome.next.append(f"{name} is back in service.{closed}")
        else:
            outcome.next.append(f"{name} stays in maintenance, and closed to pods.")

    def _opens(self, run: MaintainRun, name: str) -> bool:
        observe_again(run, [name])
        if run.outcome.has_error_on(name) or name not in run.fleet.registered:
            return False
        if not (proving.prove(run, [name], MAINTENANCE) and proving.open_to_pods(run, [name], MAINTENANCE)):
            return False
        path = run.session.config.path
        copies.keep(path, {other: note for other, note in copies.last_seen(path).items() if other != name})
        return True
