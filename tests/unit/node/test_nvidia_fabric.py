import pytest

from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_driver, nvidia_fabric
from provision.cluster.plugins.module_utils.vendors.nvidia.nvidia_packages import (
    CUDA,
    DIAGNOSTICS,
    FABRIC,
    SUBNET,
    TOOL,
)
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import bare, consents, running, summaries

VERSION = "580.178.04"
HGX = with_texts({"packages": [], "switches": True, "evict_nouveau": False}, "nvidia_driver")
B200 = {"loaded": False, "loadable": True, "file": None}
STOPPED = running("docker", active=False)


def working(**changes):
    return bare("nvidia_driver", tool=True, error="", driver=VERSION, devices=[{"index": 0}]) | changes


@pytest.fixture
def card(monkeypatch, tmp_path):
    monkeypatch.setattr(nvidia_fabric, "SYSFS", str(tmp_path))

    def fit(place, vendor, vpd=b""):
        (tmp_path / place).mkdir(parents=True)
        (tmp_path / place / "vendor").write_text(f"{vendor}\n")
        (tmp_path / place / "vpd").write_bytes(vpd)
        return tmp_path / place

    return fit


@pytest.mark.parametrize("place", ["class/infiniband/mlx5_0/device", "bus/pci/devices/0000:05:00.0"])
def test_a_b200s_switches_show_in_a_network_chips_product_data(card, tool, place):
    tool("modprobe", "exit 1")
    card("bus/pci/devices/0000:18:00.0", "0x10de")
    card("bus/pci/devices/0000:40:00.0", "0x15b3", b"\x82\x0a\x00ConnectX-7\x90\xff")
    assert nvidia_fabric.observe_subnet() is None
    bridge = card(place, "0x15b3", b"\x82\x90\xffVA\x40MLX:MN=MLNX:SMDL=SW_MNG\x78")
    assert nvidia_fabric.observe_subnet() == B200 | {"loadable": False}
    (bridge / "vpd").unlink()
    (bridge / "vpd").mkdir()
    assert nvidia_fabric.observe_subnet() is None


def test_a_b200_gets_its_module_and_with_consent_its_three_packages():
    state = working(subnet=B200)
    changes = nvidia_driver.diff(state, HGX)
    assert [change.target for change in changes] == [nvidia_fabric.MODULE_FILE, "ib_umad", "driver"]
    assert consents(changes) == ["driver-install"]
    assert nvidia_driver.order(state, HGX)["parts"] == [FABRIC, SUBNET, DIAGNOSTICS]


def test_a_fabric_manager_of_another_version_is_replaced_and_not_started():
    state = working(fabric=STOPPED, versions={"nvidia-fabricmanager": "590.48.01-1"})
    assert summaries(nvidia_driver.diff(state, HGX)) == [f"Install the fabric manager for driver {VERSION}"]
    assert nvidia_driver.diff(state, HGX | {"unavailable": [FABRIC]}) == []
    state["versions"] = {"nvidia-fabricmanager": f"{VERSION}-1"}
    assert summaries(nvidia_driver.diff(state, HGX)) == ["Start the fabric manager, now and at boot"]


def test_a_fabric_that_something_else_has_set_up_is_left_alone():
    assert nvidia_driver.diff(working(devices=[{"index": 0, "fabric": "Completed"}]), HGX) == []


def test_debians_driver_alone_is_completed():
    want = HGX | {"packages": ["nvidia-driver"], "switches": False}
    state = bare("nvidia_driver", packages=["nvidia-driver"], versions={"nvidia-driver": "535.261.03-1"})
    assert nvidia_driver.order(state, want)["parts"] == [TOOL, CUDA]
    state = working(driver="535.261.03", versions={"nvidia-smi": "535.261.03-1"})
    assert nvidia_driver.order(state, want)["parts"] == [CUDA]
    state["versions"]["libcuda1"] = "535.261.03-1"
    assert nvidia_driver.diff(state, want) == []
