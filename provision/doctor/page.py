"""One self-contained page: nodes against layers, the devices, and the findings."""

import re

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils import templates
from provision.doctor.case import Case
from provision.doctor.diagnosis import Diagnosis
from provision.store.output_files import FileKind

#: Each column, and whether it takes a look from inside the node.
COLUMNS = {"access": False, "host": True, "driver": True, "runtime": True, "kubelet": False, "control-plane": False}
COLUMNS |= dict.fromkeys(["network", "plugin", "scheduler", "storage", "pod"], False)
_SHOWN_AS = {"pci": "driver", "sources": "runtime", "tool": "access"}
CLUSTER = ""
FILE = FileKind(
    "a report of doctor's", lambda head: head.startswith(b"<!DOCTYPE") and b"<title>provision doctor</title>" in head
)


def grid(case: Case, findings: list[Diagnosis]) -> dict[str, dict[str, Data]]:
    """By node and column, the state and the number of the first finding."""
    names = dict.fromkeys([CLUSTER, *case.host, *case.node, *(name for one in findings for name in one.nodes)])
    rows: dict[str, dict[str, Data]] = {name: {} for name in names}
    for number, one in enumerate(findings, 1):
        for name in (one.nodes or (CLUSTER,)) if one.severity != "info" else ():
            rows[name].setdefault(_SHOWN_AS.get(one.layer, one.layer), {"state": one.severity, "finding": number})
    for name, row in rows.items():
        for column, inside in COLUMNS.items():
            seen = name in case.host if inside or column == "access" else bool(case.api.version)
            applies = name != CLUSTER or not (inside or column in ("access", "kubelet"))
            row.setdefault(column, {"state": ("ok" if seen else "unseen") if applies else "none"})
    return rows


def _devices(case: Case) -> list[Data]:
    used: dict[tuple[str, str], int] = {}
    for pod in case.api.pods:
        for name, count in pod.devices.items() if pod.phase != "Failed" else ():
            used[pod.node, name] = used.get((pod.node, name), 0) + count
    rows = []
    for name in dict.fromkeys([*case.host, *case.node]):
        host, offers = case.host.get(name), case.node[name].offers if name in case.node else {}
        for resource in offers or ([host.resource] if host and host.vendor else []):
            offered = offers.get(resource, 0) if name in case.node else "?"
            rows.append(
                {
                    "node": name,
                    "host": host,
                    "resource": resource,
                    "offered": offered,
                    "used": used.get((name, resource), 0),
                }
            )
    return rows


def _printable(value: object) -> object:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", value) if isinstance(value, str) else value


def render(case: Case, findings: list[Diagnosis]) -> str:
    environment = templates.environment(autoescape=True).overlay(finalize=_printable, lstrip_blocks=True)
    template = environment.get_template("doctor.html.j2")
    return template.render(
        version=case.api.version, columns=COLUMNS, grid=grid(case, findings), devices=_devices(case), findings=findings
    )
