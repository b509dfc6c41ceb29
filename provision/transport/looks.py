"""Has nodes take looks, each through a program of ours that stays for the next.

Looking is all that most commands do, and Ansible takes longer to start and to pack a module than a look takes.
"""

import functools
import json
import marshal
import os
import queue
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from pathlib import Path

from provision.cluster.plugins import module_utils
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.inspection import look_server
from provision.model.snapshot import Target
from provision.transport.events import Event, Status
from provision.transport.programs import MOST_KEPT, Kept, Program, Programs

#: What the user sees while a node takes each look.
TASKS = {"snapshot": "Look at the node", "comparison": "Compare the add-ons", "examination": "Examine the node"}
#: More at once only queue for this machine's cores, and crowd the mirrors that they test.
_MOST_AT_ONCE = min(MOST_KEPT, 8 * max(2, os.cpu_count() or 0))
_MARSHAL_OF_EVERY_PYTHON = 4
_SECONDS = {"snapshot": 300, "comparison": 600, "examination": 600}

#: By the name that events give it, each node with its request.
Requests = Mapping[str, tuple[Target, Mapping[str, object]]]


@functools.cache
def _node_code(compiled: bool) -> bytes:
    """Return all node code by module, after a line that gives its length.

    To compile it is most of a look's start, which a node is spared if its Python reads our bytecode.
    """
    folder, modules = Path(module_utils.__file__).parent, {}
    for path in folder.rglob("*.py"):
        name = ".".join([look_server.PACKAGE, *path.relative_to(folder).with_suffix("").parts])
        # The text of a program that we install is compared with the node's copy.
        file, as_text = SourceFileLoader(name, str(path)), not compiled or name.endswith("_program")
        modules[name.removesuffix(".__init__")] = file.get_source(name) if as_text else file.get_code(name)
    content = zlib.compress(marshal.dumps(modules, marshal.version if compiled else _MARSHAL_OF_EVERY_PYTHON), 1)
    return f"{len(content)}\n".encode() + content


def too_old_for_ansible(python: tuple[int, ...]) -> str:
    """Return why the roles cannot run on this version of Python, or nothing. A look alone would not show it."""
    if python >= sys.version_info[:2]:
        return ""
    from ansible.module_utils import basic

    # Before ansible-core 2.17 it is no version, and Python 3.7 is new enough.
    oldest = getattr(basic, "_PY_MIN", None)
    if not isinstance(oldest, tuple) or python >= oldest:
        return ""
    return "ansible-core requires Python {}.{} or later, and it has {}.{}.".format(*oldest, *python)


class Looks:
    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._pool = ThreadPoolExecutor(_MOST_AT_ONCE)
        self._packing = threading.Lock()
        self._keeping = Kept()
        #: By alias, the programs that wait for a look, or are still starting.
        self._idle: dict[str, Future[Program] | Program] = {}

    def prepare(self, targets: Iterable[Target], password: str) -> None:
        """Start the programs of the masters and the first workers, in the background."""
        for target in targets:
            if self._keeping.admit(target):
                self._idle[target.alias] = self._pool.submit(self._start, target, password)
        # While they log in.
        self._code(compiled=True)

    def _code(self, compiled: bool) -> bytes:
        with self._packing:
            return _node_code(compiled)

    def keeps(self, target: Target) -> bool:
        """Whether a node's connection stays open."""
        return target.alias in self._keeping

    def _start(self, target: Target, password: str) -> Program:
        """Start a node's program, and send it the code. One that is left with no greeting has failed."""
        program = self._programs.start(target, look_server, [], password, keep=target.alias in self._keeping)
        if program.greeting is None:
            return program
        if complaint := too_old_for_ansible(tuple(program.greeting["python"])):
            program.printed.append(complaint)
            program.greeting = None
        elif not program.ask(self._code(program.greeting["bytecode"] == MAGIC_NUMBER.hex()), _SECONDS["snapshot"]):
            program.greeting = None
        return program

    def _program_for(self, target: Target, password: str) -> Program:
        """Return a program that is ready or has only just failed. One that has waited may have gone with a reboot."""
        idle = self._idle.pop(target.alias, None)
        if isinstance(idle, Future):
            idle = idle.result()
            if idle.greeting is None:
                return idle
        if idle and idle.ask(b"\n", 30):
            return idle
        return self._start(target, password)

    def _take(self, look: str, target: Target, request: Mapping[str, object], password: str) -> tuple[Status, Data]:
        program = self._program_for(target, password)
        answer = program.greeting and program.ask(f"{json.dumps([look, request])}\n".encode(), _SECONDS[look])
        if answer and target.alias in self._keeping:
            self._idle[target.alias] = program
        else:
            self._programs.end(program)
        if answer:
            return "failed" if "msg" in answer else "ok", answer
        return "unreachable" if program.was_unreachable else "failed", {"msg": "\n".join(program.printed)}

    def take(self, look: str, requests: Requests, password: str, listen: Callable[[Event], None]) -> None:
        """Have some nodes take a look, and pass each one's start and result to `listen`, in this thread."""
        events: queue.SimpleQueue[Event | Exception] = queue.SimpleQueue()

        def work(host: str) -> None:
            try:
                events.put(Event("start", host, "", TASKS[look], look, {}, time.time()))
                status, result = self._take(look, *requests[host], password)
                events.put(Event(status, host, "", TASKS[look], look, result, time.time()))
            except Exception as error:
                events.put(error)

        jobs = [self._pool.submit(work, host) for host in requests]
        try:
            for _ in range(2 * len(jobs)):
                event = events.get()
                if isinstance(event, Exception):
                    raise event
                listen(event)
        finally:
            for job in jobs:
                job.cancel()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
