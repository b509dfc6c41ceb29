"""Checks for a vendor's runtime that pods reach without the device guard, where `apply` will not change that."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.runtime import docker_settings
from provision.cluster.plugins.module_utils.runtime.guards import device_guard
from provision.features import hardening
from provision.features.runtime.runtimes import CONTAINERD, DOCKER
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node

_MESSAGE = "Any pod can take this node's devices, by an environment variable of its own or of its image."


def _unguarded_flags(node: Node) -> list[str]:
    """Return the flags of Docker's unit that define a vendor's runtime with no guard."""
    if node.runtime != "docker":
        return []
    programs = docker_settings.runtime_programs({}, DOCKER.state(node)["flags"])
    return [f"--add-runtime {name}={path}" for name, path in programs.items() if device_guard.is_unguarded(path)]


@node_check(device_guard.FAULT)
def unguarded(node: Node, desired: Desired) -> Iterator[Finding]:
    if not node.hardware.usable:
        return
    if not device_guard.is_wanted(DOCKER.get(node) or CONTAINERD.of(node)):
        yield finding("warning", _MESSAGE, hardening.ON_REQUEST, "provision did not set this node up")
    elif flags := _unguarded_flags(node):
        fix = "Move the flag from the unit (see `systemctl cat docker`) into daemon.json, then run `provision apply`."
        yield finding("warning", _MESSAGE, fix, ", ".join(flags))
