"""Who holds a node's accelerators outside Kubernetes. `devices` is None for a holder that may use any."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
from typing import Iterable, Mapping

from ..core import files
from ..core.change import Data
from ..linux import containers, survivors, systemd

_DEVICE_FILES = {"ascend": "/dev/davinci", "nvidia": "/dev/nvidia"}
#: What a process has open while it computes. A display server or nvidia-persistenced has only the GPUs' own files.
_COMPUTE_FILES = {"ascend": r"/dev/davinci\d+", "nvidia": "/dev/nvidia-uvm"}
PROC = "/proc"


def device_files(vendor: str) -> dict[str, int]:
    """Each device's file, with its device number."""
    numbers = {}
    for path in glob.glob(f"{_DEVICE_FILES[vendor]}[0-9]*"):
        with contextlib.suppress(FileNotFoundError):
            numbers[path] = os.stat(path).st_rdev
    return numbers


def _allows(rule: str, number: int) -> bool:
    """Whether a --device-cgroup-rule, such as `c 195:* rmw`, lets a container open a device."""
    return bool(re.fullmatch(rf"[ac] (\*|{os.major(number)}):(\*|{os.minor(number)}) m?[rw][rwm]*", rule))


def _mounted(container: Data, numbers: Mapping[str, int]) -> list[str]:
    """The device files that it reaches through a bind mount, and that its own rules let it use."""
    sources = {os.path.normpath(mount["Source"]) for mount in container.get("Mounts") or []}
    rules = container["HostConfig"].get("DeviceCgroupRules") or []
    visible = [path for path in numbers if sources & {"/", "/dev", path}]
    return [path for path in visible if any(_allows(rule, numbers[path]) for rule in rules)]


def _asked_for(vendor: str, container: Data, indexes: Mapping[str, int], numbers: Mapping[str, int]) -> list[str]:
    host, variable = container["HostConfig"], f"{vendor.upper()}_VISIBLE_DEVICES="
    if host.get("Privileged"):
        return ["all"]
    mapped = [device["PathOnHost"] for device in host.get("Devices") or []] + _mounted(container, numbers)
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


def of_containers(vendor: str, inspected: list[Data], devices: Iterable[Data] = ()) -> list[Data]:
    """From `docker inspect`. A container holds what it has mapped, even while it computes nothing."""
    # A GPU's device file need not have the number that nvidia-smi gives it.
    found, indexes = [], {device["minor"]: device["index"] for device in devices if "minor" in device}
    numbers = device_files(vendor)
    for container in inspected:
        asked = _asked_for(vendor, container, indexes, numbers)
        if asked and not containers.is_kubelets(container):
            held = sorted(set(map(int, asked))) if all(entry.isdigit() for entry in asked) else None
            found.append({"name": f"container {container['Name'].lstrip('/')}", "devices": held})
    return found


def _of_processes(processes: list[Data]) -> list[Data]:
    used: dict[str, list[int | None]] = {}
    for process in processes:
        cgroup = files.read(f"{PROC}/{process['pid']}/cgroup")
        if cgroup is not None and not survivors.is_pod_cgroup(cgroup):
            name = f"process {process['pid']} ({os.path.basename(process['name'])})"
            used.setdefault(name, []).append(process["device"])
    return [{"name": name, "devices": None if None in devices else devices} for name, devices in used.items()]


def computing(vendor: str) -> list[Data]:
    """The processes that have a device open, for when the vendor's tool cannot list them."""
    pids = set()
    for link in glob.glob(f"{PROC}/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if re.fullmatch(_COMPUTE_FILES[vendor], os.readlink(link)):
                pids.add(int(link.split("/")[-3]))
    names = {pid: (files.peek(f"{PROC}/{pid}/comm") or "").strip() for pid in sorted(pids)}
    return [{"pid": pid, "name": name, "device": None} for pid, name in names.items()]


def _of_docker(vendor: str, devices: Iterable[Data]) -> list[Data]:
    """Docker's containers that hold devices. Asking a stopped Docker would start it, so then any may hold any."""
    service = systemd.unit("docker")
    if service["active"]:
        return of_containers(vendor, containers.inspect(containers.listed()), devices)
    ids = survivors.dockers_containers() if service["exists"] else []
    return [{"name": f"container {short_id} of the stopped Docker", "devices": None} for short_id in ids]


def observe(vendor: str, processes: list[Data], devices: Iterable[Data] = ()) -> list[Data]:
    return _of_docker(vendor, devices) + _of_processes(processes)
