"""Decides containerd's settings for mirrors and insecure registries, in config.toml or in hosts.toml files."""

import re

from ...module_utils.core import owned
from ...module_utils.core.change import Data
from ...module_utils.linux import daemon
from ...module_utils.runtime import containerd
from .containerd_layout import Layout, imported, parse

_HEADING = re.compile(r"""(?m)^(?=[ \t]*\[\s*host\s*\.)""")


def _endpoints(want: Data) -> dict[str, list[tuple[str, bool]]]:
    """Each registry's endpoints, and whether to skip verification. As in Docker, insecure is HTTPS, then HTTP."""
    endpoints = {host: [(f"https://{host}", True), (f"http://{host}", False)] for host in want["insecure"]}
    mirrors = [(url, url.startswith("https:") and url.split("/")[2] in want["insecure"]) for url in want["mirrors"]]
    return {**endpoints, "docker.io": mirrors + endpoints.get("docker.io", [])}


def _inline_registries(registry: list[str], want: Data) -> list[Data]:
    """containerd refuses hosts.toml files beside the older tables, so where those are in use we use them too."""
    settings: list[Data] = []
    for host, endpoints in _endpoints(want).items():
        key = [*registry, "mirrors", host, "endpoint"]
        settings += [{"path": key, "item": url, "ahead_of": daemon.DOCKER_HUB} for url, _ in endpoints]
    unverified = [[*registry, "configs", host, "tls", "insecure_skip_verify"] for host in want["insecure"]]
    return settings + [{"path": path, "value": True} for path in unverified]


def _hosts_files(folder: str, want: Data, state: Data) -> dict[str, list[Data]]:
    wanted: dict[str, list[Data]] = {}
    for host, endpoints in _endpoints(want).items():
        path = f"{folder}/{host}/hosts.toml"
        ours = [entry["path"] for entry in state["record"].get("owned", {}).get(path, [])]
        for url, unverified in endpoints:
            key, settings = ["host", url, "capabilities"], wanted.setdefault(path, [])
            table = owned.lookup(parse(path, state["hosts"].get(path)), key[:-1], None)
            # The operator's own entry stays as it is: one that lists no capabilities has them all.
            if table is None or key in ours:
                settings.append({"path": key, "value": (table or {}).get("capabilities", ["pull", "resolve"])})
            if unverified:
                settings.append({"path": ["host", url, "skip_verify"], "value": True})
    return wanted


def _has_older_tables(config: Data, layout: Layout) -> bool:
    registry = owned.lookup(config, layout.registry, {})
    return bool(registry.get("mirrors")) or any("tls" in host for host in registry.get("configs", {}).values())


def settings(state: Data, want: Data, config: Data, layout: Layout) -> tuple[list[Data], dict[str, list[Data]]]:
    """Our settings for config.toml, and those for each hosts.toml."""
    merged = imported(state) if state["version"] >= [2] else []
    if _has_older_tables(config, layout) or any(_has_older_tables(file.config, file.layout) for file in merged):
        return _inline_registries(layout.registry, want), {}
    key = [*layout.registry, "config_path"]
    folders = owned.lookup(config, key, "") or containerd.HOSTS_FOLDER
    first = folders.split(":")[0]
    hosts = _hosts_files(first, want, state)
    record = state["record"].get("owned", {}).get(state["path"], [])
    if not hosts and any(entry["path"] == key and entry.get("earlier") for entry in record):
        return [], {}
    # From 2.1 a pull can take a list of folders for one name, and then reads no hosts.toml. 2.2 generates such a list.
    return [{"path": key, "value": first if hosts and state["version"] >= [2, 1] else folders}], hosts


def with_the_hub_last(path: str, text: str, mirrors: list[str]) -> str:
    """Move Docker Hub's own table in a hosts.toml behind our mirrors. containerd tries them in the file's order."""
    before = parse(path, text).unwrap()
    order = list(before.get("host", {}))
    hubs = [url for url in order if re.fullmatch(daemon.DOCKER_HUB, url) and url not in mirrors]
    if not hubs or not set(order[order.index(hubs[0]) :]) & set(mirrors):
        return text
    top, *tables = _HEADING.split(text if text.endswith("\n") else f"{text}\n")
    tables.sort(key=lambda table: any(re.match(rf""".*["']{re.escape(hub)}["']""", table) for hub in hubs))
    moved = "".join([top, *tables])
    return moved if parse(path, moved).unwrap() == before else text
