"""Renders doctor's report as one self-contained page: nodes against layers, the devices, and the findings."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from provision.cluster.plugins.plugin_utils import templates
from provision.doctor.case import Case, Host
from provision.doctor.diagnosis import Diagnosis
from provision.findings import Severity
from provision.store.output_files import FileKind

COLUMNS = (
    *("access", "host", "driver", "runtime", "kubelet", "control-plane"),
    *("network", "plugin", "scheduler", "storage", "pod"),
)
#: These take a look from inside the node. The API server shows the others.
_FROM_INSIDE = ("access", "host", "driver", "runtime")
_OF_NODES_ONLY = (*_FROM_INSIDE, "kubelet")
#: The column for each layer that has none of its own.
_SHOWN_AS = {"pci": "driver", "sources": "runtime", "tool": "access"}
#: The name of the row for the cluster as a whole.
CLUSTER = ""
FILE = FileKind(
    "a report of doctor's", lambda head: head.startswith(b"<!DOCTYPE") and b"<title>provision doctor</title>" in head
)


@dataclass(frozen=True)
class Cell:
    #: "none" is for a layer that the row does not have.
    state: Severity | Literal["ok", "unseen", "none"]
    #: The number of the first finding there, counted from 1.
    finding: int | None = None


@dataclass(frozen=True)
class _DeviceRow:
    node: str
    #: None for a node that was not examined.
    host: Host | None
    resource: str
    #: None for a host that has no Node.
    offered: int | None
    used: int


def _cell_without_a_finding(case: Case, name: str, column: str) -> Cell:
    if name == CLUSTER and column in _OF_NODES_ONLY:
        return Cell("none")
    was_examined = name in case.host if column in _FROM_INSIDE else bool(case.api.version)
    return Cell("ok" if was_examined else "unseen")


def grid(case: Case, findings: list[Diagnosis]) -> dict[str, dict[str, Cell]]:
    """Return the cells by node and column."""
    names = [CLUSTER, *case.host, *case.node, *(name for finding in findings for name in finding.nodes)]
    rows: dict[str, dict[str, Cell]] = {name: {} for name in names}
    for number, finding in enumerate(findings, 1):
        if finding.severity == "info":
            continue
        column = _SHOWN_AS.get(finding.layer, finding.layer)
        for name in finding.nodes or [CLUSTER]:
            rows[name].setdefault(column, Cell(finding.severity, number))
    for name, row in rows.items():
        for column in COLUMNS:
            row.setdefault(column, _cell_without_a_finding(case, name, column))
    return rows


def _devices_in_use(case: Case) -> Counter[tuple[str, str]]:
    """Count what pods ask for, by node and resource."""
    used: Counter[tuple[str, str]] = Counter()
    for pod in case.api.pods:
        if pod.phase != "Failed":
            for resource, count in pod.devices.items():
                used[pod.node, resource] += count
    return used


def _device_rows(case: Case) -> list[_DeviceRow]:
    used = _devices_in_use(case)
    rows = []
    for name in dict.fromkeys([*case.host, *case.node]):
        host, node = case.host.get(name), case.node.get(name)
        resources = list(node.offers) if node else []
        if not resources and host and host.vendor:
            resources = [host.resource]
        for resource in resources:
            offered = node.offers.get(resource, 0) if node else None
            rows.append(_DeviceRow(name, host, resource, offered, used[name, resource]))
    return rows


def _printable(value: object) -> object:
    """Replace the control characters and lone surrogates in a text. A pod's log may hold any."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", value) if isinstance(value, str) else value


def render(case: Case, findings: list[Diagnosis]) -> str:
    environment = templates.environment(autoescape=True).overlay(finalize=_printable, lstrip_blocks=True)
    return environment.get_template("doctor.html.j2").render(
        version=case.api.version,
        columns=COLUMNS,
        grid=grid(case, findings),
        devices=_device_rows(case),
        findings=findings,
    )
