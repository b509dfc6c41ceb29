"""Holds the run's lock on each node, through a program there that lives as long as it hears from us."""

import base64
import contextlib
import getpass
import inspect
import json
import os
import secrets
import shlex
import socket
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from subprocess import PIPE, STDOUT
from typing import Literal

from provision.cluster.plugins.module_utils.core import run_lock
from provision.findings import Finding
from provision.model.snapshot import Target
from provision.transport import connection
from provision.transport.runner import MOST_FORKS

#: How long the program on a node may take to start.
START_SECONDS = 45


class Locked(Exception):
    """Another run holds the node that every change goes through."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


@dataclass(frozen=True)
class Answer:
    """What the lock's program on a node has said."""

    #: Empty when the node could not be asked. "started" and "waiting" are only passed through on the way.
    state: Literal["", "started", "waiting", "held", "refused"] = ""
    #: Who holds the lock, or else the last line that ssh or sudo printed.
    detail: str = ""
    hostname: str = ""


def invoker() -> str:
    """Say who runs provision, and where, as `user@host`."""
    return f"{os.environ.get('SUDO_USER') or getpass.getuser()}@{socket.gethostname()}"


def command(target: Target, ssh_options: list[str], arguments: list[str], with_password: bool) -> list[str]:
    """Return the command that runs the lock's program as root on a node. The program's text travels inside it."""
    python = target.config.node_python if target.entry else sys.executable
    # One line of plain characters, which every login shell passes on.
    source = base64.b64encode(zlib.compress(inspect.getsource(run_lock).encode())).decode()
    unpack = f'import base64, zlib; exec(zlib.decompress(base64.b64decode("{source}")))'
    program = shlex.join([python, "-ISc", unpack, *arguments])
    sudo = "sudo -S --prompt=" if with_password else "sudo -n"
    script = f'exec $([ "$(id -u)" = 0 ] || echo {sudo}) {program}'
    if target.entry is None:
        return ["sh", "-c", script]
    return [*connection.ssh_command(target, ssh_options), f"sh -c {shlex.quote(script)}"]


class Locks:
    """The locks that one command holds, each through a process of its own."""

    def __init__(self, name: str, ssh_options: list[str]) -> None:
        #: The id of this run, by which a node tells our own steps from another run's.
        self.run = secrets.token_hex(8)
        self._ssh_options = ssh_options
        self._who = f"`provision {name}` of {invoker()}, process {os.getpid()}"
        #: This and the answers are by the node's alias.
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        #: The processes whose program has started, and so expects the heartbeat.
        self._listening: set[subprocess.Popen[bytes]] = set()
        self._answers: dict[str, Answer] = {}
        self._closed = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        """Send each node an empty line every second. A node that hears nothing frees its lock."""
        while not self._closed.wait(1):
            for process in list(self._listening):
                _send(process, "")

    def _ask(self, target: Target, password: str, waiting: Callable[[Target, str], None]) -> Answer:
        """Start the lock's program on a node, and wait until it holds the lock or is refused."""
        if self._closed.is_set():
            return Answer()
        words = command(target, self._ssh_options, [self.run, self._who], bool(password))
        # In a session of its own, so that a Ctrl-C does not free the lock before Ansible has stopped.
        process = subprocess.Popen(words, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=STDOUT, start_new_session=True)
        self._processes[target.alias] = process
        printed = ""
        start_timer = threading.Timer(START_SECONDS, process.kill)
        start_timer.daemon = True
        start_timer.start()
        if password:
            _send(process, password)
        for line in (raw.decode(errors="replace").strip() for raw in process.stdout or ()):
            if run_lock.MARK not in line:
                printed = line or printed
                if "try again" in line:
                    break  # sudo has refused the password, and waits for another.
                continue
            answer = Answer(**json.loads(line.partition(run_lock.MARK)[2]))
            start_timer.cancel()
            # Not before: sudo would take our lines for further passwords.
            self._listening.add(process)
            if answer.state == "waiting":
                waiting(target, answer.detail)
            elif answer.state != "started":
                return answer
        start_timer.cancel()
        _end(process)
        return Answer(detail=printed)

    def take(self, targets: Iterable[Target], password: str, waiting: Callable[[Target, str], None]) -> None:
        """Ask the nodes that have not answered, or whose lock has gone with their connection.

        `waiting` is told of each node that must first wait, and what for.
        """
        due = [target for target in targets if self.answer(target).state == ""]
        pool = ThreadPoolExecutor(MOST_FORKS)
        try:
            answers = pool.map(lambda target: self._ask(target, password, waiting), due)
            self._answers |= {target.alias: answer for target, answer in zip(due, answers, strict=True)}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def answer(self, target: Target) -> Answer:
        """Return a node's last answer, or an empty one if its lock has since gone with its connection."""
        known = self._answers.get(target.alias, Answer())
        is_lost = known.state == "held" and self._processes[target.alias].poll() is not None
        return Answer() if is_lost else known

    def release(self, target: Target) -> None:
        self._answers.pop(target.alias, None)
        if process := self._processes.get(target.alias):
            _end(process)

    def close(self) -> None:
        self._closed.set()
        for process in list(self._processes.values()):
            _end(process)


def _send(process: subprocess.Popen[bytes], line: str) -> None:
    """Write a line to a process. One that has ended is noticed elsewhere."""
    with contextlib.suppress(OSError, ValueError):
        if process.stdin:
            process.stdin.write(f"{line}\n".encode())


def _end(process: subprocess.Popen[bytes]) -> None:
    """Free a lock. The program on the node ends with its input, and sudo on this machine is not ours to kill."""
    if process.stdin:
        process.stdin.close()
    with contextlib.suppress(PermissionError):
        process.kill()
