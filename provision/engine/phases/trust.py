"""The phases of `provision trust`."""

import getpass
import logging
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from paramiko import PKey
from rich.console import Console
from rich.prompt import Confirm

from provision.cluster.plugins.module_utils.core.change import Change, Problem, some
from provision.config import nodes
from provision.engine.phase import Phase, run_phases
from provision.engine.run import LocalRun
from provision.findings import UsageError
from provision.model.document import HostKey
from provision.model.outcome import DONE, Row
from provision.model.snapshot import Target, targets
from provision.model.steps import Step, refusal
from provision.output import report
from provision.store import maintenance as copies
from provision.transport import ssh
from provision.transport.connection import MOST_LOGINS
from provision.transport.failures import UNKNOWN_HOST_KEY
from provision.transport.runner import MOST_FORKS
from provision.transport.ssh import Connection, Login

T = TypeVar("T")
#: The jump hosts on the way to a machine, and then that machine.
Route = tuple[Login, ...]
_UNREACHABLE = "node-unreachable"


@dataclass
class TrustRun(LocalRun):
    #: The alias of each node, by its route.
    aliases: dict[Route, str] = field(default_factory=dict)
    password: str = field(default="", repr=False)
    #: The machines whose turn it is, less those that have failed.
    routes: list[Route] = field(default_factory=list)
    #: The host key that each machine showed first. It must show the same on every later connection.
    shown: dict[Route, PKey] = field(default_factory=dict)
    #: The routes of the jump hosts, and the connections that have logged in there and carry the later ones.
    jumps: set[Route] = field(default_factory=set)
    logged_in: dict[Route, Connection] = field(default_factory=dict)
    console: Console = field(default_factory=lambda: Console(stderr=True))

    @property
    def has_terminal(self) -> bool:
        return sys.stdin.isatty() and self.console.is_terminal

    @property
    def confirms_keys(self) -> bool:
        return self.has_terminal and not self.options.yes

    def name(self, route: Route) -> str:
        return self.aliases.get(route, route[-1].host)

    def run_parallel(self, routes: list[Route], work: Callable[[Route], T]) -> dict[Route, T]:
        """Do the same on some machines. One where it fails is reported, and left out of the result."""
        # Through a ProxyCommand, each connection may be a new login on the way.
        with ThreadPoolExecutor(MOST_LOGINS if any(route[-1].command for route in routes) else MOST_FORKS) as pool:
            futures = {route: pool.submit(work, route) for route in routes}
        results = {}
        for route, future in futures.items():
            try:
                results[route] = future.result()
            except Problem as problem:
                self.outcome.add(refusal(problem, self.name(route)))
        return results

    def connect(self, route: Route) -> Connection:
        """Open a new connection, without logging in."""
        jumps, login = route[:-1], route[-1]
        if jumps and jumps not in self.logged_in:
            raise Problem(_UNREACHABLE, "Its jump host could not be used.", fix="See to the jump host first.")
        connection = Connection(login, self.logged_in.get(jumps), self.shown.get(route))
        if connection.is_new and login.is_strict and not self.confirms_keys:
            connection.transport.close()
            id, message, fix = UNKNOWN_HOST_KEY
            raise Problem(id, message, f"it shows {ssh.fingerprint(connection.key)}", fix)
        return connection

    def put_by(self, route: Route, connection: Connection | None) -> bool:
        """Keep a connection that has logged in if it is to a jump host, or else close it. Tell whether there is one."""
        if connection and route in self.jumps:
            self.logged_in[route] = connection
            self.cleanup.callback(connection.transport.close)
        elif connection:
            connection.transport.close()
        return connection is not None


def _route(target: Target) -> Route:
    entry, config = target.entry, target.config
    assert entry is not None
    login = Login.of(entry.host, entry.user or config.ssh_user, entry.port or config.ssh_port, config.ssh_key)
    hops = [nodes.destination(hop) for hop in (config.ssh_jump or login.jumps).split(",") if hop]
    return (*(Login.of(host, user, port, config.ssh_key) for user, host, port in hops), login)


def _names(target: Target) -> set[str]:
    return {target.alias, target.entry.host} if target.entry else {target.alias}


class FindRoutes(Phase[TrustRun]):
    """Choose the nodes, and find the jump hosts on the way to each."""

    title = "Find the way to each node"

    def run(self, run: TrustRun) -> None:
        if run.config.local:
            raise UsageError.of("Without MASTERS there is no node to reach over SSH.", "Set MASTERS and WORKERS.")
        listed, limit = targets(run.config), set(run.options.limit)
        if unknown := limit.difference(*map(_names, listed)):
            known = ", ".join(target.alias for target in listed)
            raise UsageError.of(f"--limit names no node: {', '.join(sorted(unknown))}.", f"Use some of {known}.")
        resting = {name for node, note in copies.last_seen(run.config.path).items() for name in (node, *note.known_as)}
        in_service = [target for target in listed if resting.isdisjoint(_names(target))] or listed
        named = [target for target in listed if _names(target) & limit]
        chosen = {_route(target): target for target in named or in_service}
        run.aliases = {route: target.alias for route, target in chosen.items()}
        run.jumps = {route[:hops] for route in chosen for hops in range(1, len(route))}
        run.outcome.rows = [Row(target.alias, route[-1].host, target.role) for route, target in chosen.items()]
        # Taken out, so that no program that we start has it.
        run.password = os.environ.pop("SSH_PASSWORD", "")
        logging.getLogger("paramiko").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class ForEachHop(Phase[TrustRun]):
    """Run some phases for the nearest machines, then for those behind them. A node shows only through its jump host."""

    title = "Reach the nodes, jump hosts first"
    phases: Sequence[Phase[TrustRun]]

    def run(self, run: TrustRun) -> None:
        for hops in range(1, max(map(len, run.aliases)) + 1):
            run.routes = list(dict.fromkeys(route[:hops] for route in run.aliases if len(route) >= hops))
            run_phases(self.phases, run)
        outcome = run.outcome
        unreachable = {error.node for error in outcome.errors if error.id == _UNREACHABLE}
        for row in outcome.rows:
            row.unreachable = row.name in unreachable
        if outcome.status == DONE:
            outcome.next.append("Next: provision precheck")


class RecordHostKeys(Phase[TrustRun]):
    """Record the host keys that are new. On a terminal, the user confirms them first."""

    title = "Record the host keys"

    def run(self, run: TrustRun) -> None:
        connections = run.run_parallel(run.routes, lambda route: self._greet(run, route))
        keys: dict[Route, HostKey] = {}
        for route, connection in connections.items():
            run.shown[route] = connection.key
            keys[route] = {
                "host": run.name(route),
                "kind": connection.key.get_name(),
                "fingerprint": ssh.fingerprint(connection.key),
                "state": "new" if connection.is_new else "known",
            }
        run.outcome.extra.setdefault("host_keys", []).extend(keys.values())
        new = [route for route, connection in connections.items() if connection.is_new]
        is_agreed = self._is_agreed(run, [keys[route] for route in new])
        for route in new:
            change = Change(str(route[-1].records[0]), f"Record its host key {keys[route]['fingerprint']}")
            run.outcome.steps.append(Step(run.name(route), "trust", [change], "done" if is_agreed else "held"))
            if is_agreed:
                route[-1].record(run.shown[route])
        run.routes = [route for route in connections if is_agreed or route not in new]

    def _greet(self, run: TrustRun, route: Route) -> Connection:
        """Connect just long enough to see the host key."""
        connection = run.connect(route)
        connection.transport.close()
        return connection

    def _is_agreed(self, run: TrustRun, new: list[HostKey]) -> bool:
        if not (new and run.confirms_keys):
            return True
        report.host_keys(run.console, new)
        return Confirm.ask("Are these their host keys?", default=False, console=run.console)


class InstallKey(Phase[TrustRun]):
    """Log in with our key. Where a machine does not know it, install it with a password."""

    title = "Install the SSH key"

    def run(self, run: TrustRun) -> None:
        # One at a time, since this may have to make the key.
        for route in run.routes:
            route[-1].key_pair()
        knows_our_key = run.run_parallel(run.routes, lambda route: run.put_by(route, self._log_in(run, route)))
        lacking = [route for route, knows in knows_our_key.items() if not knows]
        password = run.password
        if lacking and run.has_terminal and not password:
            password = getpass.getpass(f"Password for {some(list(map(run.name, lacking)), 3)}: ")
        run.run_parallel(lacking, lambda route: run.put_by(route, self._install(run, route, password)))

    def _log_in(self, run: TrustRun, route: Route) -> Connection | None:
        """Try our key on a new connection. sshd drops one that has waited long, as for an answer at the prompt."""
        connection, key = run.connect(route), ssh.usable_key(route[-1].key_pair())
        if key and connection.try_key(key):
            return connection
        connection.transport.close()
        return None

    def _install(self, run: TrustRun, route: Route, password: str) -> Connection:
        if not password:
            fix = "Run this on a terminal, or put the password in SSH_PASSWORD in the environment."
            raise Problem("ssh-password-missing", "It does not know our key, and no password was given.", fix=fix)
        connection, key = run.connect(route), route[-1].key_pair()
        connection.install_key(key, password)
        change = Change(f"~{route[-1].user}/.ssh/authorized_keys", f"Add the public half of {key}")
        run.outcome.steps.append(Step(run.name(route), "trust", [change], "done"))
        if proof := self._log_in(run, route):
            proof.transport.close()
        elif ssh.usable_key(key):
            fix = "See PubkeyAuthentication in its sshd_config, and that only its owner can write to the home folder."
            raise Problem("ssh-key-refused", "It refuses our key, although that is now installed.", fix=fix)
        return connection
