"""Containers' OCI specifications and kubelet's checkpoint, in the forms that the real programs write."""

import base64
import json

UID = "0f3c9a52-7d1e-4b6a-9c0d-2e8f5a7b1c34"
GPUS, NPUS, SOCKETS = "NVIDIA_VISIBLE_DEVICES", "ASCEND_VISIBLE_DEVICES", "MOUNT_BY_RUNTIME_FOR_DP"
CGROUPS = {
    "systemd": f"kubepods-besteffort-pod{UID.replace('-', '_')}.slice:docker:c0ffee",
    "guaranteed": f"kubepods-pod{UID.replace('-', '_')}.slice:docker:c0ffee",
    "cgroupfs": f"/kubepods/burstable/pod{UID}/c0ffee",
    "none of its own": "system.slice:docker:c0ffee",
}


def outside(*env, capabilities=(), devices=(), mounts=()):
    """That of `docker run`."""
    return {
        "process": {"env": ["PATH=/bin", *env], "capabilities": {"bounding": ["CAP_CHOWN", *capabilities]}},
        "mounts": [{"destination": target, "source": source} for source, target in [("proc", "/proc"), *mounts]],
        "linux": {
            "cgroupsPath": "system.slice:docker:c0ffee",
            "namespaces": [{"type": "pid"}],
            "maskedPaths": ["/proc/kcore"],
            "devices": [{"path": path} for path in devices],
        },
    }


def in_docker(*env, name="main", cgroup="systemd", root="/var/lib/kubelet", **more):
    spec = outside(*env, **more)
    spec["mounts"].append(
        {"destination": "/dev/termination-log", "source": f"{root}/pods/{UID}/containers/{name}/5e1f"}
    )
    spec["linux"]["cgroupsPath"] = CGROUPS[cgroup]
    return spec


def in_containerd(*env, name="main", **more):
    known = {"container-type": "container", "container-name": name, "sandbox-id": "sandbox"}
    annotations = {f"io.kubernetes.cri.{key}": value for key, value in known.items()}
    return in_docker(*env, name=name, **more) | {"annotations": annotations}


def _field(number, value):
    length, size = b"", len(value)
    while size > 0x7F:
        length, size = length + bytes([size & 0x7F | 0x80]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + value


def entry(variables, container="main", uid=UID, mounts=(), devices=(), annotations=None, resource="nvidia.com/gpu"):
    def pairs(number, items, rest=b""):
        return b"".join(
            _field(number, _field(1, key.encode()) + _field(2, value.encode()) + rest) for key, value in items
        )

    answer = pairs(1, variables.items()) + pairs(2, [(path, "/dev/null") for path in mounts], rest=b"\x18\x01")
    answer += pairs(3, [(path, path) for path in devices]) + pairs(4, (annotations or {}).items())
    return {
        "PodUID": uid,
        "ContainerName": container,
        "ResourceName": resource,
        "AllocResp": base64.b64encode(answer).decode(),
    }


def checkpoint(*entries):
    return json.dumps({"Data": {"PodDeviceEntries": list(entries) or None, "RegisteredDevices": {}}, "Checksum": 1})
