"""Finds the pods that started without the device guard and hold what they were not given, and restarts them."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re

from ..core import files
from ..core.change import Change, Data, some
from ..core.concern import BaseSettings
from ..core.consent import UNGIVEN_DEVICES
from ..core.system import run
from ..core.typed import TypedDict
from ..runtime import crictl
from ..runtime.guards import device_guard, device_pods
from ..runtime.guards import guard_program as guard
from . import gpu_access
from .accelerators import VENDORS
from .vendor import Vendor

FAULT = "pod-holds-ungiven-devices"
_ENGINE_PATHS = ("/run/docker.sock", "/run/docker", "/run/containerd")
_SANDBOX = "io.kubernetes.cri.sandbox-id"


class Container(TypedDict):
    """A pod's container that holds more than it was given."""

    pod: str
    #: Its devices, and any socket of a runtime.
    holds: list[str]
    #: Its id, and that of its sandbox.
    container: str
    sandbox: str


class State(TypedDict):
    containers: list[Container]


class Settings(BaseSettings):
    #: What kubelet runs its pods with.
    runtime: str


def _is_device_of(vendor: Vendor, path: str) -> bool:
    return bool(re.fullmatch(rf"{vendor.device_file}\d+", path))


def _is_accelerator(path: str) -> bool:
    return any(_is_device_of(vendor, path) for vendor in VENDORS)


def _asked_of_hooks(spec: Data) -> list[tuple[Vendor, str]]:
    """List the devices that a container gets from a vendor's hook, which adds no file to its specification."""
    return [(vendor, device) for vendor in VENDORS if vendor.hooked_devices for device in vendor.hooked_devices(spec)]


def _given_ids(allocation: guard.Allocation, variable: str, containers_value: str) -> set[str]:
    """Return the ids of the devices that Kubernetes gave, by the vendor's variable or by a mount."""
    plugins_value = allocation.variables.get(variable, "")
    is_volcanos = guard.may_be_volcanos_choice(containers_value, plugins_value)
    by_variable = guard.device_ids(containers_value if is_volcanos else plugins_value)
    by_mount = [os.path.basename(path) for path in allocation.mounts if path.startswith(guard.MOUNT_REQUESTS)]
    return {*by_variable, *by_mount}


def _devices(spec: Data, allocation: guard.Allocation, gpu_count: int) -> list[str]:
    """List all of a container's devices, if some were not given."""
    paths = sorted({device["path"] for device in spec["linux"].get("devices") or [] if _is_accelerator(device["path"])})
    hooked = _asked_of_hooks(spec)
    vendors = [vendor for vendor in VENDORS if any(_is_device_of(vendor, path) for path in paths)]
    vendors += [vendor for vendor, _device in hooked]
    if not vendors or not guard.is_governed(vendors[0].variable, spec):
        return []
    variable = vendors[0].variable
    containers_value = guard.variables(spec).get(variable, "")
    given = _given_ids(allocation, variable, containers_value)

    # Plugins name GPUs by UUID, so where no file was given the files are compared by their count.
    given_paths = set(filter(_is_accelerator, allocation.devices))
    has_more_files = not given_paths.issuperset(paths) if given_paths else len(paths) > len(given)
    asked = {device for _vendor, device in hooked} or guard.device_ids(containers_value)
    allowed = {*given, "all"} if len(given) >= gpu_count else given
    if not has_more_files and allowed.issuperset(asked):
        return []
    return [f"{vendor.device_word} {device}" for vendor, device in hooked] or paths


def ungiven(spec: Data, allocation: guard.Allocation, gpu_count: int) -> list[str]:
    """List what a vendor's runtime has put into an unprivileged container that the guard would have kept out.

    `gpu_count` is how many devices a container gets that asks for "all".
    """
    mounts = (spec.get("mounts") or []) if guard.SOCKETS in guard.variables(spec) else []
    sockets = [mount["source"] for mount in mounts if mount.get("source") in _ENGINE_PATHS]
    return _devices(spec, allocation, gpu_count) + sockets


def _count_gpus() -> int:
    return sum(len(glob.glob(f"{vendor.device_file}[0-9]*")) for vendor in VENDORS if vendor.any_device == "all")


def _bypassed_the_guard(bundle: str) -> bool:
    """Tell whether a vendor's runtime started a container directly.

    containerd's shim, which Docker uses too, notes the program that it started the container with.
    """
    program = (files.peek(f"{bundle}/runtime") or "").strip()
    return os.path.basename(program) not in ("", "runc", "crun") and not device_guard.is_wrapper(program)


def _is_running(bundle: str) -> bool:
    pid = (files.peek(f"{bundle}/init.pid") or "").strip()
    return pid.isdigit() and os.path.exists(f"/proc/{pid}")


def _offender(bundle: str, checkpoint: str | None) -> Container | None:
    """Describe the container in an OCI bundle, if it is a pod's and holds more than it was given."""
    spec = json.loads(files.peek(f"{bundle}/config.json") or "")
    identity = guard.identify(spec)
    if identity is None or guard.is_privileged(spec):
        return None
    holds = ungiven(spec, guard.Allocation.of(checkpoint, *identity), _count_gpus())
    if not holds:
        return None
    return {
        "pod": device_pods.name(identity[0]),
        "holds": holds,
        "container": os.path.basename(bundle),
        "sandbox": (spec.get("annotations") or {}).get(_SANDBOX, ""),
    }


def observe() -> State:
    bundles = map(os.path.dirname, gpu_access.specification_files())
    suspects = [bundle for bundle in bundles if _bypassed_the_guard(bundle) and _is_running(bundle)]
    checkpoint = files.read(guard.CHECKPOINT) if suspects else None
    containers = []
    for bundle in suspects:
        # A container that is being created or removed has no whole file.
        with contextlib.suppress(json.JSONDecodeError):
            containers.append(_offender(bundle, checkpoint))
    return {"containers": [container for container in containers if container]}


def diff(state: State, want: Settings) -> list[Change]:
    changes = []
    for pod in sorted({container["pod"] for container in state["containers"]}):
        containers = [container for container in state["containers"] if container["pod"] == pod]
        holds = some(sorted({path for container in containers for path in container["holds"]}))
        summary = f"Restart {pod}, which holds more than it was given"
        changes.append(Change(f"pod {pod}", summary, f"It holds {holds}", [UNGIVEN_DEVICES], FAULT, containers))
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    """Stop the containers. kubelet starts them again, as their restartPolicy says."""
    containers: list[Container] = [container for change in changes for container in change.step]
    if want["runtime"] == "docker":
        run("docker", "stop", "--time=20", *(container["container"] for container in containers), timeout=600)
        return
    # Only a new sandbox takes containerd's new runtime.
    for sandbox in {container["sandbox"] for container in containers}:
        crictl.stop_pod(sandbox)
