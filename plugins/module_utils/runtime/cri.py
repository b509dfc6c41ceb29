"""Asks containerd what kubelet would ask it, over the same gRPC socket.

crictl does this too, but it is not on a node before we have installed anything. One call at a time
needs little of HTTP/2: literal headers out, data frames in. A failed call raises, and its
reason is in containerd's log.

A containerd that is stopped, or has no CRI plugin, cannot list anything: ask `serves` first.
"""

from __future__ import annotations

import json
import re
import socket
import struct
import time
from typing import Any, Iterator

from ..core import gaps
from ..core.change import Data, Problem

SOCKET = "/run/containerd/containerd.sock"
_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _GO_AWAY, _WINDOW = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_LARGE_WINDOW = struct.pack(">I", 1 << 30)
#: The trailer grpc-status, with its name in plain or in Huffman's code. That code never shortens one or two digits.
_STATUS = re.compile(rb"(?:\x0bgrpc-status|\x88\x9a\xca\xc8\xb2\x12\x34\xda\x8f)(\x01\d|\x02\d\d)")
_NOT_FOUND, _UNIMPLEMENTED = 5, 12
#: How long a question is repeated. Just after a start, the CRI plugin fails every call while it recovers its state.
PATIENCE_SECONDS = 15


class Failed(Problem):
    """A call that gave no result. `status` is gRPC's, where containerd sent one."""

    def __init__(self, method: str, why: str, status: int | None = None) -> None:
        fix = "See `journalctl -u containerd`, then run the same command again."
        super().__init__("runtime-unresponsive", "A call to containerd failed.", f"{method}: {why}", fix)
        self.status = status


class NotServed(Failed):
    """Nothing listens on the socket, or containerd runs without that service. Its containers may be running still."""


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, stream) + payload


def _request(method: str, message: bytes) -> bytes:
    path = method if method.startswith("/") else f"/runtime.v1.{method}"
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost"}
    headers.update({"content-type": "application/grpc", "te": "trailers"})
    block = b"".join(
        bytes([0, len(name)]) + name.encode() + bytes([len(value)]) + value.encode() for name, value in headers.items()
    )
    return (
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + _frame(_SETTINGS, 0, 0, struct.pack(">H", 4) + _LARGE_WINDOW)
        + _frame(_WINDOW, 0, 0, _LARGE_WINDOW)
        + _frame(_HEADERS, _END_HEADERS, 1, block)
        + _frame(_DATA, _END_STREAM, 1, struct.pack(">BI", 0, len(message)) + message)
    )


def _refusal(method: str, trailers: bytes) -> Failed:
    found = _STATUS.search(trailers)
    status = int(found[1][1:]) if found else None
    return (NotServed if status == _UNIMPLEMENTED else Failed)(method, f"gRPC status {status}", status)


def _call(method: str, message: bytes = b"", timeout: float = 45) -> bytes:
    if gaps.blind():
        raise NotServed(method, "it was not asked")
    body = b""
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as frames:
            connection.settimeout(timeout)
            connection.connect(SOCKET)
            connection.sendall(_request(method, message))
            while True:
                head = frames.read(9)
                if len(head) < 9 or head[3] in (_RESET, _GO_AWAY):
                    raise Failed(method, "it hung up")
                kind, flags, payload = head[3], head[4], frames.read(int.from_bytes(head[:3], "big"))
                if kind in (_SETTINGS, _PING) and not flags & _ACK:
                    connection.sendall(_frame(kind, _ACK, 0, payload if kind == _PING else b""))
                elif kind == _DATA:
                    body += payload
                elif kind == _HEADERS and flags & _END_STREAM:
                    if not body:
                        raise _refusal(method, payload)
                    return body[5:]
    except socket.timeout as error:
        fix = "See `journalctl -u containerd`."
        raise Problem("runtime-unresponsive", "containerd is running but does not answer.", method, fix) from error
    except (FileNotFoundError, ConnectionRefusedError) as error:
        raise NotServed(method, f"nothing listens on {SOCKET}") from error
    except OSError as error:
        raise Failed(method, str(error)) from error


def _ask(method: str, message: bytes = b"") -> bytes:
    """A call that changes nothing, repeated while containerd may be restarting."""
    deadline, failure = time.monotonic() + PATIENCE_SECONDS, None
    while True:
        try:
            return _call(method, message)
        except NotServed as error:
            # A socket that goes just after a failure is that of a crash or a restart.
            if failure is None or error.status == _UNIMPLEMENTED:
                raise
        except Failed as error:
            failure = error
        if failure and time.monotonic() > deadline:
            raise failure
        time.sleep(0.25)


def _varint(stream: Iterator[int]) -> int:
    number = 0
    for shift, byte in enumerate(stream):
        number |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return number
    return 0


def fields(message: bytes, wanted: int) -> list[Any]:
    """Every value of one field of a protobuf message. CRI uses only numbers and byte strings."""
    stream, values = iter(message), []
    for key in iter(lambda: _varint(stream), 0):
        number = _varint(stream)
        value = bytes(next(stream) for _ in range(number)) if key & 7 == 2 else number
        if key >> 3 == wanted:
            values.append(value)
    return values


def _field(number: int, value: bytes) -> bytes:
    length = bytes([len(value)]) if len(value) < 0x80 else bytes([len(value) & 0x7F | 0x80, len(value) >> 7])
    return bytes([number << 3 | 2]) + length + value


def serves() -> bool:
    """Whether containerd runs with its CRI plugin."""
    try:
        _ask("RuntimeService/Version")
    except NotServed:
        return False
    return True


def is_ready() -> bool:
    """Whether the CRI plugin answers now. It is for waiting on a start, during which calls fail."""
    try:
        _call("RuntimeService/Status")
    except Failed:
        return False
    return True


def config() -> Data | None:
    """The settings that the running CRI plugin holds; None when none runs."""
    try:
        answer = _ask("RuntimeService/Status", b"\x08\x01")
    except NotServed:
        return None
    info = {fields(pair, 1)[0]: fields(pair, 2) for pair in fields(answer, 2)}
    loaded: Data = json.loads(info[b"config"][0])
    return loaded


def plugins() -> dict[str, str]:
    """Each plugin that containerd tried to load, with the reason why it failed. Empty when it is not on the socket."""
    try:
        answer = _ask("/containerd.services.introspection.v1.Introspection/Plugins")
    except NotServed:
        return {}
    found = {}
    for plugin in fields(answer, 1):
        name = b".".join([*fields(plugin, 1), *fields(plugin, 2)]).decode()
        reasons = [message for status in fields(plugin, 7) for message in fields(status, 2)]
        found[name] = b"".join(reasons).decode(errors="replace")
    return found


def _only_running() -> bytes:
    return _field(1, b"\x12\x02\x08\x01")


def running_containers() -> list[str]:
    answer = _ask("RuntimeService/ListContainers", _only_running())
    return [fields(fields(container, 3)[0], 1)[0].decode() for container in fields(answer, 1)]


def images() -> dict[str, str]:
    """Each name's id."""
    listed = fields(_ask("ImageService/ListImages"), 1)
    return {tag.decode(): fields(image, 1)[0].decode() for image in listed for tag in fields(image, 2)}


def pull(reference: str, timeout: float, login: tuple[str, str] | None = None) -> bool:
    message = _field(1, _field(1, reference.encode()))
    if login:
        message += _field(2, _field(1, login[0].encode()) + _field(2, login[1].encode()))
    try:
        _call("ImageService/PullImage", message, timeout)
    except Failed:
        return False
    return True


def remove(image: str) -> None:
    _call("ImageService/RemoveImage", _field(1, _field(1, image.encode())), 300)


def sandboxes() -> list[str]:
    return [fields(one, 1)[0].decode() for one in fields(_ask("RuntimeService/ListPodSandbox"), 1)]


def containers() -> dict[str, tuple[str, str]]:
    """Each id's name, and its sandbox's id."""
    listed = fields(_ask("RuntimeService/ListContainers"), 1)
    return {
        fields(one, 1)[0].decode(): (fields(fields(one, 3)[0], 1)[0].decode(), fields(one, 2)[0].decode())
        for one in listed
    }


def static_containers(only_running: bool = False) -> dict[str, str]:
    """Each id's name, of the containers of static pods in kube-system. Such a pod has a hash in place of a UUID."""
    found = {}
    for one in fields(_ask("RuntimeService/ListContainers", _only_running() if only_running else b""), 1):
        labels = {b"".join(fields(pair, 1)): b"".join(fields(pair, 2)) for pair in fields(one, 8)}
        if labels.get(b"io.kubernetes.pod.namespace") == b"kube-system" and b"-" not in labels.get(
            b"io.kubernetes.pod.uid", b"-"
        ):
            found[fields(one, 1)[0].decode()] = fields(fields(one, 3)[0], 1)[0].decode()
    return found


def stop_container(id: str) -> None:
    """It gets 20 seconds to end by itself. One that is gone already counts as stopped."""
    try:
        _call("RuntimeService/StopContainer", _field(1, id.encode()) + b"\x10\x14", 120)
    except Failed as error:
        if error.status != _NOT_FOUND:
            raise


def stop_sandbox(id: str) -> None:
    _call("RuntimeService/StopPodSandbox", _field(1, id.encode()), 60)


def remove_sandbox(id: str) -> None:
    stop_sandbox(id)
    _call("RuntimeService/RemovePodSandbox", _field(1, id.encode()), 60)
