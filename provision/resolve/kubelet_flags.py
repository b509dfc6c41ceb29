"""Whether a release's kubelet starts with a flag, as the catalogue has it."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from provision import catalogue

Kind = Literal["flags", "gates"]
_NOUNS: dict[Kind, str] = {"flags": "flag", "gates": "feature gate"}
_OPPOSITES = dict.fromkeys(("true", "t", "1"), "false") | dict.fromkeys(("false", "f", "0"), "true")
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


def _entries(value: str) -> dict[str, str]:
    split = [entry.partition("=") for entry in value.split(",") if entry.strip()]
    return {key.strip(): text.strip() for key, _, text in split}


def _to_gate(gate: str, value: str, minor: int) -> Iterator[Objection]:
    yield from _to_name("gates", gate, minor)
    opposite = _OPPOSITES.get(value.lower())
    if opposite is None:
        yield Objection(f"wants true or false for the feature gate {gate}")
        return
    locked = catalogue.table("kubelet")["gates"]["locked"]
    if any(gate in locked[since][opposite] for since in locked if since <= minor):
        yield Objection(f"has the feature gate {gate} locked to {opposite}")


def _to_value(name: str, value: str, apart: bool) -> Iterator[Objection]:
    form = next((form for form in catalogue.table("kubelet")["values"] if name in form["flags"]), None)
    if form is None:
        return
    parts = [part.strip() for part in value.split(",") if part] if "entry" in form else [value]
    if apart and form.get("switch"):
        yield Objection(f"takes {value!r} for a command, since no = joins it to --{name}")
    elif not all(re.fullmatch(form.get("entry") or form["pattern"], part) for part in parts):
        yield Objection(f"refuses {value!r} for --{name}, where it wants {form['wants']}")


def objections(name: str, value: str, minor: int, apart: bool = False) -> Iterator[Objection]:
    """Each reads on from "kubelet 1.34 …". A word with no flag before it has no name."""
    if not name:
        yield Objection(f"takes no word without a flag, such as {value!r}")
        return
    yield from _to_name("flags", name, minor)
    yield from _to_value(name, value, apart)
    if name == "feature-gates":
        for gate, setting in _entries(value).items():
            yield from _to_gate(gate, setting, minor)
    if name == "node-labels":
        for label in _entries(value):
            if _RESERVED_LABELS.fullmatch(label) and not _OWN_LABELS.fullmatch(label):
                yield Objection(f"may not give itself the label {label}")
    if name == "container-runtime" and 24 <= minor < 27 and value != "remote":
        yield Objection("takes only --container-runtime=remote")
