"""Takes off a node what we put on it. Packages, images, drivers and the data of volumes stay."""

from __future__ import annotations

import glob
import os
from functools import partial
from typing import Callable

from . import (
    api_front,
    cluster_traces,
    containerd,
    cri_dockerd,
    device_guard,
    device_links,
    distribution,
    docker,
    docker_legacy,
    files,
    firewall,
    host,
    host_undo,
    image_guard,
    image_pins,
    inotify_limits,
    kubelet,
    last_backup,
    nvidia_toolkit,
    package_manager,
    package_source,
    packages,
    proxy,
    registry_logins,
    runtime_unit,
    systemd,
    upkeep,
)
from .change import Change, Data
from .system import attempt, run


def _our_files() -> list[str]:
    """A drop-in comes before the file that it names."""
    manager = package_manager.current()
    paths = [host.MODULES_FILE, host.SYSCTL_FILE, inotify_limits.FILE, host.UNMANAGED_FILE]
    paths += [device_links.RULE, kubelet.DROP_IN]
    paths += [place(name) for name in proxy.DAEMONS for place in (proxy.drop_in_path, proxy.environment_path)]
    paths += [docker_legacy.DROP_IN, docker_legacy.ENVIRONMENT, *runtime_unit.PATHS]
    for source in (packages.SOURCE, nvidia_toolkit.SOURCE, package_source.DOCKER):
        paths += [source.file(distribution.family()), *glob.glob(f"{manager.KEY_STEM.format(source.name)}.*")]
    return list(filter(os.path.exists, paths))


def observe() -> Data:
    held = package_manager.installed(packages.KUBERNETES)
    return {
        "cluster": cluster_traces.observe(),
        "backup": last_backup.observe(),
        "upkeep": upkeep.observe(),
        "front": api_front.observe(),
        "shim": cri_dockerd.observe(),
        "pinned": image_pins.observe(),
        "logins": registry_logins.observe(),
        "docker": docker.observe() if files.load_record("docker").get("owned") else None,
        "containerd": containerd.observe(),
        "firewall": firewall.observe(),
        "host": host_undo.observe(),
        "authorities": os.path.exists(host.TRUST[distribution.family()][0]),
        # The hold on a node that we never set up is the operator's.
        "held": [name for name in held if held[name]["held"] and os.path.exists(kubelet.DROP_IN)],
        "files": _our_files(),
    }


def _remove(path: str) -> None:
    files.write(path, None, files.read(path))


def _remove_shim() -> None:
    attempt("systemctl", "disable", "--no-reload", "--now", cri_dockerd.NAME)
    if os.path.exists(cri_dockerd.PROGRAM):
        os.unlink(cri_dockerd.PROGRAM)
    _remove(cri_dockerd.UNIT)


def _distrust() -> None:
    path, rebuild, _ = host.TRUST[distribution.family()]
    _remove(path)
    run(*rebuild, timeout=600)


def _wrapper_removal(state: Data) -> list[Change]:
    """containerd is not restarted, and other people's containers run on."""
    in_docker = any(not container["pod"] for container in (state["docker"] or {}).get("containers", []))
    in_containerd = containerd.GUARDED in (state["containerd"]["live"] or {})
    return device_guard.removal(device_guard.present(state["containerd"]), in_docker or in_containerd)


def _leave_the_cluster(state: Data, want: Data, changes: list[Change]) -> None:
    finish_backup = last_backup.begin(state["backup"], changes)
    cluster_traces.remove(state["cluster"], want["pod_cidr"], finish_backup)


def _parts(state: Data, want: Data, planned: list[Change]) -> list[tuple[list[Change], Callable[[], object]]]:
    """In order, each with what carries it out. Among the `planned` changes, the backup's comes to name its file."""
    front, rules = api_front.diff(state["front"], {}), firewall.removal(state["firewall"])
    shim = state["shim"]["unit"] and not cri_dockerd.is_foreign(state["shim"])
    held, on_host = state["held"], host_undo.diff(state["host"])
    leaving = [*last_backup.diff(state["backup"], want["kind"]), *cluster_traces.diff(state["cluster"])]
    pins = image_pins.removal(state.get("pinned", []))
    wrappers = _wrapper_removal(state)
    return [
        (leaving, partial(_leave_the_cluster, state, want, planned)),
        (upkeep.removal(state["upkeep"]), partial(upkeep.take_off, state["upkeep"])),
        (front, partial(api_front.apply, state["front"], {}, front)),
        (
            [Change(cri_dockerd.UNIT, f"Stop cri-dockerd, and remove it with {cri_dockerd.PROGRAM}")] if shim else [],
            _remove_shim,
        ),
        (image_guard.removal(state["shim"].get("guard")), image_guard.remove),
        (pins, partial(image_pins.apply, pins)),
        (registry_logins.diff(state["logins"], {}), partial(registry_logins.apply, state["logins"], {})),
        (docker.removal(state["docker"]) if state["docker"] else [], lambda: docker.take_off(docker.observe())),
        (containerd.removal(state["containerd"], want), partial(containerd.take_off, state["containerd"], want)),
        (wrappers, partial(device_guard.apply, wrappers)),
        (rules, partial(firewall.apply, state["firewall"], {}, rules)),
        ([Change("trust store", "Take the site's authorities out")] if state["authorities"] else [], _distrust),
        ([Change("packages", f"Release {', '.join(held)}")] if held else [], partial(package_manager.release, held)),
        *(([Change(path, "Remove our file")], partial(_remove, path)) for path in state["files"]),
        (on_host, partial(host_undo.apply, on_host)),
    ]


def diff(state: Data, want: Data) -> list[Change]:
    changes = [change for own, _ in _parts(state, want, []) for change in own]
    for change in changes:
        change.consent = [want["kind"]]
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for own, carry_out in _parts(state, want, changes):
        if own:
            carry_out()
    for name in (*proxy.DAEMONS, "kubelet"):
        systemd.reread(name)
