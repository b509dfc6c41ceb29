"""Docker's running containers: who is hurt when it stops, and starting again those that we stopped."""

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
    """The ids that `docker ps` gives. Call this only while Docker is active: asking would start it."""
    done = attempt("docker", "ps", "--quiet", *options)
    if done.returncode:
        raise systemd.unresponsive("docker", last_lines(done.stderr) or "`docker ps` failed")
    return done.stdout.split()


def inspect(ids: list[str], kind: str = "container") -> list[Data]:
    """What `docker inspect` says of each, less those that have gone since they were listed."""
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
    """Call this only while Docker is active."""
    return [
        {"name": one["Name"].lstrip("/"), "pod": is_kubelets(one), "restarts": not one["HostConfig"]["AutoRemove"]}
        for one in inspect(listed())
    ]


def lost(containers: list[Container]) -> list[str]:
    """The names of those that Docker deletes as they stop, since they were made with --rm."""
    return [container["name"] for container in containers if not (container["pod"] or container["restarts"])]


def consent_to_stop(containers: list[Container]) -> list[str]:
    kinds = [RUNTIME_RESTART] if containers else []
    return [*kinds, UNOWNED_CONTAINERS] if lost(containers) else kinds


def casualties(containers: list[Container]) -> list[str]:
    """Lines for a consent request, on the containers that a restart stops."""
    others = [container for container in containers if not container["pod"]]
    deleted = lost(containers)
    returning = [container["name"] for container in others if container["restarts"]]
    pods = len(containers) - len(others)
    return [
        *([f"Containers that will not come back: {', '.join(deleted)}"] if deleted else []),
        *([f"Containers that stop and start again: {', '.join(returning)}"] if returning else []),
        *([f"Kubernetes containers that stop and start again: {pods}"] if pods else []),
    ]


def owed() -> list[str]:
    """Those that ran before a restart or reboot of ours, and that we have not seen to yet."""
    return list(files.load_record(NOTE).get("stopped", []))


def diff(names: list[str]) -> list[Change]:
    return [Change("containers", f"Start again those that we stopped: {some(names)}", step="revive")] if names else []


def note(containers: list[Container]) -> None:
    names = [one["name"] for one in containers if one["restarts"] and not one["pod"]]
    if names:
        files.save_record(NOTE, {"stopped": list(dict.fromkeys(owed() + names))})


def revive() -> None:
    """Each is tried once. The oldest goes first, since a later one may share its network."""
    names = owed()
    if not names:
        return
    results = {name: attempt("docker", "start", name, timeout=300) for name in reversed(names)}
    files.save_record(NOTE, {})
    failed = {name: done.stderr for name, done in results.items() if done.returncode and "No such" not in done.stderr}
    if failed:
        message, fix = f"{some(list(failed))} did not start again.", "Tell their owners; `docker start` tries again."
        raise Problem("container-not-restarted", message, last_lines("".join(failed.values()), 4), fix)


@contextlib.contextmanager
def restarting(containers: list[Container]) -> Iterator[None]:
    """Around what stops them, and its rollback."""
    note(containers)
    try:
        yield
    except Problem:
        if containers and systemd.unit("docker")["active"]:
            with contextlib.suppress(Problem):
                revive()
        raise
    revive()
