"""Finds the running containers that would lose their GPUs if systemd reloaded.

NVIDIA's legacy hook opens a container's cgroup to its GPUs without telling runc or systemd. A reload applies the rules
that systemd knows again, and the GPUs are gone until the container restarts. So this reads what each container was
really started with, its OCI specification. That covers `docker run --gpus`, an old toolkit and one set to legacy mode.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
from typing import Mapping, Tuple

from ..core import files
from ..core.change import Data
from ..core.system import attempt
from ..core.typed import TypedDict
from ..linux import systemd
from ..runtime import cri_dockerd
from ..runtime.guards import image_guard
from .nvidia import nvidia_fabric

#: The major and minor number of each device file.
Numbers = Mapping[str, Tuple[int, int]]
SPECIFICATIONS = (
    "/run/containerd/io.containerd.runtime.*/*/*/config.json",
    "/run/*/containerd/io.containerd.runtime.*/*/*/config.json",
    "/run/docker/containerd/daemon/io.containerd.runtime.*/*/*/config.json",
    "/var/lib/containers/storage/overlay-containers/*/userdata/config.json",
)
CONTAINERD_CONFIG = "/etc/containerd/config.toml"
SCOPES = "/run/systemd/transient"
_CONTROL_FILES = ("/dev/nvidiactl", "/dev/nvidia-uvm")
_HOOK = re.compile(r"nvidia-container-(runtime-hook|toolkit|cli)")
_SERVICES = ("docker", "containerd", "kubelet", cri_dockerd.NAME, image_guard.NAME, nvidia_fabric.SERVICE)
_POD_NAME = ("io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.sandbox-name")


class Container(TypedDict):
    """A running container that has its GPUs from the hook."""

    #: "pod NAMESPACE/NAME" or "container NAME".
    name: str
    pod: bool
    #: systemd manages its cgroup, so a reload takes its GPUs.
    systemd: bool


class State(TypedDict, total=False):
    """It is empty where no container relies on the hook."""

    containers: list[Container]
    #: The services whose restart would reload systemd.
    stale: list[str]


def device_numbers() -> Numbers:
    numbers = {}
    for path in [*glob.glob("/dev/nvidia[0-9]*"), *_CONTROL_FILES]:
        with contextlib.suppress(OSError):
            number = os.stat(path).st_rdev
            numbers[path] = os.major(number), os.minor(number)
    return numbers


def _asked_by_mount(spec: Data) -> list[str]:
    destinations = [mount["destination"] for mount in spec.get("mounts") or []]
    return [os.path.basename(path) for path in destinations if "/nvidia-container-devices/" in path]


def _asked_by_flag(hooks: list[Data]) -> list[str]:
    """List the GPUs that containerd's own `--gpus` names to the hook."""
    flags = [word for hook in hooks for word in hook.get("args") or [] if word.startswith("--device=")]
    return [gpu for flag in flags for gpu in flag.partition("=")[2].split(",")]


def _asked_by_variable(spec: Data) -> list[str]:
    pairs = [pair.partition("=") for pair in spec["process"].get("env") or []]
    variables: dict[str, str] = {name: value for name, _equals, value in pairs}
    # The hook gives every GPU to an old CUDA image that names none.
    default = "all" if "CUDA_VERSION" in variables else ""
    return variables.get("NVIDIA_VISIBLE_DEVICES", default).split(",")


def requested(spec: Data) -> list[str]:
    """List the GPUs that an OCI specification asks the hook for."""
    hooks = [hook for stage in (spec.get("hooks") or {}).values() for hook in stage or []]
    if not any(_HOOK.search(" ".join([hook["path"], *(hook.get("args") or [])])) for hook in hooks):
        return []
    asked = _asked_by_mount(spec) or _asked_by_flag(hooks) or _asked_by_variable(spec)
    return [gpu for gpu in asked if gpu not in ("", "none", "void")]


def _allows(spec: Data, major: int, minor: int) -> bool:
    """Tell whether a container's own rules let it use a device. The last rule that covers the device decides."""
    allowed = False
    for rule in (spec["linux"].get("resources") or {}).get("devices") or []:
        covers = rule.get("major", -1) in (-1, major) and rule.get("minor", -1) in (-1, minor)
        if covers and rule.get("type", "a") in ("a", "c") and "w" in rule.get("access", "rwm"):
            allowed = rule["allow"]
    return allowed


def relies_on_hook(spec: Data, numbers: Numbers) -> bool:
    """Tell whether the container was given a GPU that its own rules do not allow."""
    asked = requested(spec)
    if not asked:
        return False
    gpus = [path for path in numbers if path not in _CONTROL_FILES]
    allowed = [path for path in numbers if _allows(spec, *numbers[path])]
    needed = len(gpus) if "all" in asked else min(len(set(asked)), len(gpus))
    lacks_control = any(path in numbers and path not in allowed for path in _CONTROL_FILES)
    return lacks_control or len([path for path in gpus if path in allowed]) < needed


def _has_scope(spec: Data) -> bool:
    """Tell whether it runs in a cgroup that systemd manages. runc names that by `slice:prefix:name`."""
    parts = spec["linux"].get("cgroupsPath", "").split(":")
    return len(parts) == 3 and os.path.exists(f"{SCOPES}/{parts[1]}-{parts[2]}.scope")


def specification_files() -> list[str]:
    """List the OCI specification of each container, also where containerd's state folder has been moved."""
    moved = re.findall(r"""(?m)^state\s*=\s*["']([^"']+)""", files.peek(CONTAINERD_CONFIG) or "")
    patterns = [*SPECIFICATIONS, *(f"{glob.escape(state)}/io.containerd.runtime.*/*/*/config.json" for state in moved)]
    return sorted({os.path.realpath(path) for pattern in patterns for path in glob.glob(pattern)})


def _docker_names() -> dict[str, str]:
    """Return the names of Docker's running containers, by id. Asking a stopped Docker would start it."""
    if not systemd.unit("docker")["active"]:
        return {}
    listing = attempt("docker", "ps", "--no-trunc", "--format={{.ID}} {{.Names}}", timeout=15).stdout
    rows = [line.partition(" ") for line in listing.splitlines()]
    return {identifier: name for identifier, _space, name in rows}


def _describe(identifier: str, spec: Data, docker_names: Mapping[str, str]) -> Container:
    name = docker_names.get(identifier, identifier[:12])
    annotations = spec.get("annotations") or {}
    pod = "/".join(annotations[key] for key in _POD_NAME if key in annotations)
    # kubelet calls Docker's containers k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT.
    fields = name.split("_")
    if fields[0] == "k8s" and len(fields) == 6:
        pod = f"{fields[3]}/{fields[2]}"
    return {"name": f"pod {pod}" if pod else f"container {name}", "pod": bool(pod), "systemd": _has_scope(spec)}


def _specifications_that_rely_on_hook() -> dict[str, Data]:
    """Return them by their containers' ids."""
    numbers = device_numbers()
    if not numbers:
        return {}
    specifications = {}
    for path in specification_files():
        text = files.read(path)
        # A container that is being created or removed has no whole file.
        with contextlib.suppress(ValueError, KeyError):
            spec = json.loads(text or "")
            if relies_on_hook(spec, numbers):
                identifier = os.path.basename(os.path.dirname(path).replace("/userdata", ""))
                specifications[identifier] = spec
    return specifications


def observe() -> State:
    specifications = _specifications_that_rely_on_hook()
    if not specifications:
        return {}
    docker_names = _docker_names()
    return {
        "containers": [_describe(identifier, spec, docker_names) for identifier, spec in specifications.items()],
        "stale": [name for name in _SERVICES if systemd.is_stale(name)],
    }
