"""The real apt chooses, from an index with the names and dependencies that each maker publishes."""

import shutil
from subprocess import CompletedProcess
from types import SimpleNamespace

import pytest

from provision.cluster.plugins.module_utils.linux import apt, dnf
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_packages
from provision.cluster.plugins.module_utils.vendors.nvidia.nvidia_packages import (
    CUDA,
    DIAGNOSTICS,
    FABRIC,
    SUBNET,
    TOOL,
)
from tests.unit.node.states import refusal

OLD, NEW = "570.195.03", "580.178.04"
UBUNTU = [
    ("nvidia-driver-580-server", f"{NEW}-0ubuntu1", "nvidia-utils-580-server, libnvidia-compute-580-server"),
    ("nvidia-headless-580-server", f"{NEW}-0ubuntu1", "libnvidia-compute-580-server"),
    ("nvidia-driver-570-server", f"{OLD}-0ubuntu2", "nvidia-driver-580-server"),
    ("nvidia-utils-580-server", f"{NEW}-0ubuntu1", ""),
    ("nvidia-utils-580", f"{NEW}-0ubuntu1", ""),
    ("libnvidia-compute-580-server", f"{NEW}-0ubuntu1", ""),
    ("nvidia-fabricmanager-580", f"{NEW}-0ubuntu1", ""),
]
DEBIAN = [
    ("nvidia-driver", "535.261.03-1", "nvidia-kernel-dkms"),
    ("nvidia-kernel-dkms", "535.261.03-1", ""),
    ("nvidia-smi", "535.261.03-1", ""),
    ("libcuda1", "535.261.03-1", ""),
    ("nvidia-tesla-470-driver", "470.256.02-1~deb12u1", "nvidia-tesla-470-kernel-dkms"),
    ("nvidia-tesla-470-kernel-dkms", "470.256.02-1~deb12u1", ""),
    ("nvidia-tesla-470-smi", "470.256.02-1~deb12u1", ""),
    ("libnvidia-tesla-470-cuda1", "470.256.02-1~deb12u1", ""),
]
NVIDIA = [
    ("nvidia-fabricmanager-570", f"{OLD}-1", ""),
    ("nvidia-fabricmanager-570", "570.211.01-1", ""),
    ("nvidia-fabricmanager", f"{NEW}-1", ""),
    ("nvidia-fabricmanager", "590.48.01-1", ""),
    ("nvlsm", "2025.06.6-1", ""),
    ("infiniband-diags", "44.0-2", ""),
]


def order(*packages, driver="", parts=(TOOL, CUDA), installed=None):
    return {"packages": list(packages), "installed": installed or {}, "driver": driver, "parts": list(parts)}


def stanzas(packages, more):
    return "".join(
        f"Package: {name}\nVersion: {version}\nArchitecture: all\nDepends: {depends}\n{more}\n\n"
        for name, version, depends in packages
    )


@pytest.fixture
def select(tmp_path):
    if not shutil.which("apt-get"):
        pytest.skip("apt is absent")

    def choose(offered, wanted):
        (tmp_path / "Packages").write_text(stanzas(offered, "Filename: absent.deb\nSize: 1"))
        present = [(name, version, "") for name, version in wanted["installed"].items()]
        (tmp_path / "status").write_text(stanzas(present, "Status: install ok installed"))
        options = apt.private(tmp_path / "state", f"deb [trusted=yes] file:{tmp_path} ./\n")
        options.append(f"-oDir::State::status={tmp_path}/status")
        apt.refresh(options, {})
        return nvidia_packages.select(apt, wanted, options, {})

    return choose


@pytest.mark.parametrize(
    ("offered", "wanted", "added"),
    [
        (UBUNTU, order("nvidia-driver-580-server", parts=[TOOL, CUDA, FABRIC]), {"nvidia-fabricmanager-580": NEW}),
        (UBUNTU, order("nvidia-driver-570-server", parts=[FABRIC]), {"nvidia-fabricmanager-580": NEW}),
        (UBUNTU, order("nvidia-headless-580-server"), {"nvidia-utils-580-server": NEW}),
        (DEBIAN + NVIDIA, order("nvidia-driver"), {"nvidia-smi": "535.261.03", "libcuda1": "535.261.03"}),
        (
            DEBIAN,
            order("nvidia-tesla-470-driver"),
            {"nvidia-tesla-470-smi": "470.256.02", "libnvidia-tesla-470-cuda1": "470.256.02"},
        ),
        (
            DEBIAN,
            order(installed={"nvidia-driver": "535.261.03-1"}),
            {"nvidia-smi": "535.261.03", "libcuda1": "535.261.03"},
        ),
        (NVIDIA, order(driver=OLD, parts=[FABRIC]), {"nvidia-fabricmanager-570": OLD}),
        (
            NVIDIA,
            order(driver=NEW, parts=[FABRIC, SUBNET, DIAGNOSTICS]),
            {"nvidia-fabricmanager": NEW, "nvlsm": "", "infiniband-diags": ""},
        ),
    ],
)
def test_each_part_comes_under_the_sources_own_name_at_the_drivers_version(select, offered, wanted, added):
    selection = select(offered, wanted)
    assert (selection["packages"], selection["lacking"]) == (dict.fromkeys(wanted["packages"], "") | added, {})


def test_a_fabric_manager_that_is_named_still_gets_the_drivers_version(select):
    selection = select(UBUNTU[:-1] + NVIDIA, order("nvidia-driver-580-server", "nvidia-fabricmanager"))
    assert selection["packages"] == {"nvidia-driver-580-server": "", "nvidia-fabricmanager": NEW}


def test_where_nothing_fits_the_finding_says_what_there_is(select):
    details = nvidia_packages.unavailable(select(DEBIAN + NVIDIA, order("nvidia-driver", parts=[FABRIC]))).details
    assert details["message"] == "No package source offers the fabric manager for driver 535.261.03."
    assert "nvidia-fabricmanager 590.48.01-1" in details["evidence"]


def test_a_working_driver_is_never_replaced_for_a_fabric_manager(select):
    common = "nvidia-kernel-common-580-server"
    offered = [("nvidia-fabricmanager-580", f"{NEW}-2", f"{common} (>= {NEW}-2)"), (common, f"{NEW}-2", "")]
    selection = select(offered, order(driver=NEW, parts=[FABRIC], installed={common: f"{NEW}-1"}))
    assert selection["packages"] == {} and f"would replace {common}" in selection["lacking"][FABRIC]


def test_a_driver_that_no_source_has_is_refused_in_apts_words(select):
    assert "Unable to locate" in refusal(select, DEBIAN, order("nvidia-driver-580-server"))["evidence"]


@pytest.mark.parametrize(("version", "name"), [(OLD, "nvidia-fabric-manager"), (NEW, "nvidia-fabricmanager")])
def test_nvidias_rpm_changes_its_name_at_580(version, name):
    """A stand-in for dnf, which prints a transaction as `dnf --verbose` does."""
    printed = f"---> Package nvidia-driver.x86_64 3:{version}-1.el9 will be installed\n"
    offers = {"nvidia-fabric-manager": [OLD], "nvidia-fabricmanager": ["590.48.01", NEW]}
    offers |= {"nvidia-driver-cuda": [NEW, OLD], "nvidia-driver-cuda-libs": [NEW, OLD]}
    manager = SimpleNamespace(
        install=lambda *_, **__: CompletedProcess([], 0, printed, ""),
        offered=lambda names, _: {one: offers.get(one, []) for one in names},
    )
    assert dnf.transaction(printed) == {"nvidia-driver": "add"}
    selection = nvidia_packages.select(manager, order("nvidia-driver", parts=[TOOL, CUDA, FABRIC]), [], {})
    added = dict.fromkeys(["nvidia-driver-cuda", "nvidia-driver-cuda-libs", name], version)
    assert selection["packages"] == {"nvidia-driver": ""} | added
