"""One command's contact with the nodes: holding their locks, running playbooks, and counting calls."""

import contextlib
import dataclasses
import getpass
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import cast

from rich.console import Console

from provision.checks.accelerators import MISSING
from provision.cluster.plugins.module_utils.core.change import Data, locked
from provision.cluster.plugins.module_utils.core.consent import FEWER_DEVICES
from provision.cluster.plugins.plugin_utils.artifacts import parcels
from provision.config import Config
from provision.engine.results import has_failed, result_of
from provision.findings import Finding
from provision.model.options import Options
from provision.model.outcome import Outcome, Row
from provision.model.snapshot import NodeRole, Running, Target, targets
from provision.model.steps import Step, refusal
from provision.output.progress import Progress
from provision.resolve import identity
from provision.store.workspace import Workspace
from provision.supply.downloads import download_route
from provision.transport import failures
from provision.transport.events import Event
from provision.transport.inventory import Hosts
from provision.transport.locks import Locked, Locks
from provision.transport.looks import Requests
from provision.transport.runner import Runner

Listener = Callable[[Event], None]


def _wants_a_password(finding: Finding) -> bool:
    return finding.id == "sudo-unavailable" and "password is required" in finding.evidence


class Session:
    """Making one contacts no node. It must be closed, which releases the locks and the connections."""

    def __init__(self, options: Options, config: Config, outcome: Outcome) -> None:
        self.options, self.config, self.outcome = options, config, outcome
        self.workspace = Workspace(config.path, options.command)
        self.console = Console(stderr=True)
        self.progress = Progress(self.console)
        self._runner = Runner()
        self._locks = Locks(options.command, self._runner.programs)
        #: The aliases of the nodes that were asked for their locks, whatever they answered.
        self._asked_to_lock: set[str] = set()
        self._has_locked = False
        self._scratch = contextlib.ExitStack()
        # Taken out, so that no program that we start has it.
        self._sudo_password = os.environ.pop("SUDO_PASSWORD", "")
        local_role: NodeRole = "worker" if options.join is not None else options.traits.only_role or "master"
        self.targets = targets(config, local_role, options.node_name)
        #: The report's row for each target, by its alias.
        self.rows = {
            target.alias: Row(target.alias, target.entry.host if target.entry else str(config.host_ip), target.role)
            for target in self.targets
        }
        outcome.rows = list(self.rows.values())
        #: What an upgrade or a restore is about to make of the cluster. Snapshots then take it for that.
        self.assumed: Running | None = None

    def close(self) -> None:
        self.progress.clear()
        # A second Ctrl-C leaves the remaining leases to the next run.
        with contextlib.suppress(KeyboardInterrupt):
            self._locks.close(self._sudo_password)
        self._runner.close()
        self._scratch.close()
        # A `status` or a refused run must not take away the parcels of the run that holds the lock.
        # Nor may this run take those of another cluster's, whose env file is in the same folder.
        if self._has_locked and self.workspace.is_alone():
            shutil.rmtree(Path(download_route(self.config)["cache"], parcels.FOLDER), ignore_errors=True)
        for finding in self.outcome.all_findings:
            where = finding.node or "cluster"
            self.workspace.log(f"{finding.severity} {where} {finding.id}: {finding.message} {finding.evidence}")
        self.workspace.close()

    @property
    def masters(self) -> list[Target]:
        """The masters, or in local mode this machine."""
        return [target for target in self.targets if target.role == "master"] or self.targets

    def scratch_folder(self) -> Path:
        """Return a new private folder, which goes when the session is closed."""
        return Path(self._scratch.enter_context(tempfile.TemporaryDirectory(dir=self.workspace.folder)))

    def leave_out_workers(self) -> None:
        self.targets = [target for target in self.targets if target.role == "master"]
        self.outcome.rows = [self.rows[target.alias] for target in self.targets]

    # Findings

    def report(self, findings: Iterable[Finding]) -> None:
        """Add checks' findings. A skipped check still speaks, but no longer blocks."""
        skipped = set(self.options.skip_check)
        if FEWER_DEVICES in self.options.allow:
            skipped.add(MISSING)
        for finding in findings:
            self.outcome.add(dataclasses.replace(finding, severity="info") if finding.id in skipped else finding)

    def refuse(self, id: str, message: str, fix: str, evidence: str = "", node: str | None = None) -> None:
        """Add an error that --skip-check cannot skip."""
        self.outcome.add(Finding(id, "error", node, message, evidence, fix))

    def tolerate(self, targets: Iterable[Target]) -> None:
        """Turn the errors of some nodes into warnings, for a command that does its whole job without them."""
        names = {self.rows[target.alias].name for target in targets}

        def tolerated(finding: Finding) -> Finding:
            is_theirs = finding.severity == "error" and finding.node in names
            return dataclasses.replace(finding, severity="warning") if is_theirs else finding

        self.outcome.revise(lambda findings: list(map(tolerated, findings)))

    def log_changes(self, step: Step) -> None:
        for change in step.changes:
            self.workspace.log(f"{step.node or 'cluster'}: {step.state}: {change.target}: {change.summary}")

    # Looks and playbooks

    def _following(self, hosts: Requests, listen: Listener) -> Listener:
        """Return a listener that logs and shows each event, makes a finding of a failure, and then calls `listen`."""
        began: dict[str, float] = {}

        def handle(event: Event) -> None:
            target, variables = hosts[event.host]
            if event.role and event.role not in cast(list[str], variables["provision_roles"]):
                return
            row = self.rows[target.alias]
            if event.status != "start":
                self.workspace.log(f"{row.name}: {event.task}: {event.status}")
            if event.module:
                self._follow_module(event, hosts, began)
            if has_failed(event) and not result_of(event).get("held"):
                row.unreachable = event.status == "unreachable"
                self.outcome.add(failures.explain(event, target, row.name))
            listen(event)

        return handle

    def look(self, look: str, requests: Requests, listen: Listener) -> None:
        """Have some nodes take one of `asked_looks.LOOKS`. A failure becomes a finding."""
        try:
            self._runner.look(look, requests, self._sudo_password, self._following(requests, listen))
        finally:
            self.progress.clear()

    def play(
        self, playbook: str, hosts: Hosts, secrets: Mapping[str, Data], listen: Listener, check: bool = False
    ) -> None:
        """Run a playbook, as a dry run if `check` is set. A failure becomes a finding. `listen` hears of everything."""
        if not check:
            self._lock_or_stop([target for target, _ in hosts.values() if target.alias not in self._asked_to_lock])
        lock = {"provision_run": self._locks.run} if self._asked_to_lock else {}
        hosts = {name: (target, {**variables, **lock}) for name, (target, variables) in hosts.items()}
        sudo = {"ansible_become_password": self._sudo_password} if self._sudo_password else {}
        private = {name: secrets.get(name, {}) | sudo for name in hosts}
        try:
            self._runner.play(playbook, hosts, private, self._following(hosts, listen), check)
        finally:
            self.progress.clear()

    def _follow_module(self, event: Event, hosts: Requests, began: dict[str, float]) -> None:
        """Show that a module starts or ends on a node, and count its call and its time."""
        target = hosts[event.host][0]
        row = self.rows[target.alias]
        row.task = event.task.rpartition(" : ")[2] if event.status == "start" else ""
        self.progress.task(row.name, row.task)
        if event.status == "start":
            began[event.host] = time.monotonic()
            return
        self.outcome.note_time(event.role or event.module, began.get(event.host, time.monotonic()))
        if event.module == "access":
            # A worker's token is made on the master.
            target = next((other for other, _ in hosts.values() if other.role == "master"), target)
        if event.status != "unreachable":
            self.rows[target.alias].calls += 1

    # The terminal

    @property
    def has_terminal(self) -> bool:
        return sys.stdin.isatty() and self.console.is_terminal

    @property
    def may_ask(self) -> bool:
        """Whether to put questions of consent. `--yes` is for runs that no one attends, on a terminal too."""
        return self.has_terminal and not self.options.yes

    def ask_for_sudos_password(self) -> list[str]:
        """Ask once, on a terminal, for all the nodes whose sudo wanted a password. Return those nodes."""
        refusals = list(filter(_wants_a_password, self.outcome.all_findings))
        if not refusals or not self.has_terminal:
            return []
        self._sudo_password = getpass.getpass("Password for sudo on the nodes: ")
        self.outcome.revise(lambda findings: [finding for finding in findings if not _wants_a_password(finding)])
        return [str(finding.node) for finding in refusals]

    # Connections and locks

    def connect(self) -> None:
        """Start to log in to the nodes, first to those that the command is about."""
        first = {target.alias for target in self._to_lock_first()}
        self._runner.connect(sorted(self.targets, key=lambda target: target.alias not in first), self._sudo_password)

    def to_change(self, known: Iterable[tuple[Target, set[str]]]) -> list[Target]:
        """Of some nodes with their aliases, return the masters, and the workers that the command is about."""
        named = {*self.options.limit, self.options.node.lower()} - {""}
        return [target for target, aliases in known if not named or target.role == "master" or named & aliases]

    def _to_lock_first(self) -> list[Target]:
        """Return the nodes that the command is about, as far as env.conf shows their names."""
        return self.targets if self.config.local else self.to_change((node, node.aliases) for node in self.targets)

    def _show_waiting(self, target: Target, step: str) -> None:
        self.progress.task(self.rows[target.alias].name, f"Wait for what a timer or an earlier run began: {step}")

    def lock(self, targets: list[Target] | None = None) -> None:
        """Lock some nodes, or all that the command is about, if it changes nodes.

        The masters come first and in order, so that of two runs which start together one gets every node. A master
        that refuses ends the command.
        """
        if not self.options.traits.changes_nodes:
            return
        due = {target.alias: target for target in (self._to_lock_first() if targets is None else targets)}
        self._asked_to_lock.update(due)
        for master in [due.pop(target.alias) for target in self.masters if target.alias in due]:
            self._locks.take([master], self._sudo_password, self._show_waiting)
            answer, row = self._locks.answer(master), self.rows[master.alias]
            if answer.state == "refused":
                row.name = master.given_name or identity.valid_name(answer.hostname)
                raise Locked(refusal(locked(answer.detail), row.name))
        self._has_locked = True
        self._locks.take(due.values(), self._sudo_password, self._show_waiting)

    def lock_again(self, rebooted: list[Target]) -> None:
        for target in rebooted:
            self._locks.forget(target)
        self.lock(rebooted)

    def lock_the_rest(self, targets: list[Target]) -> list[Target]:
        """Try once more to lock some nodes. Return those that are locked only now."""
        lacking = [target for target in targets if not self._locks.answer(target).is_locked]
        self.lock(lacking)
        return [target for target in lacking if self._locks.answer(target).is_locked]

    def lock_failures(self, targets: list[Target]) -> Iterator[Finding]:
        """Yield an error for each of these nodes that should be locked, and is not."""
        for target in targets if self.options.traits.changes_nodes else []:
            answer, name = self._locks.answer(target), self.rows[target.alias].name
            if answer.state == "refused":
                yield refusal(locked(answer.detail), name)
            elif not answer.is_locked:
                fix = "See that /run is writable there, then run the same command again."
                yield Finding("lock-failed", "error", name, "It could not be locked.", answer.detail, fix)

    def _lock_or_stop(self, targets: list[Target]) -> None:
        """Lock workers that the command did not name, and turns out to change. One that refuses ends it."""
        self.lock(targets)
        for failure in self.lock_failures(targets):
            raise Locked(failure)
