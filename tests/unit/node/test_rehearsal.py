# ruff: noqa: F811
"""Rehearsals by the real apt."""

import base64
import os
import subprocess

import pytest

from provision.cluster.plugins.module_utils.core import unfinished
from provision.cluster.plugins.module_utils.inspection import apt_rehearsal, rehearsal, rehearsal_request
from provision.cluster.plugins.module_utils.kubeadm import packages
from provision.cluster.plugins.module_utils.linux import apt, package_manager
from provision.cluster.plugins.module_utils.net.web import Web
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_packages
from tests.unit.node.apt_node import node, signer, stanza  # noqa: F401
from tests.unit.node.states import bare

REFUSED, BROKEN = "package-install-refused", "package-manager-broken"
KUBERNETES = packages.wanted("1.34.3", "deb")


@pytest.fixture
def system(node):
    """The node's own repository, whose containerd needs runc."""
    url = node.publish("system", {"containerd": {"Depends": "runc (>= 1.0)"}, "runc": {}})
    node.write("etc/apt/sources.list", f"deb {url} /\n")
    return url


@pytest.fixture
def rehearse(node, system):
    def run():
        installs = {
            "containerd": {"packages": {"containerd": ""}},
            "kubernetes_packages": {"packages": KUBERNETES, "source": node.kubernetes(node.signer.renewed)},
        }
        before = node.tree()
        found = rehearsal.rehearse(installs, Web({}))
        assert node.tree() == before
        return found

    return run


def only(found, id, role):
    (problem,) = found["problems"]
    assert (problem["id"], problem["role"]) == (id, role)
    return f"{problem['message']}\n{problem['evidence']}"


@pytest.mark.parametrize("updated", [False, True])
def test_a_sound_node_passes_and_no_package_is_downloaded(node, system, rehearse, updated):
    if updated:
        node.update()
    node.server.requests.clear()
    assert rehearse() == {
        "installs": {"containerd": {"containerd": ""}, "kubernetes_packages": KUBERNETES},
        "problems": [],
        "held": [],
        "versions": {"containerd": [1, 0], "kubernetes_packages": [1, 34, 3]},
    }
    by_apt = [path for path, headers in node.server.requests if "APT" in headers["User-Agent"]]
    assert not [path for path in by_apt if path.endswith(".deb")]
    assert ("/system/Packages" in by_apt) is not updated


@pytest.mark.parametrize("emptied", ["*_Packages*", "*InRelease"])
def test_an_index_that_a_power_cut_emptied_during_our_refresh_is_no_fault(node, rehearse, monkeypatch, emptied):
    unfinished.begin(package_manager.NOTE)
    node.update()
    (index,) = (node.root / "var/lib/apt/lists").glob(emptied)
    os.truncate(index, 0)
    monkeypatch.setattr(unfinished, "boot_id", lambda: "the next boot")
    assert rehearse()["problems"] == []


def test_someone_elses_dead_source_is_no_fault(node, rehearse):
    node.write("etc/apt/sources.list.d/theirs.list", f"deb {node.server.url}/gone/ /\n")
    assert rehearse()["problems"] == []


def test_our_own_source_of_an_earlier_run_is_no_conflict(node, rehearse):
    packages.SOURCE.apply(packages.observe(), {"source": node.kubernetes(node.signer.renewed), "proxy": {}})
    assert rehearse()["problems"] == []


def test_one_repository_with_two_keys_is_named_by_both_lines(node, rehearse):
    plain = node.write("etc/apt/sources.list.d/c.list", f"deb {node.server.url}/tools/ /\n")
    signed = node.write(
        "etc/apt/sources.list.d/b.list", f"# Theirs\ndeb [signed-by=/k.asc] {node.server.url}/tools/ /\n"
    )
    said = only(rehearse(), BROKEN, "")
    assert all(part in said for part in ("Conflicting values set for option Signed-By", f"{plain}:1:", f"{signed}:2:"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("sources.list.d/a.list", "<!doctype html>\n"),
        ("sources.list.d/a.list", "deb http://127.0.0.1/\n"),
        ("sources.list.d/a.sources", "Types: deb\nSuites: stable\n"),
        ("apt.conf.d/99theirs", 'Acquire::Retries "3"\n'),
    ],
)
def test_a_file_that_does_not_parse_is_named(node, rehearse, path, text):
    file = node.write(f"etc/apt/{path}", text)
    assert str(file) in only(rehearse(), BROKEN, "")


def test_a_package_that_no_source_has_is_named(node, rehearse):
    node.write("etc/apt/sources.list", "")
    assert "Unable to locate package containerd" in only(rehearse(), REFUSED, "containerd")


@pytest.mark.parametrize("name", ["containerd", "runc"])
def test_a_pin_is_named_by_its_line(node, rehearse, name):
    node.has("podman")
    pin = node.write("etc/apt/preferences.d/theirs", f"Package: {name}*\nPin: version *\nPin-Priority: -1\n")
    assert f"{pin}:1: Package: {name}*" in only(rehearse(), REFUSED, "containerd")


def test_a_hold_on_a_dependency_is_named(node, rehearse):
    node.has("runc", "0.9-1", "hold ok installed")
    assert "runc is held" in only(rehearse(), REFUSED, "containerd")


def test_our_own_holds_do_not_stop_an_upgrade(node, rehearse):
    for name in packages.KUBERNETES:
        node.has(name, "1.33.4-1.1", "hold ok installed")
    assert rehearse()["problems"] == []


def test_a_package_that_would_have_to_go_is_named(node, rehearse):
    node.has("their-tool", Conflicts="runc")
    assert "remove their-tool" in only(rehearse(), REFUSED, "containerd")


@pytest.mark.parametrize(("installed", "may_go"), [("systemd-timesyncd", True), ("ntpsec", False)])
def test_chrony_may_take_the_place_of_timesyncd_alone(node, installed, may_go):
    one_daemon = {"Provides": "time-daemon", "Conflicts": "time-daemon"}
    node.write("etc/apt/sources.list", f"deb {node.publish('system', {'chrony': one_daemon})} /\n")
    node.has(installed, **one_daemon)
    found = rehearsal.rehearse({"time_sync": {"packages": {"chrony": ""}}}, Web({}))
    assert [problem["id"] for problem in found["problems"]] == ([] if may_go else [REFUSED])

    node.update()
    installing = apt.install(["chrony"], ["--download-only"], {}, [])
    assert ("remove is disabled" not in installing.stderr) is may_go


def test_podman_is_named_when_it_stands_in_the_way(node, rehearse):
    node.has("podman", Conflicts="containerd")
    assert "containerd cannot be installed beside podman" in only(
        rehearse(), "existing-runtime-disrupted", "containerd"
    )


def test_someone_elses_unmet_dependency_stops_every_install(node, rehearse):
    node.has("their-tool", Depends="gone")
    problems = rehearse()["problems"]
    assert [problem["role"] for problem in problems] == ["containerd", "kubernetes_packages"]
    assert "their-tool : Depends: gone" in problems[0]["evidence"]


def test_a_daemon_that_would_be_replaced_is_foreseen(node, rehearse):
    node.has("containerd", "0.9-1")
    found = rehearse()
    assert (found["problems"], [change["consent"] for change in found["held"]]) == ([], [["runtime-restart"]])


@pytest.mark.parametrize("state", ["half-configured", "unpacked"])
def test_a_half_installed_package_is_named_unless_apt_is_at_work(node, rehearse, monkeypatch, state):
    node.has("their-tool", status=f"install ok {state}")
    assert f"their-tool is {state}" in only(rehearse(), BROKEN, "")
    monkeypatch.setattr(apt, "busy", lambda: ["700"])
    assert "700" in only(rehearse(), "package-manager-busy", "")


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("var/lib/dpkg/updates/0001", "", "dpkg was interrupted"),
        ("var/lib/dpkg/statoverride", "root root 755 /a\nroot no-such-group 2755 /b\n", "statoverride:2:"),
        ("etc/apt/apt.conf.d/99theirs", 'DPkg::Pre-Invoke {"/opt/gone/hook --now";};\n', "99theirs:1:"),
    ],
)
def test_what_stops_only_a_real_install_is_named(node, rehearse, path, text, said):
    node.write("etc/apt/apt.conf.d/50fine", 'DPkg::Post-Invoke {"/opt/gone/other || true"; "/bin/true";};\n')
    node.write(path, text)
    assert said in only(rehearse(), BROKEN, "")


def test_a_file_that_its_source_has_lost_is_named_unless_it_is_cached(node, rehearse):
    del node.server.pages["/system/runc.deb"]
    said = only(rehearse(), REFUSED, "")
    assert ("runc.deb" in said, "404" in said, "sources.list:1:" in said) == (True, True, True)
    node.write("var/cache/apt/archives/runc_1.0-1_all.deb", "a package")
    assert rehearse()["problems"] == []


def test_an_old_index_does_not_hide_a_source_that_is_gone(node, rehearse):
    node.update()
    for path in [path for path in node.server.pages if path.startswith("/system/")]:
        del node.server.pages[path]
    assert "Failed to fetch" in only(rehearse(), REFUSED, "")


def test_a_source_that_only_apt_can_reach_is_no_fault(node, rehearse):
    page = node.server.pages["/system/runc.deb"]
    node.server.pages["/system/runc.deb"] = lambda headers: page if "APT" in headers["User-Agent"] else (403, {}, b"")
    assert rehearse()["problems"] == []


def test_a_slow_refresh_is_no_verdict(node, rehearse, tool, monkeypatch):
    monkeypatch.setattr(rehearsal, "SECONDS", 0.1)
    tool("apt-get", "exec sleep 5")
    only(rehearse(), "package-rehearsal-incomplete", "")


def test_a_bundle_is_rehearsed_from_its_index_alone(node):
    node.write("etc/apt/sources.list", "not a source\n")
    listing = stanza("containerd", Filename="containerd.deb", Size=1)
    index, installs = {"Packages": base64.b64encode(listing.encode())}, {"containerd": {"packages": {"containerd": ""}}}
    assert rehearsal.rehearse(installs, Web({}), index)["problems"] == []
    node.has("their-tool", Conflicts="containerd")
    assert "remove their-tool" in only(rehearsal.rehearse(installs, Web({}), index), REFUSED, "containerd")


@pytest.mark.parametrize("joined", [False, True])
def test_a_first_look_at_a_new_node_rehearses_the_usual_installs_from_a_source_that_works(node, system, joined):
    source = node.kubernetes(node.signer.renewed)
    dead = source | {"url": f"{node.server.url}/dead/"}
    failures = {dead["url"]: {"cause": "missing"}, source["url"]: None}
    found = {part: bare(part) for part in ("facts", "packages", "containerd", "nvidia_toolkit")}
    found |= {"membership": {"joined": joined}, "probes": failures, "time_sync": {"synchronised": True}}
    found["routes"] = {url: {"direct": {"failure": failure, "hosts": []}} for url, failure in failures.items()}
    request = {"runtime": "containerd", "package_sources": [dead, source], "proxy": {}, "ca_bundle": ""}
    request["rehearsal"] = {"runtime_packages": {"debian-12": ["containerd"]}}
    usual = {"containerd": {"containerd": ""}, "kubernetes_packages": KUBERNETES}
    rehearsed = rehearsal_request.observe(request, found)
    assert (rehearsed["installs"], rehearsed["problems"]) == ({} if joined else usual, [])


def test_the_sources_name_the_packages_that_go_with_nvidias_driver(node):
    offered = {name: {"Version": "535.261.03-1"} for name in ("nvidia-driver", "nvidia-smi", "libcuda1")}
    node.write("etc/apt/sources.list", f"deb {node.publish('system', offered)} /\n")
    parts = [nvidia_packages.TOOL, nvidia_packages.CUDA, nvidia_packages.FABRIC]
    order = {"packages": ["nvidia-driver"], "installed": {}, "driver": "", "parts": parts}
    found = rehearsal.rehearse({"nvidia_driver": {"packages": {"nvidia-driver": ""}, "nvidia": order}}, Web({}))
    assert set(found["installs"]["nvidia_driver"]) == set(offered) and not found["problems"]
    assert list(found["nvidia"]["lacking"]) == [nvidia_packages.FABRIC]


def test_a_sources_login_is_not_taken_for_a_part_of_its_host(node, system):
    web = Web({})
    assert apt_rehearsal._doubts([f"{system}runc.deb".replace("://", "://me:hunter2@")], web) == {}
    assert "hunter2" not in web.asked
    assert node.server.requests[-1][1]["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2').decode()}"


def test_a_sources_login_is_on_no_command_line(node, system, rehearse, monkeypatch):
    node.write("etc/apt/sources.list", f"deb {system.replace('://', '://me:hunter2@')} /\n")
    del node.server.pages["/system/runc.deb"]
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda command, **more: commands.append(command) or run(command, **more))
    said = only(rehearse(), REFUSED, "")
    assert ("404" in said, "hunter2" in f"{said} {commands}") == (True, False)
