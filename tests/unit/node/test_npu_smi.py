import pytest

from provision.cluster.plugins.module_utils.vendors.ascend import npu_smi
from tests.unit.node.states import printed

A2 = "NPU ID,Chip ID,Chip Logic ID,Chip Name"
A3 = "NPU ID,Chip ID,Chip Logic ID,Chip Phy-ID,Chip Name"
A5 = "NPU ID,Slot ID,Chip ID,Chip Phy-ID,Chip Name"
RULE = "+=================+==============+==============================+\n"
HEAD = f"""{RULE}| npu-smi 25.5.0            Version: 25.5.0                    |
{RULE}| NPU   Name      | Health       | Power(W)   Temp(C)   Hugepages-Usage(page) |
| Chip            | Bus-Id       | AICore(%)  Memory-Usage(MB)  HBM-Usage(MB) |
{RULE}"""
PROCESSES = "| NPU   Chip | Process id | Process name | Process memory(MB) |"


def mapping(*rows, width=31):
    return "".join("\t" + "".join(f"{cell}  ".ljust(width) for cell in row.split(",")) + "\n" for row in rows)


def chip(card, name, second, health="OK", power="91.0", memory="3100 / 65536", width=20):
    rows = [(f"{card} {name}", health, f"{power}  40  0 / 0"), (second, "0000:C1:00.0", f"0  0 / 0  {memory}")]
    return "".join("| " + "| ".join(cell.ljust(width) for cell in row) + "|\n" for row in rows) + RULE


def places(chips):
    return [(one["index"], one["card"], one["chip"]) for one in chips]


def test_a_real_910a_has_eight_chips_and_a_board_id():
    chips = npu_smi.parse_map(printed("ascend-910a.txt", "npu-smi info -m"))
    assert chips == [{"index": n, "card": str(n), "chip": "0", "name": "Ascend 910A"} for n in range(8)]
    board = npu_smi.parse_pairs(printed("ascend-910a.txt", "npu-smi info -i 0 -c 0 -t board"))
    assert (board["Board ID"], board["PCIe Bus Info"]) == ("0x02", "0000:61:00.0")


@pytest.mark.parametrize("width", [0, 31])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([A2, "4,0,4,Ascend 910B3", "4,1,-,Mcu", "5,0,5,Ascend 910B3", "-1,-,-,Mcu"], [(4, "4", "0"), (5, "5", "0")]),
        ([A3, "3,0,0,6,Ascend910", "3,1,1,7,Ascend910", "3,2,-,-,Mcu"], [(6, "3", "0"), (7, "3", "1")]),
        ([A5, "2,41,0,2,Ascend950PR"], [(2, "2", "0")]),
        ([A2, "32,0,0,Ascend 310P3", "32,1,1,Ascend 310P3", "32,2,-,Mcu"], [(0, "32", "0"), (1, "32", "1")]),
    ],
    ids=["a2", "a3", "a5", "duo"],
)
def test_each_map_gives_the_device_files_numbers_and_no_management_unit(rows, expected, width):
    chips = npu_smi.parse_map(mapping(*rows, width=width))
    assert (places(chips), chips[0]["name"]) == (expected, rows[1].split(",")[-1])


@pytest.mark.parametrize("width", [0, 40])
@pytest.mark.parametrize(
    ("rows", "name", "power"),
    [([A3, "3,0,6,6,Ascend910", "3,1,7,7,Ascend910"], "Ascend910", "-"), ([A2, "3,0,6,x", "3,1,7,x"], "310P3", "NA")],
    ids=["a3", "duo"],
)
def test_two_chips_of_one_card_each_have_their_own_health(rows, name, power, width):
    box = HEAD + chip(3, name, "0  6", width=width) + chip(3, name, "1  7", "Alarm", power, "64100/ 65536", width)
    found = npu_smi.combine(mapping(*rows), box)
    assert [(one["health"], one["healthy"]) for one in found["devices"]] == [("OK", True), ("Alarm", False)]
    assert (found["driver"], found["processes"]) == ("25.5.0", [])


def test_eight_idle_chips_are_all_healthy():
    rows, box = [f"{n},0,{n},Ascend 910B3" for n in range(8)], "".join(chip(n, "910B3", "0") for n in range(8))
    assert [one["health"] for one in npu_smi.combine(mapping(A2, *rows), HEAD + box)["devices"]] == ["OK"] * 8


def test_an_a5s_tables_have_no_chip_column():
    box = f"""| NPU ID | Name        | Health       | Power(W)  Temp(C) |
|        |             | Bus-Id       | NPU Util(%)       |
{RULE}| 2      | Ascend950PR | OK           | 200.0     50      |
|        |             | 0000:61:00.0 | 0                 |
{RULE}| NPU ID | Process id | Process name | Process memory(MB) |
{RULE}| 2      | 4242       | python3      | 900                |
"""
    found = npu_smi.combine(mapping(A5, "2,41,0,2,Ascend950PR"), box)
    assert (found["devices"][0]["health"], found["processes"]) == (
        "OK",
        [{"pid": 4242, "name": "python3", "device": 2}],
    )


def test_a_warning_is_healthy_and_a_chip_missing_from_the_box_is_not():
    found = npu_smi.combine(mapping(A2, "4,0,4,x", "5,0,5,x"), HEAD + chip(4, "910B3", "0", "Warning"))
    assert [(one["health"], one["healthy"]) for one in found["devices"]] == [("Warning", True), ("unknown", False)]


@pytest.mark.parametrize(("column", "cell"), [("", ""), (" Process id in container |", " 17 |")])
def test_processes_are_tied_to_devices_by_the_hosts_pid(column, cell):
    table = f"""{PROCESSES}{column}
{RULE}| No running processes found in NPU 2 |
{RULE}| 3     1    | 4242       | python3      | 900                |{cell}
| 3     0    | 4243       |              | 900                |{cell}
"""
    found = npu_smi.combine(mapping(A3, "3,0,6,6,x", "3,1,7,7,x"), HEAD + chip(3, "Ascend910", "0  6") + table)
    assert found["processes"] == [{"pid": 4242, "name": "python3", "device": 7}, {"pid": 4243, "name": "", "device": 6}]


@pytest.mark.parametrize(("answer", "board"), [("echo 'Board ID : 0xB1'", "0xb1"), ("exit 1", "")])
def test_the_first_chip_is_asked_for_its_board_and_need_not_answer(tool, answer, board):
    tool(
        "npu-smi",
        f"""case "$*" in
        'info -m') echo '{mapping(A2, "4,0,4,Ascend 910B3")}' ;;
        info) echo '{HEAD + chip(4, "910B3", "0")}' ;;
        'info -t board -i 4 -c 0') {answer} ;;
        *) echo 'Board ID : 0x67' ;;
        esac""",
    )
    found = npu_smi.observe()
    assert (found["board"], places(found["devices"]), found["error"]) == (board, [(4, "4", "0")], "")


def test_a_tool_that_exits_0_with_no_chip_is_no_working_driver(tool):
    tool("npu-smi", "echo 'dcmi module initialize failed. ret is -8005'")
    found = npu_smi.observe()
    assert (found["tool"], found["devices"], bool(found["error"])) == (True, [], True)
