"""What one node still lacks, and where it will get it."""

from collections.abc import Mapping

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.kubeadm import load_balancer, packages
from provision.cluster.plugins.module_utils.runtime import images
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_toolkit
from provision.model.desired import Node
from provision.resolve import vendor_roles
from provision.resolve.request import download_route
from provision.resolve.shared import Shared
from provision.supply import registries

#: The roles that install packages.
INSTALLERS = ("nvidia_driver", "nvidia_toolkit", "docker", "containerd", "api_front", "kubernetes_packages")


def lacking_packages(node: Node, roles: Mapping[str, Data]) -> dict[str, dict[str, str]]:
    """By role, each package with its version, or with "" for any."""
    found = {"kubernetes_packages": packages.lacking(node.seen["packages"], roles["kubernetes_packages"]["version"])}
    if not node.seen[node.runtime]["version"]:
        found[node.runtime] = dict.fromkeys(roles[node.runtime]["packages"], "")
    if "nvidia_toolkit" in roles and not node.seen["nvidia_toolkit"]["installed"]:
        found["nvidia_toolkit"] = nvidia_toolkit.pinned(roles["nvidia_toolkit"]["version"])
    programs = load_balancer.wanted(roles.get("api_front", {}))
    found["api_front"] = {name: "" for name in programs if not node.seen["api_front"][name]["installed"]}
    found = {role: names for role, names in found.items() if names}
    if order := vendor_roles.nvidia_order(node, roles):
        # Until the node has been asked, only the driver's own package has a name, and there may be none.
        selection = vendor_roles.nvidia_selection(node.seen)
        found["nvidia_driver"] = selection["packages"] if selection else dict.fromkeys(order["packages"], "")
    return found


def pulls(node: Node, roles: Mapping[str, Data]) -> dict[str, str]:
    """The reference that each lacking image will be pulled by."""
    want = roles["images"]
    lacking = [name for name in images.lacking(node.seen["images"], want) if name not in want.get("bundled", {})]
    return {name: want["pull_from"].get(name, name) for name in lacking}


def repositories(node: Node, roles: Mapping[str, Data]) -> dict[str, Data]:
    """By role, the package source that it is about to use."""
    lacking = lacking_packages(node, roles)
    listed = {role: roles[role]["source"] for role in INSTALLERS if roles.get(role, {}).get("source")}
    return {role: source for role, source in listed.items() if role in lacking or source.get("renew_key")}


def system_servers(node: Node, roles: Mapping[str, Data]) -> list[str]:
    needed = lacking_packages(node, roles) and not node.config.bundle
    return probes.system_servers(node.seen["packages"]["other_sources"]) if needed else []


def in_use(node: Node, roles: Mapping[str, Data]) -> list[str]:
    """The sources that this run needs on the node, by the names that they are probed under."""
    urls = [source["url"] for source in repositories(node, roles).values()]
    return [*pulls(node, roles).values(), *urls, *system_servers(node, roles)]


def elsewhere(node: Node, name: str, originals: Mapping[str, str]) -> list[str]:
    return [one for one in registries.places(node.config, originals[name], node.platform.architecture) if one != name]


def image_settings(node: Node, shared: Shared, names: list[str]) -> Data:
    """An image that its own source does not give this node comes from another, under the cluster's name."""
    config, tested = node.config, node.seen["probes"]
    settings: Data = {"runtime": node.runtime, "images": names, "registries": list(config.registry_logins)}
    settings["pull_from"] = {
        name: working[0]
        for name in names
        if tested.get(name)
        and (working := [one for one in elsewhere(node, name, shared.originals) if one in tested and not tested[one]])
    }
    if config.bundle:
        # `verify` could not pull its own.
        settings["images"] = names + (
            [] if config.verify_image or shared.verify_image in names else [shared.verify_image]
        )
        settings["bundled"] = {name: shared.originals[name] for name in settings["images"]}
        settings |= {"architecture": node.platform.architecture, **_bundle_route(node)}
    return settings


def _bundle_route(node: Node) -> Data:
    return {key: value for key, value in download_route(node.config).items() if key in ("bundle", "cache")}


def from_the_bundle(node: Node, roles: Mapping[str, Data]) -> dict[str, Data]:
    by_role = lacking_packages(node, roles)
    lacking = {name: pin for names in by_role.values() for name, pin in names.items()}
    settings = {"packages": lacking, "platform": str(node.platform), **_bundle_route(node)}
    return {"bundle_packages": settings} if node.config.bundle and by_role else {}
