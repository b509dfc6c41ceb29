"""Rehearsals by the real dnf, on an empty system in a folder. The packages are stand-ins with real relations."""

import hashlib
import shutil
import subprocess

import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.inspection import rehearsal
from provision.cluster.plugins.module_utils.linux import distribution, dnf
from provision.cluster.plugins.module_utils.net.web import Web
from tests.support import need

#: By repository, each package's relations.
PACKAGES = {
    "system": {
        "runc": "",
        "podman": "Requires: runc",
        "docker-engine": "Conflicts: podman",
        "haproxy": "Requires: lua",
    },
    "docker": {"containerd.io": "Provides: runc\nObsoletes: runc\nConflicts: runc"},
}


def sh(*command):
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def repositories(tmp_path_factory):
    need(all(map(shutil.which, ("dnf", "rpmbuild", "createrepo_c"))), "dnf, rpmbuild and createrepo_c")
    folder = tmp_path_factory.mktemp("rpms")
    for repository, packages in PACKAGES.items():
        for name, relations in packages.items():
            header = f"Name: {name}\nVersion: 1.0\nRelease: 1\nSummary: x\nLicense: x\nBuildArch: noarch\n{relations}"
            (folder / "spec").write_text(f"{header}\n%description\nx\n%files\n")
            macros = {"_topdir": folder, "_dbpath": folder, "_rpmdir": folder / repository}
            sh("rpmbuild", "-bb", *(f"--define={macro} {value}" for macro, value in macros.items()), folder / "spec")
        sh("createrepo_c", "--no-database", folder / repository)
    return folder


class DnfNode:
    def __init__(self, root, repositories, server):
        self.root, self.repositories = root, repositories
        (root / "etc/yum.repos.d").mkdir(parents=True)
        self.config, self.source = root / "etc/dnf.conf", root / "etc/yum.repos.d/system.repo"
        self.config.write_text("[main]\nstrict=0\n")
        self.source.write_text(f"[system]\nbaseurl=file://{repositories}/system\n[gone]\nbaseurl={server.url}/gone\n")
        server.pages["/gpg"] = (200, {}, b"key")
        self.docker = {"url": f"file://{repositories}/docker", "key_url": f"{server.url}/gpg"}
        self.docker["checksums"] = [hashlib.sha256(b"key").hexdigest()]

    def has(self, *names):
        packages = [next(self.repositories.rglob(f"{name}-1.0-1.noarch.rpm")) for name in names]
        sh(self.root.parent / "rpm", "--install", "--justdb", *packages)

    def problems(self, name):
        role = "containerd" if name == "containerd.io" else "docker"
        install = {"packages": {name: ""}, "source": self.docker if role == "containerd" else None}
        return rehearsal.rehearse({role: install}, Web({}))["problems"]


@pytest.fixture
def node(monkeypatch, tmp_path, tool, server, repositories):
    node = DnfNode(tmp_path / "root", repositories, server)
    own = f"--installroot={node.root} --releasever=9 --config={node.config} --setopt=reposdir={node.source.parent}"
    # With --installroot, dnf makes its log folder inside that root and then opens the one outside.
    log = 'for word; do case $word in --setopt=logdir=*) mkdir -p "${word##*=}";; esac; done'
    tool("dnf", f'{log}\nexec dnf {own} "$@"')
    tool("rpm", f'exec rpm --root={node.root} "$@"')
    monkeypatch.setattr(distribution, "family", lambda: "rpm")
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    monkeypatch.setattr(dnf, "CONFIG", str(node.config))
    monkeypatch.setattr(dnf, "CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(dnf, "source_files", lambda: [str(node.source)])
    return node


def test_a_sound_node_passes_with_a_new_source_and_a_dead_one(node):
    assert node.problems("containerd.io") == []


@pytest.mark.parametrize("name", ["containerd.io", "docker-engine"])
def test_podman_is_named(node, name):
    node.has("podman", "runc")
    (problem,) = node.problems(name)
    assert problem["id"] == "existing-runtime-disrupted"
    assert problem["message"] == f"{name} cannot be installed beside podman."


def test_an_exclusion_is_named_by_its_line(node):
    node.config.write_text("[main]\nexclude=kernel* docker*\n")
    (problem,) = node.problems("docker-engine")
    assert f"{node.config}:2: exclude=kernel* docker*" in problem["evidence"]


def test_a_missing_dependency_is_named_though_dnf_is_set_to_skip_it(node):
    (problem,) = node.problems("haproxy")
    assert "nothing provides lua" in problem["evidence"]
