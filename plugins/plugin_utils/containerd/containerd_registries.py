"""Decides containerd's settings for mirrors and insecure registries, in config.toml or in hosts.toml files."""

import re

from ...module_utils.core import owned
from ...module_utils.linux import daemon
from ...module_utils.runtime import containerd
from ...module_utils.runtime.containerd import Endpoint, Settings, State
from .containerd_layout import File, imported, parse, recorded

#: Matches the place just before each `[host.…]` table.
_HEADING = re.compile(r"""(?m)^(?=[ \t]*\[\s*host\s*\.)""")


def _endpoints(want: Settings) -> dict[str, list[Endpoint]]:
    """Return each registry's endpoints, in the order in which containerd should try them."""
    endpoints = {registry: containerd.insecure_endpoints(registry) for registry in want["insecure"]}
    mirrors = containerd.mirror_endpoints(want["mirrors"], want["insecure"])
    return {**endpoints, "docker.io": mirrors + endpoints.get("docker.io", [])}


def _in_older_tables(table: list[str], want: Settings) -> list[owned.Setting]:
    """Return our settings for the older tables `mirrors` and `configs` in config.toml."""
    settings: list[owned.Setting] = []
    for registry, endpoints in _endpoints(want).items():
        key = [*table, "mirrors", registry, "endpoint"]
        settings += [{"path": key, "item": endpoint.url, "ahead_of": daemon.DOCKER_HUB} for endpoint in endpoints]
    for registry in want["insecure"]:
        settings.append({"path": [*table, "configs", registry, "tls", "insecure_skip_verify"], "value": True})
    return settings


def _in_hosts_file(state: State, path: str, endpoints: list[Endpoint]) -> list[owned.Setting]:
    """Return our settings for one registry's hosts.toml."""
    document = parse(path, state["hosts"].get(path))
    our_keys = [entry["path"] for entry in recorded(state, path)]
    settings: list[owned.Setting] = []
    for url, skip_verify in endpoints:
        table = owned.lookup(document, ["host", url], None)
        key = ["host", url, "capabilities"]
        # The operator's own entry stays as it is: one that lists no capabilities has them all.
        if table is None or key in our_keys:
            settings.append({"path": key, "value": (table or {}).get("capabilities", ["pull", "resolve"])})
        if skip_verify:
            settings.append({"path": ["host", url, "skip_verify"], "value": True})
    return settings


def _has_older_tables(file: File) -> bool:
    registry = file.table(file.layout.registry)
    return bool(registry.get("mirrors")) or any("tls" in host for host in registry.get("configs", {}).values())


def settings(state: State, want: Settings, main: File) -> tuple[list[owned.Setting], dict[str, list[owned.Setting]]]:
    """Return our settings for config.toml, and those for each hosts.toml by path."""
    merged_in = imported(state) if state["version"] >= [2] else []
    # containerd refuses hosts.toml files beside the older tables, so where those are in use we use them too.
    if any(map(_has_older_tables, [main, *merged_in])):
        return _in_older_tables(main.layout.registry, want), {}
    key = [*main.layout.registry, "config_path"]
    folders = owned.lookup(main.config, key, "") or containerd.HOSTS_FOLDER
    first_folder = folders.partition(":")[0]
    hosts = {}
    for registry, endpoints in _endpoints(want).items():
        if endpoints:
            path = f"{first_folder}/{registry}/hosts.toml"
            hosts[path] = _in_hosts_file(state, path, endpoints)
    replaced_the_operators = any(entry["path"] == key and entry.get("earlier") for entry in recorded(state, main.path))
    if replaced_the_operators and not hosts:
        return [], {}
    # From 2.1 a pull can take a list of folders for one name, and then reads no hosts.toml. 2.2 generates such a list.
    needs_one_folder = hosts and state["version"] >= [2, 1]
    return [{"path": key, "value": first_folder if needs_one_folder else folders}], hosts


def with_the_hub_last(path: str, text: str, mirrors: list[str]) -> str:
    """Move Docker Hub's own table in a hosts.toml behind our mirrors. containerd tries them in the file's order."""
    before = parse(path, text).unwrap()
    urls = list(before.get("host", {}))
    hubs = [url for url in urls if re.fullmatch(daemon.DOCKER_HUB, url) and url not in mirrors]
    behind_the_hub = urls[urls.index(hubs[0]) :] if hubs else []
    if not any(url in mirrors for url in behind_the_hub):
        return text

    def is_the_hubs(table: str) -> bool:
        return any(re.match(rf""".*["']{re.escape(hub)}["']""", table) for hub in hubs)

    top, *tables = _HEADING.split(text if text.endswith("\n") else f"{text}\n")
    moved = "".join([top, *sorted(tables, key=is_the_hubs)])
    return moved if parse(path, moved).unwrap() == before else text
