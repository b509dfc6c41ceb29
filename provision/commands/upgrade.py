"""`provision upgrade`: for each version on the way, the nodes in turn, and then an `apply` for the add-ons."""

import dataclasses
import time
from collections.abc import Collection
from functools import partial

from provision import catalogue, features
from provision.checks import run_checks
from provision.checks.extra_manifests import refusals
from provision.checks.masters import UNFINISHED
from provision.cluster.plugins.module_utils.core.change import Change, Data
from provision.cluster.plugins.module_utils.core.consent import ADDON_RESTART, RUNTIME_RESTART, UPGRADE
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.lifecycle import kubeadm_upgrade
from provision.cluster.plugins.plugin_utils.addons import extra_manifests
from provision.commands import backup
from provision.commands.converge import Run, converge
from provision.engine.acting import Orders, act, predict, refuse
from provision.engine.advice import advise_on_holds
from provision.engine.asking import keep_consent
from provision.engine.fetching import verify_bundle
from provision.engine.observing import newest_patch, observe
from provision.engine.remembering import hold_what_was_dropped
from provision.engine.rolling import roll_out
from provision.engine.scope import scope
from provision.engine.session import Session
from provision.engine.survey import Survey, api_down, node_steps, with_drains
from provision.features.addons.calico import CALICO_NODE
from provision.model.desired import Desired, Node
from provision.model.outcome import DONE
from provision.model.snapshot import Snapshot
from provision.model.stages import ENDPOINT_MOVE, MEMBERSHIP, Stage
from provision.model.steps import Step
from provision.planning import upgrades
from provision.planning.plan import guarded
from provision.resolve import identity
from provision.transport.runner import Event

_MOVE = ("docker_legacy", "docker_images", "runtime_move")
#: These wait for kubeadm. Every other role may go ahead of the drain.
_AFTER = features.names_in(Stage.PACKAGES, Stage.KUBELET)
_LATER_STAGES = (Stage.PACKAGES, Stage.KUBELET, *MEMBERSHIP, *ENDPOINT_MOVE, Stage.UPKEEP)
_BEFORE = features.concern_names(lambda stage: stage not in _LATER_STAGES)


def _settings(node: Node, desired: Desired) -> dict[str, Data]:
    """Those of the modules in playbooks/upgrade.yml."""
    member = node.settings.get("control_plane") or node.settings["join"]
    pin = {"tag": catalogue.table("kubernetes")["sound_etcd"], "wanted": bool(desired.release.etcd_pin)}
    found = {
        "kubeadm_upgrade": member | node.settings["kubernetes_packages"] | {"etcd_pin": pin},
        "runtime_move": member,
    }
    if identity.must_move(node.seen, desired.release) and node.runtime == "containerd":
        own = node.settings["containerd"]
        has_proxy = bool(node.config.https_proxy)
        found["docker_legacy"] = {"mirrors": own["mirrors"], "insecure": own["insecure"], "has_proxy": has_proxy}
        lent = [
            image for image in node.settings["images"]["images"] if "/kube-proxy:" in image and node.role == "worker"
        ]
        store = (not node.parts["containerd"]["version"] and own["data_root"]) or "/var/lib/containerd"
        found["docker_images"] = {"lent": lent, "store": store}
    return found


def _orders(nodes: list[Node], desired: Desired, wanted: Collection[tuple[str | None, str]]) -> Orders:
    """`wanted` has the names of a node and a module."""
    chosen = (
        (node, {key: one for key, one in _settings(node, desired).items() if (node.name, key) in wanted})
        for node in nodes
    )
    return [(node, modules) for node, modules in chosen if modules]


def _check(session: Session, found: Survey) -> None:
    fleet, desired, version = found.fleet, found.desired, found.desired.release.version
    errors = [one for one in run_checks(fleet, desired) if one.severity == "error" and one.id != UNFINISHED]
    session.report([one for one in errors if one.node in {None, *found.scope}])
    session.report(list(upgrades.unfit_nodes(fleet, found.scope, version)))
    for node in desired.masters:
        if node.name not in found.scope and kubeadm_upgrade.is_behind(upgrades.state_of(node.seen), version):
            fix = "The masters go first: name them all."
            refuse(session, upgrades.REFUSED, f"--limit leaves out {node.name}.", fix)


def _steps(session: Session, node: Node, version: str, moves: list[Step]) -> list[Step]:
    roles = node_steps(session, node, (*_BEFORE, *_AFTER))
    before, after = ([step for step in roles if step.role in group] for group in (_BEFORE, _AFTER))
    own = Step(node.name, "kubeadm_upgrade", kubeadm_upgrade.diff(upgrades.state_of(node.seen), {"version": version}))
    steps = [step for step in (*before, *moves, guarded(own, node), *after) if step.node == node.name and step.changes]
    for step in steps:
        for change in step.changes:
            # After a run that was cut short, kubelet's package may be all that is left of the node's turn.
            if step.role == "kubernetes_packages" and change.consent:
                change.consent.append(UPGRADE)
            change.stops_pods |= UPGRADE in change.consent
    return steps


def _survey(session: Session, further: list[str]) -> Survey:
    fleet, desired = observe(session, probe=True)
    names = scope(session, fleet, desired)
    nodes = [node for node in desired.nodes if node.name in names and node.seen.joined]
    found = Survey(fleet, desired, {node.name for node in nodes}, [])
    _check(session, found)
    moving = [node for node in nodes if identity.must_move(node.seen, desired.release) or node.parts["moving"]]
    moves = predict(
        session, "upgrade", _orders(moving, desired, {(node.name, key) for node in moving for key in _MOVE})
    )
    found.steps = [step for node in nodes for step in _steps(session, node, desired.release.version, moves)]
    verify_bundle(session, found.steps)
    found.steps = with_drains(session, found)
    # The other add-ons follow the last node.
    found.vital = ["kube-system/kube-proxy", CALICO_NODE]
    later = [Change("add-ons", f"Bring them in step: Calico {desired.release.calico}", consent=[ADDON_RESTART])]
    later += [Change("cluster", f"Then do the same for {one}", consent=[UPGRADE]) for one in further]
    found.steps += [Step(None, "apply", later)] if desired.master else []
    hold_what_was_dropped(session, fleet, desired, found.steps)
    return found


def _change(run: Run, nodes: list[Node], *names: str) -> bool:
    """Run some roles or some modules, as far as these nodes need them."""
    due, errors = run.due(names, [node.name for node in nodes]), len(run.outcome.errors)
    run.play("nodes", [step for step in due if step.role in features.concern_names()])
    orders = _orders(nodes, run.found.desired, {(step.node, step.role) for step in due})
    went_well = act(run.session, "upgrade", orders, run.consent) and len(run.outcome.errors) == errors
    return went_well and not any(step.state == "held" for step in run.outcome.steps)


def _prepare(run: Run, nodes: list[Node]) -> bool:
    return _change(run, nodes, *_BEFORE) and _change(run, nodes, "docker_images")


def _in_its_turn(run: Run, batch: list[Node]) -> None:
    if _prepare(run, batch):
        _change(run, batch, "runtime_move", "kubeadm_upgrade")


def _back_up(run: Run) -> bool:
    """Only a control plane that is all of one version is worth going back to."""
    fleet, desired = run.found.fleet, run.found.desired
    now = upgrades.reached(fleet)
    if not desired.master or now == desired.release.version or "backup-unsupported" in run.session.options.skip_check:
        return True
    path = run.session.workspace.folder / f"backup-{now}-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    return backup.take(run.session, desired, path.absolute())


def _stage(session: Session, further: list[str]) -> bool:
    run, outcome = Run(session, partial(_survey, further=further)), session.outcome

    def may_go_on() -> bool:
        if not outcome.errors and advise_on_holds(outcome):
            for step in (step for step in outcome.steps if step.due):
                step.state = "held"
        return not outcome.errors and not any(step.state == "held" for step in outcome.steps)

    if not (may_go_on() and _back_up(run)):
        return False
    if run.due(["docker_legacy"]):
        if not _change(run, run.found.desired.nodes, "docker_legacy"):
            return False
        run.look_again()
    hurting = {step.node for step in run.due(_BEFORE) if RUNTIME_RESTART in step.consent}
    if not (may_go_on() and _prepare(run, [node for node in run.found.desired.nodes if node.name not in hurting])):
        return False
    if not roll_out(session, run.found, run.consent, partial(_in_its_turn, run)):
        return False
    run.forget()
    keep_consent(session, run.consent)
    return True


def _check_first(session: Session, fleet: Snapshot, desired: Desired, versions: list[str]) -> None:
    requests: list[str] = []

    def listen(event: Event) -> None:
        requests.extend(event.result.get("requests", []))

    answering = [node for node in desired.masters if "nodes" in (node.parts["cluster"] or {})]
    if answering:
        session.play("api_usage", {node.name: (node.seen.target, {}) for node in answering}, {}, listen)
    own = extra_manifests.read(list(map(str, session.config.extra_manifests)))
    session.report(list(refusals(own, [], version_of(versions[-1])[1], None)))
    session.report(list(upgrades.removed_apis(requests, upgrades.reached(fleet), versions[-1])))
    session.report(list(upgrades.incompatibilities(session.config, fleet, versions)))


def upgrade(session: Session) -> None:
    outcome, config = session.outcome, session.config
    fleet, desired = observe(session, probe=False)
    if "error" in fleet.api:
        outcome.findings.append(api_down(fleet))
    elif not (fleet.api and fleet.running):
        refuse(session, "control-plane-missing", "There is no cluster to upgrade.", "Run `provision apply`.")
    if outcome.errors:
        return
    if session.options.limit:
        # The nodes that are left out lag on purpose.
        session.options = dataclasses.replace(session.options, skip_check=[*session.options.skip_check, UNFINISHED])
    versions = upgrades.stages(config, fleet, partial(newest_patch, session))
    if versions:
        _check_first(session, fleet, desired, versions)
    for index, version in enumerate(versions or [upgrades.reached(fleet)]):
        # The checks compare the cluster with env.conf, which names only the last stage.
        session.config = config.model_copy(update={"k8s_version": version})
        session.assumed = upgrades.assumed(fleet, version)
        if outcome.errors or (versions and not _stage(session, versions[index + 1 :])):
            return
        session.assumed, outcome.next = None, [line for line in outcome.next if "every secret" in line]
        converge(session)
        if outcome.status != DONE:
            return
