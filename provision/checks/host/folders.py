"""Checks that each folder that an install uses can be made, written and run from."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from provision import catalogue
from provision.checks.host.requirements import is_for
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.linux import folders, mounts
from provision.features.kubernetes.kubelet import KUBELET
from provision.features.runtime.runtimes import CONTAINERD, DOCKER
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

MIB = 1 << 20
#: A member has its software, so only a folder with less than this is full.
LEAST_MIB = 1
LEAST_INODES = 50
ETCD = "/var/lib/etcd"
_KUBELET_FOLDER = "/var/lib/kubelet"
_DOCKER_STORE = "/var/lib/docker"
_OTHER_DISK = "Mount a local ext4 or xfs disk there, or set DATA_DIR to a folder on one."
_STORAGE_DRIVER = re.compile(r"""(?m)(?:^\s*snapshotter\s*=|"storage-driver"\s*:)\s*["']([^"']+)""")


class Folder(NamedTuple):
    """A folder that the node needs: what the look showed, and its entry in the catalogue."""

    path: str
    seen: folders.Folder
    use: str
    #: The room that an install takes there.
    mib: int = 0
    runs_programs: bool = False
    must_be_shared: bool = False
    is_the_kernels: bool = False

    @property
    def mount(self) -> mounts.Mount:
        return self.seen["mount"]

    def has_option(self, option: str) -> bool:
        return "mount" in self.seen and option in self.mount["options"]


def _store(node: Node) -> str:
    """Return where the runtime keeps images and containers, or will. DATA_DIR counts only if we install it."""
    if node.runtime == "docker":
        docker = DOCKER.state(node)
        if docker["version"] or docker["data_root"] not in (None, "", _DOCKER_STORE):
            return docker["data_root"] or _DOCKER_STORE
        return DOCKER.of(node)["data_root"] or _DOCKER_STORE
    containerd = CONTAINERD.state(node)
    coming = "" if containerd["version"] else CONTAINERD.of(node)["data_root"]
    return folders.containerd_root(containerd) or coming or "/var/lib/containerd"


def _kubelet_folder(node: Node) -> str:
    return KUBELET.of(node)["root_dir"] or _KUBELET_FOLDER


def _needed_folders(node: Node, desired: Desired) -> list[Folder]:
    """Return the folders that this node needs, as far as the look saw them."""
    if "folders" not in node.parts:
        return []
    listed = catalogue.table("folders")["folders"]
    entries = {path: entry for path, entry in listed.items() if is_for(entry.get("for"), node, desired)}
    for path in (_KUBELET_FOLDER, _kubelet_folder(node)):
        entries[path] = {"use": "kubelet's state"}
    entries[_store(node)] = {"use": "images and containers"}
    if desired.storage.kind == "local-path":
        entries[node.config.storage_path] = {"use": "local volumes"}
    seen = node.parts["folders"]["folders"]
    return [
        Folder(
            path,
            seen[path],
            entry["use"],
            mib=entry.get("mib", 0),
            runs_programs=entry.get("runs", False),
            must_be_shared=entry.get("shared", False),
            is_the_kernels=entry.get("kernel", False),
        )
        for path, entry in entries.items()
        if path in seen
    ]


def _by_mount(chosen: Iterable[Folder]) -> list[tuple[mounts.Mount, list[Folder]]]:
    groups: dict[str, list[Folder]] = defaultdict(list)
    for folder in chosen:
        if "mount" in folder.seen:
            groups[folder.mount["point"]].append(folder)
    return [(group[0].mount, group) for group in groups.values()]


def _uses(group: list[Folder]) -> str:
    return some([f"{folder.path} ({folder.use})" for folder in group], 4)


def _mount_line(mount: mounts.Mount) -> str:
    return f"{mount['point']} type {mount['type']} ({','.join(mount['options'])})"


def _remount(mount: mounts.Mount, option: str) -> str:
    return f"Run `mount -o remount,{option} {shlex.quote(mount['point'])}`, and make /etc/fstab say the same."


@node_check("folder-unusable")
def obstacles(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report what stands where a folder is needed, once for all the folders below it."""
    groups: dict[str, list[Folder]] = defaultdict(list)
    for folder in _needed_folders(node, desired):
        if folder.seen.get("obstacle") or folder.seen["attribute"]:
            groups[folder.seen["at"]].append(folder)
    for path, group in groups.items():
        seen, quoted = group[0].seen, shlex.quote(path)
        if "obstacle" in seen:
            message = f"{path} is {seen['obstacle']}, and a folder is needed there."
            fix = f"Look at it with `ls -ld {quoted}`. Move it away, or bring back what it stands for."
        else:
            message = f"{path} is immutable or append-only, so not even root can put files there."
            fix = f"If it may change, run `chattr -{seen['attribute']} {quoted}`."
        yield finding(blocking(node), message, fix, _uses(group))


@node_check("folder-unusable")
def folders_in_place_of_files(node: Node, desired: Desired) -> Iterator[Finding]:
    seen = node.parts["folders"]["files"] if "folders" in node.parts else {}
    for path, use in catalogue.table("folders")["files"].items():
        is_unused = "docker" in path and node.runtime != "docker"
        if path in seen and seen[path]["folder"] and not is_unused:
            yield finding(blocking(node), f"{path} is a folder, where {use} belongs.", f"Run `rmdir {path}`.")


@node_check("mount-unfit")
def read_only_mounts(node: Node, desired: Desired) -> Iterator[Finding]:
    needed = _needed_folders(node, desired)
    # Nothing is written in /sys/fs itself.
    written = [folder for folder in needed if not (folder.is_the_kernels and folder.must_be_shared)]
    for mount, group in _by_mount(folder for folder in written if folder.has_option("ro")):
        message = f"{mount['point']} is mounted read-only (ro), and holds {_uses(group)}."
        fix = f"{_remount(mount, 'rw')} If a disk has failed, see `dmesg`."
        yield finding(blocking(node), message, fix, _mount_line(mount))


@node_check("mount-unfit")
def noexec_mounts(node: Node, desired: Desired) -> Iterator[Finding]:
    noexec = [folder for folder in _needed_folders(node, desired) if folder.has_option("noexec")]
    for mount, group in _by_mount(folder for folder in noexec if folder.runs_programs):
        message = f"{mount['point']} is mounted noexec, and programs must run from {_uses(group)}."
        yield finding(blocking(node), message, _remount(mount, "exec"), _mount_line(mount))
    with_volumes = [folder for folder in noexec if folder.path in (_store(node), _kubelet_folder(node))]
    for mount, group in _by_mount(with_volumes):
        message = f"{mount['point']} is mounted noexec, so pods cannot run programs from volumes in {_uses(group)}."
        yield finding("warning", message, _remount(mount, "exec"), _mount_line(mount))


@node_check("mount-unfit")
def private_mounts(node: Node, desired: Desired) -> Iterator[Finding]:
    for mount, group in _by_mount(folder for folder in _needed_folders(node, desired) if folder.must_be_shared):
        if not mount["shared"]:
            point = mount["point"]
            message = f"{point} is not a shared mount, so the runtime refuses the pod that mounts {_uses(group)}."
            fix = f"Run `mount --make-rshared {shlex.quote(point)}`."
            yield finding(blocking(node), message, fix, _mount_line(mount))


def _needs_overlayfs(node: Node) -> bool:
    """Whether the runtime's store must suit overlayfs.

    A Docker that runs has found a driver that suits its store, and either runtime may be told of another driver.
    """
    state = node.parts[node.runtime]
    if node.runtime == "docker" and state["live"]:
        return False
    drivers = _STORAGE_DRIVER.findall(state["text"] or "")
    return not drivers or any(driver.startswith("overlay") for driver in drivers)


@node_check("mount-unfit")
def unfit_file_systems(node: Node, desired: Desired) -> Iterator[Finding]:
    store = _store(node)
    must_last = (store, _kubelet_folder(node), ETCD, "/etc/kubernetes/pki", "/opt/cni/bin")
    for folder in _needed_folders(node, desired):
        if folder.path not in must_last or "mount" not in folder.seen:
            continue
        kind, evidence = folder.mount["type"], _mount_line(folder.mount)
        needs_overlayfs = folder.path == store and _needs_overlayfs(node)
        if needs_overlayfs and re.fullmatch(catalogue.table("folders")["no_overlay"], kind):
            message = f"{node.runtime}'s store {store} is on {kind}, where overlayfs cannot keep containers."
            yield finding(blocking(node), message, _OTHER_DISK, evidence)
        elif needs_overlayfs and folder.seen["lacks_d_type"]:
            message = f"{node.runtime}'s store {store} is on an xfs without d_type (ftype=0), which overlayfs needs."
            yield finding(blocking(node), message, _OTHER_DISK, evidence)
        elif kind in ("tmpfs", "ramfs"):
            message = f"{_uses([folder])} is on {kind}, so a reboot loses it."
            yield finding("warning", message, "Mount a disk there.", evidence)
        elif mounts.is_remote(kind):
            message = f"{_uses([folder])} is on {kind}, so the node stalls whenever that server does."
            yield finding("warning", message, "Mount a local disk there.", evidence)


def _needed_mib(node: Node, group: list[Folder]) -> int:
    """Return the room that the folders of one file system need. What is installed already takes no more."""
    if node.seen.joined:
        return LEAST_MIB
    filled = ["/usr/bin", "/var/cache"] if node.seen.has_packages else []
    if node.parts["membership"]["etcd_data"]:
        filled.append(ETCD)
    return max(LEAST_MIB, sum(folder.mib for folder in group if folder.path not in filled))


@node_check("folder-full")
def full_folders(node: Node, desired: Desired) -> Iterator[Finding]:
    for mount, group in _by_mount(folder for folder in _needed_folders(node, desired) if not folder.has_option("ro")):
        point, needed = mount["point"], _needed_mib(node, group)
        free, inodes = group[0].seen["free"], group[0].seen["free_inodes"]
        fix = f"Free some space there. `du -xh -d2 {shlex.quote(point)}` shows what takes it."
        if free is not None and free < needed * MIB:
            message = f"{point} is too full: it has {free // MIB} MiB free, and needs {needed}."
            yield finding(blocking(node), message, fix, _uses(group))
        elif inodes is not None and inodes < LEAST_INODES:
            yield finding(blocking(node), f"{point} is full: it has {inodes} inodes free.", fix, _uses(group))
