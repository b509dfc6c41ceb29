"""What the look finds of folders, the kernel, limits and later overrides, on trees that the tests build."""

import ctypes
import errno
import gzip
import os
import struct
import subprocess
from types import SimpleNamespace

import pytest

from provision.cluster.plugins.module_utils.host import host_basics, host_limits, later
from provision.cluster.plugins.module_utils.host.raised_limits import INSTANCES, WATCHES
from provision.cluster.plugins.module_utils.linux import folders, kernel, mounts, network

MODULES = f"lib/modules/{os.uname().release}"
MOUNTINFO = """\
22 28 0:21 / /sys rw,nosuid,noexec shared:7 - sysfs sysfs rw
28 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw
30 28 8:2 / /opt/cni rw shared:2 - xfs /dev/sda2 rw
31 28 8:1 /opt /opt rw,noexec shared:1 - ext4 /dev/sda1 rw
32 28 8:3 / /big\\040disk rw,nosuid - ext4 /dev/sdb ro,errors=remount-ro
33 28 0:40 / /var/lib/etcd rw shared:9 - ext4 /dev/sdc rw
34 33 0:41 / /var/lib/etcd rw master:3 - tmpfs x rw
35 22 0:30 / /sys/fs/cgroup/cpu,cpuacct rw shared:4 - cgroup cgroup rw,cpu,cpuacct
"""


@pytest.fixture
def tree(tmp_path):
    def write(texts):
        for path, text in texts.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        return str(tmp_path)

    return write


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/optional", ("/", "ext4", ["rw", "relatime"], True)),
        ("/sys/fs", ("/sys", "sysfs", ["rw", "nosuid", "noexec"], True)),
        ("/opt/cni/bin", ("/opt", "ext4", ["rw", "noexec"], True)),
        ("/big disk/docker", ("/big disk", "ext4", ["ro", "nosuid"], False)),
        ("/var/lib/etcd", ("/var/lib/etcd", "tmpfs", ["rw"], False)),
    ],
)
def test_the_mount_that_holds_a_path(path, expected):
    mount = mounts.holding(path, mounts.parse_mountinfo(MOUNTINFO))
    assert (mount["point"], mount["type"], mount["options"], mount["shared"]) == expected


def test_what_stands_in_a_folders_way(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "dangling").symlink_to("gone")
    paths = [f"{tmp_path}/{name}/bin" for name in ("file", "loop", "dangling", "new")]
    found = folders.observe(paths, [str(tmp_path), f"{tmp_path}/file"])
    assert [(one["at"], one.get("obstacle")) for one in found["folders"].values()] == [
        (f"{tmp_path}/file", "a file"),
        (f"{tmp_path}/loop", "a link that leads nowhere"),
        (f"{tmp_path}/dangling", "a link that leads nowhere"),
        (str(tmp_path), None),
    ]
    assert found["files"] == {str(tmp_path): {"folder": True, "attribute": ""}}


def test_an_immutable_file_is_seen(tmp_path):
    path = tmp_path / "fstab"
    path.touch()
    if subprocess.run(f"chattr +i {path}", shell=True, capture_output=True).returncode:
        pytest.skip("this user or file system cannot make a file immutable")
    try:
        assert folders.observe([], [str(path)])["files"] == {str(path): {"folder": False, "attribute": "i"}}
    finally:
        subprocess.run(["chattr", "-i", path], check=True)


@pytest.mark.parametrize(("flags", "lacks"), [(0x1FFFF, False), (0x0FFFF, True)])
def test_xfs_without_d_type(flags, lacks, monkeypatch):
    """The stand-in answer has the fields of `struct xfs_fsop_geom_v1`."""
    geometry = struct.pack("8I4Q16s2Ii4I0Q", *[0] * 12, b"", 0, 0, 0, flags, 0, 0, 0)
    monkeypatch.setattr(folders, "_ask", lambda path, request, size: geometry if size == len(geometry) else None)
    assert folders._lacks_d_type("/") == lacks


def test_modules_that_are_built_in_loaded_banned_or_gone(tree):
    root = tree(
        {
            "proc/cmdline": "ro modprobe.blacklist=nouveau,ip-set",
            "proc/modules": "overlay 151552 0 - Live 0x0\n",
            f"{MODULES}/modules.builtin": "kernel/drivers/net/veth.ko\n",
            f"{MODULES}/modules.dep": "k/xt_set.ko.zst: k/ip_set.ko.zst\nk/ip_set.ko.zst:\nk/ipip.ko: k/tunnel4.ko\n",
            **{f"{MODULES}/k/{name}": "" for name in ("xt_set.ko.zst", "ip_set.ko.zst", "ipip.ko")},
            "etc/modprobe.d/cis.conf": "# install ipip /bin/false\ninstall tunnel4 /bin/true\nblacklist veth\n",
            "usr/lib/modprobe.d/cis.conf": "blacklist overlay\n",
            "usr/lib/modprobe.d/wrap.conf": "install xt_set /sbin/modprobe --ignore-install xt_set && true\n",
        }
    )
    found = kernel.observe([], ["overlay", "veth", "xt_set", "ip_set", "ipip"], root)["modules"]
    assert {
        name: (one["present"], one["on_disk"], [ban["place"] for ban in one["bans"]]) for name, one in found.items()
    } == {
        "overlay": (True, False, []),
        "veth": (True, True, []),
        "xt_set": (False, True, []),
        "ip_set": (False, True, ["the kernel's command line: modprobe.blacklist=nouveau,ip-set"]),
        "ipip": (False, False, [f"{root}/etc/modprobe.d/cis.conf line 2: install tunnel4 /bin/true"]),
    }


def test_build_options_and_controllers(tree, tmp_path):
    root = tree({"proc/1/mountinfo": MOUNTINFO})
    assert kernel.observe(["MEMCG"], [], root)["options"] == {"path": "", "on": []}
    config = b"#\nCONFIG_MEMCG_V1=y\n# CONFIG_MEMCG is not set\nCONFIG_EXT4_FS=m\nCONFIG_INET=y\n"
    (tmp_path / "proc/config.gz").write_bytes(gzip.compress(config))
    found = kernel.observe(["MEMCG", "EXT4_FS", "INET"], [], root)
    assert (found["options"]["on"], found["controllers"]) == (["EXT4_FS", "INET"], ["cpu", "cpuacct", "rw"])
    tree({"sys/fs/cgroup/cgroup.controllers": "cpu pids\n", "sys/fs/cgroup/init.scope/cgroup.procs": ""})
    assert kernel.observe([], [], root)["controllers"] == ["cpu", "pids", "devices"]


@pytest.mark.parametrize(("instances", "watches", "limit"), [(3, 1, INSTANCES), (50, 0, WATCHES), (50, 1, "")])
def test_inotify_is_tried_and_given_back(instances, watches, limit, monkeypatch):
    """The stand-in for libc fails as inotify_init(2) and inotify_add_watch(2) do at their limits."""
    opened = []

    def init(flags):
        ctypes.set_errno(errno.EMFILE)
        opened.append(os.open(os.devnull, os.O_RDONLY) if len(opened) < instances else -1)
        return opened[-1]

    def add_watch(*arguments):
        ctypes.set_errno(errno.ENOSPC)
        return 1 if watches else -1

    libc = SimpleNamespace(inotify_init1=init, inotify_add_watch=add_watch)
    monkeypatch.setattr(ctypes, "CDLL", lambda *arguments, **options: libc)
    assert host_limits._exhausted() == limit
    assert not [one for one in opened if os.path.exists(f"/proc/self/fd/{one}")]


def test_the_holder_of_inotify_instances_is_named():
    held = [ctypes.CDLL(None).inotify_init() for _ in range(12)]
    try:
        assert (os.getpid(), 12) in [(one["pid"], one["count"]) for one in host_limits._holders(INSTANCES)]
    finally:
        list(map(os.close, held))


def test_localhost_and_the_resolvers_details():
    hosts = "# 127.0.0.1 localhost\n::1 localhost ip6\n127.0.0.1 localhost.localdomain\n192.0.2.4 a LOCALHOST # x\n"
    assert host_basics.localhost_addresses(hosts) == ["::1", "192.0.2.4"]
    text = "search a b\nnameserver\nsearch c\nnameserver 192.0.2.1\n"
    assert network.resolver_details(text) == {"search": ["c"], "empty_servers": [2]}
    assert network._servers(text) == ["192.0.2.1"]


WANTS = "etc/systemd/system/multi-user.target.wants"
TUNED = {
    f"{WANTS}/tuned.service": "",
    "etc/tuned/active_profile": "site\n",
    "etc/tuned/site/tuned.conf": "[main]\ninclude=base\n",
    "usr/lib/tuned/base/tuned.conf": "[main]\ninclude=site\n[sysctl]\nnet.ipv4.ip_forward=0\n",
}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"etc/rc.local": "#!/bin/sh\nswapon /swap2 # token=s3cret\n"}, "swap etc/rc.local line 2"),
        ({"etc/cron.d/x": "@reboot root echo 0 > /proc/sys/net/ipv4/ip_forward\n"}, "sysctl etc/cron.d/x line 1"),
        ({f"{WANTS}/a.service": "[Service]\nExecStart=/sbin/swapon /s\n"}, f"swap {WANTS}/a.service line 2"),
        ({"etc/cloud/cloud.cfg.d/9.cfg": "a: 1\nswap:\n  size: auto\n"}, "swap etc/cloud/cloud.cfg.d/9.cfg line 2"),
        (TUNED | {"etc/tuned/tuned-main.conf": "reapply_sysctl = 0\n"}, "sysctl usr/lib/tuned/base/tuned.conf line 4"),
        (TUNED | {"etc/tuned/tuned-main.conf": "reapply_sysctl = 1\n"}, None),
        (
            {f"{WANTS}/nftables.service": "", "etc/nftables.conf": "\n\nflush ruleset\n"},
            "flush etc/nftables.conf line 3",
        ),
        ({"etc/default/grub": 'GRUB_CMDLINE_LINUX="enforcing=1"\n'}, "selinux etc/default/grub line 1"),
        ({"etc/nftables.conf": "flush ruleset\n"}, None),
        ({"etc/rc.local": "# swapon /old\nswapon -a\nswapon --show\nsysctl net.ipv4.ip_forward=1\n"}, None),
    ],
)
def test_what_would_undo_our_settings_later(tree, texts, expected):
    root = tree(texts)
    found = later.observe(root)
    assert [f"{one['undoes']} {one['place'].removeprefix(f'{root}/')}" for one in found] == [expected] * bool(expected)
    assert "s3cret" not in str(found)
