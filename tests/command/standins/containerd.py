"""A stand-in for containerd 1.6, behind the socket that `cri.py` speaks gRPC to."""

import io
import json
import re
import socket
import struct
import types

import tomllib

from provision.cluster.plugins.module_utils.runtime import cri
from tests.command.standins import guard, not_simulated, packages, services
from tests.command.standins.programs import Exit, program

#: A container's folder in here goes when it stops.
BUNDLES = "/run/containerd/io.containerd.runtime.v2.task/k8s.io"
_DATA, _HEADERS, _END_STREAM = 0, 1, 1


def _load(node):
    document = tomllib.loads(node.disk.read("/etc/containerd/config.toml") or "")
    plugin = document.get("plugins", {}).get("io.containerd.grpc.v1.cri", {})
    engine, registry = plugin.get("containerd", {}), plugin.get("registry", {})
    runtimes = {name: {"options": table.get("options")} for name, table in engine.get("runtimes", {"runc": {}}).items()}
    node.loaded["containerd"] = {
        "containerd": {"runtimes": runtimes, "defaultRuntimeName": engine.get("default_runtime_name", "runc")},
        "sandboxImage": plugin.get("sandbox_image", "registry.k8s.io/pause:3.6"),
        "cni": {"binDir": plugin.get("cni", {}).get("bin_dir", "/opt/cni/bin")},
        "registry": {"configPath": registry.get("config_path", ""), "mirrors": registry.get("mirrors")},
        "containerdRootDir": document.get("root", "/var/lib/containerd"),
    }


services.ON_START["containerd"] = _load


@program("containerd", "containerd-shim-runc-v2", "runc")
def _version_or_dump(node, arguments, stdin):
    if arguments == ["--version"]:
        return f"containerd {packages.VERSIONS['containerd']}, runc version 1.1.5"
    try:
        tomllib.loads(node.disk.read(arguments[1]) or "")
    except tomllib.TOMLDecodeError as error:
        raise Exit(f"containerd: failed to load TOML: {error}") from error
    return ""


def stop(node, id):
    node.containers.get(id, {})["running"] = False
    node.disk.remove(f"{BUNDLES}/{id}")


def strike_faults(node, method):
    """Faults know a call to containerd as the command `cri METHOD`."""
    for fault in node.faults:
        fault.strike(["cri", method])


@program("ctr")
def _ctr(node, arguments, stdin):
    match arguments[1:]:
        case ["images", "tag", "--force", _, name]:
            node.images["containerd"].append(name)
        case ["images", "label", name, label]:
            if name not in node.images["containerd"]:
                raise Exit(f'ctr: image "{name}": not found')
            node.loaded.setdefault("image labels", {})[name] = label
        case ["images", "list"]:
            names = dict.fromkeys(node.images["containerd"])
            rows = [(ref, name.encode().hex()) for name in names for ref in (name, f"id:{name}")]
            return "".join(f"{ref} manifest sha256:{digest}\n" for ref, digest in rows)
        case ["images", "delete", "--sync", *names]:
            node.images["containerd"] = [name for name in node.images["containerd"] if name not in names]
        case ["tasks", "kill", *_, id]:
            if not node.containers.get(id, {}).get("running"):
                raise Exit(f"ctr: no running task found: task {id} not found")
            stop(node, id)
        case ["tasks", "delete", "--force", id]:
            # The CRI plugin goes on listing it.
            stop(node, id)
        case ["run", "--rm", mount, *command] if "restore" in command:
            work = re.search("src=([^,]+)", mount)[1]
            node.disk.write(f"{work}/data/member/snap/db", node.disk.entry(f"{work}/etcd.db").content[:-32])
        case _:
            not_simulated(f"ctr {arguments}")
    return ""


def pods_processes():
    """In place of `survivors.in_pods`. Containers outlive a stopped containerd."""
    return [f"process of {pod['name']}" for pod in guard.current().containers.values() if pod["running"]]


def _field(number, *values):
    content = b"".join(value.encode() if isinstance(value, str) else value for value in values)
    length, size = b"", len(content)
    while size > 0x7F:
        length, size = length + bytes([size & 0x7F | 0x80]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


def _container(id, name):
    """A static pod's container has its name for an id, and any other its pod's uid."""
    labels = {"io.kubernetes.pod.namespace": "kube-system", "io.kubernetes.pod.uid": "0" * 32 if id == name else id}
    pairs = [_field(8, _field(1, key), _field(2, value)) for key, value in labels.items()]
    return _field(1, _field(1, id), _field(2, id), _field(3, _field(1, name)), *pairs)


def _answer(node, method, request):
    """Each pod has one container, which shares its id."""
    subject = next(iter(cri.fields(request, 1)), b"")
    # A list's subject is a filter, and the only one in use asks for those that run.
    listed = {id: container["name"] for id, container in node.containers.items() if container["running"] or not subject}
    match method:
        case "Version":
            return _field(2, "containerd")
        case "Status":
            return _field(2, _field(1, "config"), _field(2, json.dumps(node.loaded["containerd"])))
        case "Plugins":
            return _field(1, _field(1, "io.containerd.snapshotter.v1"), _field(2, "overlayfs"))
        case "ListImages":
            return b"".join(_field(1, _field(1, f"id:{name}"), _field(2, name)) for name in node.images["containerd"])
        case "PullImage":
            node.images["containerd"].append(cri.fields(subject, 1)[0].decode())
        case "ListPodSandbox":
            return b"".join(_field(1, _field(1, id)) for id in listed)
        case "ListContainers":
            return b"".join(_container(id, name) for id, name in listed.items())
        case _:
            not_simulated(f"containerd's {method}")
    return b""


def _frames(data):
    while data:
        end = 9 + int.from_bytes(data[:3], "big")
        yield data[3], data[9:end]
        data = data[end:]


def _frame(kind, flags, payload=b""):
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, 1) + payload


class _Connection:
    """One call."""

    def __init__(self, family):
        self._node, self._answers = guard.current(), io.BytesIO()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._answers.close()

    def makefile(self, mode):
        return self._answers

    def settimeout(self, seconds):
        """Nothing waits here."""

    def connect(self, path):
        if not self._node.runs("containerd"):
            raise FileNotFoundError(2, "No such file or directory")

    def sendall(self, data):
        frames = dict(_frames(data.partition(b"SM\r\n\r\n")[2]))
        method = re.search(rb"\.v1\.\w+/([A-Za-z]+)", frames[_HEADERS])[1].decode()
        try:
            strike_faults(self._node, method)
            message = _answer(self._node, method, frames[_DATA][5:])
            self._answers.write(_frame(_DATA, 0, struct.pack(">BI", 0, len(message)) + message))
        except Exit:
            """A failed call ends with its trailers, and has no data."""
        self._answers.write(_frame(_HEADERS, _END_STREAM))
        self._answers.seek(0)


#: In place of the module `socket`, for `cri.py`.
SOCKETS = types.SimpleNamespace(socket=_Connection, AF_UNIX=socket.AF_UNIX, timeout=socket.timeout)
