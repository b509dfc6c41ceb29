"""The guard's real program, started as its unit starts it, before a stand-in for Docker's API."""

import contextlib
import http.client
import http.server
import json
import re
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from provision.cluster.plugins.module_utils.core.system import wait_until
from provision.cluster.plugins.module_utils.runtime.guards import image_guard_program

#: What the stand-in's registry holds: each name's id.
REGISTRY = {"web:1": "sha256:aa", "web:latest": "sha256:aa", "model:1": "sha256:bb", "db@sha256:d1": "sha256:dd"}


class DockerStandIn(http.server.BaseHTTPRequestHandler):
    """Keeps connections open, as Docker does. `server.images` has each id's names."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close" if self.close_connection else "keep-alive")
        self.end_headers()
        self.wfile.write(body)

    def named(self):
        name = re.sub(r"^(/v[\d.]+)?/images/|/json$", "", unquote(urlsplit(self.path).path))
        name = name.removeprefix("docker.io/library/")
        return name, next((id for id, names in self.server.images.items() if name in (id, *names)), None)

    def described(self, id):
        return {"Id": id, "RepoTags": [name for name in self.server.images[id] if "@" not in name] or None}

    def do_GET(self):
        name, id = self.named()
        if self.server.is_failing:
            self.reply(500, {"message": "made to fail by the test"})
        elif name == "json":
            self.reply(200, list(map(self.described, self.server.images)))
        else:
            self.reply(*((200, self.described(id)) if id else (404, {"message": f"No such image: {name}"})))

    def do_DELETE(self):
        name, id = self.named()
        self.server.images[id] = [one for one in self.server.images[id] if name not in (one, id)]
        if not self.server.images[id]:
            del self.server.images[id]
        self.reply(200, [{"Untagged": name}])

    def do_POST(self):
        if self.headers["Upgrade"]:
            self.wfile.write(b"HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
            self.close_connection = True
            while block := self.rfile.read1():
                self.wfile.write(block)
            self.wfile.write(b"ended")
        elif "/images/create" in self.path:
            query = {key: value for key, (value,) in parse_qs(urlsplit(self.path).query).items()}
            name = f"{query['fromImage']}{'@' if ':' in query['tag'] else ':'}{query['tag']}"
            name = name.removeprefix("docker.io/library/")
            if name not in REGISTRY:
                # Someone loads the image while the pull waits in vain.
                self.server.images["sha256:ee"] = [name]
                self.reply(200, {"error": "dial tcp: i/o timeout"})
                return
            earlier = self.server.images.get(REGISTRY[name], [])
            self.server.images[REGISTRY[name]] = [*{*earlier, name}]
            result = "Image is up to date" if name in earlier else "Downloaded newer image"
            self.reply(200, {"status": f"Status: {result} for {name}"})
        else:
            self.reply(201, len(self.rfile.read(int(self.headers["Content-Length"]))))


class Node:
    def __init__(self, folder, docker):
        self.folder, self.docker, self.images = folder, docker, docker.images
        self.address, self.record = str(folder / "guard.sock"), folder / "state/pulled.json"

    def start(self):
        ready = self.folder / "notify"
        ready.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.bind(str(ready))
            systemd.settimeout(60)
            arguments = [image_guard_program.__file__, self.address, self.docker.server_address, self.record]
            self.process = subprocess.Popen([sys.executable, "-IS", *arguments], env={"NOTIFY_SOCKET": str(ready)})
            assert systemd.recv(99) == b"READY=1"

    def stop(self):
        self.process.kill()
        self.process.wait()

    def connect(self):
        link = socket.socket(socket.AF_UNIX)
        link.settimeout(60)
        link.connect(self.address)
        return link

    def call(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("docker")) as call:
            call.sock = self.connect()
            call.request(method, f"/v1.41{path}", body, {"Connection": "keep-alive"})
            reply = call.getresponse()
            assert reply.will_close, "a second call on this connection would not be looked at"
            return reply.status, json.load(reply)

    def pull(self, name, tag):
        """The guard has noted a pull by the time that it ends the connection."""
        with self.connect() as link, link.makefile("rb") as printed:
            link.sendall(f"POST /v1.41/images/create?fromImage={name}&tag={tag} HTTP/1.1\r\n\r\n".encode())
            assert printed.read().startswith(b"HTTP/1.1 200")

    def delete(self, name):
        return self.call("DELETE", f"/images/{name}")[0]


@pytest.fixture
def node():
    # A socket's path must be short.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/docker.sock", DockerStandIn) as docker,
    ):
        docker.images, docker.is_failing = {"sha256:bb": ["model:1", "team/model:best"]}, False
        threading.Thread(target=docker.serve_forever, args=(0.01,)).start()
        found = Node(Path(folder), docker)
        try:
            found.start()
            yield found
        finally:
            found.stop()
            docker.shutdown()


def test_an_image_that_is_loaded_during_a_pull_that_fails_is_not_kubelets(node):
    node.pull("offline", "1")
    assert node.delete("offline:1") == 409


def test_an_image_that_kubelet_deleted_and_someone_brought_back_is_theirs(node):
    node.pull("web", "1")
    with node.connect() as link, link.makefile("rb") as printed:
        link.sendall(b"DELETE /v1.41/images/web:1 HTTP/1.1\r\n\r\n")
        assert printed.read().startswith(b"HTTP/1.1 200")
    node.images["sha256:aa"] = ["web:1"]
    assert node.delete("web:1") == 409


@pytest.mark.parametrize("name", ["model:1", "team/model:best", "sha256:bb"])
def test_someone_elses_image_keeps_every_name(node, name):
    assert node.delete(name) == 409
    assert node.images == {"sha256:bb": ["model:1", "team/model:best"]}


def test_it_stays_theirs_when_a_pod_pulls_it_again(node):
    node.pull("model", "1")
    assert node.delete("model:1") == 409


def test_kubelet_deletes_what_it_pulled_also_after_a_restart(node):
    for name, tag in (("web", "1"), ("web", "latest"), ("db", "sha256%3Ad1")):
        node.pull(name, tag)
    node.stop()
    node.start()
    names = ("web:1", "web:latest", "sha256:aa", "db@sha256:d1")
    assert list(map(node.delete, names)) == [200, 200, 404, 200]
    assert list(node.images) == ["sha256:bb"]


def test_an_image_that_someone_has_tagged_since_stays(node):
    node.pull("web", "1")
    node.images["sha256:aa"].append("mine:1")
    node.pull("web", "latest")
    assert [node.delete("web:1"), node.delete("mine:1")] == [409, 409]


def test_nothing_is_deleted_on_a_guess(node):
    node.pull("web", "1")
    node.docker.is_failing = True
    assert node.delete("web:1") == 502
    node.docker.is_failing = False
    node.record.write_text("{")
    assert node.delete("web:1") == 409


def test_a_pull_works_when_its_record_cannot_be_written(node):
    node.record.parent.rmdir()
    node.pull("web", "1")
    assert node.delete("web:1") == 409


def test_a_large_body_arrives_whole(node):
    assert node.call("POST", "/containers/create", b"x" * 3_000_000) == (201, 3_000_000)


def test_a_commands_input_and_output_pass_both_ways_until_the_end(node):
    sent = b"DELETE /images/model:1 HTTP/1.1\r\n\r\n" * 100_000
    with node.connect() as link, link.makefile("rb") as printed:
        link.sendall(b"POST /v1.41/exec/1/start HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
        threading.Thread(target=lambda: (link.sendall(sent), link.shutdown(socket.SHUT_WR))).start()
        assert printed.read().partition(b"\r\n\r\n")[2] == sent + b"ended"


def test_only_root_reaches_the_socket(node):
    assert Path(node.address).stat().st_mode & 0o077 == 0


@pytest.mark.skipif(not shutil.which("docker"), reason="Docker's client is not installed")
def test_dockers_own_client_is_understood(node):
    def docker(*arguments):
        settings = {"DOCKER_API_VERSION": "1.44", "DOCKER_CONFIG": str(node.folder)}
        command = [shutil.which("docker"), f"--host=unix://{node.address}", *arguments]
        return subprocess.run(command, env=settings, capture_output=True, text=True, timeout=60)

    assert docker("pull", "web:1").returncode == 0
    assert wait_until(node.record.exists, 60, 0.01)
    assert "provision keeps model:1" in docker("rmi", "model:1", "web:1").stderr
    assert list(node.images) == ["sha256:bb"]
