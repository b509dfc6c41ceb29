"""Lists Docker's running containers, says which a restart hurts, and starts again those that we stopped."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Iterator

from ..core import files
from ..core.change import Change, Data, Problem, some
from ..core.consent import RUNTIME_RESTART, UNOWNED_CONTAINERS
from ..core.system import attempt, last_lines
from ..core.typed import TypedDict
from . import systemd

#: The record of the containers that we have stopped.
NOTE = "containers"
_GONE = r"(?i)no such (container|image|object)"


class Container(TypedDict):
    """A running container."""

    name: str
    #: It is part of a pod, so kubelet starts it again.
    pod: bool
    #: It can be started again. One that was made with --rm is deleted as it stops.
    restarts: bool


def listed(*options: str) -> list[str]:
    """Return the ids that `docker ps` gives. Call this only while Docker is active: asking would start it."""
    done = attempt("docker", "ps", "--quiet", *options)
    if done.returncode:
        raise systemd.unresponsive("docker", last_lines(done.stderr) or "`docker ps` failed")
    return done.stdout.split()


def inspect(ids: list[str], kind: str = "container") -> list[Data]:
    """Return what `docker inspect` says of each id, less those that have gone since they were listed."""
    if not ids:
        return []
    done = attempt("docker", kind, "inspect", *ids)
    complaints = [line for line in done.stderr.splitlines() if line.strip() and not line.startswith("WARNING")]
    only_gone = bool(complaints) and all(re.search(_GONE, line) for line in complaints)
    if done.returncode and not only_gone:
        raise systemd.unresponsive("docker", last_lines(done.stderr) or "`docker inspect` failed")
    return list(json.loads(done.stdout))


def is_kubelets(container: Data) -> bool:
    return "io.kubernetes.pod.name" in (container["Config"].get("Labels") or {})


def running() -> list[Container]:
    """List the running containers. Call this only while Docker is active."""
    return [
        {
            "name": container["Name"].lstrip("/"),
            "pod": is_kubelets(container),
            "restarts": not container["HostConfig"]["AutoRemove"],
        }
        for container in inspect(listed())
    ]


def lost(containers: list[Container]) -> list[str]:
    """Return the names of the containers that Docker deletes as they stop, since they were made with --rm."""
    return [container["name"] for container in containers if not (container["pod"] or container["restarts"])]


def _ours_to_start(containers: list[Container]) -> list[str]:
    """Return the names of the containers that survive a stop, and that kubelet will not start again."""
    return [container["name"] for container in containers if container["restarts"] and not container["pod"]]


def consent_to_stop(containers: list[Container]) -> list[str]:
    """Return the kinds of consent that stopping these containers needs."""
    if lost(containers):
        return [RUNTIME_RESTART, UNOWNED_CONTAINERS]
    return [RUNTIME_RESTART] if containers else []


def casualties(containers: list[Container]) -> list[str]:
    """Return the lines of a request for consent that say what becomes of these containers."""
    deleted = lost(containers)
    returning = _ours_to_start(containers)
    pod_count = sum(container["pod"] for container in containers)
    lines = []
    if deleted:
        lines.append(f"Containers that will not come back: {', '.join(deleted)}")
    if returning:
        lines.append(f"Containers that stop and start again: {', '.join(returning)}")
    if pod_count:
        lines.append(f"Kubernetes containers that stop and start again: {pod_count}")
    return lines


def owed() -> list[str]:
    """Return the containers that ran before a restart or reboot of ours, and that we have yet to start again."""
    return list(files.load_record(NOTE).get("stopped", []))


def diff(names: list[str]) -> list[Change]:
    return [Change("containers", f"Start again those that we stopped: {some(names)}", step="revive")] if names else []


def note(containers: list[Container]) -> None:
    """Record the containers that we are about to stop and must start again."""
    names = _ours_to_start(containers)
    if names:
        files.save_record(NOTE, {"stopped": list(dict.fromkeys(owed() + names))})


def revive() -> None:
    """Start the containers that we stopped, trying each once.

    The oldest goes first, since a later one may share its network.
    """
    names = owed()
    if not names:
        return
    results = {name: attempt("docker", "start", name, timeout=300) for name in reversed(names)}
    files.save_record(NOTE, {})
    failed = {name: done.stderr for name, done in results.items() if done.returncode and "No such" not in done.stderr}
    if failed:
        message = f"{some(list(failed))} did not start again."
        fix = "Tell their owners; `docker start` tries again."
        raise Problem("container-not-restarted", message, last_lines("".join(failed.values()), 4), fix)


@contextlib.contextmanager
def restarting(containers: list[Container]) -> Iterator[None]:
    """Start these containers again after a block that stops them, even if it fails."""
    note(containers)
    try:
        yield
    except Problem:
        if containers and systemd.unit("docker")["active"]:
            with contextlib.suppress(Problem):
                revive()
        raise
    revive()
