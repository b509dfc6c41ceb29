"""Decides containerd's settings for mirrors and insecure registries, in config.toml or in hosts.toml files."""

import functools
import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from ...module_utils.core import owned
from ...module_utils.linux import daemon
from ...module_utils.net.registry import DOCKER_HUB, Mirrors
from ...module_utils.runtime import containerd
from ...module_utils.runtime.containerd import Endpoint, Settings, State
from .containerd_layout import File, imported, invalid, keys_of, recorded

#: Matches the place just before each `[host.…]` table.
_HEADING = re.compile(r"""(?m)^(?=[ \t]*\[\s*host\s*\.)""")


def _mirrors(want: Settings) -> Mirrors:
    return {**(want.get("other_mirrors") or {}), DOCKER_HUB: want["mirrors"]}


def _own_address(registry: str) -> str:
    """Return a pattern for a registry's own address among its mirrors, which leaves those after it as fallbacks."""
    return daemon.DOCKER_HUB if registry == DOCKER_HUB else rf"(https?://)?{re.escape(registry)}(:443)?(/v2)?/?"


@functools.lru_cache(maxsize=256)
def _registry_of(path: str) -> str:
    """Return the registry that a hosts.toml is for. Its folder may spell a port as _5000_."""
    return re.sub(r"_(\d+)_$", r":\1", PurePosixPath(path).parent.name)


def title_of(path: str) -> str:
    """Name the registry that a hosts.toml is for, in a change's summary."""
    return "Docker Hub" if _registry_of(path) == DOCKER_HUB else _registry_of(path)


def _endpoints(want: Settings) -> dict[str, list[Endpoint]]:
    """Return each registry's endpoints, in the order in which containerd should try them."""
    endpoints = {registry: containerd.insecure_endpoints(registry) for registry in want["insecure"]}
    for registry, urls in _mirrors(want).items():
        endpoints[registry] = containerd.mirror_endpoints(urls, want["insecure"]) + endpoints.get(registry, [])
    return endpoints


def _as_an_older_endpoint(registry: str, url: str) -> str:
    """Spell a mirror for the table `mirrors`, where containerd adds /v2 only to a URL with no path.

    Those of Docker Hub stay as they are given, since nodes have them so.
    """
    path = urlsplit(url).path
    return f"{url}/v2" if path and "v2" not in path.split("/") and registry != DOCKER_HUB else url


def _in_older_tables(table: list[str], want: Settings) -> list[owned.Setting]:
    """Return our settings for the older tables `mirrors` and `configs` in config.toml."""
    settings: list[owned.Setting] = []
    for registry, endpoints in _endpoints(want).items():
        key, last = [*table, "mirrors", registry, "endpoint"], _own_address(registry)
        urls = [_as_an_older_endpoint(registry, endpoint.url) for endpoint in endpoints]
        settings += [{"path": key, "item": url, "ahead_of": last} for url in urls]
    for registry in want["insecure"]:
        settings.append({"path": [*table, "configs", registry, "tls", "insecure_skip_verify"], "value": True})
    return settings


def _hosts_path(state: State, folder: str, registry: str) -> str:
    """Return a registry's hosts.toml. Of the two spellings of a port, containerd looks first for _5000_."""
    usual, preferred = (f"{folder}/{name}" for name in (registry, re.sub(r":(\d+)$", r"_\1_", registry)))
    in_use = any(path.startswith(f"{preferred}/") for path in [*state["hosts"], *state.get("certificates", [])])
    return f"{preferred if in_use and not recorded(state, f'{usual}/hosts.toml') else usual}/hosts.toml"


def _certificates(state: State, path: str) -> list[owned.Setting]:
    """Return the settings that keep a registry's certificates in use, in a hosts.toml that we make beside them."""
    our_keys = [entry["path"] for entry in recorded(state, path)]
    beside = [
        file for file in state.get("certificates", []) if PurePosixPath(file).parent == PurePosixPath(path).parent
    ]
    keys = {file: f"{file.removesuffix('.cert')}.key" for file in beside if file.endswith(".cert")}
    values = {
        "ca": [file for file in beside if file.endswith(".crt")],
        "client": [[file, key if key in beside else ""] for file, key in keys.items()],
    }
    is_new = not state["hosts"].get(path)
    return [{"path": [key], "value": value} for key, value in values.items() if value and (is_new or [key] in our_keys)]


def _in_hosts_file(state: State, path: str, endpoints: list[Endpoint]) -> list[owned.Setting]:
    """Return our settings for one registry's hosts.toml."""
    document = keys_of(path, state["hosts"].get(path))
    our_keys = [entry["path"] for entry in recorded(state, path)]
    settings = _certificates(state, path)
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
            path = _hosts_path(state, first_folder, registry)
            hosts[path] = _in_hosts_file(state, path, endpoints)
    replaced_the_operators = any(entry["path"] == key and entry.get("earlier") for entry in recorded(state, main.path))
    if replaced_the_operators and not hosts:
        return [], {}
    # From 2.1 a pull can take a list of folders for one name, and then reads no hosts.toml. 2.2 generates such a list.
    needs_one_folder = hosts and state["version"] >= [2, 1]
    return [{"path": key, "value": first_folder if needs_one_folder else folders}], hosts


def _has_recorded(state: State, registry: str, url: str) -> bool:
    in_older_table = ["mirrors", registry, "endpoint"], _as_an_older_endpoint(registry, url)
    return any(
        (entry["path"][-3:], entry.get("item")) == in_older_table
        or (entry["path"][:2] == ["host", url] and _registry_of(path) == registry)
        for path, entries in state["record"].get("owned", {}).items()
        for entry in entries
    )


def has_mirror(state: State, registry: str, url: str) -> bool:
    """Tell whether containerd's files name a mirror of a registry, or did when we last wrote them."""
    if _has_recorded(state, registry, url):
        return True
    main = File.read(state["path"], state["text"])
    hosts = {path: text for path, text in state["hosts"].items() if _registry_of(path) == registry}
    try:
        listed = owned.lookup(main.config, [*main.layout.registry, "mirrors", registry, "endpoint"], [])
        is_in_a_hosts_file = any(url in keys_of(path, text).get("host", {}) for path, text in hosts.items())
        return is_in_a_hosts_file or _as_an_older_endpoint(registry, url) in listed
    except (owned.WrongType, AttributeError, TypeError) as error:
        raise invalid(main.path, error) from error


def with_the_registry_last(path: str, text: str, want: Settings) -> str:
    """Move a registry's own tables in its hosts.toml behind our mirrors. containerd tries them in the file's order."""
    registry = _registry_of(path)
    before, mirrors = keys_of(path, text), _mirrors(want).get(registry, [])
    urls = list(before.get("host", {}))
    its_own = [url for url in urls if re.fullmatch(_own_address(registry), url) and url not in mirrors]
    behind_its_own = urls[urls.index(its_own[0]) :] if its_own else []
    if not any(url in mirrors for url in behind_its_own):
        return text

    def is_its_own(table: str) -> bool:
        return any(re.match(rf""".*["']{re.escape(url)}["']""", table) for url in its_own)

    top, *tables = _HEADING.split(text if text.endswith("\n") else f"{text}\n")
    moved = "".join([top, *sorted(tables, key=is_its_own)])
    return moved if keys_of(path, moved) == before else text
