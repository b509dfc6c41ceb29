"""`master`, `worker` and `apply`."""

import shlex
from collections.abc import Callable, Collection

from provision import features
from provision.checks.gaps import with_failed_looks
from provision.cluster.plugins.module_utils.kube.kubeconfigs import BALANCER
from provision.cluster.plugins.module_utils.kubeadm import encryption
from provision.engine.advice import JOIN_LINE_HOURS, advise
from provision.engine.asking import accept_missing_devices, ask_consent
from provision.engine.playing import on_the_api, play
from provision.engine.remembering import remember
from provision.engine.rolling import roll_out
from provision.engine.session import Session
from provision.engine.survey import Survey, api_down, survey
from provision.model.desired import Node
from provision.model.stages import FOR_HARDWARE, Stage
from provision.model.steps import Step
from provision.planning import gates
from provision.transport import inventory
from provision.transport.runner import Event

API_SECONDS = 300


def hand_over(session: Session, master: Node, endpoint: str) -> None:
    """Fetch the kubeconfig if ours is not current, and for `master` a join line."""
    workspace, outcome = session.workspace, session.outcome
    # A worker in local mode has no HAProxy of ours to join through.
    invites = session.options.command == "master" and endpoint != BALANCER
    changed = any(step.node == master.name and step.role in ("api_address", "renewal") for step in outcome.steps)
    request = {
        "provision_token_lifetime": f"{JOIN_LINE_HOURS}h" if invites else "",
        "provision_fetch_kubeconfig": changed or not workspace.has_kubeconfig(master.parts["membership"]["admin"]),
    }

    def listen(event: Event) -> None:
        if event.result.get("kubeconfig"):
            workspace.replace_kubeconfig(event.result["kubeconfig"])
        if event.result.get("join_line"):
            outcome.extra["join"] = event.result["join_line"]

    if any(request.values()):
        session.play("access", {master.name: (master.seen.target, request)}, {}, listen)
    if workspace.kubeconfig.exists():
        workspace.remember_cluster()
        path = workspace.offer_kubeconfig()
        outcome.extra["kubeconfig"] = str(path)
        ours = f"Your ~/.kube/config was left alone. For kubectl: export KUBECONFIG={shlex.quote(str(path))}"
        outcome.next.append(ours if path == workspace.kubeconfig else f"kubectl finds the cluster through {path}.")


def _is_starting(master: Node) -> bool:
    kubelet = master.parts["kubelet"]["service"]
    return bool(kubelet["active"] and master.parts["clock"][0] - kubelet["started"] < API_SECONDS)


class Run:
    """Some steps change what a look at the nodes shows. They go first, and the nodes are looked at again."""

    def __init__(self, session: Session, look: Callable[[Session], Survey] = survey) -> None:
        self.session, self.outcome, self._earlier = session, session.outcome, len(session.outcome.findings)
        self._survey = look
        self._look()
        if accept_missing_devices(session):
            self.forget()
            self._look()
        gates.block(self.outcome.steps, self.outcome.errors, self.found.fleet, self.found.desired)
        self.consent = ask_consent(session, self.outcome.steps)
        self.close_gates()

    def _look(self) -> None:
        done = [step for step in self.outcome.steps if step.state == "done"]
        self.found = self._survey(self.session)
        self.outcome.steps, self._surveyed = done + self.found.steps, slice(self._earlier, len(self.outcome.findings))

    def close_gates(self) -> None:
        gates.close(self.outcome.steps, self.outcome.errors, self.consent, self.found.fleet, self.found.desired)

    def forget(self) -> None:
        """The last look's findings go, and those of the steps since stay."""
        del self.outcome.findings[self._surveyed]

    def look_again(self) -> None:
        self.forget()
        self._earlier = len(self.outcome.findings)
        self._look()
        gates.block(self.outcome.steps, self.outcome.errors, self.found.fleet, self.found.desired)
        self.close_gates()

    def due(self, roles: Collection[str], nodes: Collection[str | None] | None = None) -> list[Step]:
        steps = [step for step in self.outcome.steps if step.due and step.role in roles]
        return [step for step in steps if nodes is None or step.node in nodes]

    def play(self, playbook: str, due: list[Step], awaited: list[str] | None = None) -> None:
        if due or awaited:
            play(self.session, self.found.desired, playbook, due, awaited or [], self.consent)


def _bring_the_api_back(run: Run) -> None:
    """Without it, no one knows what the cluster holds. After a power cut it only needs time."""
    master, failed = run.found.desired.master, len(run.outcome.errors)
    if not master or "error" not in run.found.fleet.api:
        return
    roles = features.concern_names(lambda stage: stage not in (Stage.JOIN, Stage.ENDPOINT, Stage.UPKEEP))
    due = run.due(roles, [node.name for node in run.found.desired.masters])
    run.play("nodes", due)
    if len(run.outcome.errors) == failed and (due or _is_starting(master)):
        wait = {"nodes": [], "workloads": [], "seconds": API_SECONDS}
        if on_the_api(run.session, run.found.desired, {"health": wait}, []):
            run.look_again()
    run.close_gates()


def _install_drivers(run: Run) -> None:
    """Only a driver shows what the hardware is."""
    nodes = {step.node for step in run.due(features.names_in(Stage.DRIVER))}
    if due := run.due(features.names_in(Stage.HOST, Stage.BUNDLE, Stage.DRIVER), nodes):
        run.play("nodes", due)
        run.look_again()


def _roll_out(run: Run) -> None:
    """A reboot can bring a driver up, which the runtime then needs a restart for."""
    rebooting = run.due(["reboot"])
    if roll_out(run.session, run.found, run.consent) and rebooting:
        run.look_again()
        roll_out(run.session, run.found, run.consent)
    run.close_gates()


def _finish_the_api_servers(run: Run) -> None:
    """Take the later stages of encryption, each once a look shows that every master has taken the one before.

    That look also shows the kinds that a restarted API server has come to serve, which the add-ons may use.
    """
    # A master that has only just joined may still be before the first.
    for _stage in (encryption.READ, encryption.WRITE, encryption.REWRITE):
        run.look_again()
        if not (due := run.due(["api_server"])):
            return
        run.play("nodes", due)
    run.look_again()


def _converge_nodes(run: Run) -> None:
    """An HAProxy or a floating address goes only once a look shows that no node needs it."""
    had_a_front = any(one["service"] for seen in run.found.fleet.nodes for one in seen.parts["api_front"].values())
    moving = run.due(["api_address"])
    run.play("nodes", run.due([*features.concern_names(), *features.names_in(Stage.POD_NETWORK)]))
    if moving and had_a_front:
        run.look_again()
        run.play("nodes", run.due(["api_front"]))
    if any(step.role == "api_server" and step.state == "done" for step in run.outcome.steps):
        _finish_the_api_servers(run)


def _unreached(run: Run) -> set[str | None]:
    """The nodes that this run has not seen through, and None if that goes for an add-on."""
    fleet, desired = run.found.fleet, run.found.desired
    everyone = {
        *fleet.api.get("nodes", {}),
        *(node.name for node in desired.nodes),
        *(one.alias for one in fleet.unseen),
    }
    unreached = {finding.node for finding in run.outcome.errors} | (everyone - run.found.scope) | desired.unknown
    return unreached | ({None} if set(desired.addons) - set(run.found.addons) else set())


def converge(session: Session) -> None:
    run, outcome = Run(session), session.outcome
    _bring_the_api_back(run)
    _install_drivers(run)
    _roll_out(run)
    if run.due(["control_plane"]):
        session.workspace.forget_cluster(for_every_file=False)
    _converge_nodes(run)
    fleet, desired = run.found.fleet, run.found.desired

    # Labels, the add-ons that follow them, and the wait are only for the nodes that got this far.
    run.close_gates()
    awaited = sorted(gates.awaited(outcome.steps, outcome.errors, fleet, desired) & run.found.scope)
    # What goes wrong from here on may be any node's fault, and looking into it takes a kubeconfig.
    master = desired.master
    master_is_sound = not {None, master and master.name} & {finding.node for finding in outcome.errors}
    run.play(
        "cluster", run.due(features.names_in(Stage.LABELS, Stage.DEVICES, *FOR_HARDWARE, Stage.SITE_ADDONS)), awaited
    )

    if master and master.name in gates.members(outcome.steps, desired) and master_is_sound:
        hand_over(session, master, desired.endpoint)
    if desired.gateway and master_is_sound and "error" not in fleet.api:
        remember(session, fleet, desired, _unreached(run))
        session.workspace.keep_inventory(inventory.dump(inventory.resolved(desired)))
    outcome.findings = with_failed_looks(outcome.findings, desired)
    if "error" in fleet.api and not outcome.errors:
        # The changes that were to bring it back are held, or did not help.
        outcome.findings.append(api_down(fleet))
    advise(outcome, fleet, desired, session.options)
