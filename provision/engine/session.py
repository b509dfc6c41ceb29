"""One command's contact with the nodes: holding their locks, running playbooks, and counting calls."""

import dataclasses
import getpass
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from rich.console import Console

from provision.checks.accelerators import MISSING
from provision.cluster.plugins.module_utils.core.change import Data, locked
from provision.cluster.plugins.module_utils.core.consent import FEWER_DEVICES
from provision.cluster.plugins.plugin_utils.artifacts import parcels
from provision.config import Config
from provision.findings import Finding
from provision.model.desired import Node
from provision.model.options import Options
from provision.model.outcome import Outcome, Row
from provision.model.snapshot import Running, Target, targets
from provision.model.steps import refusal
from provision.output.progress import Progress
from provision.resolve import identity
from provision.store.workspace import Workspace
from provision.supply.downloads import download_route
from provision.transport import failures, inventory
from provision.transport.locks import Locked, Locks
from provision.transport.runner import Event, Runner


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
        self.targets = targets(config, "worker" if as_worker else "master", options.node_name)
        self.rows = {
            target.alias: Row(target.alias, target.entry.host if target.entry else str(config.host_ip), target.role)
            for target in self.targets
        }
        outcome.rows = list(self.rows.values())
        #: What the looks that follow take the cluster for.
        self.assumed: Running | None = None

    def only_masters(self) -> None:
        self.targets = [target for target in self.targets if target.role == "master"]
        self.outcome.rows = [self.rows[target.alias] for target in self.targets]

    def tolerate(self, targets: Iterable[Target]) -> None:
        """For a command that does its whole job although these do not answer."""
        names = {self.rows[target.alias].name for target in targets}
        self.outcome.findings = [
            dataclasses.replace(one, severity="warning") if one.severity == "error" and one.node in names else one
            for one in self.outcome.findings
        ]

    def close(self) -> None:
        self.progress.clear()
        self._locks.close()
        self._runner.close()
        # A `status` or a refused run must not take away the parcels of the run that holds the lock.
        # Nor may this run take those of another cluster's, whose env file is in the same folder.
        if self._has_locked and self.workspace.is_alone():
            shutil.rmtree(Path(download_route(self.config)["cache"], parcels.FOLDER), ignore_errors=True)
        for finding in self.outcome.findings:
            self.workspace.log(
                f"{finding.severity} {finding.node or 'cluster'} {finding.id}: {finding.message} {finding.evidence}"
            )
        self.workspace.close()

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
            row = self.rows[target.alias]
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
                self.rows[(maker if event.module == "access" else target).alias].calls += 1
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
    def masters(self) -> list[Target]:
        """In local mode, this machine."""
        return [target for target in self.targets if target.role == "master"] or self.targets

    @property
    def has_terminal(self) -> bool:
        return sys.stdin.isatty() and self.console.is_terminal

    @property
    def may_ask(self) -> bool:
        """Whether to put questions of consent. `--yes` is for runs that no one attends, on a terminal too."""
        return self.has_terminal and not self.options.yes

    def ask_for_sudos_password(self) -> list[str]:
        """On a terminal, once for all the nodes that wanted one. Returns those."""
        findings = self.outcome.findings
        refusals = [one for one in findings if one.id == "sudo-unavailable" and "password is required" in one.evidence]
        if not refusals or not self.has_terminal:
            return []
        self._sudo_password = getpass.getpass("Password for sudo on the nodes: ")
        findings[:] = [one for one in findings if one not in refusals]
        return [str(one.node) for one in refusals]

    def connect(self) -> None:
        """A master's lock opens its connection at once."""
        locking = self.masters if self.options.changes_nodes else []
        self._runner.connect([one for one in self.targets if one not in locking and not self._locks.answer(one).state])

    def lock(self, targets: list[Target] | None = None) -> None:
        """The masters come first and in order, so that of two runs which start together one gets every node."""

        def waiting(target: Target, step: str) -> None:
            self.progress.phase(self.rows[target.alias].name, f"Wait for what a timer or an earlier run began: {step}")

        if not self.options.changes_nodes:
            return
        due = self.targets if targets is None else targets
        masters = [target for target in self.masters if target in due]
        for master in masters:
            self._locks.take([master], self._sudo_password, waiting)
            answer, row = self._locks.answer(master), self.rows[master.alias]
            if answer.state == "refused":
                row.name = master.given_name or identity.valid_name(answer.hostname)
                raise Locked(refusal(locked(answer.detail), row.name))
        self._has_locked = True
        self._locks.take([target for target in due if target not in masters], self._sudo_password, waiting)

    def lock_again(self, rebooted: list[Target]) -> None:
        for target in rebooted:
            self._locks.release(target)
        self.lock(rebooted)

    def unlocked(self, nodes: list[Node]) -> Iterator[Finding]:
        if self.options.changes_nodes:
            self.lock([node.seen.target for node in nodes])
            for node, answer in ((node, self._locks.answer(node.seen.target)) for node in nodes):
                if answer.state == "refused":
                    yield refusal(locked(answer.detail), node.name)
                elif answer.state != "held":
                    fix = "See that /run is writable there, then run the same command again."
                    yield Finding("lock-failed", "error", node.name, "It could not be locked.", answer.detail, fix)

    def report(self, findings: list[Finding]) -> None:
        """Add checks' findings. A skipped check still speaks, but no longer blocks."""
        accepted = [MISSING] if FEWER_DEVICES in self.options.allow else []
        for finding in findings:
            skipped = finding.id in (*self.options.skip_check, *accepted)
            self.outcome.findings.append(dataclasses.replace(finding, severity="info") if skipped else finding)
