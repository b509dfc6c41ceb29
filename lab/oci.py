"""Builds container images and stores them in a registry, with no container engine."""

import contextlib
import hashlib
import io
import json
import socket
import subprocess
import tarfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lab.cache import LabError
from lab.registry import registry_command

PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
MEDIA = "application/vnd.oci.image"


def layer(files: Mapping[str, Path | str]) -> bytes:
    """An uncompressed layer, which a node unpacks fastest. A Path is copied in; a string is a link's target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, source in files.items():
            if isinstance(source, Path):
                archive.add(source, name)
            else:
                link = tarfile.TarInfo(name)
                link.type, link.linkname = tarfile.SYMTYPE, source
                archive.addfile(link)
    return buffer.getvalue()


def wait_for_port(port: int) -> None:
    for _ in range(600):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise LabError(f"nothing came up on port {port}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Registry:
    def __init__(self, url: str) -> None:
        self._url = url
        self._holders: dict[str, str] = {}
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def _send(self, method: str, url: str, data: bytes = b"", media: str = "application/octet-stream") -> str:
        with self._opener.open(urllib.request.Request(url, data, {"Content-Type": media}, method=method)) as answer:
            return str(answer.headers["Location"])

    def _blob(self, repository: str, media: str, data: bytes) -> dict[str, object]:
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        uploads = f"{self._url}/v2/{repository}/blobs/uploads/"
        if digest in self._holders:
            self._send("POST", f"{uploads}?mount={digest}&from={self._holders[digest]}")
        else:
            self._send("PUT", f"{self._send('POST', uploads)}&digest={digest}", data)
            self._holders[digest] = repository
        return {"mediaType": f"{MEDIA}.{media}", "digest": digest, "size": len(data)}

    def push(self, names: Sequence[str], layers: Sequence[bytes], **config: object) -> None:
        """Store one image under each `repository:tag`."""
        for name in names:
            repository, tag = name.split(":")
            stored = [self._blob(repository, "layer.v1.tar", data) for data in layers]
            image = {
                "architecture": "amd64",
                "os": "linux",
                "config": {"Env": [PATH], **config},
                "rootfs": {"type": "layers", "diff_ids": [blob["digest"] for blob in stored]},
            }
            described = self._blob(repository, "config.v1+json", json.dumps(image).encode())
            media = f"{MEDIA}.manifest.v1+json"
            manifest = {"schemaVersion": 2, "mediaType": media, "config": described, "layers": stored}
            self._send("PUT", f"{self._url}/v2/{repository}/manifests/{tag}", json.dumps(manifest).encode(), media)


@contextlib.contextmanager
def filling(storage: Path) -> Iterator[Registry]:
    """Serve `storage` on loopback for as long as images are pushed to it."""
    port = free_port()
    command = registry_command(storage / "filling.json", storage, {"addr": f"127.0.0.1:{port}"})
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for_port(port)
            yield Registry(f"http://127.0.0.1:{port}")
        finally:
            server.terminate()
