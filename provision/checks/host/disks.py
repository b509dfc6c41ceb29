"""Checks that each node's disks are mounted, and have room for images."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.runtime import images
from provision.features.runtime.images import IMAGES
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

#: From this share of a disk on, kubelet deletes images.
DISK_LIMIT = 0.85
#: Roughly what the runtime, the packages and the unpacked images take.
INSTALL_SIZE = 3 << 30
_LEAST_FREE_INODES = 0.05


def _is_installed(node: Node) -> bool:
    """Whether the packages and images take their room already, as after a run that failed in kubeadm."""
    if node.seen.joined:
        return True
    has_images = "images" in node.parts and not images.lacking(IMAGES.state(node), IMAGES.of(node))
    return node.seen.has_packages and has_images


def _image_folder(node: Node) -> str | None:
    """Return the folder, among those whose disks were measured, that the images go to."""
    if node.runtime == "docker" and (node.parts["docker"]["version"] or not node.config.data_dir):
        return node.parts["docker"]["data_root"]
    return node.config.data_dir or "/var/lib/containerd"


@node_check("disk-pressure-image-gc")
def full_disks(node: Node, desired: Desired) -> Iterator[Finding]:
    image_folder = _image_folder(node)
    paths_by_state: dict[str, list[str]] = defaultdict(list)
    for path, disk in node.parts["disks"].items():
        coming = INSTALL_SIZE if path == image_folder and not _is_installed(node) else 0
        used = 1 - (disk["free"] - coming) / (disk["size"] or 1)
        if used >= DISK_LIMIT:
            when = " after the install" if coming else ""
            paths_by_state[f"{min(used, 1):.0%} full{when}"].append(path)
        elif disk["inodes"] and disk["free_inodes"] < _LEAST_FREE_INODES * disk["inodes"]:
            paths_by_state["almost out of inodes"].append(path)
    if paths_by_state:
        message = f"A disk is too full. From {DISK_LIMIT:.0%}, kubelet deletes images and evicts pods."
        fix = "Free some space, or set DATA_DIR to a folder on a larger disk."
        evidence = "; ".join(f"{', '.join(paths)}: {state}" for state, paths in paths_by_state.items())
        yield finding(blocking(node), message, fix, evidence)


@node_check("data-mount-absent")
def absent_mounts(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report a disk in /etc/fstab that is not mounted, and matters.

    On a master that seems to have no cluster, any local disk matters: the cluster may be on it.
    """
    seems_bare = node.is_master and not node.seen.joined
    for mount in node.parts.get("absent_mounts", []):
        if mount["holds"]:
            reason = f"It holds {', '.join(mount['holds'])}."
        elif seems_bare and not mount["remote"]:
            reason = "An earlier cluster may be on it."
        else:
            continue
        fix = f"Run `mount {shlex.quote(mount['point'])}`. If it is gone for good, take it out of /etc/fstab."
        yield finding("error", f"/etc/fstab lists {mount['point']}, which is not mounted. {reason}", fix)
