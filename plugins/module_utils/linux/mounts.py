"""Mount points: which holds a path, those that fstab lists and that are absent, and those that a deletion stops at."""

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
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code.group(1), 8)), path)


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def is_remote(kind: str) -> bool:
    return bool(_REMOTE.fullmatch(kind))


def parse_mountinfo(text: str) -> list[Mount]:
    """The mounts of /proc/PID/mountinfo. A mount's `options` have `ro` if its file system is read-only too."""
    table = []
    for line in text.splitlines():
        own, _, system = (part.split() for part in line.partition(" - "))
        super_options = system[-1].split(",")
        options = own[5].split(",")
        if "ro" in super_options:
            options = ["ro", *options[1:]]
        table.append(
            {
                "id": own[0],
                "parent": own[1],
                "point": _unescaped(own[4]),
                "type": system[0],
                "options": options,
                # These name controllers and quotas. Those of a network file system may name an account.
                "super_options": super_options if system[0] in ("cgroup", "xfs") else [],
                "shared": any(field.startswith("shared:") for field in own[6:]),
            }
        )
    return table


def holding(path: str, table: list[Mount]) -> Mount:
    """The mount that a path without links is on. It goes down from the root, since a mount hides those below it."""
    above = [mount for mount in table if _within(path, mount["point"])]
    mount = min(above, key=lambda mount: len(mount["point"]))
    while True:
        children = [child for child in above if child["parent"] == mount["id"] and child is not mount]
        if not children:
            return mount
        mount = min(children, key=lambda child: len(child["point"]))


def absent(fstab: str, mounted: str, folders: list[str]) -> list[AbsentMount]:
    present = {_unescaped(line.split()[1]) for line in mounted.splitlines()}
    found = []
    for fields in (line.split() for line in fstab.splitlines() if not line.lstrip().startswith("#")):
        if len(fields) < 3 or not fields[1].startswith("/") or fields[2] == "swap":
            continue
        point, options = os.path.normpath(_unescaped(fields[1])), "".join(fields[3:4]).split(",")
        # A mounted one may hang, so links are followed only for one that is not there under its own name.
        if "noauto" in options or point in present or os.path.realpath(point) in present:
            continue
        point = os.path.realpath(point)
        holds = [path for path in folders if _within(os.path.realpath(path), point) or _within(point, path)]
        remote = "_netdev" in options or is_remote(fields[2]) or fields[0].startswith("sshfs#")
        found.append({"point": point, "remote": remote, "holds": holds})
    return found


def observe(folders: list[str]) -> list[AbsentMount]:
    """A node without its data disk looks like a bare one."""
    watched = sorted({*CLUSTER_FOLDERS, *folders} - {"/"})
    return absent(files.read("/etc/fstab") or "", files.read("/proc/self/mounts") or "", watched)


def below(path: str) -> list[str]:
    """The mount points at or under a path, the latest first. A link at its end is not followed."""
    real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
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
    """A file or a tree, less whatever is mounted in it. A bind mount has its parent's device, so the table decides."""
    with contextlib.suppress(FileNotFoundError):
        _remove(os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)), set(below(path)))
