"""Checks that each node's runtime suits this Kubernetes, and that its settings file suits the runtime."""

import re
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import Problem, ProblemDetails
from provision.cluster.plugins.module_utils.runtime import docker, docker_rules, docker_settings
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from provision.features.runtime.proxy import PROXY
from provision.features.runtime.runtimes import CONTAINERD, DOCKER
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

INCOMPATIBLE = "runtime-version-incompatible"


def _dotted(version: list[int]) -> str:
    return ".".join(map(str, version))


@node_check(INCOMPATIBLE)
def versions(node: Node, desired: Desired) -> Iterator[Finding]:
    version = node.parts[node.runtime]["version"]
    if not version:
        return
    if node.runtime == "docker":
        if version < [18, 9]:
            message = f"Docker {_dotted(version)} is too old for kubelet."
            yield finding("error", message, "Upgrade it to 18.09 or later.")
    elif version < [1, 6]:
        fix = "Upgrade it to 1.6 or later. If it came with Docker, set CONTAINER_RUNTIME=docker."
        yield finding("error", f"containerd {_dotted(version)} lacks CRI v1, which kubelet needs.", fix)
    elif version < [2] and desired.release.needs_containerd_2:
        message = f"Kubernetes {desired.release.version} is not tested with containerd {_dotted(version)}."
        yield finding("warning", message, "Upgrade it to 2.x.")


@node_check("docker-daemon-json-invalid")
def unused_docker(node: Node, desired: Desired) -> Iterator[Finding]:
    """Warn of a broken daemon.json beside containerd, where it is only a trap for Docker's next restart.

    Where Docker is the runtime, its role refuses the file.
    """
    if node.runtime == "docker":
        return
    state = DOCKER.state(node)
    try:
        docker_settings.parse(state["path"], state["text"])
    except Problem as problem:
        yield finding("warning", problem.details["message"], problem.details["fix"])


def _refusal(node: Node, version: list[int]) -> ProblemDetails | None:
    """Return what the runtime's role would refuse if this version were installed."""
    if node.runtime == "containerd":
        return containerd_edit({**CONTAINERD.state(node), "version": version}, CONTAINERD.of(node)).get("problem")
    state: docker.State = {**DOCKER.state(node), "version": version}
    settings = DOCKER.of(node)
    try:
        document, _, _ = docker_settings.merge(state, settings)
        docker_rules.check({**state, "store_mount": None}, settings, document)
    except Problem as problem:
        return problem.details
    return None


@node_check(INCOMPATIBLE)
def file_before_its_runtime(node: Node, desired: Desired) -> Iterator[Finding]:
    """Judge a settings file by the version that will be installed. The role knows only one that is there."""
    state, rehearsal = node.parts[node.runtime], node.parts.get("rehearsal")
    coming = rehearsal.get("versions", {}).get(node.runtime) if rehearsal else None
    if not coming or not state["text"] or state["version"]:
        return
    if _refusal(node, version=[]):
        # The role refuses the file whatever the version, and the plan reports that.
        return
    if problem := _refusal(node, coming):
        evidence = f"{node.runtime} {_dotted(coming)} would be installed"
        yield Finding(problem["id"], "error", None, problem["message"], evidence, problem["fix"])


@node_check("containerd-config-invalid")
def containerd_under_docker(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report a file that Docker's containerd rejects. No role of a Docker node reads that file."""
    state = CONTAINERD.state(node)
    if node.runtime == "docker" and state["rejection"] and state["service"]["exists"]:
        message = f"containerd, which Docker needs, will not start from {state['path']}."
        yield finding(blocking(node), message, "Correct the file by hand.", state["rejection"])


@node_check("runtime-proxy-overridden")
def proxies_in_daemon_json(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.runtime != "docker" or not PROXY.of(node)["proxy"]:
        return
    state = DOCKER.state(node)
    if re.search(r'"proxies"\s*:', state["text"] or ""):
        message = f"Docker prefers the proxies in {state['path']} to those in env.conf."
        yield finding("warning", message, "Keep the proxy in one of the two places.")
