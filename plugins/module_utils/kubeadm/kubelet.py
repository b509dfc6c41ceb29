"""kubelet: this node's own flags, started at boot, and running and registered once the node has joined."""

from __future__ import annotations

import contextlib
import os
import re
from functools import partial

from ..core import files
from ..core.change import Change, Data, Problem, text_diff
from ..core.consent import DISK_EVICTION, OPERATOR_SETTING
from ..core.system import wait_until
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal, file_removals
from ..host import facts
from ..kube import kubeconfigs, membership
from ..kube.kubeconfigs import KUBELET
from ..kube.kubectl import Kubectl
from ..linux import daemon, distribution, package_manager, systemd
from ..net import web
from ..runtime.guards import image_guard
from . import eviction, kubelet_start, packages
from .kubelet_start import VARIABLE

DROP_IN, CONFIG = kubelet_start.DROP_IN, kubelet_start.CONFIG
# It goes last, so it also beats a variable from a file or from systemd's own environment.
_NO_PROXY = f"UnsetEnvironment={' '.join(kubelet_start.PROXIES)} HTTP_PROXY http_proxy\n"
# For a shared store with no image guard. Under disk pressure kubelet deletes images whatever its threshold is.
KEEP_IMAGES = {"image-gc-high-threshold": "100", "eviction-hard": "memory.available<100Mi"}


class State(TypedDict):
    service: Data
    drop_in: str | None
    their_arguments: NotRequired[str]
    config: str | None
    joined: bool
    registered: bool | None
    replaced: bool
    running_flags: dict[str, list[str]]
    next_flags: dict[str, list[str]]
    start: kubelet_start.State
    api_server: str
    runs_with_proxy: bool
    guard: NotRequired[Data]
    disks: NotRequired[Data]


class Settings(TypedDict):
    address: str
    resolv_conf: str
    root_dir: str
    keep_images: bool
    guard_images: NotRequired[bool]
    eviction_hard: NotRequired[str]
    filesystems: NotRequired[dict[str, str]]
    texts: NotRequired[dict[str, str]]
    consent: NotRequired[list[str]]


def registered(name: str) -> bool | None:
    """None when the API server does not say. One that hangs must not make this node look hung."""
    with contextlib.suppress(Problem):
        return Kubectl(KUBELET).get(f"/api/v1/nodes/{name}", timeout=15) is not None
    return None


def observe() -> Data:
    service, joined, name = systemd.unit("kubelet"), membership.observe()["joined"], membership.node_name()
    drop_in = files.read(DROP_IN)
    replaced = False
    with contextlib.suppress(OSError):
        replaced = os.readlink(f"/proc/{service['pid']}/exe").endswith(" (deleted)")
    return {
        "service": service,
        "drop_in": drop_in,
        "their_arguments": systemd.next_start(service, ignoring=DROP_IN)[1].get(VARIABLE, ""),
        "config": files.read(CONFIG),
        "joined": joined,
        "registered": registered(name) if joined and name else None,
        "replaced": replaced,
        "running_flags": systemd.flags(service["command"]),
        "next_flags": systemd.flags(systemd.next_start(service)[0]),
        "start": kubelet_start.observe(service, joined, distribution.family()),
        "api_server": kubeconfigs.endpoint(files.read(KUBELET)),
        "runs_with_proxy": any(map(systemd.running_environment(service).get, kubelet_start.PROXIES)),
        "guard": image_guard.observe(),
    }


def _turns_eviction_on(state: Data, want: Data) -> bool:
    off = KEEP_IMAGES[eviction.FLAG]
    is_off = any(off in state[flags].get(eviction.FLAG, []) for flags in ("running_flags", "next_flags"))
    return is_off and state["joined"] and not want["keep_images"] and off not in eviction.operators_flags(state)


def observe_for(want: Data) -> Data:
    """The module's look, which measures the disks when they matter. The driver takes them from its snapshot."""
    state, folders = observe(), list((want.get("filesystems") or {}).values())
    return {**state, "disks": facts.disks(folders) if _turns_eviction_on(state, want) else {}}


def _flags(want: Data) -> dict[str, str]:
    flags = {"node-ip": want["address"], "resolv-conf": want["resolv_conf"], "root-dir": want["root_dir"]}
    flags[image_guard.FLAG] = want.get("guard_images") and image_guard.ENDPOINT
    flags[eviction.FLAG] = want.get("eviction_hard")
    return {**{name: value for name, value in flags.items() if value}, **(KEEP_IMAGES if want["keep_images"] else {})}


def _harmful_proxy(state: Data) -> Data | None:
    """One that kubelet inherits, and would send its calls to the API through. It pulls no images, and needs none."""
    proxy: Data | None = state["start"]["proxy"]
    if not (proxy and state["joined"]):
        return proxy
    # A member keeps a proxy that lets the API through, or that may be its only way there.
    is_bypassed = web.excluded(state["api_server"].rpartition(":")[0], proxy["no_proxy"])
    return None if is_bypassed or state["registered"] is None else proxy


def _has_shed_its_proxy(state: Data) -> bool:
    return _NO_PROXY in (state["drop_in"] or "")


def _drop_in(state: Data, want: Data) -> str:
    theirs = state.get("their_arguments") or f"--config={CONFIG}"
    quoted = re.sub(r'(["\\])', r"\\\1", theirs).replace("%", "%%")
    flags = " ".join(f"--{name}={value}" for name, value in _flags(want).items()).replace("%", "%%")
    text = f'{files.HEADER}[Service]\nEnvironment="{VARIABLE}={quoted} {flags}"\n'
    return text + _NO_PROXY if _has_shed_its_proxy(state) or _harmful_proxy(state) else text


def _drop_in_changes(state: Data, want: Data) -> list[Change]:
    changes = files.own_file(DROP_IN, state["drop_in"], _drop_in(state, want), "kubelet's flags for this node")
    proxy = _harmful_proxy(state)
    if proxy and not _has_shed_its_proxy(state):
        (change,) = changes
        change.summary += f", and keep it from the proxy {proxy['value']} of {proxy['source']}"
        change.fault = "kubelet-proxy-inherited"
        is_meant_for_kubelet = "kubelet" in proxy["source"]
        change.consent = [OPERATOR_SETTING] if state["joined"] and is_meant_for_kubelet else []
    return changes


def _restart_reason(state: Data, want: Data, rewritten: bool) -> str:
    if not state["service"]["active"]:
        return "Start kubelet"
    ours = [*_flags(want), *KEEP_IMAGES, image_guard.FLAG]
    stale = any(state["running_flags"].get(name) != state["next_flags"].get(name) for name in ours)
    if rewritten or stale or (_has_shed_its_proxy(state) and state["runs_with_proxy"]):
        return "Restart kubelet to load its settings"
    if state["replaced"]:
        return "Restart kubelet, whose program was replaced"
    return "Restart kubelet, so that it registers its Node again" if state["registered"] is False else ""


def _ask_before_evicting(change: Change, state: Data, want: Data) -> None:
    """Say that a change turns eviction for disk space on, and make it wait for consent where pods would go at once."""
    flags = [*filter(None, [want.get("eviction_hard")]), *eviction.operators_flags(state)]
    thresholds = eviction.in_force(flags, state["config"])
    breaches = list(dict.fromkeys(eviction.breaches(thresholds, want.get("filesystems") or {}, state.get("disks", {}))))
    change.summary += ", with eviction for disk space on again"
    change.fault = change.fault or "disk-eviction-off"
    if breaches:
        change.consent = [*change.consent, DISK_EVICTION]
        change.diff = "\n".join(["kubelet would evict pods at once. Free some space first.", *breaches, change.diff])


def diff(state: Data, want: Data) -> list[Change]:
    changes = _drop_in_changes(state, want)
    config = state["config"] and re.sub(r"(?m)^cgroupDriver:.*cgroupfs.*$", "cgroupDriver: systemd", state["config"])
    if state["joined"] and config != state["config"]:
        shown, step = text_diff(state["config"], config, 0), ("write", CONFIG, config, state["config"])
        changes.append(Change(CONFIG, "Set cgroupDriver", shown, fault="cgroup-driver-mismatch", step=step))
    reason = _restart_reason(state, want, bool(changes)) if state["joined"] else ""
    changes += systemd.at_boot(state["service"])
    changes += [Change("kubelet.service", reason, step="restart")] if reason else []
    if changes and _turns_eviction_on(state, want):
        _ask_before_evicting(changes[0], state, want)
    return (image_guard.diff(state.get("guard")) if want.get("guard_images") else []) + changes


def _settled() -> bool:
    name = membership.node_name()
    return bool(systemd.unit("kubelet")["active"]) and (not name or registered(name) is not False)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    steps = [change.step for change in image_guard.apply(state, changes)]
    with daemon.rolling_back(state, files.written_by(steps)):
        if "enable" in steps:
            systemd.enable("kubelet")
        if "restart" in steps:
            systemd.restart("kubelet", _settled)
            # systemd calls it active at once; one that rejects its settings exits within moments.
            if wait_until(lambda: not systemd.unit("kubelet")["active"], 2):
                raise systemd.failed("kubelet")
    if not state["joined"] and state["service"]["exists"]:
        systemd.reread("kubelet")


def undo(order: Order) -> list[Removal]:
    """Release Kubernetes' packages too. Without our drop-in we never set the node up, and a hold is the operator's."""
    installed = package_manager.installed(packages.KUBERNETES)
    held = [name for name in installed if installed[name]["held"] and os.path.exists(DROP_IN)]
    release = [Change("packages", f"Release {', '.join(held)}")] if held else []
    return [Removal(release, partial(package_manager.release, held)), *file_removals([DROP_IN])]
