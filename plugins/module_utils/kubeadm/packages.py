"""Installs Kubernetes' packages at one version, and holds them there."""

from __future__ import annotations

from ..core.change import Change
from ..core.consent import PACKAGE_CHANGE
from ..core.system import version_of
from ..core.undo import Order, Removal
from ..linux import distribution, package_manager, package_source, package_types

KUBERNETES = ["kubelet", "kubeadm", "kubectl"]
CONNTRACK = {distribution.DEB: "conntrack", distribution.RPM: "conntrack-tools"}
SOURCE = package_source.Source("kubernetes", "Kubernetes'")


class State(package_source.State):
    installed: dict[str, package_types.Installed]


class Settings(package_manager.InstallSettings):
    version: str


def observe() -> State:
    names = [*KUBERNETES, "cri-tools", CONNTRACK[distribution.family()]]
    return {"installed": package_manager.installed(names), **SOURCE.observe()}


def wanted(version: str, family: str) -> dict[str, str]:
    """Return each package that a release needs, with its version, or with "" where any will do."""
    pins = {**dict.fromkeys(KUBERNETES, version), "cri-tools": ""}
    # Below 1.32 kubeadm insists on conntrack, which kubelet's later packages do not bring.
    if version_of(version) < (1, 32):
        pins[CONNTRACK[family]] = ""
    return pins


def lacking(state: State, version: str) -> dict[str, str]:
    """Return the wanted packages that are missing, or are installed at another version."""
    installed = state["installed"]
    return {
        name: pin
        for name, pin in wanted(version, state["family"]).items()
        if name not in installed or (pin and not package_manager.pick([installed[name]["version"]], pin))
    }


def diff(state: State, want: Settings) -> list[Change]:
    installed, version = state["installed"], want["version"]
    due = lacking(state, version)
    # A node that got the right packages elsewhere needs no source of ours.
    changes = SOURCE.diff(state, want.get("source")) if due or state["source"] else []
    if due:
        replaced = [name for name in due if name in installed]
        summary = f"Install {', '.join(due)} for Kubernetes {version}"
        shown = "\n".join(f"-{name} {installed[name]['version']}\n+{name} {version}" for name in replaced)
        changes.append(Change("packages", summary, shown, [PACKAGE_CHANGE] if replaced else [], step=("install", due)))
    unheld = [name for name in KUBERNETES if name in due or not installed[name]["held"]]
    if unheld:
        changes.append(Change("packages", f"Hold {', '.join(unheld)}", step=("hold", unheld)))
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    steps = {action: arguments for action, *arguments in (change.step for change in changes)}
    if "source" in steps or "install" in steps:
        SOURCE.apply(state, want)
    if "install" in steps:
        package_manager.install(steps["install"][0], want)
    if "hold" in steps:
        package_manager.hold(steps["hold"][0])


def undo(order: Order) -> list[Removal]:
    """Remove the package source. The packages stay, and `kubelet.undo` releases their hold."""
    return package_source.removals(SOURCE)
