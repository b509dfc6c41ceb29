"""Checks that each node can get the packages that it lacks."""

from collections.abc import Iterator

from provision.checks import source_faults
from provision.cluster.plugins.module_utils.linux import package_manager
from provision.features.kubernetes.packages import KUBERNETES_PACKAGES
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node
from provision.resolve import supply
from provision.supply import sources

_RENEW_KUBERNETES_KEY = (
    "Set PACKAGE_KEY to the URL of a valid copy, such as the Release.key of the newest minor on pkgs.k8s.io."
)
_RENEW_OTHER_KEY = "Bring the key on FILE_MIRROR up to date, or set MIRROR to another region."


@node_check(package_manager.FAULT)
def no_source_of_kubernetes(node: Node, desired: Desired) -> Iterator[Finding]:
    role = KUBERNETES_PACKAGES.name
    if role in supply.lacking_packages(node) and role not in supply.repositories(node) and not node.config.bundle:
        message = f"The official source no longer has packages of Kubernetes {desired.release.version}."
        yield finding("error", message, "Set MIRROR=cn or PACKAGE_MIRROR, or choose a newer K8S_VERSION.")


@node_check(package_manager.FAULT)
def failing_repositories(node: Node, desired: Desired) -> Iterator[Finding]:
    for role, source in supply.repositories(node).items():
        failure = node.parts["probes"].get(source["url"])
        if not failure:
            continue
        advice = source_faults.OF_REPOSITORIES.get(failure["cause"], source_faults.NO_PACKAGE)
        if role == KUBERNETES_PACKAGES.name:
            fix = advice.fix.format(key="PACKAGE_MIRROR", renew_key=_RENEW_KUBERNETES_KEY)
        else:
            fix = advice.fix.format(key="FILE_MIRROR", renew_key=_RENEW_OTHER_KEY)
        package = f"{source['package']} {source['version']}".strip()
        message = f"{advice.opening} {source['url']}, the source of {package}."
        yield Finding(advice.id, "error", node.name, message, failure["evidence"], fix)


@node_check(package_manager.FAULT)
def expired_key(node: Node, desired: Desired) -> Iterator[Finding]:
    """Warn of an expired key of Kubernetes' repository, where the node needs nothing from it until an upgrade."""
    source = KUBERNETES_PACKAGES.of(node).get("source")
    if not source or not sources.has_expired_key(node.seen, source):
        return
    failure = node.parts["probes"].get(source["url"])
    if failure and KUBERNETES_PACKAGES.name not in supply.repositories(node):
        state = KUBERNETES_PACKAGES.state(node)
        message = f"In {state['key']}, {state['key_expiry']}, and {source['url']} gives no valid copy."
        yield finding("warning", message, _RENEW_KUBERNETES_KEY, failure["evidence"])


@node_check("system-repo-unreachable")
def system_repositories(node: Node, desired: Desired) -> Iterator[Finding]:
    """Warn of a server of the system's own repositories that does not answer.

    It is no error: the package manager may have a proxy of its own, and may not need that repository.
    """
    for url in supply.system_servers(node):
        if failure := node.parts["probes"].get(url):
            message = f"It cannot reach {url}, which may hold packages that it needs."
            fix = "Correct the node's own package sources, or set HTTP_PROXY or BUNDLE."
            yield finding("warning", message, fix, failure["evidence"])
