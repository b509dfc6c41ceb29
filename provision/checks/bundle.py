"""Checks that the bundle holds what the nodes lack."""

from collections import defaultdict
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.runtime import images
from provision.cluster.plugins.plugin_utils.artifacts import bundles, parcels
from provision.features.host.bundle_packages import BUNDLE_PACKAGES
from provision.features.runtime.images import IMAGES
from provision.findings import Finding
from provision.model.checks import check, finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.supply import sources


def _absent_images(node: Node, bundle: bundles.Bundle) -> list[str]:
    settings = IMAGES.of(node)
    needed = [settings["bundled"][name] for name in images.lacking(IMAGES.state(node), settings)]
    return [name for name in needed if node.platform.architecture not in bundle.images.get(name, {})]


def _shortfall(node: Node, desired: Desired, bundle: bundles.Bundle) -> str:
    """Return, in words, the first thing that the node needs and the bundle lacks. It is empty if there is none."""
    absent_images = _absent_images(node, bundle)
    install = BUNDLE_PACKAGES.get(node)
    if install and install["platform"] not in bundle.platforms:
        return f"packages for {install['platform']}"
    needs_kubeadm = install is not None and "kubeadm" in install["packages"]
    if bundle.kubernetes != desired.release.version and (absent_images or needs_kubeadm):
        return f"Kubernetes {desired.release.version}"
    if install and (absent_packages := sorted(set(install["packages"]) - parcels.package_names(install))):
        return f"the packages {some(absent_packages)}"
    return f"{some(absent_images, 3)} for {node.platform.architecture}" if absent_images else ""


@check(bundles.FAULT)
def contents(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Report each shortfall as an error of the whole cluster, so that no node is left half built."""
    bundle = sources.bundle(desired.config)
    if bundle is None:
        return
    nodes_by_shortfall: dict[str, list[str]] = defaultdict(list)
    for node in desired.nodes:
        if shortfall := _shortfall(node, desired, bundle):
            nodes_by_shortfall[shortfall].append(node.name)
    platforms = sorted({str(node.platform) for node in desired.nodes})
    options = " ".join(f"--platform {platform}" for platform in platforms)
    fix = f"Make it again from this env.conf, with `provision bundle create FILE {options}`."
    evidence = f"it has Kubernetes {bundle.kubernetes} for {', '.join(bundle.platforms)}"
    for shortfall, names in nodes_by_shortfall.items():
        yield finding("error", f"The bundle lacks {shortfall}, which {some(names)} would need.", fix, evidence)
