"""Our sysctls outlast a reload of everyone's files, and no limit is lowered."""

import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.host import host, host_undo, raised_limits, swap, sysctl_files
from provision.cluster.plugins.module_utils.host.raised_limits import INSTANCES, WATCHES
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import bare

WANT = with_texts({"ca_bundle": ""}, "host")
OFF = "net.ipv4.ip_forward=0\n"


@pytest.fixture
def node(tmp_path):
    """Writes files under a root of their own, and returns the host's state there."""

    def state(texts=(), instances=128, watches=8192):
        for path, text in dict(texts).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        inotify = {"limits": {INSTANCES: instances, WATCHES: watches}, "file": None}
        return bare("host", sysctl_files=sysctl_files.observe(str(tmp_path)), inotify=inotify)

    return state


def edits(state, want=WANT):
    return {change.target: change.step[2] for change in host.diff(state, want) if change.fault == host.OVERRIDDEN}


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("etc/sysctl.conf", OFF),
        ("etc/sysctl.conf", " net.bridge.bridge-nf-call-iptables = 0\n"),
        ("etc/sysctl.d/zz-hardening.conf", "-net.ipv4.conf.all.forwarding = 0\n"),
        ("etc/ufw/sysctl.conf", "net/ipv4/ip_forward=0\n"),
    ],
)
def test_a_contrary_line_that_is_read_after_ours_is_commented_out(node, tmp_path, path, line):
    state = node({path: f"vm.swappiness=0\n{line}", "etc/default/ufw": "IPT_SYSCTL=/etc/ufw/sysctl.conf\n"})
    assert edits(state) == {str(tmp_path / path): f"vm.swappiness=0\n#provision# {line}"}
    state = node({path: edits(state)[str(tmp_path / path)]})
    assert edits(state) == {}
    (undone,) = host_undo.diff(state | {"earlier": {}, "selinux": "", "fstab": "", "docker": False})
    assert undone.step[2] == f"vm.swappiness=0\n{line}"


def test_a_linked_sysctl_conf_is_edited_once(node, tmp_path):
    node({"etc/sysctl.conf": OFF, "etc/sysctl.d/README": ""})
    (tmp_path / "etc/sysctl.d/99-sysctl.conf").symlink_to("../sysctl.conf")
    (change,) = [change for change in host.diff(node(), WANT) if change.fault == host.OVERRIDDEN]
    assert f"line 1 of {tmp_path}/etc/sysctl.conf" in change.summary


@pytest.mark.parametrize(
    "texts",
    [
        {"etc/sysctl.d/50-hardening.conf": OFF},
        {"etc/sysctl.conf": f"#{OFF}; {OFF}net.ipv4.ip_forward = 1\nnet.ipv6.conf.all.forwarding=0\n{WATCHES}=1\n"},
        {"usr/lib/sysctl.d/zz.conf": OFF},
        {"etc/sysctl.d/zz.conf.orig": OFF},
    ],
)
def test_other_lines_are_left(node, texts):
    assert edits(node(texts)) == {}


def room(state):
    changes = raised_limits.INOTIFY.diff(state["inotify"], state["sysctl_files"])
    return [change.step[3] for change in changes[:-1]], changes[-1].step[2].replace(files.HEADER, "")


def test_an_accelerator_node_gets_room_for_inotify(node):
    assert room(node()) == ([f"{INSTANCES}=8192", f"{WATCHES}=524288"], f"{INSTANCES} = 8192\n{WATCHES} = 524288\n")
    assert raised_limits.INOTIFY.file in [change.target for change in host.diff(node(), WANT | {"inotify": True})]
    assert raised_limits.INOTIFY.file not in [change.target for change in host.diff(node(), WANT)]


def test_a_higher_limit_is_kept_now_and_at_boot(node):
    state = node({"etc/sysctl.d/10-site.conf": f"{INSTANCES}=65536\n"}, instances=9000, watches=1048576)
    assert room(state) == ([], f"{INSTANCES} = 65536\n{WATCHES} = 1048576\n")


def test_only_a_lower_limit_is_commented_out(node):
    state = node({"etc/sysctl.conf": f"{INSTANCES}=256\n{WATCHES}=600000\n"})
    assert list(edits(state, WANT | {"inotify": True}).values()) == [f"#provision# {INSTANCES}=256\n{WATCHES}=600000\n"]


def test_reset_gives_the_limits_back_even_beside_docker(node, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    state = node(watches=1048576)
    host._note_earlier(state, host.diff(state, WANT | {"inotify": True}))
    earlier = {"earlier": files.load_record(host.RECORD), "selinux": "", "fstab": "", "docker": True}
    assert [change.step for change in host_undo.diff(earlier) if change.step] == [("sysctl", "-w", f"{INSTANCES}=128")]


def test_the_neighbour_table_grows_only_when_asked_keeps_a_higher_limit_and_is_given_back(node, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    first, soft, hard = raised_limits.NEIGHBOURS.least
    state = node({"etc/sysctl.conf": f"{soft}=600\n{hard}=65536\n"})
    state["neighbours"] = {"limits": {first: 128, soft: 600, hard: 65536}, "file": None}
    unasked = host.diff(state, WANT)
    changes = [change for change in host.diff(state, WANT | {"neighbours": True}) if change not in unasked]
    assert {change.target: change.step[3 if change.step[0] == "run" else 2] for change in changes} == {
        first: f"{first}=4096",
        soft: f"{soft}=8192",
        raised_limits.NEIGHBOURS.file: f"{files.HEADER}{first} = 4096\n{soft} = 8192\n{hard} = 65536\n",
        str(tmp_path / "etc/sysctl.conf"): f"#provision# {soft}=600\n{hard}=65536\n",
    }
    host._note_earlier(state, changes)
    earlier = {"earlier": files.load_record(host.RECORD), "selinux": "", "fstab": "", "docker": True}
    assert [change.step[2] for change in host_undo.diff(earlier) if change.step] == [f"{first}=128", f"{soft}=600"]


def test_zram_that_the_next_boot_would_bring_is_a_swap_unit(tmp_path, monkeypatch):
    (tmp_path / "zram.conf").write_text("[zram7]\nzram-size = ram / 2\n\n[zram8]\nmount-point = /var/scratch\n")
    monkeypatch.setattr(swap, "_ZRAM_SETTINGS", [tmp_path / "zram.conf"])
    monkeypatch.setattr(swap, "_ZRAM_GENERATOR", tmp_path)
    assert {"dev-zram7.swap", "dev-zram8.swap"} & set(swap._boot_units()) == {"dev-zram7.swap"}
