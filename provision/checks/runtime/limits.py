"""Checks the limits that each node's runtime will start with, which its pods inherit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.linux.named_paths import line_of
from provision.cluster.plugins.module_utils.runtime import docker, docker_settings, runtime_unit
from provision.cluster.plugins.module_utils.runtime.runtime_limits import Limit
from provision.features.runtime.runtimes import DOCKER
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node


class _Need(NamedTuple):
    counted: str
    #: The least with which a node's own pods run.
    least: int
    #: The least for a busy node.
    enough: int


#: Every pod's shim is a dozen threads of the runtime's service.
_NEEDS = {
    "LimitNOFILE": _Need("open files", 1025, 65535),
    "LimitNPROC": _Need("processes", 256, 4096),
    "TasksMax": _Need("threads", 256, 2048),
    "MemoryMax": _Need("bytes of memory", 128 << 20, 1 << 30),
}
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def _hard_limit(value: str) -> int | None:
    """Return the number in systemd's `soft:hard`. It is None for infinity, and for a share of the machine."""
    size = re.fullmatch(r"(\d+)([KMGT]?)", value.rpartition(":")[2])
    return int(size[1]) * _UNITS[size[2]] if size else None


def _place(limit: Limit) -> str:
    return f"{limit['source']}: {limit['name']}={limit['value']}"


@node_check("runtime-limit-low")
def low_limits(node: Node, desired: Desired) -> Iterator[Finding]:
    for service, limits in node.parts[node.runtime]["unit"]["limits"].items():
        for key, need in _NEEDS.items():
            number = _hard_limit(limits[key]["value"]) if key in limits else None
            if number is not None and number < need.enough:
                message = f"{service} will start with a limit of {number} {need.counted}, so pods may fail to start."
                fix = f"Raise it to {need.enough} or more, or take the line out. Then restart {service}."
                yield finding(blocking(node) if number < need.least else "warning", message, fix, _place(limits[key]))


def _place_of_dockers_memlock(state: docker.State) -> str:
    """Return where Docker is told to limit its containers' locked memory, or ""."""
    try:
        limits = docker_settings.parse(state["path"], state["text"]).get("default-ulimits")
    except Problem:
        return ""
    memlock = limits.get("memlock") if isinstance(limits, dict) else None
    if isinstance(memlock, dict) and any(key.lower() == "soft" and value != -1 for key, value in memlock.items()):
        return f"{state['path']}, line {line_of(state['text'], 'default-ulimits', 'memlock')}"
    flags = [flag for flag in state["flags"].get("default-ulimit", []) if re.match(r"memlock=\d", flag)]
    return f"--default-ulimit {flags[-1]} in Docker's unit" if flags else ""


@node_check(runtime_unit.FAULT)
def locked_memory(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report the operator's own limits on an accelerator node. Where there is none, `apply` lifts the limit."""
    if not node.hardware.usable:
        return
    unit = node.parts[node.runtime]["unit"]
    limits = [runtime_unit.their_memory_limit(unit, service) for service in unit["limits"]]
    places = [_place(limit) for limit in limits if limit]
    if node.runtime == "docker" and (place := _place_of_dockers_memlock(DOCKER.state(node))):
        places.append(place)
    for place in places:
        message = "A setting of yours limits the memory that pods may lock, which RDMA and collective libraries need."
        yield finding("warning", message, "Take that setting out, and run `provision apply`.", place)
