"""Finds the pods that started without the device guard and hold what they were not given, and restarts them."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re

from ..core import files
from ..core.change import Change, Data, some
from ..core.consent import UNGIVEN_DEVICES
from ..core.system import run
from ..runtime import cri
from ..runtime.guards import device_guard, device_pods
from ..runtime.guards import guard_program as guard
from . import gpu_access

FAULT = "pod-holds-ungiven-devices"
_ACCELERATOR = re.compile(r"/dev/(nvidia|davinci)\d+")
_ENGINE_PATHS = ("/run/docker.sock", "/run/docker", "/run/containerd")
_SANDBOX = "io.kubernetes.cri.sandbox-id"


def _devices(spec: Data, allocation: guard.Allocation, gpu_count: int) -> list[str]:
    """All its devices, if some were not given. Plugins name GPUs by UUID, so files are compared by their count too."""
    paths = sorted({one["path"] for one in spec["linux"].get("devices") or [] if _ACCELERATOR.fullmatch(one["path"])})
    variable = guard.NPUS if any("davinci" in path for path in paths) else guard.GPUS
    if not guard.is_governed(variable, spec):
        return []
    answer, own = allocation.variables.get(variable, ""), guard.variables(spec).get(variable, "")
    given = guard.device_ids(own if guard.may_be_volcanos_choice(own, answer) else answer)
    given |= {os.path.basename(path) for path in allocation.mounts if path.startswith(guard.MOUNT_REQUESTS)}
    given_paths = set(filter(_ACCELERATOR.fullmatch, allocation.devices))
    has_more_files = set(paths) - given_paths if given_paths else len(paths) > len(given)
    # NVIDIA's legacy hook adds no file to the specification.
    by_hook = gpu_access.requested(spec)
    asked = set(by_hook) or guard.device_ids(own)
    asked_for_more = asked - given - ({"all"} if len(given) >= gpu_count else set())
    return ([f"GPU {gpu}" for gpu in by_hook] or paths) if has_more_files or asked_for_more else []


def ungiven(spec: Data, allocation: guard.Allocation, gpu_count: int) -> list[str]:
    """What a vendor's runtime has put into an unprivileged container that the guard would have kept out."""
    mounts = (spec.get("mounts") or []) if guard.SOCKETS in guard.variables(spec) else []
    sockets = [mount["source"] for mount in mounts if mount.get("source") in _ENGINE_PATHS]
    return _devices(spec, allocation, gpu_count) + sockets


def _bypassed_the_guard(bundle: str) -> bool:
    """containerd's shim, which Docker uses too, notes the program that it started the container with."""
    program = (files.peek(f"{bundle}/runtime") or "").strip()
    return os.path.basename(program) not in ("", "runc", "crun") and not device_guard.is_wrapper(program)


def _is_running(bundle: str) -> bool:
    pid = (files.peek(f"{bundle}/init.pid") or "").strip()
    return pid.isdigit() and os.path.exists(f"/proc/{pid}")


def _holder(bundle: str, checkpoint: str | None) -> Data | None:
    spec = json.loads(files.peek(f"{bundle}/config.json") or "")
    container = guard.identify(spec)
    if container is None or guard.is_privileged(spec):
        return None
    holds = ungiven(spec, guard.Allocation.of(checkpoint, *container), len(glob.glob("/dev/nvidia[0-9]*")))
    sandbox = (spec.get("annotations") or {}).get(_SANDBOX, "")
    found = {"holds": holds, "container": os.path.basename(bundle), "sandbox": sandbox}
    return {"pod": device_pods.name(container[0]), **found} if holds else None


def observe() -> Data:
    bundles = map(os.path.dirname, gpu_access.specification_files())
    suspects, holders = [one for one in bundles if _bypassed_the_guard(one) and _is_running(one)], []
    checkpoint = files.read(guard.CHECKPOINT) if suspects else None
    for bundle in suspects:
        # A container that is being created or removed has no whole file.
        with contextlib.suppress(json.JSONDecodeError):
            holders.append(_holder(bundle, checkpoint))
    return {"containers": list(filter(None, holders))}


def diff(state: Data, want: Data) -> list[Change]:
    changes = []
    for pod in sorted({container["pod"] for container in state["containers"]}):
        own = [container for container in state["containers"] if container["pod"] == pod]
        holds = some(sorted({path for container in own for path in container["holds"]}))
        summary = f"Restart {pod}, which holds more than it was given"
        changes.append(Change(f"pod {pod}", summary, f"It holds {holds}", [UNGIVEN_DEVICES], FAULT, own))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    """kubelet starts them again, as their restartPolicy says. Only a new sandbox takes containerd's new runtime."""
    containers = [container for change in changes for container in change.step]
    if want["runtime"] == "docker":
        run("docker", "stop", "--time=20", *(container["container"] for container in containers), timeout=600)
        return
    for sandbox in {container["sandbox"] for container in containers}:
        for id in [id for id, (_, own) in cri.containers().items() if own == sandbox]:
            cri.stop_container(id)
        cri.stop_sandbox(sandbox)
