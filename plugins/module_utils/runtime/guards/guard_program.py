"""Cuts a pod's request for devices down to what its device plugin gave it, before the vendor's runtime reads it.

Both vendors' runtimes act on a container's variables, and cannot tell the plugin's from those of the pod or its image.
kubelet's checkpoint holds the plugin's own answer, so that takes their place in the container's OCI specification.

This file is copied to nodes and runs alone for each new container of a pod: `python3 FILE BUNDLE RUNC_LOG`.
"""

from __future__ import annotations

import binascii
import glob
import json
import os
import re
import sys
from typing import Any, Dict, Iterable, Iterator

Spec = Dict[str, Any]

#: kubelet keeps it here whatever its --root-dir is, and writes it before it starts the container.
CHECKPOINT = "/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
GPUS, NPUS, SOCKETS = "NVIDIA_VISIBLE_DEVICES", "ASCEND_VISIBLE_DEVICES", "MOUNT_BY_RUNTIME_FOR_DP"
_NPU_OPTIONS, _NPU_MOUNTS = "ASCEND_RUNTIME_OPTIONS", "ASCEND_RUNTIME_MOUNTS"
#: Docker Swarm's variables come before NVIDIA's own, where the toolkit is set up for them.
_NVIDIA_VARIABLES = re.compile(
    r"NVIDIA_(VISIBLE_DEVICES|IMEX_CHANNELS|MIG_(CONFIG|MONITOR)_DEVICES|GDS|GDRCOPY|MOFED|NVSWITCH)|DOCKER_RESOURCE_.*"
)
#: With the last, Ascend's runtime restores processes and files from any folder of the host, as root.
_ASCEND_VARIABLES = (
    NPUS,
    SOCKETS,
    _NPU_OPTIONS,
    _NPU_MOUNTS,
    "ASCEND_ALLOW_LINK",
    "ASCEND_VNPU_SPECS",
    "host_snapshot_path",
)
_CDI_ANNOTATION = re.compile(r"(nvidia\.)?cdi\.k8s\.io/")
MOUNT_REQUESTS = "/var/run/nvidia-container-devices"
#: Only a hostPath volume reaches these, and only a device plugin or an exporter has a use for them.
_KUBELETS_FOLDERS = ("/var/lib/kubelet/device-plugins", "/var/lib/kubelet/pod-resources")
POD_LOGS = "/var/log/pods"
KUBECTL = ("/usr/bin/kubectl", "--kubeconfig=/etc/kubernetes/kubelet.conf", "--cache-dir=/run/provision-guard")


def _varint(stream: Iterator[int]) -> int:
    number = 0
    for shift, byte in enumerate(stream):
        number |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            break
    return number


def _strings(message: bytes, wanted: int) -> list[bytes]:
    """Every value of one field of a protobuf message that holds only numbers and byte strings."""
    stream, values = iter(message), []
    for key in iter(lambda: _varint(stream), 0):
        length = _varint(stream)
        value = bytes(byte for _, byte in zip(range(length), stream)) if key & 7 == 2 else b""
        if key >> 3 == wanted:
            values.append(value)
    return values


def _first_two(answers: list[bytes], field: int) -> dict[str, str]:
    """A map's keys and values, or the paths of mounts or devices in the container and on the host."""
    entries = [entry for answer in answers for entry in _strings(answer, field)]
    return {b"".join(_strings(entry, 1)).decode(): b"".join(_strings(entry, 2)).decode() for entry in entries}


class Allocation:
    """What the device plugins answered for one container, each in a ContainerAllocateResponse."""

    def __init__(self, answers: list[bytes], pod_uid: str = "", resources: Iterable[str] = ()) -> None:
        self.pod_uid, self.resources = pod_uid, list(resources)
        self.variables = _first_two(answers, 1)
        self.mounts = _first_two(answers, 2)
        self.devices = _first_two(answers, 3)
        self.annotations = _first_two(answers, 4)

    @classmethod
    def of(cls, checkpoint: str | None, pod_uid: str, container: str) -> Allocation:
        entries = json.loads(checkpoint or "{}").get("Data", {}).get("PodDeviceEntries") or []
        own = [entry for entry in entries if (entry["PodUID"], entry["ContainerName"]) == (pod_uid, container)]
        answers = [binascii.a2b_base64(entry["AllocResp"] or "") for entry in own]
        return cls(answers, pod_uid, (entry.get("ResourceName", "") for entry in own))


def identify(spec: Spec) -> tuple[str, str] | None:
    """The pod's uid and the container's name, each empty where it cannot be told. None outside Kubernetes.

    Docker passes on none of kubelet's labels. There the cgroup names the pod, and the file that kubelet mounts for the
    termination message names the container. No pod chooses either.
    """
    annotations = spec.get("annotations") or {}
    # systemd's driver writes the uid with underscores.
    cgroup = re.search(r"kubepods.*?[-/]pod([0-9a-f_-]+)", spec.get("linux", {}).get("cgroupsPath", ""))
    uid = cgroup[1].replace("_", "-") if cgroup else annotations.get("io.kubernetes.cri.sandbox-uid", "")
    pattern = re.compile(rf"/pods/({re.escape(uid) or '[0-9a-f-]+'})/containers/([^/]+)/[^/]+$")
    logs = list(filter(None, (pattern.search(mount.get("source", "")) for mount in spec.get("mounts") or [])))
    if not (uid or logs or "io.kubernetes.cri.container-type" in annotations):
        return None
    by_mount = logs[-1].groups() if logs else ("", "")
    return uid or by_mount[0], annotations.get("io.kubernetes.cri.container-name") or by_mount[1]


def _is_admin(spec: Spec) -> bool:
    """Whether it has CAP_SYS_ADMIN over the host. NVIDIA's exporter and HAMi's monitor reach every GPU by that."""
    has_own_users = any(namespace["type"] == "user" for namespace in spec["linux"].get("namespaces") or [])
    return "CAP_SYS_ADMIN" in ((spec["process"].get("capabilities") or {}).get("bounding") or []) and not has_own_users


def _manages_gpus(spec: Spec) -> bool:
    """NVIDIA's own plugin runs with no capability, and finds the GPUs by its image's variable."""
    folders = {*_KUBELETS_FOLDERS, *map(os.path.realpath, _KUBELETS_FOLDERS)}
    return _is_admin(spec) or any(mount.get("source", "").rstrip("/") in folders for mount in spec.get("mounts") or [])


def is_privileged(spec: Spec) -> bool:
    return _is_admin(spec) and not spec["linux"].get("maskedPaths")


def is_governed(name: str, spec: Spec) -> bool:
    """Whether only a device plugin may set this variable for an unprivileged container."""
    # Ascend's runtime trims some names before it compares them.
    name = name.strip()
    return name in _ASCEND_VARIABLES or bool(_NVIDIA_VARIABLES.fullmatch(name) and not _manages_gpus(spec))


def variables(spec: Spec) -> dict[str, str]:
    """Each variable's last value."""
    return dict(pair.partition("=")[::2] for pair in spec["process"].get("env") or [])


def device_ids(listed: str) -> set[str]:
    """The devices in a variable's value. Volcano writes chip 3 as Ascend910-3, and Ascend's runtime takes ranges."""
    names: set[str] = set()
    for name in (re.sub(r"^(Ascend\w+|npu)-(?=\d+$)", "", one.strip()) for one in listed.split(",")):
        ends = re.fullmatch(r"([0-9]{1,3})-([0-9]{1,3})", name)
        names.update(map(str, range(int(ends[1]), int(ends[2]) + 1)) if ends else [name])
    return names - {"", "none", "void"}


def may_be_volcanos_choice(asked: str, given: str) -> bool:
    """Whether it names as many chips as the plugin did, in the spelling of Volcano's annotation."""
    is_spelled_so = all(re.fullmatch(r"(Ascend\w+|npu)-\d+", name) for name in asked.split(","))
    return is_spelled_so and len(device_ids(asked)) == len(device_ids(given))


def _volcanos_choices(allocation: Allocation) -> list[str]:
    """Read the pod's annotations for its resources from the API. A failure keeps the container from starting."""
    import subprocess  # Few containers need it, and every one would wait for the import.

    (logs,) = glob.glob(f"{POD_LOGS}/*_{allocation.pod_uid}")
    namespace, name, _ = os.path.basename(logs).split("_")
    path = f"/api/v1/namespaces/{namespace}/pods/{name}"
    # With no variables, so that the runtime's proxy is not asked.
    pod = json.loads(subprocess.check_output([*KUBECTL, "get", f"--raw={path}"], env={}, timeout=60))
    annotations = (pod["metadata"].get("annotations") or {}) if pod["spec"].get("schedulerName") == "volcano" else {}
    return [annotations[resource] for resource in allocation.resources if resource in annotations]


def _keeps_its_chips(asked: str, allocation: Allocation) -> bool:
    """Whether the pod's own value stands. The vendor's jobs copy Volcano's annotation into the variable.

    Ascend's plugin is not told which pod it answers for, and may swap two of one size. Volcano and the plugin then go
    by the annotation, so the container must too, or its chips would later be given out again.
    """
    given = allocation.variables[NPUS]
    if device_ids(asked) == device_ids(given):
        return True
    return may_be_volcanos_choice(asked, given) and asked in _volcanos_choices(allocation)


def _allowed_variables(spec: Spec, allocation: Allocation) -> dict[str, str]:
    asked = variables(spec)
    allowed = {name: value for name, value in allocation.variables.items() if is_governed(name, spec)}
    if NPUS in allowed and NPUS in asked and _keeps_its_chips(asked[NPUS], allocation):
        allowed[NPUS] = asked[NPUS]
    # Plain names choose among the node's own lists of mounts. A path could lead to a list in the pod's image.
    if re.fullmatch(r"[\w-]+(,[\w-]+)*", asked.get(_NPU_MOUNTS, ""), re.ASCII):
        allowed.setdefault(_NPU_MOUNTS, asked[_NPU_MOUNTS])
    # This option only leaves the driver's files out.
    if "NODRV" in asked.get(_NPU_OPTIONS, "").split(",") and "NODRV" not in allowed.get(_NPU_OPTIONS, ""):
        allowed[_NPU_OPTIONS] = f"{allowed.get(_NPU_OPTIONS, '')},NODRV".lstrip(",")
    # With no such variable, an old CUDA image gets every GPU.
    if is_governed(GPUS, spec) and (GPUS in asked or "CUDA_VERSION" in asked):
        allowed.setdefault(GPUS, "void")
    return allowed


def _is_mount_request(mount: Spec) -> bool:
    destination: str = mount["destination"]
    return os.path.normpath("/" + destination.lstrip("/")).startswith(MOUNT_REQUESTS)


def asks_for_devices(spec: Spec) -> bool:
    """Whether a vendor's runtime could find a request in it. A plugin's answer is one too."""
    return (
        any(name == "CUDA_VERSION" or is_governed(name, spec) for name in variables(spec))
        or any(map(_CDI_ANNOTATION.match, spec.get("annotations") or {}))
        or any(map(_is_mount_request, spec.get("mounts") or []))
    )


def confine(spec: Spec, allocation: Allocation) -> None:
    """Edit an unprivileged container's specification, so that it asks for its allocation and nothing else."""
    allowed = _allowed_variables(spec, allocation)
    kept = [pair for pair in spec["process"].get("env") or [] if not is_governed(pair.partition("=")[0], spec)]
    spec["process"]["env"] = kept + [f"{name}={value}" for name, value in allowed.items()]
    if _manages_gpus(spec):
        return
    spec["annotations"] = {
        key: value
        for key, value in (spec.get("annotations") or {}).items()
        if not _CDI_ANNOTATION.match(key) or allocation.annotations.get(key) == value
    }
    spec["mounts"] = [
        mount
        for mount in spec.get("mounts") or []
        if not _is_mount_request(mount) or mount["destination"] in allocation.mounts
    ]


def _checkpoint() -> str | None:
    try:
        with open(CHECKPOINT, encoding="utf-8") as stream:
            return stream.read()
    except FileNotFoundError:
        return None


def guard(bundle: str) -> None:
    """Confine the container in an OCI bundle. The file is edited in place, since Ascend's runtime checks its mode."""
    with open(os.path.join(bundle, "config.json"), "r+", encoding="utf-8") as stream:
        spec = json.load(stream)
        container = identify(spec)
        if container is None or is_privileged(spec) or not asks_for_devices(spec):
            return
        confine(spec, Allocation.of(_checkpoint(), *container))
        stream.seek(0)
        stream.write(json.dumps(spec))
        stream.truncate()


def main(bundle: str, runc_log: str) -> None:
    """Guard a bundle, or fail so that the container does not start. The pod's message comes from runc's log."""
    try:
        guard(bundle)
    except Exception as error:
        message = f"provision's device guard cannot tell this container's devices from {CHECKPOINT}: {error!r}"
        if runc_log:
            with open(runc_log, "a", encoding="utf-8") as stream:
                print(json.dumps({"level": "error", "msg": message}), file=stream)
        sys.exit(message)


if __name__ == "__main__":
    main(*sys.argv[1:])
