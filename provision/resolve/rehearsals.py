"""Which installs a node is asked to rehearse, and whether it has."""

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils.artifacts import parcels
from provision.model.desired import Desired, Node
from provision.resolve import supply, vendor_roles, vendor_sources
from provision.supply import sources


def _candidates(node: Node, desired: Desired, role: str) -> list[Data]:
    """The node chooses among them, since it may be probing them for the first time."""
    if node.config.bundle:
        return []
    if role == "kubernetes_packages":
        return sources.package_sources(node.config, desired.release, node.platform.system.entry["family"])
    if role == "nvidia_toolkit":
        return vendor_sources.toolkit_sources(node.config, node.platform)
    return sources.runtime_sources(node.config, node.platform, role) if role == node.runtime else []


def due(node: Node) -> dict[str, dict[str, str]]:
    """By role, the packages to rehearse. Other checks name a source that fails, and a bundle that falls short."""
    lacking, chosen = supply.lacking_packages(node, node.roles), supply.repositories(node, node.roles)
    if bundled := node.roles.get("bundle_packages"):
        bundle = sources.bundle(node.config)
        has_platform = bundle and bundled["platform"] in bundle.platforms
        return lacking if has_platform and set(bundled["packages"]) <= parcels.package_names(bundled) else {}
    failing = {role for role, source in chosen.items() if node.seen["probes"].get(source["url"])}
    failing |= {"kubernetes_packages"} - set(chosen)
    return {role: names for role, names in lacking.items() if role not in failing}


def done(node: Node) -> set[str]:
    """The roles whose install was rehearsed just as it is due."""
    rehearsed = node.seen.parts.get("rehearsal", {}).get("installs", {})
    return {role for role, names in due(node).items() if rehearsed.get(role) == names}


def is_owed(node: Node) -> bool:
    return done(node) != set(due(node))


def request(node: Node, desired: Desired) -> Data:
    """For a second look. A source that has failed is tried again, so its role is listed too."""
    lacking = due(node) if node.config.bundle else supply.lacking_packages(node, node.roles)
    installs = {
        role: {"packages": names, "sources": _candidates(node, desired, role)} for role, names in lacking.items()
    }
    if "nvidia_driver" in installs:
        installs["nvidia_driver"] |= {"nvidia": vendor_roles.nvidia_order(node, node.roles) or {}}
    bundle = {"bundle": node.roles["bundle_packages"]} if node.config.bundle and installs else {}
    return {"installs": installs, **bundle}
