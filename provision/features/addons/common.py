"""The settings and the check that add-ons share."""

from collections.abc import Iterator

from provision.cluster.plugins.plugin_utils.addons.settings import AddonSettings, UpstreamSettings
from provision.config import Config
from provision.findings import Finding
from provision.model.checks import Check, check, finding
from provision.model.cluster_settings import ClusterSettings
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.supply.downloads import download_route


def own_objects(config: Config, role: str) -> AddonSettings:
    """Return what every add-on has: its ledger's name, and the folder of the site's edits."""
    return {"name": ledger_name(role), "patches": str(config.addon_patches or "")}


def fetched(config: Config, role: str, images: dict[str, str]) -> UpstreamSettings:
    """Return what an add-on with upstream manifests has: also their route, and the names of their images."""
    return {**own_objects(config, role), **download_route(config), "images": images}


def ledger_name(role: str) -> str:
    return role.replace("_", "-")


def has_objects(cluster: ClusterSettings, role: str) -> bool:
    """Whether an add-on's ledger lists anything. One that is no longer wanted keeps its role until it does not."""
    return bool(cluster.fleet.api.get("ledgers", {}).get(ledger_name(role)))


def foreign_copy(role: str) -> Check:
    """Make the check that says when someone else's copy of an add-on is left alone."""

    def test(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
        if workload := desired.stack.foreign.get(role):
            fix = "Nothing. To have provision manage it, remove it and run this again."
            yield finding("info", f"Someone else installed {workload}, so `{role}` is left as it is.", fix)

    return check("addon-foreign")(test)
