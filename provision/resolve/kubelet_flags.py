"""Whether a release's kubelet starts with a flag, as the catalogue has it."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from provision import catalogue

Kind = Literal["flags", "gates"]
_NOUNS: dict[Kind, str] = {"flags": "flag", "gates": "feature gate"}
#: The labels under kubernetes.io and k8s.io that kubelet may give its own Node.
_OWN_LABELS = re.compile(
    r"([\w.-]+\.)?(kubelet|node)\.kubernetes\.io/.*|kubernetes\.io/(hostname|arch|os)"
    r"|beta\.kubernetes\.io/(arch|os|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io/(zone|region)"
)
_RESERVED_LABELS = re.compile(r"([\w.-]+\.)?(kubernetes|k8s)\.io/.*")


class Objection(NamedTuple):
    reason: str
    #: False for a name that the catalogue may merely lack.
    certain: bool = True


def _minor_of(kind: Kind, event: str, name: str) -> int | None:
    listed: dict[int, list[str]] = catalogue.table("kubelet")[kind][event]
    return next((minor for minor, names in listed.items() if name in names), None)


def _to_name(kind: Kind, name: str, minor: int) -> Iterator[Objection]:
    added, removed = _minor_of(kind, "added", name), _minor_of(kind, "removed", name)
    what = f"{_NOUNS[kind]} {'--' * (kind == 'flags')}{name}"
    if removed and minor >= removed:
        yield Objection(f"no longer has the {what}")
    elif added and minor < added:
        yield Objection(f"does not yet have the {what}")
    elif not (added or removed):
        certain = minor in catalogue.table("kubelet")[kind]["complete"]
        yield Objection(f"has no {what}" if certain else f"is not known to have the {what}", certain)


def _keys(value: str) -> list[str]:
    return [entry.partition("=")[0].strip() for entry in value.split(",") if entry.strip()]


def objections(name: str, value: str, minor: int) -> Iterator[Objection]:
    """Each reads on from "kubelet 1.34 …". A word with no flag before it has no name."""
    if not name:
        yield Objection(f"takes no word without a flag, such as {value!r}")
        return
    yield from _to_name("flags", name, minor)
    if name == "feature-gates":
        for gate in _keys(value):
            yield from _to_name("gates", gate, minor)
    if name == "node-labels":
        for label in _keys(value):
            if _RESERVED_LABELS.fullmatch(label) and not _OWN_LABELS.fullmatch(label):
                yield Objection(f"may not give itself the label {label}")
    if name == "container-runtime" and 24 <= minor < 27 and value != "remote":
        yield Objection("takes only --container-runtime=remote")
