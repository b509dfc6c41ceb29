"""The hub: a network namespace with no route out, which plays every registry, mirror and name server."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from lab import manifests, programs, repositories, rpms, shim, tokens, vendors
from lab.cache import CHECKOUT, LabError, sh
from lab.images import images
from lab.keys import keys
from lab.network import (
    FILE_HOSTS,
    HUB,
    HUB_REGISTRY,
    HUB_TOKENS,
    NAMESPACE,
    REGISTRY_HOSTS,
    REGISTRY_LOGIN,
    RUN,
    SWR,
    TOKEN_HOSTS,
    TOKEN_SERVER,
    inside,
)
from lab.programs import SERVED
from lab.registry import registry_command

STORE = RUN / "registry"
#: The registry behind SWR's name, which only the hub itself reaches.
BEHIND_SWR = "127.0.0.1:5002"
#: Upstream's oldest minor that has not ended. Of it the lab serves only the key.
MAINTAINED = "1.35"


def ip(arguments: str) -> None:
    sh("ip", "-n", NAMESPACE, *arguments.split())


def spawn(name: str, *command: str | Path) -> None:
    """Start a process on the lab's network that outlives this one, and keep its id."""
    with (RUN / f"{name}.log").open("w") as log:
        process = subprocess.Popen(
            inside(*command), cwd=CHECKOUT, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    (RUN / f"{name}.pid").write_text(str(process.pid))


def running() -> bool:
    return Path("/run/netns", NAMESPACE).exists()


def _kubernetes_sources() -> dict[str, Path]:
    """The public repositories and the site's mirror, `k8s/`. An ended minor keeps its expired copy of the key.

    The site has put the renewed copy in its newest minor.
    """
    links = dict.fromkeys(["kubernetes/apt", "k8s/v1.23/deb"], repositories.kubernetes("1.23"))
    for root in ("k8s", "core:/stable:", "kubernetes-new/core/stable"):
        for minor in SERVED.keys() - {"1.23"}:
            folder = f"{root}/v{minor}/deb"
            links |= {f"{folder}/{file.name}": file for file in repositories.kubernetes(minor).iterdir()}
            links[f"{folder}/Release.key"] = keys() / "Expired.key"
        renewed = max(SERVED) if root == "k8s" else MAINTAINED
        links[f"{root}/v{renewed}/deb/Release.key"] = keys() / "Release.key"
    return links


def publish(root: Path) -> Path:
    """Lay out the file server's folder as the real sources are laid out."""
    links = {"debian": repositories.debian(), **_kubernetes_sources()}
    downloads = {f"raw.githubusercontent.com/{path}": file for path, file in manifests.on_github().items()}
    downloads["nvidia.github.io/libnvidia-container"] = vendors.toolkit()
    downloads["gitcode.com/Ascend/mind-cluster/releases/download/v26.1.0"] = vendors.ascend()
    # Each is served as its own host serves it, and as a mirror does.
    links |= downloads | {name.partition("/")[2]: target for name, target in downloads.items()}
    links |= {"ascend": vendors.ascend(), "hardware.tar": vendors.equipment()}
    links |= {"k8s/v1.34/rpm": rpms.repositories() / "kubernetes", "rpm": rpms.repositories() / "system"}
    links["cri-dockerd.tgz"] = shim.release()
    for name, target in links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    return root


def start() -> None:
    (RUN / "resolv.conf").write_text(f"nameserver {HUB}\n")
    (RUN / "ssh_config").write_text(f"UserKnownHostsFile {RUN}/known_hosts\n")
    sh("ip", "netns", "add", NAMESPACE)
    for arguments in ("link set lo up", "link add hub address 02:00:00:00:00:01 type bridge", "link set hub up"):
        ip(arguments)
    for own in (HUB, HUB_REGISTRY, HUB_TOKENS):
        ip(f"address add {own}/24 dev hub")

    records = [f"--host-record={host},{HUB}" for host in FILE_HOSTS]
    records += [f"--host-record={host},{HUB_REGISTRY}" for host in REGISTRY_HOSTS]
    records += [f"--host-record={host},{HUB_TOKENS}" for host in TOKEN_HOSTS]
    closed = ["--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/#/", "--pid-file="]
    spawn("dns", "dnsmasq", "--keep-in-foreground", *closed, *records)

    certificate, key = keys() / "hub.crt", keys() / "hub.key"
    spawn("files", sys.executable, "-m", "lab.fileserver", publish(RUN / "files"), certificate, key)
    # A copy, which a test may push to or take a tag from.
    sh("cp", "-al", images(), STORE)
    spawn("registry", *registry_command(RUN / "registry.json", STORE, {"addr": ":5000"}))
    tls = {"tls": {"certificate": str(certificate), "key": str(key)}}
    public = tokens.settings(f"https://{TOKEN_SERVER}{tokens.PATH}", "registry.docker.io", keys())
    secure = {"addr": f"{HUB_REGISTRY}:443", **tls}
    spawn("registry-tls", *registry_command(RUN / "registry-tls.json", STORE, secure, token=public))
    huawei = tokens.settings(f"https://{SWR}{tokens.SWR_PATH}", "dockyard", keys())
    spawn("registry-swr", *registry_command(RUN / "registry-swr.json", STORE, {"addr": BEHIND_SWR}, token=huawei))
    spawn("tokens", sys.executable, "-m", "lab.tokens", keys(), BEHIND_SWR)
    spawn("registry-private", *registry_command(RUN / "private.json", STORE, {"addr": ":5001", **tls}, REGISTRY_LOGIN))
    proxy("proxy", 3128)


def proxy(name: str, port: int, settings: str = "") -> None:
    (RUN / f"{name}.conf").write_text(f"Port {port}\nListen {HUB}\nTimeout 600\nLogLevel Connect\n{settings}")
    spawn(name, *programs.tinyproxy(), "-d", "-c", RUN / f"{name}.conf")


def stop_sources() -> None:
    """Everything but the name server."""
    for name in ("files", "registry", "registry-tls", "registry-swr", "tokens", "registry-private", "proxy"):
        os.kill(int((RUN / f"{name}.pid").read_text()), signal.SIGKILL)


def stop() -> None:
    """End everything on the lab's network. Only the lab starts processes there, so this works after a crash too."""
    if not running():
        return
    for _ in range(300):
        processes = set(map(int, sh("ip", "netns", "pids", NAMESPACE).split())) - {os.getpid()}
        if not processes:
            sh("ip", "netns", "delete", NAMESPACE)
            return
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        time.sleep(0.1)
    raise LabError(f"processes {sorted(processes)} would not end")
