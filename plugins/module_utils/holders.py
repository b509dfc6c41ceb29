"""Who holds a node's accelerators outside Kubernetes. `devices` is None for a holder that may use any."""

from __future__ import annotations

import json
import os
import re
from typing import Iterable, Mapping

from . import files, systemd
from .change import Data
from .system import output

_DEVICE_FILES = {"ascend": "/dev/davinci", "nvidia": "/dev/nvidia"}


def _asked_for(vendor: str, container: Data, indexes: Mapping[str, int]) -> list[str]:
    host, variable = container["HostConfig"], f"{vendor.upper()}_VISIBLE_DEVICES="
    mapped = [device["PathOnHost"] for device in host.get("Devices") or []]
    minors = re.findall(rf"{_DEVICE_FILES[vendor]}(\d+)\b", " ".join(mapped))
    asked = [str(indexes.get(minor, minor)) for minor in minors]
    requests = [one for one in host.get("DeviceRequests") or [] if vendor == "nvidia" and "gpu" in json.dumps(one)]
    for request in requests:
        asked += request.get("DeviceIDs") or ["all"]
    # Every CUDA image sets the variable, which only the vendor's runtime heeds.
    if host.get("Runtime") == vendor and not requests:
        values = [pair[len(variable) :] for pair in container["Config"].get("Env") or [] if pair.startswith(variable)]
        asked += [entry for value in values for entry in value.split(",") if entry not in ("", "none", "void")]
    return asked


def of_containers(vendor: str, containers: list[Data], devices: Iterable[Data] = ()) -> list[Data]:
    """From `docker inspect`. A container holds what it has mapped, even while it computes nothing."""
    # A GPU's device file need not have the number that nvidia-smi gives it.
    found, indexes = [], {device["minor"]: device["index"] for device in devices if "minor" in device}
    for container in containers:
        asked = _asked_for(vendor, container, indexes)
        if asked and "io.kubernetes.pod.name" not in (container["Config"].get("Labels") or {}):
            held = sorted(set(map(int, asked))) if all(entry.isdigit() for entry in asked) else None
            found.append({"name": f"container {container['Name'].lstrip('/')}", "devices": held})
    return found


def _of_processes(processes: list[Data]) -> list[Data]:
    used: dict[str, list[int | None]] = {}
    for process in processes:
        cgroup = files.read(f"/proc/{process['pid']}/cgroup")
        if cgroup is not None and "kubepods" not in cgroup:
            name = f"process {process['pid']} ({os.path.basename(process['name'])})"
            used.setdefault(name, []).append(process["device"])
    return [{"name": name, "devices": None if None in devices else devices} for name, devices in used.items()]


def observe(vendor: str, processes: list[Data], devices: Iterable[Data] = ()) -> list[Data]:
    # Asking a stopped Docker would start it.
    ids = output("docker", "ps", "--quiet").split() if systemd.unit("docker")["active"] else []
    containers = json.loads(output("docker", "inspect", *ids) or "[]") if ids else []
    return of_containers(vendor, containers, devices) + _of_processes(processes)
