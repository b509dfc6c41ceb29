"""The checks of folders, the kernel and what else the cluster's programs assume of a host."""

import pytest

from provision.cluster.plugins.module_utils.core import system
from provision.cluster.plugins.module_utils.host.raised_limits import INSTANCES
from provision.cluster.plugins.module_utils.inspection import snapshot
from provision.resolve.request import _assumed, snapshot_request
from tests.unit.driver.test_gaps import gap

STORE = "/var/lib/containerd"


def mount(parts, point, kind="ext4", options="rw", shared=True, **seen):
    for path, folder in parts["folders"]["folders"].items():
        if f"{path}/".startswith(f"{point.rstrip('/')}/"):
            folder |= {"mount": {"point": point, "type": kind, "options": options.split(","), "shared": shared}, **seen}


def healthy(fleet):
    """Give each node the parts of a stock server, with the mount options that systemd and hardening guides set."""
    assumed = _assumed(fleet.config.data_dir, fleet.config.storage_path)
    for parts in fleet.parts.values():
        paths = [*assumed["folders"], STORE, "/var/lib/docker", "/var/lib/kubelet"]
        parts["folders"] = {"folders": {path: {"at": path} for path in paths}, "files": {}}
        mount(parts, "/", attribute="", free=20 << 30, free_inodes=1 << 20, lacks_d_type=False)
        for point in ("/run", "/var/run", "/tmp", "/var/log", "/sys", "/proc"):
            mount(parts, point, "tmpfs", "rw,nosuid,nodev,noexec", free=100 << 20)
        parts["kernel"] = {
            "options": {"path": "/boot/config", "on": list(assumed["kernel_options"])},
            "controllers": ["cpuset", "cpu", "io", "memory", "pids", "devices", "freezer"],
            "disabled_controllers": [],
            "modular": True,
            "has_modules": True,
            "loading_disabled": False,
            "modules": {name: {"present": False, "on_disk": True, "bans": []} for name in assumed["modules"]},
        }
        parts["kernel"]["modules"]["ipt_MASQUERADE"]["on_disk"] = False
        parts["basics"] = {
            "missing_programs": [],
            "localhost": ["::1", "127.0.0.1"],
            "kmsg": True,
            "legacy_rules": 0,
            "not_forwarding": [],
        }
        parts["limits"] = {"kernel.pid_max": [400, 32768], "user.max_net_namespaces": [0, 7000]}
    return fleet


def new_findings(fleet, fault):
    before = fleet.findings()
    fault(fleet.w1)
    return [finding for finding in fleet.findings() if finding not in before]


def test_a_stock_server_gives_no_finding(bare):
    before = bare.findings()
    assert healthy(bare).findings() == before


def folder(path, **seen):
    return lambda node: node["folders"]["folders"][path].update(seen)


def file(path, **seen):
    return lambda node: node["folders"]["files"].update({path: {"folder": False, "attribute": "", **seen}})


def part(name, **values):
    return lambda node: node.setdefault(name, {}).update(values)


def module(name, **state):
    return lambda node: node["kernel"]["modules"][name].update(state)


def ban(soft):
    return [{"soft": soft, "place": "/etc/modprobe.d/cis.conf line 3"}]


EXHAUSTED = part("inotify", exhausted=INSTANCES, value=128, holders=[{"pid": 7, "name": "log-watcher", "count": 125}])
ERRORS = {
    "/opt is mounted noexec": ("mount-unfit", lambda node: mount(node, "/opt", options="rw,noexec")),
    "/usr is mounted read-only": ("mount-unfit", lambda node: mount(node, "/usr", options="ro")),
    "is on nfs4, where overlayfs": ("mount-unfit", lambda node: mount(node, STORE, "nfs4")),
    "is on overlay": ("mount-unfit", lambda node: mount(node, STORE, "overlay")),
    "ftype=0": ("mount-unfit", lambda node: mount(node, STORE, "xfs", lacks_d_type=True)),
    "/sys is not a shared mount": ("mount-unfit", lambda node: mount(node, "/sys", "sysfs", shared=False)),
    "/run is too full": ("folder-full", lambda node: mount(node, "/run", "tmpfs", free=0)),
    "/usr is too full": ("folder-full", lambda node: mount(node, "/usr", free=100 << 20)),
    "0 inodes": ("folder-full", lambda node: mount(node, "/tmp", "tmpfs", free_inodes=0)),
    "/etc/cni is a file": ("folder-unusable", folder("/etc/cni/net.d", at="/etc/cni", obstacle="a file")),
    "chattr -i /etc/sysctl.d": ("folder-unusable", folder("/etc/sysctl.d", attribute="i")),
    "rmdir /run/xtables.lock": ("folder-unusable", file("/run/xtables.lock", folder=True)),
    "chattr -i /etc/fstab": ("file-immutable", file("/etc/fstab", attribute="i")),
    "controllers memory": ("cgroup-controller-missing", lambda node: node["kernel"]["controllers"].remove("memory")),
    "CONFIG_CPUSETS": ("kernel-unsupported", lambda node: node["kernel"]["options"]["on"].remove("CPUSETS")),
    "ip_set (for Calico)": ("kernel-module-unavailable", module("ip_set", on_disk=False)),
    "cis.conf line 3": ("kernel-module-unavailable", module("br_netfilter", bans=ban(soft=False))),
    "module ipip": ("kernel-module-unavailable", module("ipip", bans=ban(soft=True))),
    "are gone from /lib/modules": ("kernel-module-unavailable", part("kernel", has_modules=False)),
    "modules_disabled": ("kernel-module-unavailable", part("kernel", loading_disabled=True)),
    "Port 179": ("port-in-use", part("network", listening=[22, 179, 2381, 9099], not_on_loopback=[179, 9099])),
    "needs losetup": ("host-program-missing", part("basics", missing_programs=["losetup", "nsenter"])),
    "/dev/kmsg": ("host-program-missing", part("basics", kmsg=False)),
    "it gives ::1": ("localhost-unresolved", part("basics", localhost=["::1"])),
    "line 2 is `nameserver`": (
        "resolv-conf-unfit",
        part("network", resolver_details={"/etc/resolv.conf": {"search": [], "empty_servers": [2]}}),
    ),
    "log-watcher (pid 7) holds 125": ("inotify-exhausted", EXHAUSTED),
    "kernel.pid_max is 500": ("host-limit-reached", part("limits", **{"kernel.pid_max": [400, 500]})),
    "max_net_namespaces is 0": ("host-limit-reached", part("limits", **{"user.max_net_namespaces": [0, 0]})),
}
PACKAGED = {"path": "/run/sysctl.d/zz.conf", "name": "zz.conf", "text": "\nnet.ipv4.ip_forward=0", "editable": False}
WARNINGS = {
    "a reboot loses it": ("mount-unfit", lambda node: mount(node, STORE, "tmpfs")),
    "cannot run programs from volumes": ("mount-unfit", lambda node: mount(node, "/var/lib/kubelet", options="noexec")),
    "overlay, which may not load after a reboot": ("kernel-module-unavailable", module("overlay", bans=ban(soft=True))),
    "Port 10256": ("port-in-use", part("network", listening=[10256])),
    "only the first 3": ("resolv-conf-unfit", part("network", resolvers={"/etc/resolv.conf": ["192.0.2.1"] * 4})),
    "12 legacy rules": ("iptables-backends-mixed", part("basics", legacy_rules=12)),
    "/run/sysctl.d/zz.conf line 2": ("setting-undone-later", part("host", sysctl_files=[PACKAGED])),
    "/etc/rc.local line 2 may turn swap on": (
        "setting-undone-later",
        lambda node: node.update(later=[{"undoes": "swap", "place": "/etc/rc.local line 2", "words": "swapon"}]),
    ),
}


@pytest.mark.parametrize("words", [*ERRORS, *WARNINGS])
def test_a_fault_is_named_once(bare, words):
    id, fault = (ERRORS | WARNINGS)[words]
    (finding,) = new_findings(healthy(bare), fault)
    assert (finding.id, finding.node, finding.severity) == (id, "w1", "error" if words in ERRORS else "warning")
    assert words in f"{finding.message} {finding.evidence} {finding.fix}"


def test_no_fault_keeps_a_member_from_repairs(built):
    healthy(built)
    for _, fault in ERRORS.values():
        fault(built.w1)
    assert built.found("inotify-exhausted") == [("warning", "w1")]
    assert [finding for finding in built.findings() if finding.severity == "error"] == []


def test_etcd_may_be_on_tmpfs_but_needs_room(bare):
    mount(healthy(bare).m1, "/var/lib/etcd", "tmpfs", free=1 << 30)
    mount(bare.w1, "/var/lib/etcd", "tmpfs", free=0)
    assert (bare.found("mount-unfit"), bare.found("folder-full")) == ([("warning", "m1")], [])
    mount(bare.m1, "/var/lib/etcd", free=60 << 20)
    assert bare.found("folder-full") == [("error", "m1")]
    bare.m1["membership"] |= {"unfinished": "init", "etcd_data": True}
    assert bare.found("folder-full") == []


def test_a_full_folder_is_named_when_the_packages_could_not_be_read(bare):
    bare.m1["gaps"] = [gap("packages", lost=True)]
    mount(healthy(bare).m1, "/var/lib/etcd", free=0)
    assert bare.found("folder-full") == [("error", "m1")]


def test_the_store_is_judged_where_it_will_be(bare):
    healthy(bare.set(DATA_DIR="/data"))
    mount(bare.w1, STORE, "nfs")
    mount(bare.w2, "/data/containerd", "nfs")
    assert bare.found("mount-unfit") == [("error", "w2")]


def test_a_limit_that_apply_raises_is_no_obstacle(bare):
    bare.equip("w1", "nvidia")
    EXHAUSTED(bare.w1)
    assert (bare.found("inotify-exhausted"), bare.finding("inotify-exhausted").repair) == ([("warning", "w1")], "auto")


def test_cgroup_v1_needs_its_own_controllers(bare):
    healthy(bare).w1["facts"]["cgroup_v2"] = False
    assert "controllers cpuacct," in bare.finding("cgroup-controller-missing").message


def test_a_whole_look_outlives_a_failing_observer(bare, monkeypatch, tmp_path):
    """The recorded parts stand in for the concerns' observers. The rest of the look is real, and only reads."""
    node, real = bare.node("w1"), snapshot._observers
    request = snapshot_request(node.seen.target, bare.desired.release, [], "never", {}) | {"logins": {}}
    (tmp_path / "systemctl").write_bytes(b"#!/bin/sh\necho ActiveState=active\n")
    (tmp_path / "firewall-cmd").write_bytes(b"#!/bin/sh\necho DBUS_ERROR >&2; exit 36\n")
    for name in ("systemctl", "firewall-cmd"):
        (tmp_path / name).chmod(0o700)
    recorded = {name: lambda name=name: bare.w1.get(name, {}) for name in real(request) if name != "firewall"}
    monkeypatch.setattr(system, "PATH", str(tmp_path))
    monkeypatch.setattr(snapshot, "_observers", lambda request: real(request) | recorded)
    taken = snapshot.take(request)
    assert {"kernel", "basics", "limits", "inotify", "later", "folders", "disks", "firewall"} <= set(taken)
    unrecorded = {name for name in recorded if name not in bare.w1}
    bare.w1 |= {name: part for name, part in taken.items() if name not in unrecorded}
    assert (bare.found("step-failed"), bare.finding("step-failed").evidence) == ([("error", "w1")], "DBUS_ERROR")
