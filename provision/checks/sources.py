"""Can each node get the packages and images that it lacks, and by which route?"""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from provision.checks.storage import HELPER_MISSING
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.linux import package_manager
from provision.cluster.plugins.module_utils.net import registry, web, web_faults
from provision.features.runtime.images import pulls
from provision.features.runtime.shared_store import hides_its_images
from provision.findings import Finding, Severity
from provision.model.checks import check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import supply
from provision.supply import proxies, sources

_ELSE = "set HTTPS_PROXY, MIRROR or {key}. With no route out, use BUNDLE."
#: For each cause on the way to any source: its own id if it has one, what happened, and the fix.
_ON_THE_WAY = {
    web_faults.DNS: ("", "Its name servers do not know the host of", f"Correct the node's DNS, or {_ELSE}"),
    web_faults.REFUSED: ("", "The connection is refused for", f"Check the host and port, or {_ELSE}"),
    web_faults.TIMEOUT: ("", "Nothing answers in time for", f"Open the firewall, or {_ELSE}"),
    web_faults.UNREACHABLE: ("", "It cannot reach", f"Check this node's route, or {_ELSE}"),
    web_faults.PROXY_LOGIN: (
        "proxy-login-refused",
        "The proxy wants a login, or refuses ours, for",
        "Write it as HTTP_PROXY='http://user:password@host:port', in single quotes.",
    ),
    web_faults.CERTIFICATE: (
        "certificate-untrusted",
        "It does not accept the certificate for",
        "If you trust that issuer, as with a proxy that re-signs TLS, name its certificate in CA_BUNDLE.",
    ),
}
_OF_REGISTRIES = _ON_THE_WAY | {
    web_faults.MISSING: (
        "mirror-path-mismatch",
        "The registry lacks",
        "Copy them there under exactly these names, or change IMAGE_REGISTRY or MIRROR.",
    ),
    web_faults.PLAIN_HTTP: (
        "registry-plain-http",
        "The registry speaks only plain HTTP, for",
        "If you trust the network, add it to INSECURE_REGISTRIES.",
    ),
    web_faults.LOGIN: (
        "registry-login-needed",
        "The registry wants a login, or refuses ours, for",
        "Give it in REGISTRY_LOGINS.",
    ),
    web_faults.WRONG_ARCHITECTURE: (
        "image-wrong-architecture",
        "The registry has only another CPU's build of",
        "Copy every architecture there, as `provision bundle push` does.",
    ),
}
_OF_REPOSITORIES = _ON_THE_WAY | {
    web_faults.EXPIRED_KEY: (
        "",
        "The signing key has expired, and no renewed copy was found, for",
        "{renewed}",
    ),
    web_faults.UNVERIFIED: (
        web_faults.UNVERIFIED_FAULT,
        "The signing key has neither a known checksum nor verified TLS, for",
        "Run sha256sum on a copy of that key which you trust, and add the result to CHECKSUMS. Or set {key} to an "
        "https address, with CA_BUNDLE for your own authority. Or use BUNDLE.",
    ),
    web_faults.OLD_SIGNATURE: (
        "",
        "This system's apt refuses, whatever the key, the outdated kind of signature of",
        "Debian 13 refuses those of old releases. Choose a release that is still maintained, or install this one "
        "on Debian 12 or Ubuntu 24.04, or from a BUNDLE made there.",
    ),
}
#: By whether the source is that of Kubernetes.
_RENEWED = {
    True: "Set PACKAGE_KEY to the URL of a valid copy, such as the Release.key of the newest minor on pkgs.k8s.io.",
    False: "Bring the key on FILE_MIRROR up to date, or set MIRROR to another region.",
}
_MISSING_PACKAGES = (
    "",
    "There is no validly signed package in",
    "Set {key} to a source that has it, or change the version.",
)


def host_of(name: str) -> str:
    return name.split("/")[2 if "://" in name else 0]


@node_check(package_manager.FAULT)
def package_sources(node: Node, desired: Desired) -> Iterator[Finding]:
    chosen = supply.repositories(node)
    if "kubernetes_packages" in set(supply.lacking_packages(node)) - set(chosen) and not node.config.bundle:
        fix = "Set MIRROR=cn or PACKAGE_MIRROR, or choose a newer K8S_VERSION."
        yield finding(
            "error", f"The official source no longer has packages of Kubernetes {desired.release.version}.", fix
        )
    for role, source in chosen.items():
        if failure := node.parts["probes"].get(source["url"]):
            id, opening, fix = _OF_REPOSITORIES.get(failure["cause"], _MISSING_PACKAGES)
            message = f"{opening} {source['url']}, the source of {source['package']} {source['version']}".strip()
            own = role == "kubernetes_packages"
            fix = fix.format(key="PACKAGE_MIRROR" if own else "FILE_MIRROR", renewed=_RENEWED[own])
            yield dataclasses.replace(finding("error", f"{message}.", fix, failure["evidence"]), id=id)


@node_check(package_manager.FAULT)
def expired_key(node: Node, desired: Desired) -> Iterator[Finding]:
    """Only a warning: the node needs nothing from that source until the next upgrade."""
    source = node.settings["kubernetes_packages"]["source"]
    failure = node.parts["probes"].get(source["url"]) if sources.has_expired_key(node.seen, source) else None
    if failure and "kubernetes_packages" not in supply.repositories(node):
        state = node.parts["packages"]
        message = f"In {state['key']}, {state['key_expiry']}, and {source['url']} gives no valid copy."
        yield finding("warning", message, _RENEWED[True], failure["evidence"])


@node_check("system-repo-unreachable")
def system_sources(node: Node, desired: Desired) -> Iterator[Finding]:
    """Only a warning: the package manager may have a proxy of its own, and may not need that repository."""
    for url in supply.system_servers(node):
        if failure := node.parts["probes"].get(url):
            fix = "Correct the node's own package sources, or set HTTP_PROXY or BUNDLE."
            yield finding(
                "warning", f"It cannot reach {url}, which may hold packages that it needs.", fix, failure["evidence"]
            )


def _special_case(node: Node, names: list[str], cause: str) -> tuple[str, str] | None:
    machine = node.parts["proxy"]["machine"]
    if node.runtime == "containerd" and set(names) <= set(node.parts["images"]["docker"]):
        return "image-in-wrong-store", "Docker has them, and kubelet does not look there: `provision images load NAME`."
    if (
        cause in _ON_THE_WAY
        and not node.config.https_proxy
        and (machine.get("https_proxy") or machine.get("HTTPS_PROXY"))
    ):
        return "runtime-proxy-missing", "The runtime does not read /etc/environment: set HTTPS_PROXY in env.conf."
    return None


@node_check("registry-unreachable")
def registries(node: Node, desired: Desired) -> Iterator[Finding]:
    failed: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for name, image in pulls(node).items():
        if failure := node.parts["probes"].get(image):
            failed[failure["cause"], name == desired.helper_image].append(image)
    # A member whose runtime is stopped most likely has them, and an error would keep us from starting it.
    severity: Severity = "warning" if node.seen.joined and hides_its_images(node) else "error"
    for (cause, helper), names in failed.items():
        id, opening, fix = _OF_REGISTRIES[cause]
        if not id and len(names) == 1 and "/pause:" in names[0]:
            id = "pause-image-unreachable"
        id, fix = _special_case(node, names, cause) or (id, fix.format(key="IMAGE_REGISTRY"))
        if helper:
            id, fix = HELPER_MISSING, f"{fix} Without it local-path runs, but makes no volume."
        if any("/ascendhub/" in name for name in names):
            fix += " With Docker running on the node, MindCluster's are built from the vendor's zips instead."
        problem = finding(severity, f"{opening} {', '.join(names)}.", fix, node.parts["probes"][names[0]]["evidence"])
        yield dataclasses.replace(problem, id=id)


@node_check(web_faults.UNVERIFIED_FAULT)
def plain_http_mirrors(node: Node, desired: Desired) -> Iterator[Finding]:
    """The runtime asks a mirror first, and by tag. Some of Docker Hub's images, such as Calico's, run privileged."""
    names = [name for name in pulls(node).values() if name.startswith("docker.io/")]
    hosts = [host_of(url) for url in node.config.registry_mirrors if url.startswith("http://")]
    for host in hosts if names else []:
        is_loopback = re.fullmatch(r"(localhost|127(\.\d+){3})(:\d+)?", host)
        if not (is_loopback or registry.is_insecure(host, list(node.config.insecure_registries))):
            message = f"It would pull {some(names)} from the mirror {host}, with neither a checksum nor TLS."
            fix = (
                "Give the mirror an https address, with CA_BUNDLE for your own authority, or use BUNDLE. "
                f"If you trust everyone on the way to it, add {host} to INSECURE_REGISTRIES."
            )
            yield finding("error", message, fix, node.config.where("REGISTRY_MIRRORS"))


@node_check("no-proxy-incomplete")
def detours(node: Node, desired: Desired) -> Iterator[Finding]:
    routes = node.parts["routes"]
    names = [name for name in supply.in_use(node) if name in routes and proxies.only_direct(routes[name])]
    if names:
        message = f"The proxy does not reach {some(sorted(set(map(host_of, names))))}, so the node connects directly."
        evidence = routes[names[0]][probes.PROXY]["failure"]["evidence"]
        yield finding("warning", message, "Nothing. It is added to the node's NO_PROXY.", evidence, repair="auto")


@node_check("registry-unreachable")
def bypassed(node: Node, desired: Desired) -> Iterator[Finding]:
    """The runtime's NO_PROXY holds more than was known when the routes were tested."""
    failures = {
        host_of(name): routes[probes.DIRECT]["failure"]
        for name in pulls(node).values()
        if (routes := node.parts["routes"].get(name)) and not node.parts["probes"][name]
        if node.config.https_proxy and (ours := node.settings["proxy"]["proxy"])
        if not web.proxy_for(f"https://{name}", ours)
    }
    for host, failure in failures.items():
        if failure:
            message = f"Only the proxy reaches {host}, but the nodes' subnets and the node's own NO_PROXY bypass it."
            yield finding(
                "error", message, "Name the registry by a host name that NO_PROXY does not list.", failure["evidence"]
            )


@check("mirror-passed-over")
def fallbacks(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    pulled = {name for node in desired.nodes for name in pulls(node)}
    for part, candidates in desired.candidates.items():
        used = next((names for names in candidates if pulled & set(names.values())), None)
        earlier = [image for names in candidates[: candidates.index(used) if used else 0] for image in names.values()]
        failures = {
            host_of(image): failure["evidence"]
            for image in earlier
            for node in desired.nodes
            if (failure := node.parts["probes"].get(image))
        }
        if used and failures:
            message = f"The images of {part} come from {host_of(next(iter(used.values())))}."
            yield finding("info", message, "Nothing.", "\n".join(failures.values()))
    for node in desired.nodes:
        for name, reference in pulls(node).items():
            if reference != name:
                evidence = node.parts["probes"][name]["evidence"]
                yield finding("info", f"It gets {name} as {reference}.", "Nothing.", evidence, node.name)


def shell_proxy(desired: Desired, environ: Mapping[str, str]) -> Iterator[Finding]:
    """kubectl reads the variables as Go does, where the upper case wins."""
    route = {name: environ.get(name) or environ.get(name.lower(), "") for name in ("HTTPS_PROXY", "NO_PROXY")}
    if desired.master and web.proxy_for(f"https://{desired.master.ip}:6443", route):
        message = f"In this shell, kubectl would ask the proxy for the API server at {desired.master.ip}."
        fix = f'export NO_PROXY="${{NO_PROXY:-$no_proxy}},{desired.master.ip}"'
        yield Finding("shell-proxy-catches-kubectl", "warning", None, message, fix=fix)
