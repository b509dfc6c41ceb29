"""Asks the kernel what still runs of a cluster. A runtime that is stopped lists nothing, and its pods run on."""

from __future__ import annotations

import fcntl
import glob
import os
import re
from pathlib import Path
from typing import Callable

from ..core.change import Problem, some
from ..core.system import wait_until

FAULT = "pods-still-running"
PROC = "/proc"
#: How long a process that was told to end may take.
SECONDS = 30
_INSIDE_A_CONTAINER = re.compile(r"^(?:(?!kubepods).)*[0-9a-f]{64}.*kubepods")
#: A container's cgroup under the systemd driver, or under cgroupfs with any parent. A rootless Docker is its user's.
_OF_DOCKER = re.compile(r"(?m)^(?!.*/user@\d+\.service/).*?/(?:docker-)?([0-9a-f]{64})")


def of_process(pid: object, name: str) -> str:
    """Read one of a process's files in /proc. It is empty when the process has ended."""
    try:
        return Path(PROC, str(pid), name).read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_pod_cgroup(cgroup: str) -> bool:
    """Tell whether a cgroup is of one of this node's pods. A cluster in a container, such as kind's, has its own."""
    return any("kubepods" in line and not _INSIDE_A_CONTAINER.search(line) for line in cgroup.splitlines())


def _living_in(is_wanted: Callable[[str], object]) -> dict[str, str]:
    """Return, by process id, the cgroup of each living process that is in a wanted one.

    A dying process has no command line. Reading that of a stuck one blocks, so no other process's is read.
    """
    pids = sorted(map(os.path.basename, glob.glob(f"{PROC}/[0-9]*")), key=int)
    cgroups = {pid: of_process(pid, "cgroup") for pid in pids}
    return {pid: cgroup for pid, cgroup in cgroups.items() if is_wanted(cgroup) and of_process(pid, "cmdline")}


def in_pods() -> list[str]:
    """Name the processes in pods' cgroups."""
    return [f"process {pid} ({of_process(pid, 'comm').strip()})" for pid in _living_in(is_pod_cgroup)]


def dockers_containers() -> list[str]:
    """Return the short ids of Docker's containers that have a process, pods aside.

    With live-restore they outlive Docker.
    """
    cgroups = _living_in(lambda cgroup: _OF_DOCKER.search(cgroup) and not is_pod_cgroup(cgroup))
    return sorted({full_id[:12] for cgroup in cgroups.values() for full_id in _OF_DOCKER.findall(cgroup)})


def etcd_runs_on(member: str) -> bool:
    """Tell whether an etcd uses this `member` folder. It holds a lock on its database for as long as it runs."""
    try:
        with open(f"{member}/snap/db", "rb") as database:
            fcntl.flock(database, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False


def _problem(message: str, evidence: str) -> Problem:
    fix = "Start Docker or containerd if it is stopped, or reboot the node. Then run the same command again."
    return Problem(FAULT, message, evidence, fix)


def pods_problem(processes: list[str]) -> Problem:
    return _problem("Pods are running that no runtime will stop, so nothing is deleted.", some(processes))


def etcd_problem(member: str) -> Problem:
    return _problem("An etcd is running that no runtime will stop, so its data stays.", f"{member}/snap/db is locked")


def await_end_of_pods() -> None:
    if not wait_until(lambda: not in_pods(), SECONDS):
        raise pods_problem(in_pods())


def await_end_of_etcd(member: str) -> None:
    if not wait_until(lambda: not etcd_runs_on(member), SECONDS):
        raise etcd_problem(member)
