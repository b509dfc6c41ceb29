"""Gives containerd the mirrors, registries and proxy that the operator had given Docker.

The files count as the operator's from then on, and the containerd role merges env.conf's settings into them. They have
no templates, since only the node knows what goes into them.
"""

from __future__ import annotations

import glob
import json
import os
from typing import Dict

from ..core import files
from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.undo import Order, Removal, file_removals
from ..linux import proxy, systemd
from . import containerd, docker, docker_settings, docker_types

ENVIRONMENT = "/etc/containerd/from-docker.env"
DROP_IN = "/etc/systemd/system/containerd.service.d/from-docker.conf"
_HEADER = "# Carried over from Docker by `provision upgrade`.\n"
_CERTIFICATES = "/etc/docker/certs.d"

#: The text of each file that containerd lacks, by path. Some are secret, so this never leaves the node.
State = Dict[str, str]


class Settings(BaseSettings):
    """What env.conf gives containerd, and therefore need not be carried over."""

    mirrors: list[str]
    insecure: list[str]
    has_proxy: bool


def _hosts_text(endpoints: list[containerd.Endpoint]) -> str:
    lines = []
    for endpoint in endpoints:
        lines += [f"[host.{json.dumps(endpoint.url)}]\n", 'capabilities = ["pull", "resolve"]\n']
        if endpoint.skip_verify:
            lines.append("skip_verify = true\n")
    return _HEADER + "".join(lines)


def registries(live: docker_types.Live, want: Settings) -> dict[str, str]:
    """Return the text of a hosts.toml for Docker's mirrors and for each of its insecure registries, by path."""
    # containerd has no form for a whole network of insecure registries.
    insecure = [host for host in live["insecure-registries"] if "/" not in host]
    endpoints = {host: containerd.insecure_endpoints(host) for host in insecure if host not in want["insecure"]}
    mirrors = [url for url in live["registry-mirrors"] if url not in want["mirrors"]]
    if mirrors:
        endpoints["docker.io"] = containerd.mirror_endpoints(mirrors, insecure)
    return {f"{containerd.HOSTS_FOLDER}/{host}/hosts.toml": _hosts_text(endpoints[host]) for host in endpoints}


def _proxy_files(state: docker.State) -> dict[str, str]:
    """Return the files that give containerd Docker's proxy, unless it has a proxy of its own."""
    variables = {name.upper(): value for name, value in proxy.operators_environment(state["service"]).items()}
    in_daemon_json = docker_settings.parse(state["path"], state["text"]).get("proxies") or {}
    variables.update({name.upper().replace("-", "_"): value for name, value in in_daemon_json.items()})
    carried = {name: variables[name] for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY") if variables.get(name)}
    docker_has_a_proxy = "HTTP_PROXY" in carried or "HTTPS_PROXY" in carried
    containerd_has_a_proxy = "HTTPS_PROXY" in map(str.upper, proxy.operators_environment(systemd.unit("containerd")))
    if containerd_has_a_proxy or not docker_has_a_proxy:
        return {}
    return {
        ENVIRONMENT: _HEADER + proxy.assignments(carried),
        DROP_IN: f"{_HEADER}[Service]\nEnvironmentFile={ENVIRONMENT}\n",
    }


def observe(want: Settings) -> State:
    state = docker.observe()
    texts = registries(state["live"], want) if state["live"] else {}
    for path in filter(os.path.isfile, glob.glob(f"{_CERTIFICATES}/*/*")):
        texts[path.replace(_CERTIFICATES, containerd.HOSTS_FOLDER, 1)] = files.read(path) or ""
    if not want["has_proxy"]:
        texts.update(_proxy_files(state))
    return {path: text for path, text in texts.items() if not os.path.exists(path)}


def diff(state: State, want: Settings) -> list[Change]:
    return [Change(path, "Carry this setting over from Docker") for path in state]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    for path, text in state.items():
        is_secret = path.endswith((".env", ".key"))
        files.write(path, text, None, 0o600 if is_secret else 0o644)


def undo(order: Order) -> list[Removal]:
    return file_removals([DROP_IN, ENVIRONMENT])
