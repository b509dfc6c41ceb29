"""Does the bundle hold what the nodes lack? An error is about the cluster, so that no node is left half built."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.runtime import images
from provision.cluster.plugins.plugin_utils.artifacts import bundles, parcels
from provision.findings import Finding
from provision.model.checks import check, finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.supply import sources


def _shortfall(node: Node, desired: Desired, bundle: bundles.Bundle) -> str:
    want, packages = node.settings["images"], node.settings.get("bundle_packages")
    names = [want["bundled"][name] for name in images.lacking(node.parts["images"], want)]
    absent = [name for name in names if node.platform.architecture not in bundle.images.get(name, {})]
    other_version = bundle.kubernetes != desired.release.version
    if packages and packages["platform"] not in bundle.platforms:
        return f"packages for {packages['platform']}"
    if other_version and (absent or (packages and "kubeadm" in packages["packages"])):
        return f"Kubernetes {desired.release.version}"
    if packages and (lacking := sorted(set(packages["packages"]) - parcels.package_names(packages))):
        return f"the packages {some(lacking)}"
    return f"{some(absent, 3)} for {node.platform.architecture}" if absent else ""


@check(bundles.FAULT)
def contents(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    bundle = sources.bundle(desired.config)
    lacking: dict[str, list[str]] = {}
    for node in desired.nodes:
        if bundle and (what := _shortfall(node, desired, bundle)):
            lacking.setdefault(what, []).append(node.name)
    needed = " ".join(f"--platform {one}" for one in sorted({str(node.platform) for node in desired.nodes}))
    for what, names in lacking.items():
        assert bundle
        fix = f"Make it again from this env.conf, with `provision bundle create FILE {needed}`."
        evidence = f"it has Kubernetes {bundle.kubernetes} for {', '.join(bundle.platforms)}"
        yield finding("error", f"The bundle lacks {what}, which {some(names)} would need.", fix, evidence)
