"""Holds the run's lock on each node, through a program there that lives as long as it hears from us.

That takes a connection, so only the masters and the first workers are held so. The others give the run a lease.
"""

import getpass
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from provision.cluster.plugins.module_utils.core import run_lock
from provision.findings import Finding
from provision.model.snapshot import Target
from provision.transport.programs import MOST_KEPT, Kept, Program, Programs


class Locked(Exception):
    """Another run holds the node that every change goes through."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


@dataclass(frozen=True)
class Answer:
    """What the lock's program on a node has said."""

    #: Empty when the node could not be asked. "started" and "waiting" are only passed through on the way.
    state: Literal["", "started", "waiting", "held", "leased", "refused"] = ""
    #: Who holds the lock, or else the last line that ssh or sudo printed.
    detail: str = ""
    hostname: str = ""

    @property
    def is_locked(self) -> bool:
        return self.state in ("held", "leased")


def invoker() -> str:
    """Say who runs provision, and where, as `user@host`."""
    return f"{os.environ.get('SUDO_USER') or getpass.getuser()}@{socket.gethostname()}"


class Locks:
    """The locks that one command holds."""

    def __init__(self, name: str, programs: Programs) -> None:
        #: The id of this run, by which a node tells our own steps from another run's.
        self.run = secrets.token_hex(8)
        self._programs = programs
        self._who = f"`provision {name}` of {invoker()}, process {os.getpid()}"
        #: These are by the node's alias. A program is listed once it has started, and so expects the heartbeat.
        self._listening: dict[str, Program] = {}
        self._answers: dict[str, Answer] = {}
        #: The nodes that may have given us a lease.
        self._leased: dict[str, Target] = {}
        self._masters: dict[str, Target] = {}
        #: The nodes that are locked through a connection. With --limit they are not the first in env.conf.
        self._keeping = Kept()
        self._pool = ThreadPoolExecutor(MOST_KEPT)
        self._closing = False
        self._closed = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        """Send each node an empty line every second. A node that hears nothing frees its lock."""
        while not self._closed.wait(1):
            for program in list(self._listening.values()):
                program.send(b"\n")

    def _start(self, target: Target, action: str, password: str) -> Program:
        held = [master.entry for master in list(self._masters.values()) if self.answer(master).is_locked]
        masters = " ".join(f"{entry.host}:{entry.port or ''}" for entry in held if entry)
        arguments = [action, self.run, self._who, masters]
        return self._programs.start(target, run_lock, arguments, password, keep=action == "hold")

    def _ask(self, target: Target, password: str, waiting: Callable[[Target, str], None]) -> None:
        """Start the lock's program on a node, and wait until it has the lock or is refused."""
        program = self._start(target, "hold" if target.alias in self._keeping else "lease", password)
        answer = Answer(**program.greeting or {})
        if answer.state:
            # Not before: sudo would take our lines for passwords.
            self._listening[target.alias] = program
            if target.alias not in self._keeping:
                self._leased[target.alias] = target
        while answer.state in ("started", "waiting") and not self._closing:
            answer = Answer(**program.ask() or {})
            if answer.state == "waiting":
                waiting(target, answer.detail)
        self._answers[target.alias] = answer if answer.state else Answer(detail=["", *program.printed][-1])
        if answer.state != "held":
            self._listening.pop(target.alias, None)
            self._programs.end(program)

    def take(self, targets: Iterable[Target], password: str, waiting: Callable[[Target, str], None]) -> None:
        """Ask the nodes that have not answered, or whose lock has gone with its connection.

        `waiting` is told of each node that must first wait, and what for.
        """
        due = [target for target in targets if self.answer(target).state == ""]
        self._masters |= {target.alias: target for target in due if target.role == "master"}
        for target in due:
            self._keeping.admit(target)
        list(self._pool.map(lambda target: self._ask(target, password, waiting), due))

    def answer(self, target: Target) -> Answer:
        """Return a node's last answer, or an empty one if its lock has since gone with its connection."""
        known, program = self._answers.get(target.alias, Answer()), self._listening.get(target.alias)
        is_lost = known.state == "held" and not (program and program.is_running)
        return Answer() if is_lost else known

    def forget(self, target: Target) -> None:
        """Give up the lock of a node that has lost it in a reboot."""
        self._answers.pop(target.alias, None)
        if program := self._listening.pop(target.alias, None):
            self._programs.end(program)

    def _stop_asking(self) -> None:
        """End the requests that an interruption has left under way, so that none gets a lease after the release."""
        self._pool.shutdown(wait=False, cancel_futures=True)
        for alias, program in list(self._listening.items()):
            if alias not in self._answers:
                self._programs.end(program)
        self._pool.shutdown(wait=len(self._keeping) >= MOST_KEPT)

    def close(self, password: str) -> None:
        """End the leases, and then the locks. The masters go last, since whoever gets them may take over a lease."""
        self._closing = True
        releasing = ThreadPoolExecutor(MOST_KEPT)
        try:
            self._stop_asking()
            leased = list(self._leased.values())
            list(releasing.map(lambda target: self._programs.end(self._start(target, "release", password)), leased))
        finally:
            releasing.shutdown(wait=False, cancel_futures=True)
            self._closed.set()
            for program in list(self._listening.values()):
                self._programs.end(program)
