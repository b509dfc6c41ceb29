"""Copies from Docker to containerd the images that no registry may give back. Docker keeps its own."""

from __future__ import annotations

import os
import shutil

from ..core.change import Change, Data, Problem, some
from ..core.concern import BaseSettings
from ..core.system import output, run
from ..core.typed import TypedDict
from ..linux import containers, systemd
from . import cri, images, pod_containers

#: On a disk that is fuller than this, kubelet deletes images and evicts pods.
DISK_LIMIT = 0.85
_TO_CONTAINERD = 'docker save "$1" | ctr --namespace=k8s.io images import -'
_TO_DOCKER = 'ctr --namespace=k8s.io images export - "$1" | docker load'


class State(TypedDict):
    #: The size of each image that is worth carrying, and that containerd lacks.
    lacking: dict[str, int]
    in_docker: list[str]
    #: The bytes that containerd's folder, `store`, can take before its disk reaches `DISK_LIMIT`.
    room: int
    store: str


class Settings(BaseSettings):
    #: Images that go the other way: the new kube-proxy reaches every node as soon as the first master is done.
    lent: list[str]
    #: containerd's folder, for as long as containerd does not run and cannot be asked.
    store: str


def _names(image: Data) -> list[str]:
    return image.get("RepoTags") or []


def _was_pulled_as(image: Data, name: str) -> bool:
    repository = name.rpartition(":")[0]
    return any(digest.startswith(f"{repository}@") for digest in image.get("RepoDigests") or [])


def worth_carrying(inspected: list[Data], in_use: set[str]) -> dict[str, int]:
    """Return the names and sizes of the images that pods use, and of those built, loaded or renamed on this node."""
    return {
        images.full_name(name): image["Size"]
        for image in inspected
        for name in _names(image)
        if image["Id"] in in_use or not _was_pulled_as(image, name)
    }


def observe(want: Settings) -> State:
    if not systemd.unit("docker")["active"]:
        raise Problem("runtime-not-ready", "Docker is not running.", fix="Start it, then run the same command again.")
    ids = sorted(set(output("docker", "images", "--quiet").split()))
    inspected = containers.inspect(ids, "image")
    in_use = {container["Image"] for container in containers.inspect(pod_containers.in_docker())}
    in_containerd = cri.images() if cri.serves() else {}
    store = cri.root() or want["store"]
    while not os.path.exists(store):
        store = os.path.dirname(store)
    disk = shutil.disk_usage(store)
    sizes = worth_carrying(inspected, in_use)
    return {
        "lacking": {name: size for name, size in sizes.items() if name not in in_containerd},
        "in_docker": [images.full_name(name) for image in inspected for name in _names(image)],
        "room": disk.free - int((1 - DISK_LIMIT) * disk.total),
        "store": store,
    }


def diff(state: State, want: Settings) -> list[Change]:
    sizes = state["lacking"]
    by_size = sorted(sizes, key=lambda name: -sizes[name])
    # containerd keeps each layer twice, packed and unpacked.
    needed = 2 * sum(sizes.values())
    room = max(state["room"], 0)
    if needed > room:
        raise Problem(
            "upgrade-refused",
            f"Docker's own images need up to {needed >> 20} MB in containerd, and {state['store']} has room for "
            f"{room >> 20} MB.",
            some(by_size, 5),
            "Free some space, delete images that no one needs, or give containerd a `root` on a larger disk.",
        )
    changes = [Change(name, "Copy the image from Docker to containerd", step=_TO_CONTAINERD) for name in by_size]
    to_lend = [name for name in want["lent"] if name not in state["in_docker"]]
    return changes + [Change(name, "Give Docker the image until the move", step=_TO_DOCKER) for name in to_lend]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    for change in changes:
        run("bash", "-o", "pipefail", "-c", change.step, "copy", change.target, timeout=images.PULL_SECONDS)
    images.await_listing("containerd", list(state["lacking"]))
