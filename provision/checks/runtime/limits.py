"""Checks the limits that each node's runtime will start with, which its pods inherit."""

import re
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.cluster.plugins.module_utils.linux.named_paths import line_of
from provision.cluster.plugins.module_utils.runtime import docker_settings, runtime_unit
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

#: For each limit: what it counts, the least with which a node's own pods run, and the least for a busy node.
#: Every pod's shim is a dozen threads of the runtime's service.
_NEEDS = {
    "LimitNOFILE": ("open files", 1025, 65535),
    "LimitNPROC": ("processes", 256, 4096),
    "TasksMax": ("threads", 256, 2048),
    "MemoryMax": ("bytes of memory", 128 << 20, 1 << 30),
}


def _number(value: str) -> int | None:
    """The hard limit. None for infinity, and for a share of the machine."""
    parts = re.fullmatch(r"(\d+)([KMGT]?)", value.rpartition(":")[2])
    return int(parts[1]) << 10 * " KMGT".index(parts[2] or " ") if parts else None


def _place(limit: Data) -> str:
    return f"{limit['source']}: {limit['name']}={limit['value']}"


@node_check("runtime-limit-low")
def low_limits(node: Node, desired: Desired) -> Iterator[Finding]:
    for service, limits in node.parts[node.runtime]["unit"]["limits"].items():
        for key, (counted, least, enough) in _NEEDS.items():
            number = _number(limits[key]["value"]) if key in limits else None
            if number is not None and number < enough:
                message = f"{service} will start with a limit of {number} {counted}, so pods may fail to start."
                fix = f"Raise it to {enough} or more, or take the line out. Then restart {service}."
                yield finding(blocking(node) if number < least else "warning", message, fix, _place(limits[key]))


def _dockers_default_limit(state: Data) -> str:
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
    """We lift the limit on an accelerator node, except where the operator has set one."""
    if not node.hardware.usable:
        return
    state = node.parts[node.runtime]
    theirs = [runtime_unit.their_memory_limit(state["unit"], name) for name in state["unit"]["limits"]]
    places = [_place(limit) for limit in theirs if limit]
    places += [_dockers_default_limit(state)] if node.runtime == "docker" else []
    for place in filter(None, places):
        message = "A setting of yours limits the memory that pods may lock, which RDMA and collective libraries need."
        yield finding("warning", message, "Take that setting out, and run `provision apply`.", place)
