"""Ascend NPUs, as npu-smi reports them."""

from __future__ import annotations

import re
from functools import partial

from ...core.change import Data
from ...core.system import run_parallel
from .. import vendor_tools
from ..vendor_tools import ToolError

UNKNOWN = "unknown"
LIBRARIES = {"LD_LIBRARY_PATH": "/usr/local/Ascend/driver/lib64/common:/usr/local/Ascend/driver/lib64/driver"}


def parse_pairs(text: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^\s*([^:\n]+?)\s*:[ \t]*(.*?)\s*$", text))


def parse_map(text: str) -> list[Data]:
    """The chips of `info -m`. Its columns differ between generations, so they are read by name."""
    rows = [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]
    header = next((row for row in rows if row[0] == "NPU ID"), [])
    chips = []
    for row in (dict(zip(header, row)) for row in rows if len(row) == len(header)):
        # The N of /dev/davinciN. A card's management unit has none.
        index = row.get("Chip Phy-ID", row.get("Chip Logic ID", ""))
        if index.isdigit():
            chips.append({"index": int(index), "card": row["NPU ID"], "chip": row["Chip ID"], "name": row["Chip Name"]})
    return chips


def parse_box(text: str) -> Data:
    """The table of `info`: each chip's health by card and chip, and the processes on them. Widths vary."""
    chips, _, processes = text.partition("Process id")
    # Two rows for each chip. On the 950 the name has a cell of its own, and no chip is numbered.
    pair = r"(?m)^ *\| *(\d+)\b[ |]*[^|\n]*\| *([^|\n]*?) *\|.*\n *\| *(\d*)"
    version = re.search(r"Version:\s*([^\s|]+)", chips)
    running = re.findall(r"(?m)^ *\| *(\d+) +(\d*) *\| *(\d+) *\| *([^|\n]*?) *\|", processes)
    return {
        "driver": version.group(1) if version else "",
        "health": {(card, chip or "0"): health for card, health, chip in re.findall(pair, chips)},
        "processes": [((card, chip or "0"), int(pid), name) for card, chip, pid, name in running],
    }


def _health(word: str) -> Data:
    # The device plugin goes on offering a chip with a minor alarm.
    return {"health": word, "healthy": word in ("OK", "Warning")}


def combine(mapping: str, box: str) -> Data:
    chips, table = parse_map(mapping), parse_box(box)
    if not chips:
        raise ToolError("`npu-smi info -m` lists no chip")
    indexes = {(chip["card"], chip["chip"]): chip["index"] for chip in chips}
    for chip in chips:
        chip.update(_health(table["health"].get((chip["card"], chip["chip"]), UNKNOWN)))
    processes = [{"pid": pid, "name": name, "device": indexes.get(place)} for place, pid, name in table["processes"]]
    return {"driver": table["driver"], "devices": chips, "processes": processes}


def _info(*arguments: str) -> str:
    return vendor_tools.ask("npu-smi", "info", *arguments, env=LIBRARIES)


def _details(subject: str, card: str, chip: str = "") -> dict[str, str]:
    """What `info -t` says of a card, or of one of its chips. Not every model answers."""
    try:
        return parse_pairs(_info("-t", subject, "-i", card, *(("-c", chip) if chip else ())))
    except ToolError:
        return {}


def _look() -> Data:
    printed = run_parallel({"map": partial(_info, "-m"), "box": partial(_info)})
    found = combine(printed["map"], printed["box"])
    first = found["devices"][0]
    unlisted = {str(chip["index"]): chip for chip in found["devices"] if chip["health"] == UNKNOWN}
    details = run_parallel(
        {
            # Asked about the card, an 800I A2 gives the `Board ID` of another board.
            "chip": partial(_details, "board", first["card"], first["chip"]),
            "card": partial(_details, "board", first["card"]),
            **{index: partial(_details, "health", chip["card"], chip["chip"]) for index, chip in unlisted.items()},
        }
    )
    for index, chip in unlisted.items():
        chip.update(_health(details[index].get("Health Status", UNKNOWN)))
    return {
        **found,
        "driver": found["driver"] or details["card"].get("Software Version", ""),
        "board": details["chip"].get("Board ID", "").lower(),
        "main_board": details["card"].get("Main Board ID", "").lower(),
    }


def observe() -> Data:
    return {"board": "", "main_board": "", **vendor_tools.report(_look)}
