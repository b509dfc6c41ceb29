"""From signs to findings: each symptom goes under its cause, and the deepest causes come first."""

from collections import Counter
from dataclasses import dataclass, field

from provision.doctor import devices, hosts, pods, schedulers, storage, webhooks, writes
from provision.doctor.case import Case
from provision.doctor.causes import borne_out_by
from provision.doctor.signs import ANY, Sign, Suspect
from provision.findings import Finding, Severity
from provision.output import explain

MOST_SYMPTOMS = 12
_CHECKS = (
    *hosts.CHECKS,
    writes.refused,
    *devices.CHECKS,
    *webhooks.CHECKS,
    *schedulers.CHECKS,
    *storage.CHECKS,
    pods.workloads,
)
_SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Diagnosis(Finding):
    layer: str = "tool"
    #: Every node that it shows on. `node` is set only when there is just one.
    nodes: tuple[str, ...] = ()
    symptoms: tuple[str, ...] = ()


@dataclass
class _Cause:
    """Signs that say the same, and those that follow from them."""

    signs: list[Sign] = field(default_factory=list)
    symptoms: list[Sign] = field(default_factory=list)


def _parents(signs: list[Sign]) -> list[int]:
    """For each sign, the place of the one that it is a symptom of, or its own."""
    places: dict[Suspect, int] = {}
    explained: dict[str, int] = {}
    for place, sign in enumerate(signs):
        # A note explains nothing, and what a pod says counts only where nothing else does.
        if sign.severity != "info" and not sign.pod:
            for about in (sign.node or "", sign.topic or ANY, ANY):
                places.setdefault((sign.id, about), place)
            for pod in sign.explains:
                explained.setdefault(pod, place)

    def parent(place: int, sign: Sign) -> int:
        found = (places.get(suspect, place) for suspect in [*sign.suspects, *borne_out_by(sign)])
        return next((one for one in found if one != place), explained.get(sign.pod, place))

    return [parent(place, sign) for place, sign in enumerate(signs)]


def _causes(signs: list[Sign]) -> list[_Cause]:
    parents, causes = _parents(signs), dict[tuple[str, str], _Cause]()
    for place, sign in enumerate(signs):
        path = [place]
        while parents[path[-1]] not in path:
            path.append(parents[path[-1]])
        # Of signs that suspect each other, the first is taken for the cause.
        root = min(path[path.index(parents[path[-1]]) :])
        cause = causes.setdefault((signs[root].id, signs[root].topic or str(root)), _Cause())
        (cause.signs if root == place else cause.symptoms).append(sign)
    return [cause for cause in causes.values() if not cause.signs[0].faint]


def _finding(cause: _Cause) -> Diagnosis:
    first, entry = cause.signs[0], explain.entry(cause.signs[0].id) or {}
    nodes = tuple(sorted({sign.node for sign in cause.signs if sign.node}))
    lines = Counter(f"{sign.id}: {sign.message}" for sign in cause.symptoms)
    symptoms = [line + (f" ({count} times)" if count > 1 else "") for line, count in lines.items()]
    more = [f"and {len(symptoms) - MOST_SYMPTOMS} more"] if len(symptoms) > MOST_SYMPTOMS else []
    return Diagnosis(
        id=first.id,
        severity=min((sign.severity for sign in cause.signs + cause.symptoms), key=_SEVERITIES.index),
        node=nodes[0] if len(nodes) == 1 else None,
        message=first.message + (f" So do {len(cause.signs) - 1} more pods." if first.pod and cause.signs[1:] else ""),
        evidence=first.evidence or next((sign.evidence for sign in cause.symptoms if sign.evidence), ""),
        fix=first.fix or entry.get("fix", ""),
        repair=first.repair,
        layer=entry.get("layer", "tool"),
        nodes=nodes,
        symptoms=(*symptoms[:MOST_SYMPTOMS], *more),
    )


def _about_the_pod(case: Case, asked: str, causes: list[_Cause]) -> list[_Cause]:
    if not case.api.version or "pods" in case.api.unseen:
        return causes
    own = [
        cause
        for cause in causes
        if any(sign.pod == asked or asked in sign.explains for sign in cause.signs + cause.symptoms)
    ]
    if own:
        return own
    if any(pod.key == asked for pod in case.api.pods):
        return [_Cause([Sign("pod-healthy", "info", f"Nothing was found wrong with {asked}.")])]
    return [_Cause([Sign("pod-not-found", "error", f"There is no pod {asked}, or it has completed.")])]


def diagnose(case: Case, asked: str = "") -> list[Diagnosis]:
    """With `asked`, only what bears on that pod."""
    signs = [sign for check in _CHECKS for sign in check(case)]
    causes = _causes([*signs, *pods.troubles(case, asked), *pods.running(case, asked)])
    found = map(_finding, _about_the_pod(case, asked, causes) if asked else causes)
    return sorted(found, key=lambda one: (_SEVERITIES.index(one.severity), explain.LAYERS.index(one.layer)))
