"""The holds on NVIDIA's driver. The real apt plans each install, and a stand-in for dpkg carries it out."""

import re
from subprocess import CompletedProcess

import pytest

from provision.cluster.plugins.module_utils.core import files, installers
from provision.cluster.plugins.module_utils.linux import apt, dnf, package_manager
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_driver, nvidia_holds, nvidia_smi
from tests.unit.node.apt_node import node, signer  # noqa: F401
from tests.unit.node.states import consents, refusal, summaries

VERSION = "580.178.04"
DRIVER, LIBRARY, TOOL = "nvidia-headless-580-server", "libnvidia-compute-580-server", "nvidia-utils-580-server"
FABRIC = "nvidia-fabricmanager-580"
OWN = {"version": f"{VERSION}-1"}
OFFERED = {
    DRIVER: OWN | {"Depends": f"{LIBRARY}, libnvcuvid1, dkms, libudev1"},
    **dict.fromkeys([LIBRARY, TOOL, FABRIC, "libnvcuvid1"], OWN),
    "dkms": {},
    "libudev1": {"version": "252.36-1"},
}
WANT = {"packages": [DRIVER], "switches": False, "evict_nouveau": False, "proxy": {}, "logins": {}, "consent": []}


@pytest.fixture
def gpu_node(node, tool, monkeypatch):  # noqa: F811
    """Its driver works once nvidia-smi's package is there."""
    node.write("etc/apt/sources.list", f"deb {node.publish('drivers', OFFERED)} /\n")
    real = apt.install

    def install(specs, options, environment, ours, simulate=False):
        done = real(specs, options, environment, ours, True)
        for name, version in [] if simulate else re.findall(r"(?m)^Inst (\S+) \((\S+)", done.stdout):
            node.has(name, version)
        return done

    def smi():
        works = bool(apt.installed([TOOL]))
        return {"tool": works, "hung": False, "error": "", "driver": VERSION * works, "devices": [{}] * works}

    monkeypatch.setattr(apt, "install", install)
    monkeypatch.setattr(apt, "busy", list)
    monkeypatch.setattr(apt, "hold", lambda names: mark(node, names, "hold"))
    monkeypatch.setattr(nvidia_smi, "observe", smi)
    tool("sync", "")
    tool("dpkg", "")
    return node


def mark(system, names, selection):
    text = (system.root / "var/lib/dpkg/status").read_text()
    for name in names:
        text = re.sub(rf"(?s)(Package: {name}\n.*?Status: )\w+", rf"\g<1>{selection}", text, count=1)
    system.write("var/lib/dpkg/status", text)


def due(**want):
    return nvidia_driver.diff(nvidia_driver.observe(), WANT | want)


def converge(**want):
    nvidia_driver.apply(nvidia_driver.observe(), WANT | want, due(**want))


def held():
    return {name for name, package in apt.installed(["*"]).items() if package["held"]}


def test_what_we_install_is_held_with_the_drivers_libraries(gpu_node):
    converge()
    assert (held(), due()) == ({DRIVER, LIBRARY, TOOL, "libnvcuvid1"}, [])
    mark(gpu_node, [LIBRARY], "install")
    assert (summaries(due()), consents(due())) == ([f"Hold {LIBRARY}"], [])
    converge()
    assert due() == []


def test_a_missing_part_is_installed_beside_the_holds(gpu_node):
    converge()
    converge(switches=True)
    assert held() == {DRIVER, LIBRARY, TOOL, "libnvcuvid1", FABRIC}


def test_the_operators_driver_is_not_held_and_our_part_of_it_only_once_they_hold_it(gpu_node):
    for name in (DRIVER, LIBRARY, TOOL):
        gpu_node.has(name, **OWN)
    assert due() == []
    converge(switches=True)
    assert (list(apt.installed([FABRIC])), held()) == ([FABRIC], set())
    mark(gpu_node, [DRIVER], "hold")
    converge()
    assert held() == {DRIVER, FABRIC}


def test_a_part_beside_a_driver_that_is_no_packages_is_held(gpu_node):
    gpu_node.has(FABRIC, **OWN)
    files.save_record(nvidia_holds.RECORD, {"asked": [FABRIC], "driver": [], "brought": []})
    assert nvidia_holds.observe({FABRIC: OWN["version"], "nvidia-settings": "535.1-1"})["loose"] == [FABRIC]


def test_a_driver_that_an_earlier_release_installed_is_held(gpu_node):
    for name in (DRIVER, LIBRARY, TOOL):
        gpu_node.has(name, **OWN)
    gpu_node.has("nvidia-container-toolkit", "1.18.0-1")
    installers.note_install("nvidia_driver", DRIVER)
    converge(packages=[])
    assert held() == {DRIVER, LIBRARY, TOOL}


def test_what_we_failed_to_install_is_not_ours_later(gpu_node, monkeypatch):
    install, failure = apt.install, CompletedProcess([], 100, "", "E: Failed to fetch")
    monkeypatch.setattr(apt, "install", lambda *given, **more: install(*given, **more) if more or given[4] else failure)
    assert refusal(converge)["id"] == "package-install-failed"
    for name in (DRIVER, LIBRARY, TOOL):
        gpu_node.has(name, **OWN)
    assert due() == []


def test_dnfs_hold_on_a_package_that_is_gone_does_not_hide_it(tool, tmp_path, monkeypatch):
    monkeypatch.setattr(package_manager, "current", lambda: dnf)
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    monkeypatch.setattr(dnf, "CONFIG", str(tmp_path / "dnf.conf"))
    (tmp_path / "dnf.conf").write_text("[main]\nexcludepkgs=kernel* nvidia-driver nvlsm\n")
    files.save_record(nvidia_holds.RECORD, {"asked": ["nvidia-driver", "nvlsm"], "driver": [], "brought": []})
    tool("rpm", f"echo nvidia-driver {VERSION}-1")
    tool("dnf", 'echo "$*" > ran')
    package_manager.Transaction({"nvlsm": ""}, [], {}, "", nvidia_holds.observe({})["lifted"]).run()
    assert "--setopt=excludepkgs=kernel*,nvidia-driver " in (tmp_path / "ran").read_text()
