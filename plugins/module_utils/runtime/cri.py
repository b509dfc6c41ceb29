"""Asks containerd what kubelet would ask it, over the same gRPC socket.

This is how we look at a node, which has no crictl before we have installed anything. Changes go through `crictl.py`.
One call at a time needs little of HTTP/2: literal headers out, data frames in. A failed call raises, and its reason is
in containerd's log.

A containerd that is stopped, or has no CRI plugin, cannot list anything: ask `serves` first.
"""

from __future__ import annotations

import json
import re
import socket
import struct
import time
from typing import Any, Iterator, NamedTuple

from ..core import gaps
from ..core.change import Data, Problem

SOCKET = "/run/containerd/containerd.sock"
#: How long a question is repeated. Just after a start, the CRI plugin fails every call while it recovers its state.
PATIENCE_SECONDS = 15

# HTTP/2's kinds of frame, their flags, and one of its settings.
_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _GO_AWAY, _WINDOW = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_INITIAL_WINDOW_SIZE = struct.pack(">H", 4)
_LARGE_WINDOW = struct.pack(">I", 1 << 30)
_FRAME_HEAD_SIZE, _MESSAGE_HEAD_SIZE = 9, 5
#: The trailer grpc-status, with its name in plain or in Huffman's code. That code never shortens one or two digits.
_STATUS = re.compile(rb"(?:\x0bgrpc-status|\x88\x9a\xca\xc8\xb2\x12\x34\xda\x8f)(\x01\d|\x02\d\d)")
_UNIMPLEMENTED = 12
_LENGTH_DELIMITED = 2

# Requests, in protobuf's encoding. The numbers of all fields are those of `api.proto` in k8s.io/cri-api.
_VERBOSE = b"\x08\x01"
_ONLY_RUNNING_CONTAINERS = b"\x0a\x04\x12\x02\x08\x01"
_ONLY_READY_SANDBOXES = b"\x0a\x02\x12\x00"


class Container(NamedTuple):
    id: str
    name: str
    sandbox: str
    #: Whether it belongs to a static pod in kube-system.
    is_static: bool


class Failed(Problem):
    """A call gave no result. `status` is gRPC's, where containerd sent one."""

    def __init__(self, method: str, why: str, status: int | None = None) -> None:
        fix = "See `journalctl -u containerd`, then run the same command again."
        super().__init__("runtime-unresponsive", "A call to containerd failed.", f"{method}: {why}", fix)
        self.status = status


class NotServed(Failed):
    """Nothing listens on the socket, or containerd runs without that service. Its containers may be running still."""


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    length = len(payload).to_bytes(3, "big")
    return length + struct.pack(">BBI", kind, flags, stream) + payload


def _literal_header(name: str, value: str) -> bytes:
    return bytes([0, len(name)]) + name.encode() + bytes([len(value)]) + value.encode()


def _request(method: str, message: bytes) -> bytes:
    """Return all that a client sends to open a connection and make one call."""
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": method if method.startswith("/") else f"/runtime.v1.{method}",
        ":authority": "localhost",
        "content-type": "application/grpc",
        "te": "trailers",
    }
    header_block = b"".join(_literal_header(name, value) for name, value in headers.items())
    return (
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + _frame(_SETTINGS, 0, 0, _INITIAL_WINDOW_SIZE + _LARGE_WINDOW)
        + _frame(_WINDOW, 0, 0, _LARGE_WINDOW)
        + _frame(_HEADERS, _END_HEADERS, 1, header_block)
        + _frame(_DATA, _END_STREAM, 1, struct.pack(">BI", 0, len(message)) + message)
    )


def _refusal(method: str, trailers: bytes) -> Failed:
    """Make the error for a call that ended with no data."""
    match = _STATUS.search(trailers)
    status = int(match[1][1:]) if match else None
    error = NotServed if status == _UNIMPLEMENTED else Failed
    return error(method, f"gRPC status {status}", status)


def _exchange(method: str, message: bytes, timeout: float) -> bytes:
    """Send one request on a connection of its own, and read frames until the answer ends."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as frames:
        connection.settimeout(timeout)
        connection.connect(SOCKET)
        connection.sendall(_request(method, message))
        body = b""
        while True:
            head = frames.read(_FRAME_HEAD_SIZE)
            if len(head) < _FRAME_HEAD_SIZE or head[3] in (_RESET, _GO_AWAY):
                raise Failed(method, "it hung up")
            kind, flags = head[3], head[4]
            payload = frames.read(int.from_bytes(head[:3], "big"))
            if kind in (_SETTINGS, _PING) and not flags & _ACK:
                connection.sendall(_frame(kind, _ACK, 0, payload if kind == _PING else b""))
            elif kind == _DATA:
                body += payload
            elif kind == _HEADERS and flags & _END_STREAM:
                if not body:
                    raise _refusal(method, payload)
                return body[_MESSAGE_HEAD_SIZE:]


def _call(method: str, message: bytes = b"", timeout: float = 45) -> bytes:
    """Make one call, and turn each way in which the socket can fail into a problem."""
    if gaps.blind():
        raise NotServed(method, "it was not asked")
    try:
        return _exchange(method, message, timeout)
    except socket.timeout as error:
        fix = "See `journalctl -u containerd`."
        raise Problem("runtime-unresponsive", "containerd is running but does not answer.", method, fix) from error
    except (FileNotFoundError, ConnectionRefusedError) as error:
        raise NotServed(method, f"nothing listens on {SOCKET}") from error
    except OSError as error:
        raise Failed(method, str(error)) from error


def _ask(method: str, message: bytes = b"") -> bytes:
    """Make a call that changes nothing, and repeat it while containerd may be restarting."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    failure = None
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
    """Read one of protobuf's numbers. The end of the stream gives 0."""
    number = 0
    for shift, byte in enumerate(stream):
        number |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return number
    return 0


def fields(message: bytes, wanted: int) -> list[Any]:
    """Return every value of one field of a protobuf message. CRI uses only numbers and byte strings."""
    stream = iter(message)
    values = []
    for key in iter(lambda: _varint(stream), 0):
        number = _varint(stream)
        value = bytes(next(stream) for _index in range(number)) if key & 7 == _LENGTH_DELIMITED else number
        if key >> 3 == wanted:
            values.append(value)
    return values


def _text(message: bytes, number: int) -> str:
    """Return a field that is a string. Protobuf leaves out an empty one."""
    return b"".join(fields(message, number)).decode(errors="replace")


def _mapping(message: bytes, number: int) -> dict[str, str]:
    return {_text(pair, 1): _text(pair, 2) for pair in fields(message, number)}


def _field(number: int, value: bytes) -> bytes:
    """Encode a field that is a string or a message, of up to 16 KiB."""
    size = len(value)
    length = bytes([size]) if size < 0x80 else bytes([size & 0x7F | 0x80, size >> 7])
    return bytes([number << 3 | _LENGTH_DELIMITED]) + length + value


def serves() -> bool:
    """Tell whether containerd runs with its CRI plugin."""
    try:
        _ask("RuntimeService/Version")
    except NotServed:
        return False
    return True


def is_ready() -> bool:
    """Tell whether the CRI plugin answers now. It is for waiting on a start, during which calls fail."""
    try:
        _call("RuntimeService/Status")
    except Failed:
        return False
    return True


def config() -> Data | None:
    """Return the settings that the running CRI plugin holds, or None when none runs."""
    try:
        answer = _ask("RuntimeService/Status", _VERBOSE)
    except NotServed:
        return None
    loaded: Data = json.loads(_mapping(answer, 2)["config"])
    return loaded


def root() -> str | None:
    """Return the folder in which the running containerd keeps its images, if it tells."""
    folder: str | None = (config() or {}).get("containerdRootDir")
    return folder


def plugins() -> dict[str, str]:
    """Return each plugin that containerd tried to load, with the reason why it failed, if it did.

    There are none while containerd is not on its socket.
    """
    try:
        answer = _ask("/containerd.services.introspection.v1.Introspection/Plugins")
    except NotServed:
        return {}
    reasons = {}
    for plugin in fields(answer, 1):
        name = f"{_text(plugin, 1)}.{_text(plugin, 2)}"
        reasons[name] = "".join(_text(error, 2) for error in fields(plugin, 7))
    return reasons


def images() -> dict[str, str]:
    """Return the id of the image that each name stands for."""
    listed = fields(_ask("ImageService/ListImages"), 1)
    return {name.decode(): _text(image, 1) for image in listed for name in fields(image, 2)}


def sandboxes(only_ready: bool = False) -> list[str]:
    """Return the ids of the pods' sandboxes."""
    answer = _ask("RuntimeService/ListPodSandbox", _ONLY_READY_SANDBOXES if only_ready else b"")
    return [_text(sandbox, 1) for sandbox in fields(answer, 1)]


def _container(message: bytes) -> Container:
    metadata, labels = fields(message, 3)[0], _mapping(message, 8)
    # A static pod has a plain hash in place of a UUID.
    has_a_hash = "-" not in labels.get("io.kubernetes.pod.uid", "-")
    is_static = has_a_hash and labels.get("io.kubernetes.pod.namespace") == "kube-system"
    return Container(id=_text(message, 1), name=_text(metadata, 1), sandbox=_text(message, 2), is_static=is_static)


def list_containers(only_running: bool = False) -> list[Container]:
    answer = _ask("RuntimeService/ListContainers", _ONLY_RUNNING_CONTAINERS if only_running else b"")
    return [_container(message) for message in fields(answer, 1)]


def pull(reference: str, timeout: float, login: tuple[str, str] | None = None) -> bool:
    """Pull an image on a node that has no usable crictl, and tell whether that worked.

    It is the only call here that changes anything, because `ctr` cannot take its place: that pulls without the
    daemon's proxy and mirrors, and takes a login only on its command line.
    """
    message = _field(1, _field(1, reference.encode()))
    if login:
        user, password = login
        message += _field(2, _field(1, user.encode()) + _field(2, password.encode()))
    try:
        _call("ImageService/PullImage", message, timeout)
    except Failed:
        return False
    return True
