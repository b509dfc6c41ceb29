"""Runs a program of ours as root on a node, without Ansible, and exchanges lines with it."""

import base64
import contextlib
import functools
import inspect
import json
import os
import shlex
import socket
import subprocess
import sys
import threading
import zlib
from collections import defaultdict, deque
from types import ModuleType

from provision.cluster.plugins.module_utils.core.change import Data
from provision.model.snapshot import Target
from provision.transport import connection

#: How long a program on a node may take to start.
START_SECONDS = 45
#: So many nodes, masters first, keep their connections to the end of a run. The others are connected as needed.
MOST_KEPT = 50
#: The exit status of ssh itself, when it has not reached the node or has lost it.
_SSH_FAILED = 255
_PROMPT = "provision-password:"


class Kept(set[str]):
    """The aliases of the nodes on which one kind of program stays to the end of a run."""

    def admit(self, target: Target) -> bool:
        """Add a node if it is a master or there is room. Return whether it is new here."""
        is_new = target.alias not in self and (target.role == "master" or len(self) < MOST_KEPT)
        if is_new:
            self.add(target.alias)
        return is_new


class Program:
    """It is a file of node code, each of whose answers is a line of JSON after its `MARK`."""

    def __init__(self, command: list[str], mark: str, password: str) -> None:
        # Unlike a pipe, a socket can be given a time limit and be shut, whichever process still has its other end.
        self._socket, theirs = socket.socketpair()
        environment = os.environ | {"LC_ALL": "C.UTF-8"}
        with theirs:
            end = theirs.fileno()
            # In a session of its own, so that a Ctrl-C does not free a lock before Ansible has stopped.
            self._process = subprocess.Popen(
                command, stdin=end, stdout=end, stderr=end, env=environment, start_new_session=True
            )
        self._lines = self._socket.makefile("rb")
        self._mark = mark
        #: It is sent once, and only if sudo asks. sudo may log the input of a program.
        self._password = password
        #: Its first answer. None: it did not start.
        self.greeting: Data | None = None
        #: The last lines that were no answer, such as what ssh or sudo printed.
        self.printed: deque[str] = deque(maxlen=40)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def was_unreachable(self) -> bool:
        return self._process.returncode == _SSH_FAILED

    def send(self, content: bytes) -> None:
        """Write to it. One that has ended is noticed when its answer is due."""
        with contextlib.suppress(OSError):
            self._socket.sendall(content)

    def ask(self, content: bytes = b"", seconds: float | None = None) -> Data | None:
        """Send something, and return the next answer. If it is silent for too long, end it and return None."""
        try:
            self._socket.settimeout(seconds)
            self.send(content)
            if answer := self._next_answer():
                return answer
        except TimeoutError:
            self.printed.append(f"Error: no answer within {seconds} seconds.")
        except (OSError, ValueError):
            pass  # It has ended with some of our text unread, or in the middle of an answer.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.end()
        return None

    def _next_answer(self) -> Data | None:
        while raw := self._lines.readline() if self.greeting else self._line_or_prompt():
            line = raw.decode(errors="replace").strip()
            if self._mark in line:
                return dict(json.loads(line.partition(self._mark)[2]))
            if line.endswith(_PROMPT):
                if not self._password:
                    self.printed.append("Incorrect sudo password")
                    return None
                self.send(f"{self._password}\n".encode())
                self._password = ""
            elif line:
                self.printed.append(line)
        return None

    def _line_or_prompt(self) -> bytes:
        """Read up to the end of a line, or of sudo's prompt, which has none."""
        line = bytearray()
        while not line.endswith((b"\n", _PROMPT.encode())) and (byte := self._lines.read(1)):
            line += byte
        return bytes(line)

    def end(self) -> None:
        """The program on the node ends with its input. sudo on this machine is not ours to kill."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._lines.close()
        self._socket.close()
        with contextlib.suppress(PermissionError):
            self._process.kill()
            self._process.wait()


@functools.cache
def _unpacking(source: ModuleType) -> str:
    """Return a file's text as one line of plain characters, which every login shell passes on."""
    packed = base64.b64encode(zlib.compress(inspect.getsource(source).encode())).decode()
    return f'import base64, zlib; exec(zlib.decompress(base64.b64decode("{packed}")))'


def _script(target: Target, source: ModuleType, arguments: list[str], with_password: bool) -> str:
    python = target.config.node_python if target.entry else sys.executable
    program = shlex.join([python, "-IS", "-Xutf8", "-c", _unpacking(source), *arguments])
    sudo = f"sudo -H -S -p {_PROMPT}" if with_password else "sudo -H -n"
    return f'exec $([ "$(id -u)" = 0 ] || echo {sudo}) {program}'


class Programs:
    """Starts programs, from any thread, with no more logins at a time than a jump host takes."""

    def __init__(self, sharing: connection.Sharing) -> None:
        self._sharing = sharing
        self._logins = threading.Semaphore(connection.MOST_LOGINS)
        #: By alias. A node's second program waits, and then uses the connection that the first has opened.
        self._starting: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._running: set[Program] = set()
        self._closed = False

    def start(self, target: Target, source: ModuleType, arguments: list[str], password: str, keep: bool) -> Program:
        """Run a file of node code, and wait for its greeting. With `keep`, Ansible can use its connection too."""
        script = _script(target, source, arguments, bool(password))
        command = ["sh", "-c", script]
        if target.entry:
            command = [*connection.ssh_command(target, self._sharing, keep), shlex.join(command)]
        with self._starting[target.alias], self._logins if connection.is_indirect(target) else contextlib.nullcontext():
            if self._closed:
                raise InterruptedError
            program = Program(command, source.MARK, password)
            self._running.add(program)
            program.greeting = program.ask(seconds=START_SECONDS)
        if program.greeting is None:
            self.end(program)
        return program

    def end(self, program: Program) -> None:
        program.end()
        self._running.discard(program)

    def close(self) -> None:
        self._closed = True
        for program in list(self._running):
            self.end(program)
