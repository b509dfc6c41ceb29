"""Finds the mount that holds a path and those that fstab lists in vain, and deletes trees without crossing one."""

from __future__ import annotations

import contextlib
import os
import re

from ..core import files
from ..core.typed import TypedDict

#: What tells a member from a bare node.
CLUSTER_FOLDERS = ("/etc/kubernetes", "/var/lib/etcd", "/var/lib/kubelet", "/var/lib/provision", "/var/lib/docker")
_REMOTE = re.compile(r"nfs4?|cifs|smb3|ceph|glusterfs|lustre|beegfs|gpfs|fuse\..*")


class Mount(TypedDict):
    """A line of /proc/PID/mountinfo."""

    id: str
    parent: str
    point: str
    type: str
    #: These have `ro` if the mount or its file system is read-only.
    options: list[str]
    #: Only for cgroup and xfs, where they name controllers and quotas. A network file system's may name an account.
    super_options: list[str]
    #: Mounts below it propagate to its peers.
    shared: bool


class AbsentMount(TypedDict):
    """A mount that fstab lists, and that is not mounted."""

    point: str
    remote: bool
    #: The watched folders that are on it, or that it lies within.
    holds: list[str]


def _unescaped(path: str) -> str:
    """Decode the octal escapes by which the kernel and fstab write a space in a path."""
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code.group(1), 8)), path)


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def is_remote(kind: str) -> bool:
    """Tell whether a type of file system is a network one."""
    return bool(_REMOTE.fullmatch(kind))


def parse_mountinfo(text: str) -> list[Mount]:
    """Parse the text of /proc/PID/mountinfo."""
    table: list[Mount] = []
    for line in text.splitlines():
        of_mount, _dash, of_file_system = (part.split() for part in line.partition(" - "))
        super_options = of_file_system[-1].split(",")
        options = of_mount[5].split(",")
        if "ro" in super_options:
            options = ["ro", *options[1:]]
        table.append(
            {
                "id": of_mount[0],
                "parent": of_mount[1],
                "point": _unescaped(of_mount[4]),
                "type": of_file_system[0],
                "options": options,
                "super_options": super_options if of_file_system[0] in ("cgroup", "xfs") else [],
                "shared": any(field.startswith("shared:") for field in of_mount[6:]),
            }
        )
    return table


def holding(path: str, table: list[Mount]) -> Mount:
    """Return the mount that a path without links is on.

    The search goes down from the root, since a mount hides those below it.
    """
    above = [mount for mount in table if _within(path, mount["point"])]
    mount = min(above, key=lambda mount: len(mount["point"]))
    while True:
        children = [child for child in above if child["parent"] == mount["id"] and child is not mount]
        if not children:
            return mount
        mount = min(children, key=lambda child: len(child["point"]))


def absent(fstab: str, mounted: str, folders: list[str]) -> list[AbsentMount]:
    """Compare the texts of /etc/fstab and /proc/self/mounts, and say which of `folders` each absent mount holds."""
    present = {_unescaped(line.split()[1]) for line in mounted.splitlines()}
    missing: list[AbsentMount] = []
    for fields in map(str.split, fstab.splitlines()):
        if len(fields) < 3 or fields[0].startswith("#"):
            continue
        device, point, kind = fields[:3]
        options = fields[3].split(",") if len(fields) > 3 else []
        if not point.startswith("/") or kind == "swap" or "noauto" in options:
            continue
        point = os.path.normpath(_unescaped(point))
        # A mounted one may hang, so links are followed only for one that is not there under its own name.
        if point in present or os.path.realpath(point) in present:
            continue
        point = os.path.realpath(point)
        holds = [path for path in folders if _within(os.path.realpath(path), point) or _within(point, path)]
        remote = "_netdev" in options or is_remote(kind) or device.startswith("sshfs#")
        missing.append({"point": point, "remote": remote, "holds": holds})
    return missing


def observe(folders: list[str]) -> list[AbsentMount]:
    """List the mounts that are absent. A node without its data disk would look like a bare one."""
    watched = sorted({*CLUSTER_FOLDERS, *folders} - {"/"})
    return absent(files.read("/etc/fstab") or "", files.read("/proc/self/mounts") or "", watched)


def _with_real_parent(path: str) -> str:
    """Resolve the links on the way to a path, but not one at its end."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def below(path: str) -> list[str]:
    """Return the mount points at or under a path, the latest first. A link at its end is not followed."""
    real = _with_real_parent(path)
    points = [_unescaped(line.split()[1]) for line in (files.read("/proc/self/mounts") or "").splitlines()]
    return [point for point in reversed(points) if _within(point, real)]


def _remove(path: str, points: set[str]) -> None:
    if path in points:
        return
    if os.path.islink(path) or not os.path.isdir(path):
        os.unlink(path)
        return
    for name in os.listdir(path):
        _remove(os.path.join(path, name), points)
    if not os.listdir(path):
        os.rmdir(path)


def remove(path: str) -> None:
    """Delete a file or a tree, less whatever is mounted in it.

    A bind mount has its parent's device, so only the table of mounts can tell where to stop.
    """
    with contextlib.suppress(FileNotFoundError):
        _remove(_with_real_parent(path), set(below(path)))
