"""Docker's running containers: who is hurt when it stops, and starting again those that we stopped."""

from __future__ import annotations

import contextlib
from typing import Iterator

from . import files, systemd
from .change import Change, Data, Problem, some
from .system import attempt, last_lines, output

NOTE = "containers"


def running() -> list[Data]:
    """Call this only while Docker is active: asking would start it."""
    listed = attempt("docker", "ps", "--quiet")
    ids = listed.stdout.split()
    layout = '{{.Name}} {{index .Config.Labels "io.kubernetes.pod.name" | len}} {{.HostConfig.AutoRemove}}'
    listing = output("docker", "inspect", "--format", layout, *ids) if ids else ""
    rows = [line.split() for line in listing.splitlines() if line.strip()]
    if listed.returncode or (ids and not rows):
        # Taking it for idle would let it restart without consent.
        raise systemd.unresponsive("docker", listed.stderr or "`docker inspect` failed")
    return [{"name": row[0].lstrip("/"), "pod": row[1] != "0", "restarts": row[-1] != "true"} for row in rows]


def casualties(containers: list[Data]) -> list[str]:
    """Lines for a consent request, on the containers that a restart stops."""
    others = [container for container in containers if not container["pod"]]
    lost = [container["name"] for container in others if not container["restarts"]]
    returning = [container["name"] for container in others if container["restarts"]]
    pods = len(containers) - len(others)
    return [
        *([f"Containers that will not come back: {', '.join(lost)}"] if lost else []),
        *([f"Containers that stop and start again: {', '.join(returning)}"] if returning else []),
        *([f"Kubernetes containers that stop and start again: {pods}"] if pods else []),
    ]


def owed() -> list[str]:
    """Those that ran before a restart or reboot of ours, and that we have not seen to yet."""
    return list(files.load_record(NOTE).get("stopped", []))


def diff(names: list[str]) -> list[Change]:
    return [Change("containers", f"Start again those that we stopped: {some(names)}", step="revive")] if names else []


def note(containers: list[Data]) -> None:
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
def restarting(containers: list[Data]) -> Iterator[None]:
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
