"""`plan --metrics`: the outcome as gauges, for Prometheus's textfile collector."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from provision.model.desired import Desired
from provision.model.outcome import Outcome
from provision.model.snapshot import Snapshot
from provision.resolve import census
from provision.store.output_files import FileKind

Sample = tuple[dict[str, str], int]
#: For all to read: the collector runs under an account of its own.
FILE = FileKind(
    "a file of provision's gauges", lambda head: head.startswith((b"# HELP provision_", b"provision_")), 0o644
)
_HEALTH = {
    "api_up": "Whether the API server answered.",
    "node_ready": "Whether the Node is Ready.",
    "devices_expected": "The accelerators that the node has, or has had.",
    "devices_working": "Those that the vendor's tool shows as working.",
}


def health(fleet: Snapshot, desired: Desired) -> dict[str, dict[str, int]]:
    """The values of the gauges of health, by node. What could not be told has no value."""
    registered, equipped = (
        fleet.api.get("nodes", {}),
        {name: one for name, one in desired.hardware.items() if one.vendor},
    )
    earlier = {name: census.remembered(node, desired.config) for name, node in registered.items()}
    expected = {name: one.count for name, one in earlier.items() if one}
    expected |= {name: max(one.found, expected.get(name, 0)) for name, one in equipped.items()}
    working = {name: one.healthy + len(one.mig) for name, one in desired.hardware.items() if name in expected}
    return {
        "api_up": {"": int("nodes" in fleet.api)},
        "node_ready": {name: int(node["ready"]) for name, node in registered.items()},
        "devices_expected": expected,
        "devices_working": working,
    }


def _drift(outcome: Outcome) -> list[Sample]:
    """After an error, no change found does not mean that there is none."""
    counts = Counter({} if outcome.errors else dict.fromkeys(["", *(row.name for row in outcome.rows)], 0))
    counts.update(step.node or "" for step in outcome.steps + outcome.left_out for _ in step.changes)
    return [({"node": name}, count) for name, count in counts.items()]


def _gauges(outcome: Outcome) -> Iterator[tuple[str, str, list[Sample]]]:
    yield "plan_exit_status", "0 nothing to change, 1 failed, 2 bad env.conf, 3 drift.", [({}, outcome.status)]
    yield "plan_timestamp_seconds", "When plan ended.", [({}, int(time.time()))]
    yield "drift_changes", "Changes that apply would make. The cluster's have no node.", _drift(outcome)
    findings = Counter((one.node or "", one.id, one.severity) for one in outcome.findings if one.severity != "info")
    samples = [({"node": node, "id": id, "severity": level}, count) for (node, id, level), count in findings.items()]
    yield "findings", "Errors and warnings.", samples
    for name, values in outcome.gauges.items():
        yield name, _HEALTH[name], [({"node": node} if node else {}, value) for node, value in values.items()]
    ends = {(one["node"], one["path"]): one["expires"] for one in outcome.extra.get("certificates", [])}
    samples = [({"node": node, "path": path}, end) for (node, path), end in ends.items()]
    yield "certificate_expiry_timestamp_seconds", "When a certificate runs out.", samples


def _labels(labels: dict[str, str]) -> str:
    escaped = {name: re.sub(r'(["\\])', r"\\\1", value).replace("\n", r"\n") for name, value in labels.items()}
    return "{" + ",".join(f'{name}="{value}"' for name, value in escaped.items()) + "}" if labels else ""


def render(outcome: Outcome) -> str:
    lines = []
    for name, meaning, samples in _gauges(outcome):
        lines += [f"# HELP provision_{name} {meaning}", f"# TYPE provision_{name} gauge"]
        lines += [f"provision_{name}{_labels(labels)} {value}" for labels, value in samples]
    return "\n".join(lines) + "\n"


def write(outcome: Outcome, path: Path) -> None:
    FILE.write(path, render(outcome).encode(errors="replace"))
