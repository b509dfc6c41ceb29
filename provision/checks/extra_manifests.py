"""Can the cluster take the user's own objects? The survey reads them, and calls this."""

from collections.abc import Iterator
from pathlib import Path

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube import kinds
from provision.cluster.plugins.module_utils.kube.kinds import identity
from provision.findings import Finding


def _removal(item: Data, minor: int) -> Data | None:
    entries = catalogue.table("removed_apis")["removed"]
    gone = [one for one in entries if one["minor"] <= minor and one["version"] == item["apiVersion"]]
    return next((one for one in gone if item["kind"] in one["kinds"]), None)


def _brought(objects: list[Data]) -> set[str]:
    specs = [item.get("spec", {}) for item in objects if kinds.of(item) == "APIService"]
    return {key.split()[0] for key in kinds.defined(objects)} | {f"{s.get('group')}/{s.get('version')}" for s in specs}


def refusals(own: list[tuple[Path, Data]], ours: list[Data], minor: int, served: list[str] | None) -> Iterator[Finding]:
    """`ours` are the other add-ons' objects. `served` are the API versions of a cluster that exists already."""
    coming = _brought(ours + [item for _, item in own])
    taken = {identity(item) for item in ours if item["kind"] != "Namespace"}
    for path, item in own:
        version, evidence = item["apiVersion"], f"{path}: {identity(item)}"
        if gone := _removal(item, minor):
            message = f"Kubernetes 1.{minor} does not serve {item['kind']} in {version}, gone since 1.{gone['minor']}."
            fix = f"Rewrite it for {gone['instead']}." if gone["instead"] else "Remove it: nothing replaces that kind."
            yield Finding(kinds.UNSERVED, "error", None, message, evidence, fix)
        elif served is not None and version not in served and version not in coming:
            fix = "Use a version that `kubectl api-versions` lists, or add its CRD to EXTRA_MANIFESTS."
            yield Finding(kinds.UNSERVED, "error", None, f"The cluster does not serve {version}.", evidence, fix)
        elif identity(item) in taken:
            message = "EXTRA_MANIFESTS has an object that belongs to one of provision's add-ons."
            fix = "Remove it from that file. ADDON_PATCHES edits an add-on's objects."
            yield Finding("manifest-conflict", "error", None, message, evidence, fix)
