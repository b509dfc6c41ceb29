import socket
import struct
import threading

import pytest

from provision.cluster.plugins.module_utils.runtime import cri, images, pod_containers
from tests.unit.node.states import refusal

MESSAGE = b"\x0a\x01a" + b"\x10\xac\x02" + b"\x0a\x00" + b"\x18\x00" + b"\x82\x01\xc8\x01" + bytes(200)


@pytest.mark.parametrize(("number", "values"), [(1, [b"a", b""]), (2, [300]), (3, [0]), (4, []), (16, [bytes(200)])])
def test_fields(number, values):
    assert cri.fields(MESSAGE, number) == values


@pytest.mark.parametrize("size", [0, 127, 128, 300])
def test_a_reference_of_any_length_reads_back(size):
    assert cri.fields(cri._field(1, b"x" * size), 1) == [b"x" * size]


def status(code):
    """The trailers of a call that failed, with their name coded as gRPC's Go server does."""
    trailer = bytes.fromhex("40889acac8b21234da8f") + bytes([len(str(code))]) + str(code).encode()
    return cri._frame(1, 5, 1, b"\x88" + trailer)


def result(message=b""):
    return cri._frame(0, 0, 1, struct.pack(">BI", 0, len(message)) + message) + status(0)


@pytest.fixture
def containerd(tmp_path, monkeypatch, tool):
    """Starts a stand-in, which gives one answer to each call and then stops listening."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cri, "SOCKET", "socket")
    monkeypatch.setattr(cri, "PATIENCE_SECONDS", 0)

    def serve(listener, answers):
        with listener:
            for answer in answers:
                with listener.accept()[0] as connection:
                    connection.recv(1 << 16)
                    connection.sendall(answer)

    def start(*answers):
        listener = socket.socket(socket.AF_UNIX)
        listener.bind("socket")
        listener.listen()
        threading.Thread(target=serve, args=(listener, answers), daemon=True).start()

    return start


@pytest.mark.parametrize("answer", [status(2), b""])
@pytest.mark.parametrize("look", [cri.config, cri.serves, cri.sandboxes, cri.list_containers, cri.images, cri.plugins])
def test_a_failed_call_is_not_an_empty_answer(containerd, look, answer):
    containerd(answer)
    assert refusal(look)["id"] == "runtime-unresponsive"


def test_a_containerd_that_is_stopped_or_has_no_cri_serves_nothing(containerd):
    assert (cri.serves(), cri.config(), pod_containers.count()) == (False, None, 0)
    assert "nothing listens" in refusal(cri.sandboxes)["evidence"]
    containerd(*[status(12)] * 3)
    assert (cri.serves(), cri.config(), images.observe()["failures"]) == (False, None, {})


def test_a_containerd_that_is_starting_is_asked_again(containerd, monkeypatch):
    monkeypatch.setattr(cri, "PATIENCE_SECONDS", 10)
    containerd(status(2), result(cri._field(1, cri._field(1, b"pod"))))
    assert cri.sandboxes() == ["pod"]


def test_a_containerd_that_dies_during_a_call_is_not_a_stopped_one(containerd, monkeypatch):
    monkeypatch.setattr(cri, "PATIENCE_SECONDS", 0.3)
    containerd(b"")
    assert "hung up" in refusal(cri.serves)["evidence"]


@pytest.mark.parametrize(("answer", "pulled"), [(result(), True), (status(2), False)])
def test_a_pull_without_crictl_tells_whether_it_worked(containerd, answer, pulled):
    containerd(answer)
    assert cri.pull("pause:3", 5, ("user", "password")) is pulled
