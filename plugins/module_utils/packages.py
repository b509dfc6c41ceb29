"""Pinned and held packages of Kubernetes."""

from __future__ import annotations

from . import apt, apt_source, proxy
from .apt_source import FAULT
from .change import PACKAGE_CHANGE, Change, Data, Problem
from .system import run

KUBERNETES = ["kubelet", "kubeadm", "kubectl"]
SOURCE = apt_source.Source("kubernetes", "Kubernetes'")


def observe() -> Data:
    return {"installed": apt.installed([*KUBERNETES, "cri-tools"]), **SOURCE.observe()}


def diff(state: Data, want: Data) -> list[Change]:
    installed, version = state["installed"], want["version"]
    other = [name for name in KUBERNETES if name in installed and not apt.pick([installed[name]["version"]], version)]
    missing = [name for name in [*KUBERNETES, "cri-tools"] if name not in installed]
    # A node that got the right packages elsewhere needs no source of ours.
    changes = SOURCE.diff(state, want["source"]) if want["source"] and (other or missing or state["source"]) else []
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
        if action == "source":
            SOURCE.apply(state, want["source"], proxy.proxies(want))
        elif action == "install":
            _install(arguments[0], want)
        else:
            run("apt-mark", "hold", *arguments[0])
