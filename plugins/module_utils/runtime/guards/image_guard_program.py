"""Relays kubelet's calls to Docker, and lets it delete only the images that it pulled itself.

kubelet deletes every image that no pod uses before it evicts a pod for disk space, and Docker has one store for all.
This file is installed alone as a service, so it imports nothing of ours and runs on the system's own Python, 3.6 too.
"""

import contextlib
import http.client
import json
import os
import re
import socket
import socketserver
import sys
import threading
from typing import Any, Callable, Dict, List, Optional, Set
from urllib.parse import parse_qs, quote, unquote, urlsplit

_BLOCK = 1 << 16
#: Docker's last words for a pull that brought an image or a tag. One that fails may still have the status 200.
_DOWNLOADED = b"Status: Downloaded newer image"
_IMAGES = re.compile(r"(?:/v[\d.]+)?/images/(.+)")


class Docker:
    """The daemon, with the record of each image that kubelet pulled and of the tags that it gave it."""

    def __init__(self, address: str, record: str) -> None:
        self.address, self.record, self.lock = address, record, threading.Lock()

    def connect(self) -> socket.socket:
        link = socket.socket(socket.AF_UNIX)
        try:
            link.connect(self.address)
        except OSError:
            link.close()
            raise
        return link

    def get(self, path: str) -> Any:
        """Docker's answer, or None for "not found"."""
        with contextlib.closing(http.client.HTTPConnection("docker")) as call:
            call.sock = self.connect()
            call.request("GET", path)
            reply = call.getresponse()
            if reply.status not in (200, 404):
                raise OSError(f"Docker answered {reply.status} for {path}")
            return json.load(reply) if reply.status == 200 else None

    def image(self, name: str) -> Any:
        return self.get(f"/images/{quote(name, safe='/:@')}/json")

    def tags_by_id(self) -> Dict[str, Set[str]]:
        return {image["Id"]: set(image["RepoTags"] or []) for image in self.get("/images/json?all=1")}

    def pulled(self) -> Dict[str, List[str]]:
        """Without a readable record, no image counts as kubelet's."""
        try:
            with open(self.record) as file:
                return dict(json.load(file)["images"])
        except (OSError, ValueError, LookupError, TypeError):
            return {}

    def note_pull(self, name: str, before: Dict[str, Set[str]]) -> None:
        """Record an image as kubelet's, unless it was someone else's `before` the pull."""
        with self.lock:
            image, present = self.image(name), self.tags_by_id()
            pulled = {id: tags for id, tags in self.pulled().items() if id in present}
            if not image or (image["Id"] in before and image["Id"] not in pulled):
                return
            added = set(image["RepoTags"] or []) - before.get(image["Id"], set())
            pulled[image["Id"]] = sorted(added.union(pulled.get(image["Id"], [])))
            self._save(pulled)

    def note_deletion(self) -> None:
        """Forget the images that have gone, since whoever brings one back may be someone else."""
        with self.lock:
            present = self.tags_by_id()
            self._save({id: tags for id, tags in self.pulled().items() if id in present})

    def _save(self, pulled: Dict[str, List[str]]) -> None:
        with open(f"{self.record}.new", "w") as file:
            json.dump({"format": 1, "images": pulled}, file)
        os.replace(f"{self.record}.new", self.record)

    def is_kubelets(self, image: Dict[str, Any]) -> bool:
        """One that somebody has tagged since is theirs too."""
        tags = self.pulled().get(image["Id"])
        return tags is not None and set(image["RepoTags"] or []) <= set(tags)


def _pulled_name(query: str) -> str:
    """Docker's client sends a digest in the place of the tag."""
    given = {key: values[0] for key, values in parse_qs(query).items()}
    name, tag = given.get("fromImage", ""), given.get("tag", "")
    return f"{name}{'@' if ':' in tag else ':'}{tag}" if tag else name


def _one_call_only(head: bytes) -> bytes:
    """Make Docker end the connection after this call, so that every call is seen. An upgraded one ends by itself."""
    if re.search(rb"(?im)^upgrade:", head):
        return head
    return re.sub(rb"(?i)\r\nconnection:[^\r]*", b"", head) + b"\r\nConnection: close"


def _copy(source: socket.socket, target: socket.socket) -> bytes:
    """Return the end of what was copied."""
    tail = b""
    with contextlib.suppress(OSError):
        for block in iter(lambda: source.recv(_BLOCK), b""):
            tail = (tail + block[-4096:])[-4096:]
            target.sendall(block)
    return tail


def _send(client: socket.socket, docker: socket.socket) -> None:
    """Pass on what the client sends, and then its end: that is how a command's input ends, and a call is cancelled."""
    _copy(client, docker)
    with contextlib.suppress(OSError):
        docker.shutdown(socket.SHUT_WR)


class Call(socketserver.BaseRequestHandler):
    server: "Guard"

    def handle(self) -> None:
        received = b""
        try:
            while b"\r\n\r\n" not in received:
                block = self.request.recv(_BLOCK)
                if not block:
                    return
                received += block
            head, _, body = received.partition(b"\r\n\r\n")
            self.decide(head, body)
        except (OSError, http.client.HTTPException) as error:
            self.answer("502 Bad Gateway", f"provision's image guard got no answer from Docker: {error}")

    def decide(self, head: bytes, body: bytes) -> None:
        method, target = head.decode("latin-1").split(" ")[:2]
        url, docker = urlsplit(target), self.server.docker
        found = _IMAGES.fullmatch(unquote(url.path))
        name = found.group(1) if found else ""
        if name and method == "DELETE":
            image = docker.image(name)
            if not image:
                self.answer("404 Not Found", f"No such image: {name}")
            elif docker.is_kubelets(image):
                self.relay(head, body, lambda _: docker.note_deletion())
            else:
                self.answer("409 Conflict", f"provision keeps {name}, which is not kubelet's alone")
        elif name == "create" and method == "POST":
            before, name = docker.tags_by_id(), _pulled_name(url.query)
            self.relay(head, body, lambda tail: docker.note_pull(name, before) if _DOWNLOADED in tail else None)
        else:
            self.relay(head, body)

    def relay(self, head: bytes, body: bytes, note: Callable[[bytes], None] = lambda _: None) -> None:
        with self.server.docker.connect() as docker:
            docker.sendall(_one_call_only(head) + b"\r\n\r\n" + body)
            sending = threading.Thread(target=_send, args=(self.request, docker), daemon=True)
            sending.start()
            tail = _copy(docker, self.request)
            # On a full disk a pull still counts. Its image is then kept like anyone else's.
            with contextlib.suppress(OSError, http.client.HTTPException):
                note(tail)
            for link in (self.request, docker):
                with contextlib.suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)
            sending.join()

    def answer(self, status: str, message: str) -> None:
        body = json.dumps({"message": message})
        headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
        with contextlib.suppress(OSError):
            self.request.sendall(f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}".encode())


class Guard(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    # A Go client fails at once when the queue of a Unix socket is full.
    request_queue_size = 4096

    def __init__(self, address: str, docker: Docker) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(address)
        super().__init__(address, Call)
        self.docker = docker


def _tell_systemd(address: Optional[str]) -> None:
    if address:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.sendto(b"READY=1", re.sub("^@", "\0", address))


def main(address: str, docker: str, record: str) -> None:
    # Whoever reaches Docker is root.
    os.umask(0o077)
    os.makedirs(os.path.dirname(record), exist_ok=True)
    guard = Guard(address, Docker(docker, record))
    _tell_systemd(os.environ.get("NOTIFY_SOCKET"))
    guard.serve_forever(poll_interval=3600)


if __name__ == "__main__":
    main(*sys.argv[1:])
