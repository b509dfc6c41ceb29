"""The phases of `provision upgrade`. For each version on the way, the nodes go in turn, and then the add-ons."""

import dataclasses
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from provision import catalogue, features
from provision.checks.extra_manifests import refusals as manifest_refusals
from provision.checks.masters import UNFINISHED
from provision.cluster.plugins.module_utils.core.change import Change, some
from provision.cluster.plugins.module_utils.core.consent import ADDON_RESTART, RUNTIME_RESTART, UPGRADE
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.lifecycle import kubeadm_upgrade
from provision.cluster.plugins.plugin_utils.addons import extra_manifests
from provision.engine import predicting
from provision.engine.acting import Modules, Orders, act, predict
from provision.engine.advice import advise_on_holds
from provision.engine.asking import keep_consent
from provision.engine.fetching import verify_bundle_for
from provision.engine.observing import newest_patch
from provision.engine.phase import Phase, Stop, run_phases
from provision.engine.phases import backup
from provision.engine.phases.assess import Observe, assess_again
from provision.engine.phases.consent import AskConsent
from provision.engine.playing import play
from provision.engine.remembering import hold_what_was_dropped
from provision.engine.results import result_of
from provision.engine.rolling import roll_out
from provision.engine.run import Run
from provision.features.addons.calico import CALICO_NODE
from provision.features.cluster_roles import KUBEADM_UPGRADE
from provision.features.kubernetes.membership import member_settings
from provision.features.kubernetes.packages import KUBERNETES_PACKAGES
from provision.features.runtime.images import IMAGES
from provision.features.runtime.runtimes import CONTAINERD
from provision.model.desired import Desired, Node
from provision.model.outcome import DONE
from provision.model.stages import ENDPOINT_MOVE, MEMBERSHIP, Stage
from provision.model.steps import Step
from provision.planning import upgrades
from provision.planning.plan import guarded
from provision.planning.precheck import run_checks
from provision.resolve import identity
from provision.transport.events import Event

#: The modules that move a node from Docker to containerd, in order.
_DOCKER_LEGACY, _DOCKER_IMAGES, _RUNTIME_MOVE = _MOVE = ("docker_legacy", "docker_images", "runtime_move")
#: The roles of these stages wait for kubeadm.
_AFTER_KUBEADM = (Stage.PACKAGES, Stage.KUBELET)
#: The roles of these are left to the `apply` that follows.
_LEFT_TO_APPLY = (*MEMBERSHIP, *ENDPOINT_MOVE, Stage.UPKEEP)
#: What must run again between batches. The other add-ons are brought in step only after the last node.
_VITAL = ["kube-system/kube-proxy", CALICO_NODE]


@dataclass
class UpgradeRun(Run):
    #: The versions that are still to reach, the present goal first.
    versions: list[str] = field(default_factory=list)
    #: The lines about the backups that were taken, which outlast the advice of each version.
    backup_notes: list[str] = field(default_factory=list)


def _roles_before_kubeadm() -> list[str]:
    """Return the roles that may go ahead of a node's drain."""
    return features.concern_names(lambda stage: stage not in (*_AFTER_KUBEADM, *_LEFT_TO_APPLY))


def module_settings(node: Node, desired: Desired) -> Modules:
    """Return a node's settings for the modules in playbooks/upgrade.yml."""
    member = member_settings(node)
    pin = {"tag": catalogue.table("kubernetes")["sound_etcd"], "wanted": bool(desired.release.etcd_pin)}
    modules: dict[str, Mapping[str, object]] = {
        KUBEADM_UPGRADE.name: {**member, **KUBERNETES_PACKAGES.of(node), "etcd_pin": pin},
        _RUNTIME_MOVE: member,
    }
    if identity.must_move(node.seen, desired.release) and node.runtime == "containerd":
        containerd = CONTAINERD.of(node)
        modules[_DOCKER_LEGACY] = {
            "mirrors": containerd["mirrors"],
            "insecure": containerd["insecure"],
            "has_proxy": bool(node.config.https_proxy),
        }
        kube_proxy = [image for image in IMAGES.of(node)["images"] if "/kube-proxy:" in image]
        new_store = None if node.parts["containerd"]["version"] else containerd["data_root"]
        modules[_DOCKER_IMAGES] = {
            "lent": [] if node.is_master else kube_proxy,
            "store": new_store or "/var/lib/containerd",
        }
    return modules


def _orders(nodes: list[Node], desired: Desired, wanted: Collection[tuple[str | None, str]]) -> Orders:
    """Return the orders for some pairs of a node's name and a module's."""
    orders: Orders = []
    for node in nodes:
        settings = module_settings(node, desired)
        if modules := {module: settings[module] for module in settings if (node.name, module) in wanted}:
            orders.append((node, modules))
    return orders


def _change(run: Run, nodes: list[Node], names: Collection[str]) -> bool:
    """Run some roles or some modules, as far as these nodes need them. Return False when one failed or is held."""
    due, errors = run.due(names, [node.name for node in nodes]), len(run.outcome.errors)
    concerns = features.concern_names()
    play(run, "nodes", [step for step in due if step.role in concerns])
    went_well = act(run, "upgrade", _orders(nodes, run.desired, {(step.node, step.role) for step in due}))
    return went_well and len(run.outcome.errors) == errors and not run.outcome.steps_in("held")


def _prepare(run: Run, nodes: list[Node]) -> bool:
    return _change(run, nodes, _roles_before_kubeadm()) and _change(run, nodes, [_DOCKER_IMAGES])


def _stop_unless_all_may_go_ahead(run: Run) -> None:
    """End the command at an error or a held step. While any step is held, all are."""
    outcome = run.outcome
    if not outcome.errors and advise_on_holds(outcome):
        for step in outcome.steps:
            if step.due:
                step.state = "held"
    if outcome.errors or outcome.steps_in("held"):
        raise Stop


class ChooseVersions(Phase[UpgradeRun]):
    """List the versions on the way to K8S_VERSION, and check that the cluster can go all the way."""

    title = "Choose the versions to go through"

    def run(self, run: UpgradeRun) -> None:
        session = run.session
        if run.api_is_down:
            run.outcome.add(predicting.api_down(run.fleet))
        elif not (run.fleet.api and run.fleet.running):
            session.refuse("control-plane-missing", "There is no cluster to upgrade.", "Run `provision apply`.")
        if run.outcome.errors:
            raise Stop
        if run.options.limit:
            # The nodes that are left out lag on purpose.
            session.options = dataclasses.replace(run.options, skip_check=[*run.options.skip_check, UNFINISHED])
        run.versions = upgrades.stages(session.config, run.fleet, partial(newest_patch, session))
        if run.versions:
            self._check_the_way(run)
        if run.outcome.errors:
            raise Stop

    def _check_the_way(self, run: UpgradeRun) -> None:
        session, goal = run.session, run.versions[-1]
        requests: list[str] = []

        def listen(event: Event) -> None:
            requests.extend(result_of(event).get("requests", []))

        answering = [node for node in run.desired.masters if "nodes" in (node.parts["cluster"] or {})]
        if answering:
            session.play("api_usage", {node.name: (node.seen.target, {}) for node in answering}, {}, listen)
        users_objects = extra_manifests.read(list(map(str, session.config.extra_manifests)))
        session.report(manifest_refusals(users_objects, [], version_of(goal)[1], None))
        session.report(upgrades.removed_apis(requests, upgrades.reached(run.fleet), goal))
        session.report(upgrades.incompatibilities(session.config, run.fleet, run.versions))


@dataclass(frozen=True)
class ForEachVersion(Phase[UpgradeRun]):
    """Run two lists of phases for each version on the way. A cluster that is there already gets only the second."""

    title = "Take the cluster through each version"
    upgrade_nodes: Sequence[Phase[UpgradeRun]]
    converge: Sequence[Phase[Run]]

    def run(self, run: UpgradeRun) -> None:
        session, config, at_first = run.session, run.session.config, run.fleet
        for version in list(run.versions) or [upgrades.reached(at_first)]:
            run.progress.phase(f"Kubernetes {version}")
            # The checks compare the cluster with env.conf, which names only the last version.
            session.config = config.model_copy(update={"k8s_version": version})
            if run.versions:
                session.assumed = upgrades.assumed(at_first, version)
                run_phases(self.upgrade_nodes, run)
                session.assumed = None
                run.versions.remove(version)
            run.outcome.next = list(run.backup_notes)
            run_phases(self.converge, run)
            if run.outcome.status != DONE:
                raise Stop


class CheckUpgrade(Phase[Run]):
    """Check the members that are to be upgraded. Only errors count: the `apply` that follows gives the warnings."""

    title = "Check the nodes and the cluster"
    assesses = True

    def run(self, run: Run) -> None:
        session, version = run.session, run.desired.release.version
        run.scope = {node.name for node in run.nodes_in_scope if node.seen.joined}
        errors = [finding for finding in run_checks(run.fleet, run.desired) if finding.severity == "error"]
        concerned = {None, *run.scope}
        session.report(error for error in errors if error.id != UNFINISHED and error.node in concerned)
        session.report(upgrades.unfit_nodes(run.fleet, run.scope, version))
        masters = [name for name, node in run.fleet.registered.items() if CONTROL_PLANE in node["labels"]]
        resting = [name for name in masters if name in run.fleet.in_maintenance]
        if resting:
            message = f"The masters go first, and {some(resting)} is in maintenance."
            session.refuse(upgrades.REFUSED, message, "End that with `provision maintain NODE --end`.")
        for master in run.desired.masters:
            if master.name not in run.scope and kubeadm_upgrade.is_behind(upgrades.state_of(master.seen), version):
                message, fix = f"--limit leaves out {master.name}.", "The masters go first: name them all."
                session.refuse(upgrades.REFUSED, message, fix)


class PlanUpgrade(Phase[UpgradeRun]):
    """List each node's steps to the next version. What comes later is listed too, so that consent is asked once."""

    title = "Plan the upgrade"
    assesses = True

    def run(self, run: UpgradeRun) -> None:
        moves = defaultdict(list)
        for move in self._moves(run):
            moves[move.node].append(move)
        steps = [step for node in run.nodes_in_scope for step in self._of_node(run, node, moves[node.name])]
        verify_bundle_for(run.session, steps)
        steps = predicting.with_drains(run, steps)
        if run.desired.master:
            steps.append(self._the_rest(run))
        hold_what_was_dropped(run, steps)
        run.outcome.steps = run.outcome.steps_in("done") + steps

    def _moves(self, run: Run) -> list[Step]:
        """Predict the moves from Docker to containerd, new ones and those that were cut short."""
        release = run.desired.release
        moving = [node for node in run.nodes_in_scope if identity.must_move(node.seen, release) or node.parts["moving"]]
        wanted = {(node.name, module) for node in moving for module in _MOVE}
        return predict(run, "upgrade", _orders(moving, run.desired, wanted))

    def _of_node(self, run: Run, node: Node, moves: list[Step]) -> list[Step]:
        before, after = _roles_before_kubeadm(), features.names_in(*_AFTER_KUBEADM)
        of_roles = predicting.node_steps(run.session, node, [*before, *after])
        changes = kubeadm_upgrade.diff(upgrades.state_of(node.seen), {"version": run.desired.release.version})
        steps = [
            *(step for step in of_roles if step.role in before),
            *moves,
            guarded(Step(node.name, KUBEADM_UPGRADE.name, changes), node),
            *(step for step in of_roles if step.role in after),
        ]
        for step in steps:
            for change in step.changes:
                # After a run that was cut short, kubelet's package may be all that is left of the node's turn.
                if step.role == KUBERNETES_PACKAGES.name and change.consent:
                    change.consent.append(UPGRADE)
                change.stops_pods |= UPGRADE in change.consent
        return [step for step in steps if step.changes]

    def _the_rest(self, run: UpgradeRun) -> Step:
        addons = Change("add-ons", f"Bring them in step: Calico {run.desired.release.calico}", consent=[ADDON_RESTART])
        later = [
            Change("cluster", f"Then do the same for {version}", consent=[UPGRADE]) for version in run.versions[1:]
        ]
        return Step(None, "apply", [addons, *later])


ASSESS_UPGRADE: Sequence[Phase[UpgradeRun]] = [Observe(), CheckUpgrade(), PlanUpgrade()]


class AskUpgradeConsent(AskConsent[UpgradeRun]):
    """Ask for consent, and go on only if every step may."""

    def run(self, run: UpgradeRun) -> None:
        super().run(run)
        _stop_unless_all_may_go_ahead(run)


class BackUpFirst(Phase[UpgradeRun]):
    """Take a backup, unless this version is half reached. A control plane of mixed versions is not worth keeping."""

    title = "Back up the control plane"

    def is_needed(self, run: UpgradeRun) -> bool:
        is_begun = upgrades.reached(run.fleet) == run.desired.release.version
        return run.desired.master is not None and not is_begun and "backup-unsupported" not in run.options.skip_check

    def run(self, run: UpgradeRun) -> None:
        assert run.desired.master
        name = f"backup-{upgrades.reached(run.fleet)}-{time.strftime('%Y%m%d-%H%M%S')}.zip"
        path = (run.session.workspace.folder / name).absolute()
        if not backup.take(run, run.desired.master, path):
            raise Stop
        note = backup.warning_about(run, path)
        run.backup_notes.append(note)
        run.outcome.next.append(note)


class CarryOverDockerSettings(Phase[UpgradeRun]):
    """Give containerd the mirrors, registries and proxy that Docker had, on the nodes that move. Then plan again."""

    title = "Carry Docker's settings over to containerd"

    def is_needed(self, run: UpgradeRun) -> bool:
        return bool(run.due([_DOCKER_LEGACY]))

    def run(self, run: UpgradeRun) -> None:
        if not _change(run, run.desired.nodes, [_DOCKER_LEGACY]):
            raise Stop
        assess_again(run, ASSESS_UPGRADE)
        _stop_unless_all_may_go_ahead(run)


class PrepareNodes(Phase[Run]):
    """Pull images and make the other changes that need no drain. A node whose runtime must restart waits its turn."""

    title = "Prepare the nodes"

    def run(self, run: Run) -> None:
        restarting = {step.node for step in run.due(_roles_before_kubeadm()) if RUNTIME_RESTART in step.consent}
        if not _prepare(run, [node for node in run.desired.nodes if node.name not in restarting]):
            raise Stop


class UpgradeNodes(Phase[Run]):
    """Drain, upgrade and uncordon the masters one by one, and then the workers a batch at a time."""

    title = "Upgrade the nodes in turn"

    def run(self, run: Run) -> None:
        def upgrade(batch: list[Node]) -> None:
            if _prepare(run, batch):
                _change(run, batch, [_RUNTIME_MOVE, KUBEADM_UPGRADE.name])

        if not roll_out(run, upgrade, _VITAL):
            raise Stop
        keep_consent(run.session, run.consent)
