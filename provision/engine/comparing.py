"""What would change in the add-ons."""

from provision import features
from provision.checks.extra_manifests import refusals as manifest_refusals
from provision.cluster.plugins.module_utils.core.change import Change, Data, Problem, pack
from provision.cluster.plugins.module_utils.kube.addons import objects
from provision.cluster.plugins.plugin_utils.addons import addons, extra_manifests, patches
from provision.engine.fetching import fetch
from provision.engine.session import Session
from provision.findings import Finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.model.stages import Stage
from provision.model.steps import Step, refusal
from provision.supply import proxies
from provision.transport.runner import Event


def _unused_patches(session: Session, wanted: list[Data]) -> list[Finding]:
    return [
        Finding(
            "addon-patch-unused",
            "warning",
            None,
            f"ADDON_PATCHES edits {patch['kind']} {patch['metadata']['name']}, which no add-on here has.",
            fix="Correct its kind, name or namespace, or remove it.",
        )
        for patch in patches.load(str(session.config.addon_patches or ""))
        if not any(patches.matches(patch, item) for item in wanted)
    ]


def addon_steps(session: Session, fleet: Snapshot, desired: Desired, roles: list[str], compare: bool) -> list[Step]:
    """Fetch each manifest. Where the API answers, the server's own dry run then finds the drift."""
    master, api = desired.master, fleet.api
    steps: list[Step] = []
    settings = {role: desired.addons[role] for role in roles}
    if not (master and settings):
        return []
    try:
        logins = proxies.secrets(session.config)
        for want in settings.values():
            fetch(session, addons.files(want), want, logins)
        wanted = {role: addons.objects(want, logins) for role, want in settings.items()}
        own = extra_manifests.read(settings.get("extra_manifests", {}).get("paths", []))
    except Problem as problem:
        session.outcome.findings.append(refusal(problem, None))
        return []
    ours = [item for role, items in wanted.items() if role != "extra_manifests" for item in items]
    session.report(list(manifest_refusals(own, ours, desired.release.minor, api.get("api_versions"))))
    if settings == desired.addons:
        session.report(_unused_patches(session, [item for items in wanted.values() for item in items]))
    if not api:
        unseen = objects.unobserved()
        return [Step(None, role, objects.diff(unseen, {**settings[role], "objects": wanted[role]})) for role in roles]
    if "error" in api:
        # Which of the other add-ons are wanted, and whose they are, only the API can tell.
        change = "Compare it once the API server is back"
        return [
            Step(None, role, [Change(role, change)], blocked=features.stage_of(role) != Stage.POD_NETWORK)
            for role in roles
        ]

    declared = {addon.name: addon for addon in features.addons()}

    def listen(event: Event) -> None:
        found = event.result.get("by_role", {})
        steps.extend(Step(None, role, [Change(**one) for one in found[role]]) for role in roles if found.get(role))
        for step in steps:
            declared[step.role].guard(step, desired)

    if compare:
        packed = pack({role: settings[role] | {"objects": wanted[role]} for role in roles})
        session.play(
            "compare", {master.name: (master.seen.target, {})}, {master.name: {"provision_addons": packed}}, listen
        )
    return steps
