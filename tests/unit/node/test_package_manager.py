import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provision.cluster.plugins.module_utils.core.change import Held
from provision.cluster.plugins.module_utils.linux import apt, bundle_packages, distribution, dnf, package_manager
from tests.unit.node.states import refusal, seeded

APT = """Remv podman [4.3.1]
Inst containerd:arm64 [1.6.20] (1.7.24 Debian:13/stable [arm64])
Inst kubelet (1.34.3-1.1 pkgs [arm64]) []
Conf kubelet (1.34.3-1.1 pkgs [arm64])
"""
DNF = """--> Starting dependency resolution
---> Package kubelet.noarch 1.34.3-1 will be a downgrade
---> Package containerd.io.noarch 1.6-1 will be installed
---> Package runc.noarch 1.0-1 will be obsoleted
--> Finished dependency resolution
"""
LINES = ["gpgcheck=1", "# exclude=old", "", "exclude=kernel*", "excludepkgs = a,b\n  c", "exclude=", "exclude=kubelet"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "[main]\nexcludepkgs=kubelet\n"),
        ("[main]", "[main]\nexcludepkgs=kubelet"),
        ("[main]\nbest=1\n\n[r]\nexclude=kubelet\n", "[main]\nbest=1\nexcludepkgs=kubelet\n\n[r]\nexclude=kubelet\n"),
        ("[main]\nexclude=a,\n  b\nbest=1\n", "[main]\nexclude=a,\n  b kubelet\nbest=1\n"),
        ("[main]\r\nexclude=a\r\n", "[main]\r\nexclude=a kubelet\r\n"),
        ("[main]\nexclude=a,kubelet\n", "[main]\nexclude=a,kubelet\n"),
    ],
)
def test_a_hold_joins_the_main_list(before, after):
    assert dnf.excluding(before, ["kubelet"]) == after


@seeded
@given(st.lists(st.sampled_from([*LINES, "[main]", "[other]"]), unique=True), st.sampled_from(["", "\n"]))
def test_a_hold_is_made_once_and_keeps_all_else(lines, end):
    before, names = "\n".join(["[first]", *lines]) + end, ["kubelet", "kubeadm"]
    after = dnf.excluding(before, names)
    assert set(dnf.excluded(after)) == {*dnf.excluded(before), *names}
    assert dnf.excluding(after, names) == after
    added = " ".join(name for name in names if name not in dnf.excluded(before))
    additions = (f" {added}", f"\nexcludepkgs={added}", f"[main]\nexcludepkgs={added}\n")
    assert before in [after.replace(addition, "", 1) for addition in additions]


@pytest.mark.parametrize(
    ("manager", "printed", "expected"),
    [
        (apt, APT, {"podman": "remove", "containerd": "replace", "kubelet": "add"}),
        (dnf, DNF, {"kubelet": "replace", "containerd.io": "add", "runc": "remove"}),
    ],
)
def test_a_simulation_is_read(manager, printed, expected):
    assert manager.transaction(printed) == expected


@pytest.fixture
def install(monkeypatch, tool, tmp_path):
    """Installs with a dnf that foresees one effect. A real run leaves its arguments in `ran`."""
    monkeypatch.setattr(distribution, "family", lambda: "rpm")
    monkeypatch.setattr(dnf, "source_files", list)
    tool("sync", "")
    monkeypatch.setattr(dnf, "CONFIG", str(tmp_path / "dnf.conf"))
    (tmp_path / "dnf.conf").write_text("[main]\nexclude=kernel* kubelet\n")

    def run(name, action, consent=()):
        script = f"""case "$*" in
            *repoquery*) echo 'Updating Subscription Management repositories.'; echo 'kubelet 1.34.3';;
            *--assumeno*) echo '---> Package {name}.x86_64 1-1 will be {action}'; echo Operation aborted. >&2; exit 1;;
            *' install '*) echo "$*" > ran;;
        esac"""
        tool("dnf", script)
        package_manager.install({"kubelet": "1.34.3"}, {"proxy": {}, "logins": {}, "consent": consent})

    return run


@pytest.mark.parametrize(("name", "action"), [("docker-engine", "erased"), ("runc", "obsoleted")])
def test_a_runtime_is_not_removed_even_with_consent(install, tmp_path, name, action):
    assert refusal(install, name, action, ["runtime-restart"])["id"] == "existing-runtime-disrupted"
    assert not (tmp_path / "ran").exists()


def test_a_daemon_is_replaced_only_with_consent(install, tmp_path):
    with pytest.raises(Held) as held:
        install("containerd.io", "an upgrade")
    assert not (tmp_path / "ran").exists()
    install("containerd.io", "an upgrade", held.value.change.consent)
    assert (tmp_path / "ran").read_text().endswith(" install kubelet-1.34.3\n")


@pytest.mark.parametrize(("live_restore", "losses"), [("false", ["unowned-containers"]), ("true", [])])
def test_a_new_docker_deletes_containers_made_with_rm(tool, live_restore, losses):
    tool("systemctl", "echo ActiveState=active")
    job = '[{"Name": "/job", "Config": {}, "HostConfig": {"AutoRemove": true}}]'
    tool("docker", f"case $1 in info) echo {live_restore};; ps) echo 1;; *) echo '{job}';; esac")
    with pytest.raises(Held) as held:
        package_manager.guard({"docker-ce": "replace"}, ["runtime-restart"] if losses else [])
    assert held.value.change.consent == ["runtime-restart", *losses]


def test_an_install_lifts_only_our_own_holds(install, tmp_path):
    install("runc", "an upgrade")
    assert " --setopt=excludepkgs= --setopt=excludepkgs=kernel* " in (tmp_path / "ran").read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.list", "# deb http://off.example ./\ndeb http://me:secret@on.example/ ./\n"),
        ("a.sources", "URIs: http://on.example\n\nEnabled: no\nURIs: http://off.example\n"),
        ("a.repo", "[a]\nbaseurl=http://off.example\n\nenabled=0\n[b]\nbaseurl=http://on.example\ngpgkey=http://k\n"),
    ],
)
def test_sources_are_listed_without_logins_or_disabled_ones(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert package_manager.listed_urls([str(tmp_path / name)]) == ["http://on.example"]


@pytest.mark.parametrize(("index", "lacking"), [(b"this", ["containerd"]), (b"other", ["containerd", "kubelet"])])
def test_a_package_left_by_another_bundle_is_sent_again(monkeypatch, tool, tmp_path, index, lacking):
    monkeypatch.setattr(distribution, "family", lambda: "deb")
    monkeypatch.setattr(bundle_packages, "BUNDLED", tmp_path)
    tool("apt-get", f"echo '{APT}'")
    (tmp_path / "Packages").write_bytes(index)
    (tmp_path / "kubelet_1_arm64.deb").touch()
    want = {"index": {"Packages": base64.b64encode(b"this").decode()}, "packages": {"kubelet": ""}}
    assert bundle_packages.observe(want) == {"lacking": lacking}
