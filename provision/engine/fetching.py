"""Gets and checks the files that a run will need, while nothing has changed yet."""

import dataclasses
from collections.abc import Mapping
from typing import cast

from provision import features
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.core.installers import Download, Route
from provision.cluster.plugins.plugin_utils.artifacts import downloads
from provision.engine.session import Session
from provision.features.addons import typha
from provision.features.addons.calico import CALICO
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.model.steps import Step, refusal
from provision.resolve import resolve
from provision.supply import proxies, sources


def fetch(session: Session, files: list[Download], settings: Mapping[str, object], logins: dict[str, str]) -> None:
    """Download a role's files into the cache. The settings of a role that has files also give their route."""
    for file in files:
        downloads.fetch_for(file, cast(Route, settings), logins, session.progress.meter(downloads.name_of(file)))
    session.progress.clear()


def try_typha(session: Session, fleet: Snapshot, desired: Desired) -> tuple[Snapshot, Desired]:
    """Fetch the manifest of a Typha that no one asked for. If it cannot be had, settle on a cluster without one.

    This comes before the checks and the plan, since the nodes' images and ports depend on it.
    """
    settings = CALICO.get(desired)
    if settings and settings.get("typha_replicas") and typha.is_optional(session.config, fleet):
        try:
            fetch(session, [settings["manifest"]], settings, proxies.secrets(session.config))
        except Problem as problem:
            failure = refusal(problem, None)
            fleet = dataclasses.replace(fleet, typha_failure=failure.evidence or failure.message)
            return fleet, resolve(session.config, fleet)
    return fleet, desired


def verify_bundle(session: Session) -> None:
    """Check the bundle's checksums, if env.conf names one."""
    if bundle := sources.bundle(session.config):
        bundle.verify(session.progress.meter(f"Check {bundle.path.name}"))
        session.progress.clear()


def verify_bundle_for(session: Session, steps: list[Step]) -> None:
    """Check the bundle only if a step changes a node, since it takes seconds for each gigabyte."""
    concerns = features.concern_names()
    if any(step.role in concerns for step in steps):
        verify_bundle(session)
