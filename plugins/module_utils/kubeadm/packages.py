"""Pinned and held packages of Kubernetes."""

from __future__ import annotations

from ..core.change import Change, Data
from ..core.consent import PACKAGE_CHANGE
from ..core.system import version_of
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal
from ..linux import distribution, package_manager, package_source
from ..linux.package_manager import pick

KUBERNETES = ["kubelet", "kubeadm", "kubectl"]
CONNTRACK = {distribution.DEB: "conntrack", distribution.RPM: "conntrack-tools"}
SOURCE = package_source.Source("kubernetes", "Kubernetes'")


class State(TypedDict):
    installed: dict[str, Data]
    family: str
    source: str | None
    key: str | None
    key_expiry: str
    other_sources: list[str]


class Settings(TypedDict):
    version: str
    source: NotRequired[Data | None]
    proxy: Data
    offline: NotRequired[bool]
    logins: NotRequired[Data]
    consent: NotRequired[list[str]]


def observe() -> Data:
    names = [*KUBERNETES, "cri-tools", CONNTRACK[distribution.family()]]
    return {"installed": package_manager.installed(names), **SOURCE.observe()}


def wanted(version: str, family: str) -> dict[str, str]:
    """Below 1.32 kubeadm insists on conntrack, which kubelet's later packages do not bring."""
    tools = ["cri-tools", *([CONNTRACK[family]] if version_of(version) < (1, 32) else [])]
    return {**dict.fromkeys(KUBERNETES, version), **dict.fromkeys(tools, "")}


def lacking(state: Data, version: str) -> dict[str, str]:
    installed = state["installed"]
    return {
        name: pin
        for name, pin in wanted(version, state["family"]).items()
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
    steps = {action: arguments for action, *arguments in (change.step for change in changes)}
    if "source" in steps or "install" in steps:
        SOURCE.apply(state, want)
    if "install" in steps:
        package_manager.install(steps["install"][0], want)
    if "hold" in steps:
        package_manager.hold(steps["hold"][0])


def undo(order: Order) -> list[Removal]:
    return package_source.removals(SOURCE)
