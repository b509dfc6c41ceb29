"""Gives containerd the mirrors, registries and proxy that the operator had given Docker.

The files count as the operator's from then on, and the containerd role merges env.conf's settings into them.
"""

from __future__ import annotations

import glob
import json
import os

from ..core import files
from ..core.change import Change, Data
from ..core.undo import Order, Removal, file_removals
from ..linux import proxy, systemd
from . import containerd, docker, docker_settings

ENVIRONMENT = "/etc/containerd/from-docker.env"
DROP_IN = "/etc/systemd/system/containerd.service.d/from-docker.conf"
_HEADER, _CERTIFICATES = "# Carried over from Docker by `provision upgrade`.\n", "/etc/docker/certs.d"


def _hosts(endpoints: list[tuple[str, bool]]) -> str:
    return _HEADER + "".join(
        f'[host.{json.dumps(url)}]\ncapabilities = ["pull", "resolve"]\n' + "skip_verify = true\n" * unverified
        for url, unverified in endpoints
    )


def registries(live: Data, want: Data) -> dict[str, str]:
    """containerd has no form for a whole network of insecure registries."""
    insecure = [host for host in live["insecure-registries"] if "/" not in host]
    mirrors = [url for url in live["registry-mirrors"] if url not in want["mirrors"]]
    wanted = {host: [(f"https://{host}", True), (f"http://{host}", False)] for host in insecure}
    wanted = {host: one for host, one in wanted.items() if host not in want["insecure"]}
    if mirrors:
        wanted["docker.io"] = [(url, url.startswith("https:") and url.split("/")[2] in insecure) for url in mirrors]
    return {f"{containerd.HOSTS_FOLDER}/{host}/hosts.toml": _hosts(one) for host, one in wanted.items()}


def _proxy(state: Data) -> dict[str, str]:
    found = {name.upper(): value for name, value in proxy.theirs(state["service"]).items()}
    in_file = docker_settings.parse(state["path"], state["text"]).get("proxies") or {}
    found.update({name.upper().replace("-", "_"): value for name, value in in_file.items()})
    variables = {name: found[name] for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY") if found.get(name)}
    has_its_own = "HTTPS_PROXY" in map(str.upper, proxy.theirs(systemd.unit("containerd")))
    if has_its_own or not set(variables) - {"NO_PROXY"}:
        return {}
    return {
        ENVIRONMENT: _HEADER + proxy.assignments(variables),
        DROP_IN: f"{_HEADER}[Service]\nEnvironmentFile={ENVIRONMENT}\n",
    }


def observe(want: Data) -> Data:
    """The files that containerd lacks, with their texts. Some are secret, so this never leaves the node."""
    state = docker.observe()
    texts = registries(state["live"], want) if state["live"] else {}
    for path in filter(os.path.isfile, glob.glob(f"{_CERTIFICATES}/*/*")):
        texts[path.replace(_CERTIFICATES, containerd.HOSTS_FOLDER, 1)] = files.read(path) or ""
    texts.update({} if want["has_proxy"] else _proxy(state))
    return {path: text for path, text in texts.items() if not os.path.exists(path)}


def diff(state: Data, want: Data) -> list[Change]:
    return [Change(path, "Carry this setting over from Docker") for path in state]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for path, text in state.items():
        files.write(path, text, None, 0o600 if path.endswith((".env", ".key")) else 0o644)


def undo(order: Order) -> list[Removal]:
    return file_removals([DROP_IN, ENVIRONMENT])
