"""`provision trust`: jump hosts first, since the nodes' keys can be seen only through them."""

import getpass
import logging
import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from paramiko import PKey
from rich.console import Console
from rich.prompt import Confirm

from provision.cluster.plugins.module_utils.core.change import Change, Problem, some
from provision.config import Config, nodes
from provision.findings import UsageError
from provision.model.options import Options
from provision.model.outcome import Outcome, Row
from provision.model.snapshot import Target, targets
from provision.model.steps import Step, refusal
from provision.output import report
from provision.transport import ssh
from provision.transport.failures import UNKNOWN_HOST_KEY
from provision.transport.runner import MOST_FORKS
from provision.transport.ssh import Connection, Login

T = TypeVar("T")
#: The jump hosts on the way to a machine, and then that machine.
Route = tuple[Login, ...]


def _route(target: Target) -> Route:
    entry, config = target.entry, target.config
    assert entry is not None
    login = Login.of(entry.host, entry.user or config.ssh_user, entry.port or config.ssh_port, config.ssh_key)
    hops = [nodes.destination(hop) for hop in (config.ssh_jump or login.jumps).split(",") if hop]
    return (*(Login.of(host, user, port, config.ssh_key) for user, host, port in hops), login)


class _Trust:
    def __init__(self, options: Options, outcome: Outcome, names: Mapping[Route, str]) -> None:
        self._outcome, self._names, self._console = outcome, names, Console(stderr=True)
        self._asks = sys.stdin.isatty() and self._console.is_terminal
        self._confirms = self._asks and not options.yes
        self._given = os.environ.pop("SSH_PASSWORD", "")
        self._shown: dict[Route, PKey] = {}
        self.open: dict[Route, Connection] = {}

    def _name(self, route: Route) -> str:
        return self._names.get(route, route[-1].host)

    def _each(self, routes: list[Route], work: Callable[[Route], T]) -> dict[Route, T]:
        """Side by side. One that fails is reported, and left out."""
        with ThreadPoolExecutor(MOST_FORKS) as pool:
            futures = {route: pool.submit(work, route) for route in routes}
        results = {}
        for route, future in futures.items():
            try:
                results[route] = future.result()
            except Problem as problem:
                self._outcome.findings.append(refusal(problem, self._name(route)))
        return results

    def _connect(self, route: Route) -> Connection:
        if route[:-1] and route[:-1] not in self.open:
            raise Problem("node-unreachable", "Its jump host could not be used.", fix="See to the jump host first.")
        connection = Connection(route[-1], self.open.get(route[:-1]), self._shown.get(route))
        if connection.is_new and route[-1].is_strict and not self._confirms:
            connection.transport.close()
            id, message, fix = UNKNOWN_HOST_KEY
            raise Problem(id, message, f"it shows {ssh.fingerprint(connection.key)}", fix)
        return connection

    def _accepted(self, met: dict[Route, Connection]) -> list[Route]:
        rows = {
            route: {"host": self._name(route), "kind": one.key.get_name(), "fingerprint": ssh.fingerprint(one.key)}
            | {"state": "new" if one.is_new else "known"}
            for route, one in met.items()
        }
        self._outcome.extra.setdefault("host_keys", []).extend(rows.values())
        new, agreed = [route for route, one in met.items() if one.is_new], True
        if new and self._confirms:
            report.table(
                self._console, ["HOST", "KEY", "FINGERPRINT", ""], [list(rows[route].values()) for route in new]
            )
            agreed = Confirm.ask("Are these their host keys?", default=False, console=self._console)
        for route in new:
            change = Change(str(route[-1].records[0]), f"Record its host key {rows[route]['fingerprint']}")
            self._outcome.steps.append(Step(self._name(route), "trust", [change], "done" if agreed else "held"))
            if agreed:
                route[-1].record(met[route].key)
        return [route for route in met if agreed or route not in new]

    def _log_in(self, route: Route) -> Connection | None:
        """On a new connection: sshd drops one that has waited long, as it may have for an answer at the prompt."""
        connection, key = self._connect(route), ssh.usable_key(route[-1].key_pair())
        if key and connection.try_key(key):
            return connection
        connection.transport.close()
        return None

    def _install(self, route: Route, password: str) -> Connection:
        if not password:
            fix = "Run this on a terminal, or put the password in SSH_PASSWORD in the environment."
            raise Problem("ssh-password-missing", "It does not know our key, and no password was given.", fix=fix)
        connection, key = self._connect(route), route[-1].key_pair()
        connection.install_key(key, password)
        change = Change(f"~{route[-1].user}/.ssh/authorized_keys", f"Add the public half of {key}")
        self._outcome.steps.append(Step(self._name(route), "trust", [change], "done"))
        proof = self._log_in(route)
        if proof:
            proof.transport.close()
        elif ssh.usable_key(key):
            fix = "See PubkeyAuthentication in its sshd_config, and that only its owner can write to the home folder."
            raise Problem("ssh-key-refused", "It refuses our key, although that is now installed.", fix=fix)
        return connection

    def reach(self, routes: list[Route]) -> None:
        met = self._each(routes, self._connect)
        for route, connection in met.items():
            self._shown[route] = connection.key
            connection.transport.close()
        accepted = self._accepted(met)
        # Here and not side by side, since it may have to make one.
        for route in accepted:
            route[-1].key_pair()
        by_key = self._each(accepted, self._log_in)
        lacking, password = [route for route, connection in by_key.items() if connection is None], self._given
        if lacking and self._asks and not password:
            password = getpass.getpass(f"Password for {some(list(map(self._name, lacking)), 3)}: ")
        self.open |= {route: one for route, one in by_key.items() if one}
        self.open |= self._each(lacking, lambda route: self._install(route, password))


def trust(options: Options, config: Config, outcome: Outcome) -> None:
    if config.local:
        raise UsageError.of("Without MASTERS there is no node to reach over SSH.", "Set MASTERS and WORKERS.")
    known = {target.alias: target for target in targets(config)}
    aliases = {alias: {alias, target.entry.host if target.entry else ""} for alias, target in known.items()}
    if strangers := set(options.limit).difference(*aliases.values()):
        raise UsageError.of(
            f"--limit names no node: {', '.join(sorted(strangers))}.", f"Use some of {', '.join(known)}."
        )
    chosen = [target for alias, target in known.items() if not options.limit or aliases[alias] & set(options.limit)]
    logging.getLogger("paramiko").addHandler(logging.NullHandler())
    names = {_route(target): target.alias for target in chosen}
    outcome.rows = [Row(alias, route[-1].host, known[alias].role) for route, alias in names.items()]
    run = _Trust(options, outcome, names)
    try:
        for length in range(1, max(map(len, names)) + 1):
            run.reach(list(dict.fromkeys(route[:length] for route in names if len(route) >= length)))
    finally:
        for connection in reversed(run.open.values()):
            connection.transport.close()
    for row in outcome.rows:
        row.unreachable = any(one.node == row.name and one.id == "node-unreachable" for one in outcome.findings)
    if outcome.status == 0:
        outcome.next.append("Next: provision precheck")
