"""Which installs a node is asked to rehearse, and whether it has."""

from provision.cluster.plugins.module_utils.inspection.rehearsal_request import Order
from provision.cluster.plugins.plugin_utils.artifacts import parcels
from provision.features.host.bundle_packages import BUNDLE_PACKAGES
from provision.features.kubernetes.packages import KUBERNETES_PACKAGES
from provision.model.concern import Pins
from provision.model.desired import Desired, Node
from provision.resolve import supply
from provision.supply import sources


def due(node: Node) -> dict[str, Pins]:
    """Return the packages to rehearse, by role. Other checks name a source that fails, or a bundle that falls short."""
    lacking = supply.lacking_packages(node)
    if bundled := BUNDLE_PACKAGES.get(node):
        bundle = sources.bundle(node.config)
        has_platform = bundle is not None and bundled["platform"] in bundle.platforms
        return lacking if has_platform and set(bundled["packages"]) <= parcels.package_names(bundled) else {}
    chosen = supply.repositories(node)
    failing = {role for role, source in chosen.items() if node.parts["probes"].get(source["url"])}
    if KUBERNETES_PACKAGES.name not in chosen:
        failing.add(KUBERNETES_PACKAGES.name)
    return {role: pins for role, pins in lacking.items() if role not in failing}


def done(node: Node) -> set[str]:
    """Return the roles whose install was rehearsed just as it is due."""
    rehearsed = node.parts["rehearsal"].get("installs", {}) if "rehearsal" in node.parts else {}
    return {role for role, pins in due(node).items() if rehearsed.get(role) == pins}


def is_owed(node: Node) -> bool:
    return done(node) != set(due(node))


def request(node: Node, desired: Desired) -> Order:
    """Say what a second look is to rehearse. A source that has failed is tried again, so its role is listed too."""
    has_bundle = bool(node.config.bundle)
    lacking = due(node) if has_bundle else supply.lacking_packages(node)
    # The node chooses among the repositories, since it may be probing them for the first time.
    candidates = {} if has_bundle else supply.candidate_repositories(node, desired.release)
    order: Order = {"installs": {}}
    for role, packages, settings in supply.installers(node):
        if role in lacking:
            further = packages.rehearsal(node, settings)
            order["installs"][role] = {
                "packages": lacking[role],
                "sources": candidates.get(role, []),
                "source": None,
                **further,
            }
    if has_bundle and lacking:
        order["bundle"] = BUNDLE_PACKAGES.of(node)
    return order
