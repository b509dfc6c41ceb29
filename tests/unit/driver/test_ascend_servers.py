"""From what real Ascend servers print, through the node's look and detection, to the findings."""

import pytest

from provision import catalogue
from provision.cluster.plugins.module_utils.vendors import vendor_tools
from provision.cluster.plugins.module_utils.vendors.ascend import npu_smi
from tests.unit.driver.fleets import pci
from tests.unit.node.states import hardware, printed

A2_MAP = "NPU ID  Chip ID  Chip Logic ID  Chip Name\n"
A3_MAP = "NPU ID  Chip ID  Chip Logic ID  Chip Phy-ID  Chip Name\n0  0  0  0  Ascend910\n"
FIRST_CHIP, FIRST_CARD = "-t board -i 0 -c 0", "-t board -i 0"


@pytest.fixture
def server(bare, monkeypatch):
    """Gives w1 some PCI devices, and what its look makes of an npu-smi that gives these answers."""

    def equip(device, subsystem, count, answers):
        def ask(*command, env):
            question = " ".join(command[2:])
            if question not in answers:
                raise vendor_tools.ToolError("This command is not supported.")
            return answers[question]

        monkeypatch.setattr(vendor_tools, "ask", ask)
        state = bare.equip("w1", "a2", **npu_smi.observe())
        bare.w1["facts"]["pci"] = [pci("19e5", "120000", device, subsystem) for _ in range(count)]
        return state

    return equip


def ids(fleet):
    return [finding.id for finding in fleet.findings()]


@pytest.mark.parametrize("subsystem", ["3000", "3001"])
def test_a_real_900_a3_is_known_by_its_main_board(bare, server, subsystem):
    answers = {"-m": A3_MAP, "": hardware("npu-smi/A3_25.5.0.info"), FIRST_CHIP: "Board ID : 0xb1"}
    server("d803", f"19e5:{subsystem}", 1, answers | {FIRST_CARD: hardware(f"npu-smi/A3_26.1.0_{subsystem}.board")})
    found = bare.node("w1").hardware
    assert (found.server_type, found.driver, found.healthy, ids(bare)) == ("module-a3-16-super-pod", "25.5.0", 1, [])


def test_a_real_950_has_a_supported_driver_and_its_processes_are_seen(bare, server):
    answers = {"-m": hardware("npu-smi/950PR.map"), "": hardware("npu-smi/950PR_25.7.rc1.6_process.info")}
    # The table is cut short after the first chip.
    answers |= {f"-t health -i {card} -c 0": "Health Status : OK" for card in range(1, 5)}
    state = server("d806", "19e5:4003", 5, answers)
    assert [(one["pid"], one["device"]) for one in state["processes"]] == [(210284, 0), (209907, 0)]
    assert "350-Atlas-8" in bare.finding("accelerator-unknown").fix
    found = bare.set(ACCELERATOR_TYPE="350-Atlas-8").node("w1").hardware
    assert (found.driver, found.resource, found.healthy, ids(bare)) == ("25.7.rc1.6", "huawei.com/npu", 5, [])


def test_a_real_910b_with_an_alarm_has_one_healthy_chip(bare, server):
    mapping = f"{A2_MAP}0  0  0  Ascend 910B3\n1  0  1  Ascend 910B3\n"
    answers = {"-m": mapping, "": hardware("npu-smi/910B3_25.5.1_alarm.info"), FIRST_CHIP: "Board ID : 0x38"}
    server("d802", "19e5:3002", 2, answers)
    assert (ids(bare), bare.finding("accelerator-unhealthy").evidence) == (["accelerator-unhealthy"], "0: Alarm")


def test_a_real_300i_duo_needs_no_server_type(bare, server):
    answers = {"-m": f"{A2_MAP}0  0  0  Ascend 310P3\n", "": hardware("npu-smi/310P3_Duo_25.5.0.info")}
    server("d500", "0200:0110", 1, answers)
    found = bare.node("w1").hardware
    assert (found.resource, found.driver, found.healthy, ids(bare)) == ("huawei.com/Ascend310P", "25.5.0", 1, [])


def test_a_real_910a_whose_table_is_empty_is_asked_chip_by_chip(bare, server):
    def said(command):
        return printed("ascend-910a.txt", f"npu-smi info {command}")

    answers = {"-m": said("-m"), "": "", FIRST_CHIP: said("-i 0 -c 0 -t board"), FIRST_CARD: said("-i 0 -t board")}
    answers |= {f"-t health -i {card} -c 0": said("-i 0 -c 0 -t health") for card in range(8)}
    server("d801", "0200:0100", 8, answers)
    found = bare.node("w1").hardware
    assert (found.server_type, found.healthy, found.driver) == ("module", 8, "23.0.5")
    assert ids(bare) == ["driver-version-unsupported"]


@pytest.mark.parametrize(
    ("device", "subsystem", "count", "board", "main_board", "machine", "expected"),
    [
        ("d803", "3001", 16, "0xb1", "0x14", "x86_64", "module-a3-16"),
        ("d803", "3001", 16, "0xb1", "0x19", "x86_64", "module-a3-16-super-pod"),
        ("d803", "3001", 8, "0xb1", "0x1c", "x86_64", "module-a3-8-super-pod"),
        ("d803", "3000", 8, "0xb0", "0x1d", "x86_64", "module-a3-8-super-pod"),
        ("d803", "3001", 16, "0xb1", "", "aarch64", "module-a3-16-super-pod"),
        ("d803", "3001", 16, "0xb1", "", "x86_64", ""),
        ("d803", "3000", 8, "0xb0", "", "x86_64", "module-a3-8-super-pod"),
        ("d803", "3000", 16, "0xd1", "", "x86_64", "module-a3-16-super-pod"),
        ("d803", "3000", 16, "0xd3", "", "x86_64", "module-a3-16"),
        ("d803", "3000", 16, "0xee", "0x7f", "aarch64", ""),
        ("d802", "3000", 8, "0x69", "", "x86_64", "module-910b-8"),
        ("d802", "3000", 8, "0x67", "0x18", "x86_64", ""),
    ],
)
def test_the_kind_of_server_is_settled_where_its_ids_allow(
    bare, device, subsystem, count, board, main_board, machine, expected
):
    del bare.equip("w1", "a3", board=board, main_board=main_board)["devices"][count:]
    bare.w1["facts"] |= {"pci": [pci("19e5", "120000", device, f"19e5:{subsystem}")] * count, "machine": machine}
    assert bare.node("w1").hardware.server_type == expected
    assert bool(bare.found("accelerator-unknown")) == (not expected)


@pytest.mark.parametrize(
    ("device", "driver", "suits"),
    [("d806", "25.1.rc1", True), ("d806", "25.6.rc1", True), ("d806", "24.1.0", False), ("d802", "25.7.rc1", False)],
)
def test_the_950_has_drivers_of_its_own(bare, device, driver, suits):
    bare.set(ACCELERATOR_TYPE="850-Atlas-8p-8").equip("w1", "a2", driver=driver)
    bare.w1["facts"]["pci"] = [pci("19e5", "120000", device)] * 8
    fixes = [one.fix for one in bare.findings() if one.id == "driver-version-unsupported"]
    assert ["25.7" in fix for fix in fixes] == ([] if suits else [device == "d806"])


def test_every_kind_that_is_detected_has_a_volcano_policy():
    kinds = catalogue.table("accelerators")["server_types"]
    for name, chip in catalogue.chips().items():
        assert all(kinds[rule["type"]]["chip"] == name for rule in chip.get("servers", []))
