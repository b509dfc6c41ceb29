"""Decides which Nodes are closed to new pods for a faulty device, and which are opened again.

A Node is closed only on positive evidence of a fault, and opened only on positive evidence that it has gone.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from provision import features
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.kube import marks
from provision.cluster.plugins.module_utils.kube.marks import DEVICE_FAULT, Mark
from provision.features.cluster_roles import MARKS
from provision.features.vendors.device_health import unfit
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.model.steps import Step

#: A fault that shows everywhere at once is more likely one of a driver, or of our reading, than of all those devices.
ONE_IN = 4


@dataclass
class Marking:
    #: By Node, only where something is to change.
    marks: dict[str, Mark] = field(default_factory=dict)
    #: The Nodes at fault that stay open, because too many are closed.
    spared: list[str] = field(default_factory=list)

    def steps(self) -> list[Step]:
        """Closing a Node goes ahead whatever else is wrong with it, since its fault often causes that."""
        return [
            Step(name, MARKS.name, [marks.change(name, mark)], urgent=mark["note"] is not None)
            for name, mark in self.marks.items()
        ]

    def findings(self) -> list[Finding]:
        message = "More nodes have faulty devices than may be closed at once, so these still get new pods."
        fix = "Look for a common cause, such as a driver. To close a node all the same, run `provision maintain`."
        return (
            [Finding("too-many-faulty-nodes", "warning", None, message, some(self.spared), fix)] if self.spared else []
        )


def most_closed(nodes: int) -> int:
    return max(1, nodes // ONE_IN)


def verdict(node: Node) -> str | None:
    """Return a node's grave faults in words, "" if it surely has none, or None if that cannot be told."""
    vendor = features.vendor_of(node.hardware)
    if vendor is None:
        return None if node.standing.unknown else ""
    state = vendor.driver_state(node.seen)
    if devices := unfit(state):
        return some([device.described(vendor.noun) for device in devices], 8)
    return "" if "health" in state and state["health"]["complete"] else None


def _verdicts(fleet: Snapshot, desired: Desired) -> dict[str, str | None]:
    """A master in local mode goes by the notes that its workers leave on their own Nodes."""
    reported = fleet.registered if desired.config.local else {}
    by_note: dict[str, str | None] = {
        name: node["annotations"].get(DEVICE_FAULT, "") for name, node in reported.items()
    }
    return by_note | {node.name: verdict(node) for node in desired.nodes}


def _mark(faults: str, closed: bool | None) -> Mark:
    if not faults:
        summary = "Open it to new pods: its devices are sound again" if closed is False else "Report its devices sound"
    else:
        summary = f"{'Keep new pods off it' if closed else 'Report its fault'}: {faults}"
    mark: Mark = {"key": DEVICE_FAULT, "summary": summary, "note": faults or None}
    return mark if closed is None else {**mark, "closed": closed}


def choose(
    fleet: Snapshot, desired: Desired, names: Collection[str], failed: Collection[str | None], is_ignored: bool = False
) -> Marking:
    """Choose the marks of the Nodes `names`. One that has `failed` a check is not opened."""
    verdicts = {
        name: "" if is_ignored else faults for name, faults in _verdicts(fleet, desired).items() if name in names
    }
    sound = [name for name, faults in verdicts.items() if faults == "" and name not in failed]
    closed = {name for name, node in fleet.registered.items() if DEVICE_FAULT in node["taints"]}.difference(sound)
    room = most_closed(len({*fleet.registered, *desired.labels}))
    may_taint = desired.master is not None

    marking = Marking({name: _mark("", False if may_taint else None) for name in sound})
    for name, faults in verdicts.items():
        if faults and may_taint and (name in closed or len(closed) < room):
            closed.add(name)
            marking.marks[name] = _mark(faults, True)
        elif faults:
            marking.marks[name] = _mark(faults, None)
            marking.spared += [name] if may_taint else []
    due = {change.step for change in marks.diff({"nodes": fleet.registered}, {"nodes": marking.marks})}
    joining = {name for name in marking.marks if name not in fleet.registered and verdicts[name]}
    marking.marks = {name: mark for name, mark in marking.marks.items() if name in due or name in joining}
    return marking
