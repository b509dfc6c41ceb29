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


def device_numbers() -> Numbers:
    numbers = {}
    for path in [*glob.glob("/dev/nvidia[0-9]*"), *_CONTROL_FILES]:
        with contextlib.suppress(OSError):
            number = os.stat(path).st_rdev
            numbers[path] = os.major(number), os.minor(number)
    return numbers


def requested(spec: Data) -> list[str]:
    """The GPUs that the hook was asked for, by variable or by mount."""
    hooks = [hook for stage in (spec.get("hooks") or {}).values() for hook in stage or []]
    if not any(_HOOK.search(" ".join([hook["path"], *(hook.get("args") or [])])) for hook in hooks):
        return []
    variables = dict(pair.partition("=")[::2] for pair in spec["process"].get("env") or [])
    # The hook gives every GPU to an old CUDA image that names none.
    named = variables.get("NVIDIA_VISIBLE_DEVICES", "all" if "CUDA_VERSION" in variables else "").split(",")
    mounted = [mount["destination"] for mount in spec.get("mounts") or []]
    # containerd's own `--gpus` names them to the hook.
    flags = [word for hook in hooks for word in hook.get("args") or [] if word.startswith("--device=")]
    asked = [os.path.basename(path) for path in mounted if "/nvidia-container-devices/" in path]
    asked = asked or [gpu for flag in flags for gpu in flag.partition("=")[2].split(",")] or named
    return [gpu for gpu in asked if gpu not in ("", "none", "void")]


def _allows(spec: Data, major: int, minor: int) -> bool:
    """The last rule that covers a device decides."""
    allowed = False
    for rule in (spec["linux"].get("resources") or {}).get("devices") or []:
        covers = rule.get("major", -1) in (-1, major) and rule.get("minor", -1) in (-1, minor)
        if covers and rule.get("type", "a") in ("a", "c") and "w" in rule.get("access", "rwm"):
            allowed = rule["allow"]
    return allowed


def relies_on_hook(spec: Data, numbers: Numbers) -> bool:
    """Whether the container was given a GPU that its own rules do not allow."""
    asked = requested(spec)
    if not asked:
        return False
    gpus = [path for path in numbers if path not in _CONTROL_FILES]
    allowed = [path for path in numbers if _allows(spec, *numbers[path])]
    needed = len(gpus) if "all" in asked else min(len(set(asked)), len(gpus))
    lacks_control = any(path in numbers and path not in allowed for path in _CONTROL_FILES)
    return lacks_control or len(set(allowed) & set(gpus)) < needed


def _has_scope(spec: Data) -> bool:
    """Whether it runs in a cgroup that systemd manages. runc names that by `slice:prefix:name`."""
    parts = spec["linux"].get("cgroupsPath", "").split(":")
    return len(parts) == 3 and os.path.exists(f"{SCOPES}/{parts[1]}-{parts[2]}.scope")


def specification_files() -> list[str]:
    moved = re.findall(r"""(?m)^state\s*=\s*["']([^"']+)""", files.peek(CONTAINERD_CONFIG) or "")
    patterns = [*SPECIFICATIONS, *(f"{glob.escape(one)}/io.containerd.runtime.*/*/*/config.json" for one in moved)]
    return sorted({os.path.realpath(path) for pattern in patterns for path in glob.glob(pattern)})


def _docker_names() -> dict[str, str]:
    """By id, those that run. Asking a stopped Docker would start it."""
    if not systemd.unit("docker")["active"]:
        return {}
    listing = attempt("docker", "ps", "--no-trunc", "--format={{.ID}} {{.Names}}", timeout=15).stdout
    return dict(line.partition(" ")[::2] for line in listing.splitlines())


def _describe(identifier: str, spec: Data, docker_names: Mapping[str, str]) -> Data:
    annotations, name = spec.get("annotations") or {}, docker_names.get(identifier, identifier[:12])
    pod = [annotations[key] for key in _POD_NAME if key in annotations]
    if name.startswith("k8s_") and name.count("_") == 5:
        # kubelet calls Docker's containers k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT.
        pod = [name.split("_")[3], name.split("_")[2]]
    return {
        "name": f"pod {'/'.join(pod)}" if pod else f"container {name}",
        "pod": bool(pod),
        "systemd": _has_scope(spec),
    }


def observe() -> Data:
    """The `containers` that rely on the hook, and the services whose restart would reload systemd: the `stale` ones."""
    numbers, hooked = device_numbers(), {}
    for path in specification_files() if numbers else []:
        text = files.read(path)
        # A container that is being created or removed has no whole file.
        with contextlib.suppress(ValueError, KeyError):
            spec = json.loads(text or "")
            if relies_on_hook(spec, numbers):
                hooked[os.path.basename(os.path.dirname(path).replace("/userdata", ""))] = spec
    if not hooked:
        return {}
    docker_names = _docker_names()
    return {
        "containers": [_describe(identifier, spec, docker_names) for identifier, spec in hooked.items()],
        "stale": [name for name in _SERVICES if systemd.is_stale(name)],
    }
