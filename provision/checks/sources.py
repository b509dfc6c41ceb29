"""Can each node get the packages and images that it lacks?"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator

from provision.checks.registry import found, node_check
from provision.cluster.plugins.module_utils import apt_source, images, packages, probes
from provision.desired import Desired, Node
from provision.findings import Finding, Severity
from provision.resolve.roles import hides_its_images

_ROUTE = "Check this node's DNS and route, or set HTTPS_PROXY, CA_BUNDLE, MIRROR or"
_IMAGE_FAULTS = {
    probes.MISSING: (
        "mirror-path-mismatch",
        "The registry lacks",
        "Copy them there under exactly these names, or change IMAGE_REGISTRY or MIRROR.",
    ),
    probes.PLAIN_HTTP: (
        "registry-plain-http",
        "The registry speaks only plain HTTP, for",
        "If you trust the network, add it to INSECURE_REGISTRIES.",
    ),
    probes.LOGIN: (
        "registry-login-needed",
        "The registry wants a login for",
        "Allow anonymous pulls, or pull them on the node yourself.",
    ),
    probes.NEEDS_DIRECT: (
        "no-proxy-incomplete",
        "Only a direct connection, not the proxy, reaches",
        "Add the registry to NO_PROXY, or correct the proxy.",
    ),
    probes.UNREACHABLE: ("registry-unreachable", "It cannot reach", f"{_ROUTE} IMAGE_REGISTRY."),
}


def missing_images(node: Node) -> list[str]:
    return [change.target for change in images.diff(node.seen["images"], node.roles["images"])]


def needs_packages(node: Node) -> bool:
    changes = packages.diff(node.seen["packages"], node.roles["kubernetes_packages"])
    return any(change.step[0] in ("source", "install") for change in changes)


def _toolkit_source(node: Node) -> str:
    needed = "nvidia_toolkit" in node.roles and not node.seen["nvidia_toolkit"]["installed"]
    return node.roles["nvidia_toolkit"]["source"]["url"] if needed else ""


def unprobed(node: Node) -> list[str]:
    """The sources that the node needs and that its snapshot did not test."""
    source = node.roles["kubernetes_packages"]["source"]
    needed = missing_images(node) + ([source["url"]] if source and needs_packages(node) else [])
    needed += [_toolkit_source(node)] if _toolkit_source(node) else []
    return [name for name in needed if name not in node.seen["probes"]]


@node_check(apt_source.FAULT)
def toolkit_sources(node: Node, desired: Desired) -> Iterator[Finding]:
    if failure := node.seen["probes"].get(_toolkit_source(node)):
        message = f"It cannot get signed packages of NVIDIA's container toolkit from {_toolkit_source(node)}."
        yield found("error", message, f"{_ROUTE} FILE_MIRROR. Or install the toolkit yourself.", failure["evidence"])


@node_check(apt_source.FAULT)
def package_sources(node: Node, desired: Desired) -> Iterator[Finding]:
    if not needs_packages(node):
        return
    source, version = node.roles["kubernetes_packages"]["source"], desired.release.version
    if source is None:
        fix = "Set MIRROR=cn or PACKAGE_MIRROR, or choose a newer K8S_VERSION."
        yield found("error", f"The official source no longer has packages of Kubernetes {version}.", fix)
    elif failure := node.seen["probes"].get(source["url"]):
        fix = {
            probes.MISSING: "Change K8S_VERSION, or set PACKAGE_MIRROR to a source that has it with a valid key.",
            probes.NEEDS_DIRECT: "It answers only directly: add it to NO_PROXY, or correct the proxy.",
        }.get(failure["cause"], f"{_ROUTE} PACKAGE_MIRROR.")
        yield found(
            "error",
            f"It cannot get signed packages of Kubernetes {version} from {source['url']}.",
            fix,
            failure["evidence"],
        )


@node_check("registry-unreachable")
def registries(node: Node, desired: Desired) -> Iterator[Finding]:
    failed: dict[str, list[str]] = defaultdict(list)
    for image in missing_images(node):
        if failure := node.seen["probes"].get(image):
            failed[failure["cause"]].append(image)
    # A member whose runtime is stopped most likely has them, and an error would keep us from starting it.
    severity: Severity = "warning" if node.seen.joined and hides_its_images(node) else "error"
    for cause, names in failed.items():
        id, opening, fix = _IMAGE_FAULTS[cause]
        if any("/ascendhub/" in name for name in names):
            fix += " With Docker running on the node, MindCluster's are built from the vendor's zips instead."
        only_pause = len(names) == 1 and "/pause:" in names[0] and cause == probes.UNREACHABLE
        finding = found(severity, f"{opening} {', '.join(names)}.", fix, node.seen["probes"][names[0]]["evidence"])
        yield dataclasses.replace(finding, id="pause-image-unreachable" if only_pause else id)
