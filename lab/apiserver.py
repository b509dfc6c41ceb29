"""A real etcd and kube-apiserver as plain processes, for work that needs no node.

`python -m lab.apiserver FOLDER` serves the hub's address until it is ended.
"""

import contextlib
import json
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from lab import programs
from lab.cache import LabError, sh
from lab.network import HUB
from lab.oci import free_port


@contextlib.contextmanager
def _running(log: Path, *command: str | Path) -> Iterator[None]:
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield
        finally:
            process.kill()


def _kubeconfig(server: str, token: str, authority: Path) -> str:
    cluster = {"server": server, "certificate-authority": authority.name}
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        }
    )


@contextlib.contextmanager
def api_server(minor: str, folder: Path, address: str = "127.0.0.1") -> Iterator[Path]:
    """Give the path of an admin's kubeconfig. It and its `apiserver.crt` are in `folder`."""
    binaries, token, port = programs.kubernetes(minor), secrets.token_hex(), free_port()
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    kubeconfig = folder / "kubeconfig"
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    sh("openssl", "genrsa", "-traditional", "-out", folder / "signing.key")
    kubeconfig.write_text(_kubeconfig(f"https://{address}:{port}", token, folder / "apiserver.crt"))
    etcd = [f"--listen-client-urls={store}", f"--advertise-client-urls={store}", f"--listen-peer-urls={peer}"]
    api = {
        "etcd-servers": store,
        "bind-address": address,
        "advertise-address": HUB,
        "secure-port": port,
        "cert-dir": folder,
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
        "allow-privileged": "true",
        "service-cluster-ip-range": "10.96.0.0/12",
        "service-account-issuer": "lab",
        "service-account-key-file": folder / "signing.key",
        "service-account-signing-key-file": folder / "signing.key",
    }
    ready: list[str | Path] = [binaries / "kubectl", f"--kubeconfig={kubeconfig}", "get", "--raw", "/readyz"]
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as data,
        _running(folder / "etcd.log", programs.etcd(), f"--data-dir={data}", *etcd),
        _running(
            folder / "api.log", binaries / "kube-apiserver", *(f"--{name}={value}" for name, value in api.items())
        ),
    ):
        deadline = time.monotonic() + 120
        while subprocess.run(ready, capture_output=True).returncode:
            if time.monotonic() > deadline:
                raise LabError(f"the API server did not start:\n{(folder / 'api.log').read_text()[-2000:]}")
            time.sleep(0.5)
        yield kubeconfig


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with api_server("1.34", Path(sys.argv[1]), HUB):
        print("ready", flush=True)
        signal.pause()
