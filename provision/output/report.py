"""The end of a run, for people. Text from nodes and users is printed as text, never as markup or escapes."""

import dataclasses
import io
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.segment import Segments
from rich.table import Column, Table
from rich.text import Text

from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.findings import Finding
from provision.model.outcome import Outcome
from provision.model.steps import Step

_MARKS = {"error": ("✗", "red"), "warning": ("!", "yellow"), "info": ("i", "cyan")}
_HEADINGS = {"done": "Changed", "planned": "Would change", "held": "Held until you consent"}
#: For each list in a command's document: its headings, and a row's cells.
_TABLES: dict[str, tuple[list[str], Callable[[Data], list[object]]]] = {
    "checks": (
        ["NODE", "CHECK", "RESULT", ""],
        lambda one: [one["node"] or "cluster", one["check"], one["result"], one["layer"] or one["detail"]],
    ),
    "sources": (
        ["SOURCE", "ROUTE", "RESULT", "NODES"],
        lambda one: [one["source"], one["route"], one["result"] + ", used" * one["used"], some(one["nodes"], 4)],
    ),
    "images": (["FOR", "IMAGE", "FROM, IN ORDER"], lambda one: [one["part"], one["image"], "\n".join(one["sources"])]),
    "host_keys": (["HOST", "KEY", "FINGERPRINT", ""], lambda one: list(one.values())),
}


def plain(text: object, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", str(text)), style)


def _indented(console: Console, text: Text, depth: int) -> None:
    if console.is_terminal:
        console.print(Padding(text, (0, 0, 0, depth), expand=False))
    else:
        console.print(Text("\n").join(Text(" " * depth) + line for line in text.split()), soft_wrap=True)


def findings(console: Console, found: Iterable[Finding], in_order: bool = False) -> None:
    """Errors come last, nearest the prompt, unless they are `in_order`. The same on many nodes is printed once."""
    nodes: dict[Finding, list[str]] = defaultdict(list)
    for finding in found:
        nodes[dataclasses.replace(finding, node=None)] += getattr(finding, "nodes", None) or filter(
            None, [finding.node]
        )
    for finding in nodes if in_order else sorted(nodes, key=lambda one: -list(_MARKS).index(one.severity)):
        mark, colour = _MARKS[finding.severity]
        where = f"{some(nodes[finding], 8)}  " if nodes[finding] else ""
        console.print(plain(f"{mark} {where}{finding.id}", f"bold {colour}"), soft_wrap=True)
        for text, style in (
            (finding.message, ""),
            (finding.evidence, "dim"),
            ("\n".join(f"↳ {line}" for line in getattr(finding, "symptoms", ())), "dim"),
            (finding.fix and f"Fix: {finding.fix}", ""),
        ):
            if text:
                _indented(console, plain(text, style), 2)


def steps(console: Console, heading: str, listed: Sequence[Step], diffs: bool) -> None:
    console.print(plain(f"\n{heading}:", "bold"))
    for step in listed:
        needs = f"  (needs {', '.join(sorted(step.consent))})" if step.consent and step.state != "done" else ""
        _indented(console, plain(f"{step.node or 'cluster'}  {step.role}{needs}", "bold"), 2)
        for change in step.changes:
            _indented(console, plain(f"{change.target}: {change.summary}"), 4)
            for line in change.diff.splitlines() if diffs else []:
                _indented(console, plain(line, {"+": "green", "-": "red"}.get(line[:1], "dim")), 6)


def table(console: Console, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    shown = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        shown.add_row(*map(plain, row))
    # `print` never goes beyond the console's width, which is 80 in a pipe.
    room = console.options.update(width=console.width if console.is_terminal else 1000)
    console.print(Segments(console.render(shown, room)), crop=False)


def _status(console: Console, outcome: Outcome) -> None:
    keys = list(dict.fromkeys(key for row in outcome.rows for key in row.details))
    rows = [[row.name, row.role, row.address, *(row.details.get(key, "") for key in keys)] for row in outcome.rows]
    table(console, ["NODE", "ROLE", "ADDRESS", *map(str.upper, keys)], rows)
    if addons := outcome.extra["addons"]:
        console.print()
        table(
            console,
            ["ADD-ON", "READY", "IMAGE"],
            ([a["name"], f"{a['ready']}/{a['wanted']}", a["image"]] for a in addons),
        )
    console.print()


def show(console: Console, outcome: Outcome, verbose: bool) -> None:
    if isinstance(console.file, io.TextIOWrapper):
        # A locale such as zh_CN.GBK has no ✗.
        console.file.reconfigure(errors="replace")
    if "addons" in outcome.extra:
        _status(console, outcome)
    if outcome.command == "certs" and (listed := outcome.extra.get("certificates")):
        days = (
            [one["node"], one["path"], time.strftime("%F", time.gmtime(one["expires"])), one["days"]] for one in listed
        )
        table(console, ["NODE", "CERTIFICATE", "EXPIRES", "DAYS LEFT"], days)
    for key, (headings, cells) in _TABLES.items():
        if outcome.extra.get(key):
            table(console, headings, map(cells, outcome.extra[key]))
            console.print()
    # The changes below say the same as the warnings about what a role repairs.
    shown = (one for one in outcome.findings if one.repair == "manual" or not outcome.steps or verbose)
    findings(console, shown, in_order=outcome.command == "doctor")
    for state, heading in _HEADINGS.items():
        if listed := [step for step in outcome.steps if step.state == state]:
            brief = state == "planned" and outcome.command != "plan"
            steps(console, "Not done" if brief else heading, listed, verbose or not (brief or state == "done"))
    if outcome.rows:
        counts = ", ".join(
            f"{count} {result}" for result, count in Counter(result for _, result in outcome.results()).items()
        )
        if any(not (one.node or getattr(one, "nodes", None)) for one in outcome.errors):
            counts = f"the cluster failed; of its nodes {counts}"
        console.print(plain(f"\n{outcome.command}: {counts}, in {time.monotonic() - outcome.started:.0f} s", "bold"))
    if outcome.phases:
        times = ", ".join(f"{phase} {seconds:.0f} s" for phase, (seconds, _) in outcome.phases.items())
        console.print(plain(f"Phases: {times}", "dim"), soft_wrap=not console.is_terminal)
    for line in outcome.next:
        console.print(plain(line), soft_wrap=True)
