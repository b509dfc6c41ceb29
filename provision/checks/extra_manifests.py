"""Checks that the cluster can take the objects of EXTRA_MANIFESTS. Whoever has read those files calls this."""

from collections.abc import Iterator
from pathlib import Path

from provision import catalogue
from provision.catalogue.tables import RemovedApi
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube import kinds
from provision.findings import Finding


def _removal(item: Data, minor: int) -> RemovedApi | None:
    """Return the entry by which this minor of Kubernetes no longer serves an object's API, if there is one."""
    for removal in catalogue.table("removed_apis")["removed"]:
        if removal["minor"] <= minor and removal["version"] == item["apiVersion"] and item["kind"] in removal["kinds"]:
            return removal
    return None


def _versions_brought_by(objects: list[Data]) -> set[str]:
    """Return the API versions that the CRDs and APIServices among some objects add."""
    by_crds = {key.split()[0] for key in kinds.defined(objects)}
    services = [item.get("spec", {}) for item in objects if kinds.of(item) == "APIService"]
    return by_crds | {f"{spec.get('group')}/{spec.get('version')}" for spec in services}


def refusals(
    users_objects: list[tuple[Path, Data]], addon_objects: list[Data], minor: int, served: list[str] | None
) -> Iterator[Finding]:
    """Yield an error for each of the user's objects that cannot be applied.

    `served` are the API versions of a cluster that exists already.
    """
    coming = _versions_brought_by(addon_objects + [item for _, item in users_objects])
    taken = {kinds.identity(item) for item in addon_objects if item["kind"] != "Namespace"}
    for path, item in users_objects:
        version, evidence = item["apiVersion"], f"{path}: {kinds.identity(item)}"
        if gone := _removal(item, minor):
            message = f"Kubernetes 1.{minor} does not serve {item['kind']} in {version}, gone since 1.{gone['minor']}."
            fix = f"Rewrite it for {gone['instead']}." if gone["instead"] else "Remove it: nothing replaces that kind."
            yield Finding(kinds.UNSERVED, "error", None, message, evidence, fix)
        elif served is not None and version not in served and version not in coming:
            fix = "Use a version that `kubectl api-versions` lists, or add its CRD to EXTRA_MANIFESTS."
            yield Finding(kinds.UNSERVED, "error", None, f"The cluster does not serve {version}.", evidence, fix)
        elif kinds.identity(item) in taken:
            message = "EXTRA_MANIFESTS has an object that belongs to one of provision's add-ons."
            fix = "Remove it from that file. ADDON_PATCHES edits an add-on's objects."
            yield Finding("manifest-conflict", "error", None, message, evidence, fix)
