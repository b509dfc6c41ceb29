"""The phases that carry out a plan.

Some steps change what the nodes show. They go first, and the plan is then made again.
"""

from provision import features
from provision.cluster.plugins.module_utils.kube import health
from provision.cluster.plugins.module_utils.kubeadm import encryption
from provision.engine import rolling
from provision.engine.phase import Phase
from provision.engine.phases.assess import assess_again
from provision.engine.playing import API_SECONDS, play, set_marks, wait_for
from provision.engine.run import Run
from provision.features.addons import reflectors
from provision.features.addons.calico import CALICO, CALICO_NODE
from provision.features.cluster_roles import LABELS, MARKS, REBOOT
from provision.features.kubernetes.api_server import API_SERVER
from provision.features.kubernetes.load_balancer import LOAD_BALANCER
from provision.features.kubernetes.membership import API_ADDRESS, CONTROL_PLANE
from provision.model.desired import Node
from provision.model.stages import FOR_HARDWARE, Stage
from provision.model.steps import Step
from provision.planning import gates, pod_network
from provision.transport.inventory import READY_SECONDS


def _is_starting(master: Node) -> bool:
    kubelet = master.parts["kubelet"]["service"]
    return bool(kubelet["active"] and master.parts["clock"][0] - kubelet["started"] < API_SECONDS)


class RecoverApi(Phase[Run]):
    """Repair the masters and wait for the API server, when it is down. After a power cut it only needs time.

    Later phases need it to see what the cluster holds.
    """

    title = "Bring the API server back"

    def is_needed(self, run: Run) -> bool:
        master = run.desired.master
        return master is not None and run.api_is_down and (bool(self._repairs(run)) or _is_starting(master))

    def _repairs(self, run: Run) -> list[Step]:
        roles = features.concern_names(lambda stage: stage not in (Stage.JOIN, Stage.ENDPOINT, Stage.UPKEEP))
        return run.due(roles, [master.name for master in run.desired.masters])

    def run(self, run: Run) -> None:
        errors = len(run.outcome.errors)
        play(run, "nodes", self._repairs(run))
        went_well = len(run.outcome.errors) == errors
        if went_well and wait_for(run, {"nodes": [], "workloads": [], "seconds": API_SECONDS}):
            assess_again(run)
        run.close_gates()


class MarkNodes(Phase[Run]):
    """Close the Nodes that have faulty devices, and open those that are sound again.

    It comes before any drain, whose pods would go to such a Node, and again for the nodes that have joined since.
    """

    title = "Keep new pods off faulty devices"

    def is_needed(self, run: Run) -> bool:
        return bool(self._due(run))

    def _due(self, run: Run) -> list[str]:
        members = {*run.fleet.registered, *gates.members(run.outcome.steps, run.desired)}
        return [str(step.node) for step in run.due([MARKS.name], members)]

    def run(self, run: Run) -> None:
        set_marks(run, {name: run.marks[name] for name in self._due(run)})


class InstallDrivers(Phase[Run]):
    """Install the accelerators' drivers ahead of the rest, since only a driver shows what the hardware is."""

    title = "Install drivers"

    def is_needed(self, run: Run) -> bool:
        return bool(run.due(features.names_in(Stage.DRIVER)))

    def run(self, run: Run) -> None:
        nodes = {step.node for step in run.due(features.names_in(Stage.DRIVER))}
        play(run, "nodes", run.due(features.names_in(Stage.HOST, Stage.BUNDLE, Stage.DRIVER), nodes))
        assess_again(run)


class RollOut(Phase[Run]):
    """Make the changes that interrupt work, a batch of nodes at a time."""

    title = "Roll out the changes that interrupt work"

    def is_needed(self, run: Run) -> bool:
        return bool(rolling.batches(run))

    def run(self, run: Run) -> None:
        reboots = run.due([REBOOT.name])
        if rolling.roll_out(run) and reboots:
            # A reboot can bring a driver up, which the runtime then needs a restart for.
            assess_again(run)
            rolling.roll_out(run)
        run.close_gates()


class ConvergeNodes(Phase[Run]):
    """Run the nodes' roles, which found the cluster and join it, and install the pod network."""

    title = "Converge the nodes"

    def is_needed(self, run: Run) -> bool:
        return bool(self._due(run))

    def _due(self, run: Run) -> list[Step]:
        return run.due([*features.concern_names(), *features.names_in(Stage.POD_NETWORK)])

    def run(self, run: Run) -> None:
        if run.due([CONTROL_PLANE.name]):
            run.session.workspace.forget_cluster(for_every_file=False)
        programs = [program for seen in run.fleet.nodes for program in seen.parts["api_front"].values()]
        had_a_load_balancer = any(program["service"] for program in programs)
        moves_the_endpoint = bool(run.due([API_ADDRESS.name]))
        play(run, "nodes", self._due(run))
        if moves_the_endpoint and had_a_load_balancer:
            # An HAProxy or a floating address goes only once a snapshot shows that no node needs it.
            assess_again(run)
            play(run, "nodes", run.due([LOAD_BALANCER.name]))
        run.close_gates()


class FinishApiServers(Phase[Run]):
    """Take the later stages of encryption, each once a snapshot shows that every master has taken the one before.

    That snapshot also shows the kinds that a restarted API server has come to serve, which the add-ons may use.
    """

    title = "Finish the API servers' changes"

    def is_needed(self, run: Run) -> bool:
        return any(step.role == API_SERVER.name for step in run.outcome.steps_in("done"))

    def run(self, run: Run) -> None:
        # A master that has only just joined may still be before the first.
        for _stage in (encryption.READ, encryption.WRITE, encryption.REWRITE):
            assess_again(run)
            if not (due := run.due([API_SERVER.name])):
                return
            play(run, "nodes", due)
        assess_again(run)


class MoveToReflectors(Phase[Run]):
    """Mark a running cluster's route reflectors, then switch its mesh off. Each follows a new snapshot."""

    title = "Move the pod network to route reflectors"

    def is_needed(self, run: Run) -> bool:
        settings = CALICO.get(run.desired)
        is_moving = settings is not None and settings.get("routes") == "both"
        return is_moving and (self._has_just_peered(run) or bool(self._marks(run)))

    def _has_just_peered(self, run: Run) -> bool:
        has_run = any(step.role == CALICO.name for step in run.outcome.steps_in("done"))
        return has_run and not reflectors.has_peering(run.fleet)

    def _marks(self, run: Run) -> list[Step]:
        return run.due([LABELS.name], pod_network.new_reflectors(run.fleet, run.desired))

    def run(self, run: Run) -> None:
        if self._has_just_peered(run):
            assess_again(run)
        if marks := self._marks(run):
            play(run, "cluster", marks)
            # A node whose calico-node is not running has no session with them yet.
            ready = [name for name, node in run.fleet.registered.items() if node["ready"]]
            wanted: health.Settings = {"nodes": ready, "workloads": [CALICO_NODE], "seconds": READY_SECONDS}
            if not wait_for(run, {**wanted, "excused": sorted(run.fleet.in_maintenance)}):
                return
            assess_again(run)
        play(run, "nodes", run.due([CALICO.name]))
        run.close_gates()


class ConvergeCluster(Phase[Run]):
    """Label the Nodes, apply the add-ons, and wait until all is ready. It is only for the nodes that got this far."""

    title = "Converge the cluster, and wait until it is ready"

    def is_needed(self, run: Run) -> bool:
        return bool(self._due(run) or self._to_await(run))

    def _due(self, run: Run) -> list[Step]:
        return run.due(features.names_in(Stage.LABELS, Stage.DEVICES, *FOR_HARDWARE, Stage.SITE_ADDONS))

    def _to_await(self, run: Run) -> list[str]:
        return sorted(gates.awaited(run.outcome.steps, run.outcome.errors, run.fleet, run.desired) & run.scope)

    def run(self, run: Run) -> None:
        earlier = set(run.outcome.errors)
        run.awaited = self._to_await(run)
        play(run, "cluster", self._due(run), run.awaited)
        run.late_errors = [error for error in run.outcome.errors if error not in earlier]
