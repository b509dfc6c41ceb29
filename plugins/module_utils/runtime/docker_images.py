"""Copies from Docker to containerd the images that no registry may give back. Docker keeps its own."""

from __future__ import annotations

import os
import shutil

from ..core.change import Change, Data, Problem, some
from ..core.system import output, run
from ..linux import containers, systemd
from . import cri, images, pod_containers

#: From here on kubelet deletes images and evicts pods.
DISK_LIMIT = 0.85
_TO_CONTAINERD = 'docker save "$1" | ctr --namespace=k8s.io images import -'
_TO_DOCKER = 'ctr --namespace=k8s.io images export - "$1" | docker load'


def worth_carrying(found: list[Data], in_use: set[str]) -> dict[str, int]:
    """By name, with their sizes: those that pods use, and those built, loaded or renamed here."""
    return {
        images.full_name(tag): one["Size"]
        for one in found
        for tag in one.get("RepoTags") or []
        if one["Id"] in in_use
        or not any(digest.startswith(f"{tag.rpartition(':')[0]}@") for digest in one.get("RepoDigests") or [])
    }


def observe(want: Data) -> Data:
    if not systemd.unit("docker")["active"]:
        raise Problem("runtime-not-ready", "Docker is not running.", fix="Start it, then run the same command again.")
    found = containers.inspect(sorted(set(output("docker", "images", "--quiet").split())), "image")
    in_use = {one["Image"] for one in containers.inspect(pod_containers.in_docker())}
    store = str((cri.config() or {}).get("containerdRootDir") or want["store"])
    while not os.path.exists(store):
        store = os.path.dirname(store)
    disk, present = shutil.disk_usage(store), cri.images() if cri.serves() else {}
    return {
        "lacking": {name: size for name, size in worth_carrying(found, in_use).items() if name not in present},
        "in_docker": [images.full_name(tag) for one in found for tag in one.get("RepoTags") or []],
        "room": disk.free - int((1 - DISK_LIMIT) * disk.total),
        "store": store,
    }


def diff(state: Data, want: Data) -> list[Change]:
    """`lent` go the other way: the new kube-proxy reaches every node as soon as the first master is done."""
    # containerd keeps each layer twice, packed and unpacked.
    needed, largest = (
        2 * sum(state["lacking"].values()),
        sorted(state["lacking"], key=lambda one: -state["lacking"][one]),
    )
    if needed > max(state["room"], 0):
        raise Problem(
            "upgrade-refused",
            f"Docker's own images need up to {needed >> 20} MB in containerd, and {state['store']} has room for "
            f"{max(state['room'], 0) >> 20}.",
            some(largest, 5),
            "Free some space, delete images that no one needs, or give containerd a `root` on a larger disk.",
        )
    changes = [Change(name, "Copy the image from Docker to containerd", step=_TO_CONTAINERD) for name in largest]
    lent = [name for name in want["lent"] if name not in state["in_docker"]]
    return changes + [Change(name, "Give Docker the image until the move", step=_TO_DOCKER) for name in lent]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for change in changes:
        run("bash", "-o", "pipefail", "-c", change.step, "copy", change.target, timeout=images.PULL_SECONDS)
    images.await_listing("containerd", list(state["lacking"]))
