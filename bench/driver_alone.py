"""The process that `bench.growth` measures: the real command line, with stand-ins for all that would leave it.

The nodes are simulated by the parent process, which it asks through the socket that is its standard input.
"""

import json
import re
import time
from collections import Counter
from collections.abc import Iterable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from provision import cli
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.plugin_utils.artifacts import downloads
from provision.commands import running
from provision.engine import session
from provision.model.outcome import Outcome
from provision.model.snapshot import Target
from provision.transport import connection, inventory, inventory_text, locks
from provision.transport.events import Event
from provision.transport.inventory import Hosts
from provision.transport.looks import Requests


class Parent:
    def __init__(self) -> None:
        self.connection = Connection(0)
        #: The CPU time that asking has taken, which is not the driver's.
        self.seconds = 0.0

    def ask(self, *request: object) -> Path:
        """Return the file that the parent has put its answer in."""
        started = time.process_time()
        self.connection.send(request)
        answer: Path = self.connection.recv()
        self.seconds += time.process_time() - started
        return answer


class Runner:
    """A stand-in that does the driver's share: it writes each request and inventory, and decodes every event."""

    programs = None

    def __init__(self, parent: Parent) -> None:
        self._parent, self._sharing = parent, connection.Sharing(Path.cwd())

    def connect(self, *_: object) -> None:
        """There is no connection to open."""

    def close(self) -> None:
        """There is none to close."""

    def _hear(self, listen: session.Listener, *request: object) -> None:
        with self._parent.ask(*request).open() as events:
            for line in events:
                listen(Event(**json.loads(line)))

    def look(self, look: str, requests: Requests, password: str, listen: session.Listener) -> None:
        with Path("requests.jsonl").open("w") as stream:
            stream.writelines(f"{json.dumps([host, request])}\n" for host, (_, request) in requests.items())
        self._hear(listen, "look", look)

    def play(self, playbook: str, hosts: Hosts, secrets: object, listen: session.Listener, check: bool) -> None:
        listed = inventory_text.dump(inventory.build(hosts, self._sharing), with_aliases=True)
        Path("hosts.yml").write_text(listed, encoding="utf-8")
        Path("secrets.yml").write_text(inventory_text.dump({"all": {"hosts": secrets}}), encoding="utf-8")
        self._hear(listen, "play", playbook, check)


class Locks:
    """A stand-in with which every node gives its lock."""

    run = "simulated"

    def __init__(self, *_: object) -> None:
        self._answers: dict[str, locks.Answer] = {}

    def take(self, targets: Iterable[Target], *_: object) -> None:
        self._answers.update((target.alias, locks.Answer("held")) for target in targets)

    def answer(self, target: Target) -> locks.Answer:
        return self._answers.get(target.alias, locks.Answer())

    def close(self, password: str) -> None:
        """There is no connection to close."""


def _peak_megabytes() -> float:
    """getrusage would count the memory that the parent had when it started this process."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main() -> None:
    parent, outcomes = Parent(), []

    def fetch(file: Download, cache: str, *_: object, **__: object) -> Path:
        return parent.ask("fetch", file, cache)

    def new_outcome(command: str) -> Outcome:
        outcomes.append(Outcome(command))
        return outcomes[-1]

    replacements: list[tuple[Any, str, object]] = [
        (session, "Runner", lambda: Runner(parent)),
        (session, "Locks", Locks),
        (downloads, "fetch", fetch),
        (running, "Outcome", new_outcome),
    ]
    for module, name, replacement in replacements:
        setattr(module, name, replacement)
    try:
        cli.main()
    finally:
        seconds, megabytes = time.process_time() - parent.seconds, _peak_megabytes()
        document = outcomes[0].document()
        changed = Counter(change["node"] for change in document["changes"] if change["state"] == "done")
        parent.connection.send(("end", seconds, megabytes, len(document["nodes"]), changed))


if __name__ == "__main__":
    main()
