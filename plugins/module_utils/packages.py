"""Pinned and held packages of Kubernetes."""

from __future__ import annotations

from . import package_manager, package_source
from .change import PACKAGE_CHANGE, Change, Data
from .package_manager import pick

KUBERNETES = ["kubelet", "kubeadm", "kubectl"]
SOURCE = package_source.Source("kubernetes", "Kubernetes'")


def observe() -> Data:
    return {"installed": package_manager.installed([*KUBERNETES, "cri-tools"]), **SOURCE.observe()}


def wanted(version: str) -> dict[str, str]:
    return {**dict.fromkeys(KUBERNETES, version), "cri-tools": ""}


def lacking(state: Data, version: str) -> dict[str, str]:
    installed = state["installed"]
    return {
        name: pin
        for name, pin in wanted(version).items()
        if name not in installed or (pin and not pick([installed[name]["version"]], pin))
    }


def diff(state: Data, want: Data) -> list[Change]:
    installed, version = state["installed"], want["version"]
    due = lacking(state, version)
    # A node that got the right packages elsewhere needs no source of ours.
    changes = SOURCE.diff(state, want["source"]) if due or state["source"] else []
    if due:
        other = [name for name in due if name in installed]
        summary = f"Install {', '.join(due)} for Kubernetes {version}"
        shown = "\n".join(f"-{name} {installed[name]['version']}\n+{name} {version}" for name in other)
        changes.append(Change("packages", summary, shown, [PACKAGE_CHANGE] if other else [], step=("install", due)))
    loose = [name for name in KUBERNETES if name in due or not installed[name]["held"]]
    if loose:
        changes.append(Change("packages", f"Hold {', '.join(loose)}", step=("hold", loose)))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for action, *arguments in (change.step for change in changes):
        if action == "source":
            SOURCE.apply(state, want)
        elif action == "install":
            package_manager.install(arguments[0], want)
        else:
            package_manager.hold(arguments[0])
