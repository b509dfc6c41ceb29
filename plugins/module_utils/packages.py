"""Pinned and held packages from a signed repository of their own, beside the node's other sources."""

from __future__ import annotations

import glob

from . import apt, files, proxy
from .change import PACKAGE_CHANGE, Change, Data, Problem
from .system import run
from .web import Web

KUBERNETES = ["kubelet", "kubeadm", "kubectl"]
SOURCE_FILE = "/etc/apt/sources.list.d/provision-kubernetes.list"
KEY_STEM = "/etc/apt/keyrings/provision-kubernetes"
FAULT = "package-repo-unusable"


def observe() -> Data:
    others = [path for path in glob.glob("/etc/apt/sources.list.d/*") if path.endswith((".list", ".sources"))]
    keys = glob.glob(f"{KEY_STEM}.*")
    return {
        "installed": apt.installed([*KUBERNETES, "cri-tools"]),
        "source": files.read(SOURCE_FILE),
        "key": keys[0] if keys else None,
        "other_sources": apt.listed_urls(["/etc/apt/sources.list", *(path for path in others if path != SOURCE_FILE)]),
    }


def _source_text(source: Data, key: str) -> str:
    return files.HEADER + apt.source_line(source, key)


def _source_changes(state: Data, source: Data | None) -> list[Change]:
    # apt refuses every source when one repository is listed twice with different keys.
    if source is None or source["url"].rstrip("/") in state["other_sources"]:
        return files.own_file(SOURCE_FILE, state["source"], None, "Kubernetes' package source") if source else []
    if state["key"] and state["source"] == _source_text(source, state["key"]):
        return []
    return [Change(SOURCE_FILE, "Add Kubernetes' package source and its key", f"+{source['url']}", step=("source",))]


def diff(state: Data, want: Data) -> list[Change]:
    installed, version = state["installed"], want["version"]
    other = [name for name in KUBERNETES if name in installed and not apt.pick([installed[name]["version"]], version)]
    missing = [name for name in [*KUBERNETES, "cri-tools"] if name not in installed]
    # A node that got the right packages elsewhere needs no source of ours.
    changes = _source_changes(state, want["source"]) if other or missing or state["source"] else []
    if other or missing:
        summary = f"Install {', '.join(other + missing)} for Kubernetes {version}"
        shown = "\n".join(f"-{name} {installed[name]['version']}\n+{name} {version}" for name in other)
        changes.append(
            Change("packages", summary, shown, [PACKAGE_CHANGE] if other else [], step=("install", other + missing))
        )
    loose = [name for name in KUBERNETES if name in other + missing or not installed[name]["held"]]
    if loose:
        changes.append(Change("packages", f"Hold {', '.join(loose)}", step=("hold", loose)))
    return changes


def key_suffix(key: bytes) -> str:
    """apt tells armoured keys from binary ones by the file's name."""
    return ".asc" if key.lstrip().startswith(b"-----") else ".gpg"


def _add_source(state: Data, want: Data) -> None:
    source = want["source"]
    try:
        key = Web(proxy.proxies(want)).get(source["key_url"])
    except OSError as error:
        fix = "Run `provision precheck`, which tests the package source."
        raise Problem(FAULT, f"Could not fetch the signing key {source['key_url']}.", str(error), fix) from error
    path = KEY_STEM + key_suffix(key)
    files.write(path, key.decode(errors="surrogateescape"), files.read(path))
    files.write(SOURCE_FILE, _source_text(source, path), files.read(SOURCE_FILE))
    if state["key"] not in (None, path):
        files.write(state["key"], None, files.read(state["key"]))


def _install(names: list[str], want: Data) -> None:
    proxies = proxy.proxies(want)
    warnings = apt.update(proxies)
    version = apt.pick(apt.offered("kubeadm"), want["version"])
    if not version:
        fix = "Set PACKAGE_MIRROR to a source that has it, or change K8S_VERSION."
        raise Problem(FAULT, f"No package source offers Kubernetes {want['version']}.", warnings, fix)
    pinned = [f"{name}={version}" if name in KUBERNETES else name for name in names]
    apt.install(pinned, proxies, "--allow-downgrades", "--allow-change-held-packages", warnings=warnings)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for action, *arguments in (change.step for change in changes):
        if action == "write":
            files.write(*arguments)
        elif action == "source":
            _add_source(state, want)
        elif action == "install":
            _install(arguments[0], want)
        else:
            run("apt-mark", "hold", *arguments[0])
