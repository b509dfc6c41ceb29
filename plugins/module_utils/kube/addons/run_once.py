"""Runs a user's Jobs, and pods like them, once for each spec. The ledger remembers which specs have run."""

from __future__ import annotations

import hashlib
import json

from ...core.change import Data
from .. import kinds
from ..kinds import identity
from .model import Runs, State

#: The annotation with a digest of the spec, which no dry run can compare.
DIGEST = "provision.cluster/spec"
_VOLCANO_JOB = "Job.batch.volcano.sh"
_KINDS = ("Job", _VOLCANO_JOB, "Pod")
#: Stands for the spec of a Job that ran before ledgers remembered any. It is taken to be the next one seen.
_UNKNOWN = "?"
MOST_SPECS = 20
#: Of the Jobs that the files no longer have.
MOST_FORMER_JOBS = 300


def applies_to(item: Data) -> bool:
    """Tell whether an object runs to an end: a Job, or a pod that is not always restarted."""
    if kinds.of(item) == "Pod":
        return (item.get("spec") or {}).get("restartPolicy") in ("Never", "OnFailure")
    return kinds.of(item) in _KINDS


def digest(item: Data) -> str:
    return hashlib.sha256(json.dumps(item.get("spec"), sort_keys=True).encode()).hexdigest()[:16]


def spec_of(item: Data) -> str:
    """Return the digest of an object's spec: as its file had it, or else as it is now."""
    return kinds.annotations_of(item).get(DIGEST) or digest(item)


def _has_condition(job: Data, *types: str) -> bool:
    conditions = job.get("status", {}).get("conditions") or []
    return any(condition["type"] in types and condition["status"] == "True" for condition in conditions)


def has_failed(job: Data) -> bool:
    return _has_condition(job, "Failed")


def has_ended(live: Data) -> bool:
    """Tell whether a Job or pod is over for good. One that is suspended, or that Volcano has aborted, can resume."""
    status = live.get("status", {})
    if kinds.of(live) == _VOLCANO_JOB:
        return status.get("state", {}).get("phase") in ("Completed", "Failed", "Terminated")
    if kinds.of(live) == "Pod":
        return status.get("phase") in ("Succeeded", "Failed")
    return kinds.of(live) == "Job" and _has_condition(live, "Complete", "Failed")


def with_run(runs: Runs, name: str, spec: str) -> Runs:
    """Return the runs with one more spec of a Job."""
    specs = [earlier for earlier in runs.get(name, []) if earlier != _UNKNOWN]
    return {**runs, name: specs if spec in specs else [*specs, spec][-MOST_SPECS:]}


def _passes_for(item: Data, live: Data | None, specs: list[str]) -> bool:
    """Tell whether a run that left no digest counts as one of this spec. If it is still there, its images tell."""
    if live is None:
        return specs == [_UNKNOWN]
    same = applies_to(live) and kinds.images(item).items() <= kinds.images(live).items()
    return same and specs in ([], [_UNKNOWN])


def history(state: State, items: list[Data]) -> Runs:
    """Work out what has run, from the ledger and from the cluster. `items` are the objects of the user's files."""
    live, runs = state["live"], state.get("runs")
    if runs is None:
        lasting = {identity(item) for item in items if not applies_to(item)}
        listed = [identity(item) for item in state["listed"] if kinds.of(item) in _KINDS]
        runs = {name: [_UNKNOWN] for name in listed if name not in lasting}
    for name, existing in live.items():
        if kinds.of(existing) in _KINDS and DIGEST in kinds.annotations_of(existing):
            runs = with_run(runs, name, spec_of(existing))
    wanted = {identity(item): item for item in items if applies_to(item)}
    for name, item in wanted.items():
        if _passes_for(item, live.get(name), runs.get(name, [])):
            runs = with_run(runs, name, spec_of(item))
        elif runs.get(name) == [_UNKNOWN]:
            runs = with_run(runs, name, digest(live[name]))
    former = [name for name in runs if name not in wanted][-MOST_FORMER_JOBS:]
    return {name: runs[name] for name in (*former, *wanted) if name in runs}


def has_run(item: Data, runs: Runs) -> bool:
    """Tell whether this very spec of a Job has run."""
    return applies_to(item) and spec_of(item) in runs.get(identity(item), [])
