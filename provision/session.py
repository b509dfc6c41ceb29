"""One command's contact with the nodes: running playbooks, counting calls, and taking the snapshot."""

import dataclasses
import functools
import getpass
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from rich.console import Console

from provision import discovery, failures, inventory, plan, routes
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.change import Data, Problem, locked
from provision.cluster.plugins.plugin_utils import parcels
from provision.config import Config
from provision.desired import Desired, Node
from provision.findings import Finding
from provision.locks import Locked, Locks
from provision.options import Options
from provision.outcome import Outcome, Row
from provision.progress import Progress
from provision.resolve import identity, proxies, release_for, resolve
from provision.resolve.request import Probe, download_route, snapshot_request
from provision.runner import Event, Runner
from provision.snapshot import Running, Seen, Snapshot, Target, targets
from provision.workspace import Workspace

#: How long `doctor` waits for a node's daemons and tools. A run that would change things is more patient.
DOCTOR_SECONDS = 24


class Session:
    def __init__(self, options: Options, config: Config, outcome: Outcome) -> None:
        self.options, self.config, self.outcome = options, config, outcome
        self.workspace = Workspace(config.path, options.command)
        self.console = Console(stderr=True)
        self.progress, self._runner = Progress(self.console), Runner()
        self._locks, self._has_locked = Locks(options.command, self._runner.ssh_options), False
        # Taken out, so that no program that we start has it.
        self._sudo_password = os.environ.pop("SUDO_PASSWORD", "")
        as_worker = options.command == "worker" or options.join is not None
        self._targets = targets(config, "worker" if as_worker else "master", options.node_name)
        self._rows = {
            target.alias: Row(target.alias, target.entry.host if target.entry else str(config.host_ip), target.role)
            for target in self._targets
        }
        outcome.rows = list(self._rows.values())
        #: What the looks that follow take the cluster for.
        self.assumed: Running | None = None

    def only_masters(self) -> None:
        self._targets = [target for target in self._targets if target.role == "master"]
        self.outcome.rows = [self._rows[target.alias] for target in self._targets]

    def tolerate(self, targets: Iterable[Target]) -> None:
        """For a command that does its whole job although these do not answer."""
        names = {self._rows[target.alias].name for target in targets}
        self.outcome.findings = [
            dataclasses.replace(one, severity="warning") if one.severity == "error" and one.node in names else one
            for one in self.outcome.findings
        ]

    def close(self) -> None:
        self.progress.clear()
        self._locks.close()
        self._runner.close()
        # A `status` or a refused run must not take away the parcels of the run that holds the lock.
        if self._has_locked:
            shutil.rmtree(Path(download_route(self.config)["cache"], parcels.FOLDER), ignore_errors=True)
        for finding in self.outcome.findings:
            self.workspace.log(
                f"{finding.severity} {finding.node or 'cluster'} {finding.id}: {finding.message} {finding.evidence}"
            )

    def play(
        self,
        playbook: str,
        hosts: Mapping[str, tuple[Target, Data]],
        secrets: Mapping[str, Data],
        listen: Callable[[Event], None],
        check: bool = False,
    ) -> None:
        """Run a playbook. A failure becomes a finding; `listen` hears of everything."""

        began: dict[str, float] = {}

        def handle(event: Event) -> None:
            target, variables = hosts[event.host]
            if event.role and event.role not in variables["provision_roles"]:
                return
            row = self._rows[target.alias]
            if event.status != "start":
                self.workspace.log(f"{row.name}: {event.task}: {event.status}")
            if event.module:
                row.task = event.task.rpartition(" : ")[2] if event.status == "start" else ""
                self.progress.phase(row.name, row.task)
                if event.status == "start":
                    began[event.host] = time.monotonic()
                else:
                    self.outcome.note_time(event.role or event.module, began.get(event.host, time.monotonic()))
            if event.module and event.status in ("ok", "failed"):
                # A worker's token is made on the master.
                maker = next((one for one, _ in hosts.values() if one.role == "master"), target)
                self._rows[(maker if event.module == "access" else target).alias].calls += 1
            if event.status in ("failed", "unreachable") and not event.result.get("held"):
                row.unreachable = event.status == "unreachable"
                self.outcome.findings.append(failures.explain(event, target, row.name))
            listen(event)

        run = {"provision_run": self._locks.run}
        built = inventory.build((name, target, variables | run) for name, (target, variables) in hosts.items())
        sudo = {"ansible_become_password": self._sudo_password} if self._sudo_password else {}
        try:
            self._runner.play(playbook, built, {name: secrets.get(name, {}) | sudo for name in hosts}, handle, check)
        finally:
            self.progress.clear()

    @property
    def _masters(self) -> list[Target]:
        """In local mode, this machine."""
        return [target for target in self._targets if target.role == "master"] or self._targets

    def _master_addresses(self) -> list[str]:
        if self.options.join is not None:
            return [discovery.parse(self.options.join)["apiServerEndpoint"].rpartition(":")[0]]
        return [
            one.config.node_ip or one.entry.host if one.entry else str(self.config.host_ip) for one in self._masters
        ]

    def _look(self, asked: Mapping[str, Data], release: Release, probe: Probe) -> dict[str, Seen]:
        """One module call on each target in `asked`, which also gives what more to look at there."""
        hosts = {
            target.alias: (
                target,
                {
                    "provision_request": snapshot_request(
                        target, release, self._master_addresses(), probe, asked[target.alias]
                    )
                    | ({"seconds": DOCTOR_SECONDS} if self.options.command == "doctor" else {})
                },
            )
            for target in self._targets
            if target.alias in asked
        }
        secrets = {alias: {"provision_logins": proxies.secrets(target.config)} for alias, (target, _) in hosts.items()}
        seen: dict[str, Seen] = {}
        started: dict[str, float] = {}

        def listen(event: Event) -> None:
            started.setdefault(event.host, event.time)
            if event.status == "ok":
                parts = event.result["snapshot"]
                offset = (parts["clock"][1] - event.time, parts["clock"][0] - started[event.host] + 1)
                seen[event.host] = Seen(self._with_role(hosts[event.host][0], parts), parts, offset)

        self.play("observe", hosts, secrets, listen)
        return seen

    def _with_role(self, target: Target, parts: Data) -> Target:
        """In local mode, a command that names no role takes it from the machine."""
        if target.entry or target.role == "worker" or self.options.command == "master":
            return target
        membership = parts["membership"]
        worker = membership["joined"] or self.config.host_ip not in Seen(target, parts).addresses
        return dataclasses.replace(target, role="worker") if worker and not membership["static_pods"] else target

    def _snapshot(self, seen: Mapping[str, Seen]) -> Snapshot:
        nodes = [seen[target.alias] for target in self._targets if target.alias in seen]
        fleet = Snapshot(nodes, [target for target in self._targets if target.alias not in seen])
        fleet = dataclasses.replace(fleet, assumed=self.assumed)
        if self.options.join is None or not nodes:
            return fleet
        name = identity.name_of(nodes[0])
        try:
            return dataclasses.replace(fleet, invitation=discovery.invitation(self.options.join, name, nodes[0].joined))
        except Problem as problem:
            self.outcome.findings.append(plan.refusal(problem, name))
            return fleet

    def _ask_for_sudos_password(self) -> list[str]:
        """On a terminal, once for all the nodes that wanted one. Returns those."""
        findings = self.outcome.findings
        refusals = [one for one in findings if one.id == "sudo-unavailable" and "password is required" in one.evidence]
        if not refusals or not (sys.stdin.isatty() and self.console.is_terminal):
            return []
        self._sudo_password = getpass.getpass("Password for sudo on the nodes: ")
        findings[:] = [one for one in findings if one not in refusals]
        return [str(one.node) for one in refusals]

    def lock(self, targets: list[Target] | None = None) -> None:
        """The masters come first and in order, so that of two runs which start together one gets every node."""

        def waiting(target: Target, step: str) -> None:
            self.progress.phase(self._rows[target.alias].name, f"Wait for a run that was cut short: {step}")

        if not self.options.changes_nodes:
            return
        due = self._targets if targets is None else targets
        masters = [target for target in self._masters if target in due]
        for master in masters:
            self._locks.take([master], self._sudo_password, waiting)
            answer, row = self._locks.answer(master), self._rows[master.alias]
            if answer.state == "refused":
                row.name = master.given_name or identity.valid_name(answer.hostname)
                raise Locked(plan.refusal(locked(answer.detail), row.name))
        self._has_locked = True
        self._locks.take([target for target in due if target not in masters], self._sudo_password, waiting)

    def lock_again(self, rebooted: list[Target]) -> None:
        for target in rebooted:
            self._locks.release(target)
        self.lock(rebooted)

    def _unlocked(self, nodes: list[Node]) -> Iterator[Finding]:
        if self.options.changes_nodes:
            self.lock([node.seen.target for node in nodes])
            for node, answer in ((node, self._locks.answer(node.seen.target)) for node in nodes):
                if answer.state == "refused":
                    yield plan.refusal(locked(answer.detail), node.name)
                elif answer.state != "held":
                    fix = "See that /run is writable there, then run the same command again."
                    yield Finding("lock-failed", "error", node.name, "It could not be locked.", answer.detail, fix)

    def observe(self, probe: bool) -> tuple[Snapshot, Desired]:
        self.lock()
        everyone = {target.alias: {"npu_ports": self.options.command == "verify"} for target in self._targets}
        release = release_for(self.config, self.assumed)
        look = functools.partial(self._look, release=release, probe="new" if probe else "never")
        seen = look(everyone)
        if refused := self._ask_for_sudos_password():
            self.lock()
            seen |= look({alias: everyone[alias] for alias in refused})
        fleet = self._snapshot(seen)
        desired = resolve(self.config, fleet)
        self._name_rows(desired)
        self.outcome.findings += self._unlocked(desired.nodes)
        # Accelerators need sources of their own; a member has lost an image; the cluster is not what env.conf says.
        again = [node for node in desired.nodes if probe and routes.needs_another_look(node, desired)]
        # A node's own settings are found by its name, which we may only just have learnt.
        again += [node for node in desired.nodes if probe and self._asked_wrongly(node, desired.release)]
        if again:
            configs = {node.seen.target.alias: node.config for node in again}
            self._targets = [
                dataclasses.replace(one, config=configs.get(one.alias, one.config)) for one in self._targets
            ]
            asked = {node.seen.target.alias: routes.further(node, desired) for node in again}
            seen |= self._look(asked, desired.release, "always")
            fleet = dataclasses.replace(fleet, nodes=[seen[node.target.alias] for node in fleet.nodes])
            desired = resolve(self.config, fleet)
        return fleet, desired

    def _asked_wrongly(self, node: Node, release: Release) -> bool:
        first, named = node.seen.target, dataclasses.replace(node.seen.target, config=node.config)
        return snapshot_request(first, release, [], "new", {}) != snapshot_request(named, release, [], "new", {})

    def _name_rows(self, desired: Desired) -> None:
        for node in desired.nodes:
            row = self._rows[node.seen.target.alias]
            row.name, row.address, row.role = node.name, node.ip, node.role

    def report(self, findings: list[Finding]) -> None:
        """Add checks' findings. A skipped check still speaks, but no longer blocks."""
        for finding in findings:
            skipped = finding.id in self.options.skip_check
            self.outcome.findings.append(dataclasses.replace(finding, severity="info") if skipped else finding)
