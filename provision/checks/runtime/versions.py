"""Does each node's container runtime suit this Kubernetes?"""

import re
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.cluster.plugins.module_utils.runtime import docker_rules, docker_settings
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node


@node_check("runtime-version-incompatible")
def versions(node: Node, desired: Desired) -> Iterator[Finding]:
    state, release = node.parts[node.runtime], desired.release
    version = ".".join(map(str, state["version"]))
    if node.runtime == "docker" and version and state["version"] < [18, 9]:
        yield finding("error", f"Docker {version} is too old for kubelet.", "Upgrade it to 18.09 or later.")
    elif node.runtime == "containerd" and version and state["version"] < [1, 6]:
        fix = "Upgrade it to 1.6 or later. If it came with Docker, set CONTAINER_RUNTIME=docker."
        yield finding("error", f"containerd {version} lacks CRI v1.", fix)
    elif node.runtime == "containerd" and version and state["version"] < [2] and release.needs_containerd_2:
        yield finding(
            "warning", f"Kubernetes {release.version} is not tested with containerd {version}.", "Upgrade it to 2.x."
        )


@node_check("docker-daemon-json-invalid")
def unused_docker(node: Node, desired: Desired) -> Iterator[Finding]:
    """Where Docker is the runtime, its role refuses. Beside containerd it is only a trap for the next restart."""
    if node.runtime != "docker":
        try:
            docker_settings.parse(node.parts["docker"]["path"], node.parts["docker"]["text"])
        except Problem as problem:
            yield finding("warning", problem.details["message"], problem.details["fix"])


def _refusal(node: Node, version: list[int]) -> Data | None:
    """What the runtime's role would say if this version were installed."""
    state, want = {**node.parts[node.runtime], "version": version}, node.settings[node.runtime]
    if node.runtime == "containerd":
        return containerd_edit(state, want).get("problem")
    try:
        docker_rules.check({**state, "store_mount": None}, want, docker_settings.merge(state, want)[0])
    except Problem as problem:
        return problem.details
    return None


@node_check("runtime-version-incompatible")
def file_before_its_runtime(node: Node, desired: Desired) -> Iterator[Finding]:
    """Judge a settings file by the version that will be installed. The role knows only one that is there."""
    state = node.parts[node.runtime]
    coming = node.parts.get("rehearsal", {}).get("versions", {}).get(node.runtime)
    if not coming or not state["text"] or state["version"] or _refusal(node, []):
        return
    if problem := _refusal(node, coming):
        evidence = f"{node.runtime} {'.'.join(map(str, coming))} would be installed"
        yield Finding(problem["id"], "error", None, problem["message"], evidence, problem["fix"])


@node_check("containerd-config-invalid")
def containerd_under_docker(node: Node, desired: Desired) -> Iterator[Finding]:
    """Docker starts its containers through containerd, whose file no role of a Docker node reads."""
    state = node.parts["containerd"]
    if node.runtime == "docker" and state["rejection"] and state["service"]["exists"]:
        message = f"containerd, which Docker needs, will not start from {state['path']}."
        yield finding(blocking(node), message, "Correct the file by hand.", state["rejection"])


@node_check("cri-plugin-failed")
def cri_plugin(node: Node, desired: Desired) -> Iterator[Finding]:
    """A warning, since the run restarts containerd. What that cannot cure has an error of its own."""
    state = node.parts["containerd"]
    if node.runtime != "containerd" or not (reason := state["cri_failure"]):
        return
    message, fix = f"containerd's CRI plugin did not load: {reason}.", "Remove the cause, then run `provision apply`."
    if both := re.search(r"`([\w.]+)` cannot be set when `(\w+)`", reason):
        message = f"containerd's CRI plugin did not load, since {both[1]} and {both[2]} exclude each other."
        fix = f"Keep only one of them in {state['path']}. Where {both[2]} is ours, `provision apply` takes it out."
    elif "too many open files" in reason and re.search("inotify|fsnotify", reason):
        message = "containerd's CRI plugin did not load, since no inotify instance was left: too many open files."
        fix = "Stop what holds them or raise fs.inotify.max_user_instances, then run `provision apply`."
    yield finding("warning", message, fix, reason)


@node_check("runtime-proxy-overridden")
def proxies_in_daemon_json(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.parts["docker"]
    if (
        node.runtime == "docker"
        and node.settings["proxy"]["proxy"]
        and re.search(r'"proxies"\s*:', state["text"] or "")
    ):
        message = f"Docker prefers the proxies in {state['path']} to those in env.conf."
        yield finding("warning", message, "Keep the proxy in one of the two places.")
