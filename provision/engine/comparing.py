"""Works out what would change in the add-ons."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from provision import features
from provision.checks.extra_manifests import refusals as manifest_refusals
from provision.cluster.plugins.module_utils.core.change import Change, Data, Problem
from provision.cluster.plugins.module_utils.kube.addons import objects
from provision.cluster.plugins.plugin_utils.addons import addons, extra_manifests, patches
from provision.cluster.plugins.plugin_utils.addons.settings import AddonSettings
from provision.engine.fetching import fetch
from provision.engine.results import result_of
from provision.engine.run import Run
from provision.features.addons.extra_manifests import EXTRA_MANIFESTS
from provision.findings import Finding
from provision.model.desired import Leniency, Node
from provision.model.stages import Stage
from provision.model.steps import Step, refusal
from provision.supply import proxies
from provision.transport.events import Event

#: Add-ons by name, each with its settings, which include the objects that it should have.
_Wanted = dict[str, AddonSettings]


def _unused_patches(run: Run, wanted: _Wanted) -> Iterator[Finding]:
    items = [item for settings in wanted.values() for item in settings["objects"]]
    for patch in patches.load(str(run.session.config.addon_patches or "")):
        if not any(patches.matches(patch, item) for item in items):
            message = f"ADDON_PATCHES edits {patch['kind']} {patch['metadata']['name']}, which no add-on here has."
            fix = "Correct its kind, name or namespace, or remove it."
            yield Finding("addon-patch-unused", "warning", None, message, fix=fix)


def _has_its_manifests(run: Run, name: str, settings: AddonSettings, logins: dict[str, str]) -> bool:
    """Fetch an add-on's manifests. A failure raises, unless the run can go on without that add-on."""
    try:
        fetch(run.session, addons.files(settings), settings, logins)
    except Problem as problem:
        others = dict(run.desired.leniency)
        if not (consequence := others.pop(name, Leniency()).if_unavailable):
            raise
        failure = refusal(problem, None)
        run.session.report([dataclasses.replace(failure, severity="warning", fix=f"{failure.fix} {consequence}")])
        run.desired = dataclasses.replace(run.desired, leniency=others)
        return False
    return True


def _build(run: Run, names: list[str]) -> _Wanted:
    """Fetch the add-ons' manifests, and make their objects."""
    logins = proxies.secrets(run.session.config)
    chosen = {name: cast(AddonSettings, run.desired.addons[name]) for name in names}
    chosen = {name: settings for name, settings in chosen.items() if _has_its_manifests(run, name, settings, logins)}
    return {name: {**settings, "objects": addons.objects(settings, logins)} for name, settings in chosen.items()}


def _users_objects(run: Run, names: list[str]) -> list[tuple[Path, Data]]:
    settings = EXTRA_MANIFESTS.get(run.desired) if EXTRA_MANIFESTS.name in names else None
    return extra_manifests.read(settings["paths"] if settings else [])


def _check(run: Run, wanted: _Wanted, users_objects: list[tuple[Path, Data]]) -> None:
    """Report the user's objects that cannot be applied, and the user's patches that edit nothing."""
    our_objects = [item for name in wanted if name != EXTRA_MANIFESTS.name for item in wanted[name]["objects"]]
    served = run.fleet.api.get("api_versions")
    run.session.report(manifest_refusals(users_objects, our_objects, run.desired.release.minor, served))
    if wanted.keys() == run.desired.addons.keys():
        run.session.report(_unused_patches(run, wanted))


def _compare(run: Run, master: Node, wanted: _Wanted) -> list[Step]:
    """Find the drift by the API server's own dry run."""
    steps: list[Step] = []

    def listen(event: Event) -> None:
        by_role = result_of(event).get("comparison", {})
        for name in wanted:
            if by_role.get(name):
                steps.append(Step(None, name, [Change(**change) for change in by_role[name]]))

    run.session.look("comparison", {master.name: (master.seen.target, {"addons": wanted})}, listen)
    declared = {addon.name: addon for addon in features.addons()}
    for step in steps:
        declared[step.role].guard(step, run.desired)
    return steps


def check_addons(run: Run, names: list[str]) -> _Wanted:
    """Fetch and check some add-ons. Return their objects, or nothing when they could not be made."""
    if not (run.desired.master and names):
        return {}
    try:
        wanted, users_objects = _build(run, names), _users_objects(run, names)
    except Problem as problem:
        run.outcome.add(refusal(problem, None))
        return {}
    _check(run, wanted, users_objects)
    return wanted


def addon_steps(run: Run, names: list[str]) -> list[Step]:
    """Fetch and check some add-ons, and return a step for each that would change."""
    master, wanted = run.desired.master, check_addons(run, names)
    if not (master and wanted):
        return []
    if not run.fleet.api:
        return [Step(None, name, objects.diff(objects.unobserved(), settings)) for name, settings in wanted.items()]
    if run.api_is_down:
        # Only the API can tell which add-ons beside the pod network are wanted, and whose they are.
        summary = "Compare it once the API server is back"
        return [
            Step(None, name, [Change(name, summary)], blocked=features.stage_of(name) != Stage.POD_NETWORK)
            for name in wanted
        ]
    return _compare(run, master, wanted)
