"""Can each folder that an install uses be made, written and run from?"""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.linux import mounts
from provision.cluster.plugins.module_utils.linux.folders import containerd_root
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_host
from provision.features.addons.calico import CALICO_NODE
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node
from provision.planning import plan

MIB = 1 << 20
#: A member has its software, so only a folder with less than this is full.
LEAST_MIB = 1
LEAST_INODES = 50
ETCD = "/var/lib/etcd"
_ACCOUNT_FILES = ("/etc/passwd", "/etc/shadow")
_GROUP_FILES = ("/etc/group", "/etc/gshadow")
_OTHER_DISK = "Mount a local ext4 or xfs disk there, or set DATA_DIR to a folder on one."


@dataclass(frozen=True)
class Folder:
    path: str
    #: Its entry in the catalogue, and what the look showed.
    needs: Data
    seen: Data

    @property
    def mount(self) -> Data:
        mount: Data = self.seen["mount"]
        return mount


def store_of(node: Node) -> str:
    """Where the runtime keeps images and containers, or will. DATA_DIR moves only the store of one that we install."""
    state = node.parts[node.runtime]
    if node.runtime == "docker":
        theirs = state["data_root"] if state["version"] or state["data_root"] != "/var/lib/docker" else ""
    else:
        theirs = containerd_root(state)
    ours = "" if state["version"] else node.settings[node.runtime]["data_root"]
    return str(theirs or ours or f"/var/lib/{node.runtime}")


def kubelet_folder(node: Node) -> str:
    return str(node.settings["kubelet"]["root_dir"] or "/var/lib/kubelet")


def _folders(node: Node, desired: Desired) -> list[Folder]:
    users = {None, node.role, node.platform.system.entry["family"], *node.settings}
    users |= {"calico"} if CALICO_NODE in desired.workloads else set()
    listed = catalogue.table("folders")["folders"]
    needs = {path: entry for path, entry in listed.items() if entry.get("for") in users}
    needs |= {path: {"use": "kubelet's state"} for path in ("/var/lib/kubelet", kubelet_folder(node))}
    needs[store_of(node)] = {"use": "images and containers"}
    if desired.storage.kind == "local-path":
        needs[node.config.storage_path] = {"use": "local volumes"}
    seen = node.parts.get("folders", {}).get("folders", {})
    return [Folder(path, entry, seen[path]) for path, entry in needs.items() if path in seen]


def _by_mount(folders: list[Folder], test: Callable[[Folder], object]) -> Iterator[tuple[Data, list[Folder]]]:
    groups: dict[str, list[Folder]] = defaultdict(list)
    for folder in folders:
        if "mount" in folder.seen and test(folder):
            groups[folder.mount["point"]].append(folder)
    return ((group[0].mount, group) for group in groups.values())


def _uses(folders: list[Folder]) -> str:
    return some([f"{folder.path} ({folder.needs['use']})" for folder in folders], 4)


def _line(mount: Data) -> str:
    return f"{mount['point']} type {mount['type']} ({','.join(mount['options'])})"


def _remount(mount: Data, option: str) -> str:
    return f"Run `mount -o remount,{option} {shlex.quote(mount['point'])}`, and make /etc/fstab say the same."


@node_check("folder-unusable")
def obstacles(node: Node, desired: Desired) -> Iterator[Finding]:
    groups: dict[str, list[Folder]] = defaultdict(list)
    for folder in _folders(node, desired):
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
    for path, use in catalogue.table("folders")["files"].items():
        unused = "docker" in path and node.runtime != "docker"
        if node.parts.get("folders", {}).get("files", {}).get(path, {}).get("folder") and not unused:
            yield finding(blocking(node), f"{path} is a folder, where {use} belongs.", f"Run `rmdir {path}`.")


def _replaced_files(node: Node) -> set[str]:
    """Those that this node's steps would write. Docker's package adds a group, and so does MindCluster's account."""
    targets = {change.target for step in plan.for_node(node)[0] for change in step.changes}
    if ascend_host.USER in targets:
        targets |= {*_ACCOUNT_FILES, *_GROUP_FILES}
    if node.runtime == "docker" and not node.parts["docker"]["version"]:
        targets |= set(_GROUP_FILES)
    # dnf holds packages by a line in its settings.
    return targets | ({"/etc/dnf/dnf.conf"} if not node.seen.joined else set())


@node_check("file-immutable")
def immutable_files(node: Node, desired: Desired) -> Iterator[Finding]:
    seen = node.parts.get("folders", {}).get("files", {})
    immutable = {path for path, file in seen.items() if file["attribute"]}
    for path in sorted(immutable and immutable & _replaced_files(node)):
        fix = f"If it may change, run `chattr -{seen[path]['attribute']} {shlex.quote(path)}`."
        yield finding("error", f"{path} is immutable or append-only, and must be changed.", fix)


@node_check("mount-unfit")
def mount_options(node: Node, desired: Desired) -> Iterator[Finding]:
    folders = _folders(node, desired)
    # Nothing is written in /sys/fs itself.
    written = [folder for folder in folders if not (folder.needs.get("kernel") and folder.needs.get("shared"))]
    for mount, group in _by_mount(written, lambda folder: "ro" in folder.mount["options"]):
        message = f"{mount['point']} is mounted read-only (ro), and holds {_uses(group)}."
        yield finding(
            blocking(node), message, f"{_remount(mount, 'rw')} If a disk has failed, see `dmesg`.", _line(mount)
        )
    closed = [folder for folder in folders if "noexec" in folder.seen.get("mount", {}).get("options", [])]
    for mount, group in _by_mount(closed, lambda folder: folder.needs.get("runs")):
        message = f"{mount['point']} is mounted noexec, and programs must run from {_uses(group)}."
        yield finding(blocking(node), message, _remount(mount, "exec"), _line(mount))
    for mount, group in _by_mount(closed, lambda folder: folder.path in (store_of(node), kubelet_folder(node))):
        message = f"{mount['point']} is mounted noexec, so pods cannot run programs from volumes in {_uses(group)}."
        yield finding("warning", message, _remount(mount, "exec"), _line(mount))
    for mount, group in _by_mount(folders, lambda folder: folder.needs.get("shared") and not folder.mount["shared"]):
        message = f"{mount['point']} is not a shared mount, so the runtime refuses the pod that mounts {_uses(group)}."
        yield finding(
            blocking(node), message, f"Run `mount --make-rshared {shlex.quote(mount['point'])}`.", _line(mount)
        )


def _uses_overlayfs(node: Node) -> bool:
    """A Docker that runs has found a driver that suits its store, and either runtime may be told of another."""
    state = node.parts[node.runtime]
    if node.runtime == "docker" and state["live"]:
        return False
    chosen = re.findall(r"""(?m)(?:^\s*snapshotter\s*=|"storage-driver"\s*:)\s*["']([^"']+)""", state["text"] or "")
    return not chosen or any(name.startswith("overlay") for name in chosen)


@node_check("mount-unfit")
def file_systems(node: Node, desired: Desired) -> Iterator[Finding]:
    store, no_overlay = store_of(node), catalogue.table("folders")["no_overlay"]
    lasting = (store, kubelet_folder(node), ETCD, "/etc/kubernetes/pki", "/opt/cni/bin")
    for folder in _folders(node, desired):
        if folder.path not in lasting or "mount" not in folder.seen:
            continue
        kind, evidence = folder.mount["type"], _line(folder.mount)
        layered = folder.path == store and _uses_overlayfs(node)
        if layered and re.fullmatch(no_overlay, kind):
            message = f"{node.runtime}'s store {store} is on {kind}, where overlayfs cannot keep containers."
            yield finding(blocking(node), message, _OTHER_DISK, evidence)
        elif layered and folder.seen["lacks_d_type"]:
            message = f"{node.runtime}'s store {store} is on an xfs without d_type (ftype=0), which overlayfs needs."
            yield finding(blocking(node), message, _OTHER_DISK, evidence)
        elif kind in ("tmpfs", "ramfs"):
            message = f"{_uses([folder])} is on {kind}, so a reboot loses it."
            yield finding("warning", message, "Mount a disk there.", evidence)
        elif mounts.is_remote(kind):
            message = f"{_uses([folder])} is on {kind}, so the node stalls whenever that server does."
            yield finding("warning", message, "Mount a local disk there.", evidence)


@node_check("folder-full")
def room(node: Node, desired: Desired) -> Iterator[Finding]:
    """Folders on one file system share its room. What is installed already takes no more."""
    filled = ["/usr/bin", "/var/cache"] if node.seen.has_packages else []
    filled += [ETCD] if node.parts["membership"]["etcd_data"] else []

    def needed_mib(group: list[Folder]) -> int:
        coming = [folder for folder in group if folder.path not in filled]
        return max(LEAST_MIB, 0 if node.seen.joined else sum(folder.needs.get("mib", 0) for folder in coming))

    for mount, group in _by_mount(_folders(node, desired), lambda folder: "ro" not in folder.mount["options"]):
        free, inodes = group[0].seen["free"], group[0].seen["free_inodes"]
        fix = f"Free some space there. `du -xh -d2 {shlex.quote(mount['point'])}` shows what takes it."
        if free is not None and free < needed_mib(group) * MIB:
            message = f"{mount['point']} is too full: it has {free // MIB} MiB free, and needs {needed_mib(group)}."
            yield finding(blocking(node), message, fix, _uses(group))
        elif inodes is not None and inodes < LEAST_INODES:
            yield finding(blocking(node), f"{mount['point']} is full: it has {inodes} inodes free.", fix, _uses(group))
