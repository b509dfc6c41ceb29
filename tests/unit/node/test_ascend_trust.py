"""The paths that Ascend's runtime and its installer would refuse, in a tree that stands for a node's."""

import os
import stat

import pytest

from provision.cluster.plugins.module_utils.linux import systemd
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_trust

RUNTIME = "usr/local/Ascend/Ascend-Docker-Runtime"


@pytest.fixture
def node(tmp_path, monkeypatch):
    """A sound node under `root`. `owners` gives a path another uid and gid, which needs no privilege."""
    root, owners, environment = tmp_path.resolve(), {}, {}
    for folder in ("usr/bin", "usr/sbin", "usr/local/bin", "usr/local/Ascend", "etc", "var/log", "var/lib", "data"):
        (root / folder).mkdir(parents=True)
    for path in root.rglob("*"):
        path.chmod(0o755)
    for name in ("MOUNT_LIST", "LOGS", "STAGED"):
        monkeypatch.setattr(ascend_trust, name, f"{root}{getattr(ascend_trust, name)}")
    monkeypatch.setattr(ascend_trust, "PACKAGED_RUNC", [f"{root}/usr/bin", f"{root}/usr/sbin"])
    monkeypatch.setattr(ascend_trust, "PATH", f"{root}/usr/local/bin:{root}/usr/sbin:{root}/usr/bin")
    monkeypatch.setattr(systemd, "unit", lambda name: {"name": name, "exists": True, "pid": 0})
    monkeypatch.setattr(systemd, "next_start", lambda service: ([], environment))

    def status(path):
        if not str(path).startswith(f"{root}/"):
            return stat.S_IFDIR | 0o755, 0, 0
        return os.lstat(path).st_mode, *owners.get(os.path.relpath(path, root), (0, 0))

    monkeypatch.setattr(ascend_trust, "_status", status)

    class Node:
        def program(self, path, mode=0o755):
            (root / path).parent.mkdir(0o755, exist_ok=True)
            (root / path).touch()
            (root / path).chmod(mode)

        def refused(self, by):
            return [
                (flaw["path"].removeprefix(f"{root}/"), flaw["cure"].replace(f"{root}/", ""))
                for flaw in ascend_trust.observe(f"{root}/{RUNTIME}")[by]
            ]

    made = Node()
    made.root, made.owners, made.environment = root, owners, environment
    return made


def test_a_sound_node_has_nothing_refused(node):
    node.program("usr/bin/runc")
    node.program(f"{RUNTIME}/ascend-docker-hook", 0o550)
    # As on Ubuntu, where the installer looks only below the folder of its own logs.
    (node.root / "var/log").chmod(0o775)
    assert ascend_trust.observe(f"{node.root}/{RUNTIME}") == {"runtime": [], "installer": []}


def test_a_runc_unpacked_with_its_makers_uid_is_refused(node):
    node.program("usr/bin/runc")
    node.owners["usr/bin/runc"] = (1000, 1000)
    assert (node.refused("runtime"), node.refused("installer")) == ([("usr/bin/runc", "chown root usr/bin/runc")], [])


@pytest.mark.parametrize(("mode", "cure"), [(0o775, "chmod go-w"), (0o757, "chmod go-w"), (0o2755, "chmod ug-s")])
def test_the_folder_of_a_runc_that_is_yet_to_be_installed_counts(node, mode, cure):
    (node.root / "usr/bin").chmod(mode)
    assert node.refused("runtime") == [("usr/bin", f"{cure} usr/bin")]


@pytest.mark.parametrize("first", ["usr/local/bin/runc", "usr/bin/docker-runc"])
def test_the_runc_that_would_run_is_the_one_judged(node, first):
    node.program("usr/sbin/runc", 0o777)
    assert node.refused("runtime")
    node.program(first)
    assert node.refused("runtime") == []


def test_a_link_to_runc_is_followed(node):
    node.program("data/runc")
    (node.root / "usr/bin/runc").symlink_to(node.root / "data/runc")
    node.owners["data"] = (1000, 0)
    assert node.refused("runtime") == [("data", "chown root data")]


def test_runc_is_sought_on_the_daemons_own_path(node):
    node.program("usr/bin/runc")
    node.program("data/runc", 0o775)
    node.environment["PATH"] = f"{node.root}/data:{node.root}/usr/bin"
    assert node.refused("runtime") == [("data/runc", "chmod go-w data/runc")]


def test_only_the_installer_minds_the_group(node):
    node.owners["usr/local"] = (0, 50)
    assert (node.refused("installer"), node.refused("runtime")) == ([("usr/local", "chown root:root usr/local")], [])


@pytest.mark.parametrize(
    "path", [f"{RUNTIME}/README.md", "var/log/ascend-docker-runtime/old.log", "etc/ascend-docker-runtime.d/base.list"]
)
def test_the_installer_judges_what_an_earlier_one_left(node, path):
    node.program(path, 0o666)
    assert node.refused("installer") == [(path, f"chmod go-w {path}")]


def test_the_installer_judges_the_folders_above_the_file_that_we_give_it(node):
    (node.root / "var/lib").chmod(0o777)
    assert node.refused("installer") == [("var/lib", "chmod go-w var/lib")]


@pytest.mark.parametrize(("link", "by"), [("usr/local/Ascend", "installer"), ("var/log", "runtime")])
def test_a_link_is_refused_where_the_programs_follow_none(node, link, by):
    (node.root / link).rmdir()
    (node.root / link).symlink_to(node.root / "data")
    ((path, cure),) = node.refused(by)
    assert path == link and "bind mount" in cure


def test_a_path_that_cannot_be_read_does_not_break_the_look(node):
    (node.root / "usr/local/Ascend").rmdir()
    (node.root / "usr/local/Ascend").symlink_to(node.root / "usr/local/Ascend")
    assert [path for path, _ in node.refused("installer")] == ["usr/local/Ascend"]
