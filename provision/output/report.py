"""Prints the end of a run for people. Text from nodes and users is printed as text, never as markup or escapes."""

import io
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.padding import Padding
from rich.segment import Segments
from rich.table import Column, Table
from rich.text import Text

from provision.cluster.plugins.module_utils.inspection.verify import Result
from provision.findings import Finding
from provision.model.certificates import WARNING_DAYS
from provision.model.document import AccessEntry, AddonEntry, CertificateEntry, Extras, HostKey
from provision.model.outcome import Outcome, Row, nodes_of
from provision.model.steps import Step
from provision.output import step_blocks
from provision.output.folding import Entry, Folder, Leeway, grouped
from provision.output.ranges import FEW

#: The mark and colour of each severity, in the order of printing: errors come last, nearest the prompt.
_MARKS = {"info": ("i", "cyan"), "warning": ("!", "yellow"), "error": ("✗", "red")}
_DIFF_COLOURS = {"+": "green", "-": "red"}
#: A summary names this many changes of a node. Beyond that it names their roles.
MOST_CHANGES_NAMED = 4
#: A longer table is not fitted to the terminal, which takes rich a millisecond for each row.
MOST_ROWS_FITTED = 200
#: The characters that the names of many nodes may take in a table.
_ROOM_IN_A_CELL = 36
_HOW_TO_SEE_ALL = "Nodes that are alike share an entry. -v leaves nothing out, and --json has each node's own."


def plain(text: object, style: str = "") -> Text:
    """Return text that is safe to print: each control character becomes a question mark."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", str(text)), style)


def _indented(console: Console, text: Text, depth: int) -> None:
    if console.is_terminal:
        console.print(Padding(text, (0, 0, 0, depth), expand=False))
    else:
        console.print(Text("\n").join(Text(" " * depth) + line for line in text.split()), soft_wrap=True)


def _finding(console: Console, folder: Folder, entry: Entry[Finding]) -> None:
    mark, colour = _MARKS[entry.source.severity]
    where = f"{folder.names(entry.nodes)}  " if entry.nodes else ""
    console.print(plain(f"{mark} {where}{entry.source.id}", f"bold {colour}"), soft_wrap=True)
    (message, fix), (evidence, symptoms) = entry.texts, entry.details
    for text, style in ((message, ""), (evidence, "dim"), (symptoms, "dim"), (fix and f"Fix: {fix}", "")):
        if text:
            _indented(console, plain(folder.with_ranges(text), style), 2)


def _as_entry(finding: Finding) -> Entry[Finding]:
    symptoms = "\n".join(f"↳ {symptom}" for symptom in getattr(finding, "symptoms", ()))
    kind = finding.id, finding.severity, finding.repair
    return Entry(finding, kind, nodes_of(finding), (finding.message, finding.fix), (finding.evidence, symptoms))


def findings(console: Console, folder: Folder, listed: Iterable[Finding], in_order: bool = False) -> None:
    """Print findings by severity, or in the order given. One that many nodes share is printed once."""
    entries = folder.fold(map(_as_entry, listed), Leeway.MEASURED)
    if not in_order:
        entries = folder.odd_last(entries, lambda entry: entry.nodes)
        entries.sort(key=lambda entry: list(_MARKS).index(entry.source.severity))
    for entry in entries:
        _finding(console, folder, entry)


def _consents(console: Console, folder: Folder, listed: Sequence[Step]) -> None:
    """Say in short which nodes need which consent. With many, the changes above may run to pages."""
    needed = [(kind, step.node or "cluster") for step in listed for kind in step_blocks.needs(step)]
    if len({name for _, name in needed}) > FEW:
        console.print(plain("\nIn all, consent is needed for:", "bold"))
        for pairs in grouped(dict.fromkeys(needed), lambda pair: pair[0]):
            _indented(console, plain(f"{pairs[0][0]}  {folder.names([name for _, name in pairs])}"), 2)


def steps(console: Console, folder: Folder, heading: str, listed: Sequence[Step]) -> None:
    """Print every change of some steps, with its diff. Nodes with the same change share it."""
    console.print(plain(f"\n{heading}:", "bold"))
    for nodes, step, changes in step_blocks.blocks(listed, folder):
        names = folder.names(nodes, room=None) if step_blocks.is_for_consent(step) else folder.names(nodes)
        needs = f"  (needs {', '.join(kinds)})" if (kinds := step_blocks.needs(step)) else ""
        _indented(console, plain(f"{names or 'cluster'}  {step.role}{needs}", "bold"), 2)
        for title, diff in changes:
            _indented(console, plain(title), 4)
            if lines := [plain(line, _DIFF_COLOURS.get(line[:1], "dim")) for line in diff.splitlines()]:
                _indented(console, Text("\n").join(lines), 6)
    _consents(console, folder, listed)


def _in_brief(own_steps: list[Step]) -> tuple[str, ...]:
    """Return the few lines that sum up one node's steps."""
    changes = [change for step in own_steps for change in step.changes]
    if len(changes) <= MOST_CHANGES_NAMED:
        return tuple(f"{change.target}: {change.summary}" for change in changes)
    roles = dict.fromkeys(step.role for step in own_steps)
    return (f"{len(changes)} changes in {', '.join(roles)}",)


def _summary(console: Console, folder: Folder, heading: str, listed: Sequence[Step]) -> None:
    """Print a few lines for each node. Nodes with the same lines share them."""
    entries = []
    for own_steps in grouped(listed, lambda step: step.node):
        lines = _in_brief(own_steps)
        entries.append(Entry(None, len(lines), step_blocks.nodes_in(own_steps[0]), lines))
    console.print(plain(f"\n{heading}:", "bold"))
    for entry in folder.odd_last(folder.fold(entries, Leeway.OWN_VALUES), lambda entry: entry.nodes):
        _indented(console, plain(folder.names(entry.nodes) or "cluster", "bold"), 2)
        for line in entry.texts:
            _indented(console, plain(line), 4)


def _long_table(console: Console, headings: Sequence[str], rows: list[Sequence[object]]) -> None:
    cells = [[plain(cell).plain.replace("\n", " ") for cell in row] for row in [headings, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    heading, *lines = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
    console.out(heading, style="bold", highlight=False)
    console.out("\n".join(lines), highlight=False)


def table(console: Console, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = list(rows)
    if len(rows) > MOST_ROWS_FITTED:
        _long_table(console, headings, rows)
        return
    shown = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        shown.add_row(*map(plain, row))
    # `print` never goes beyond the console's width, which is 80 in a pipe.
    room = console.options.update(width=console.width if console.is_terminal else 1000)
    console.print(Segments(console.render(shown, room)), crop=False)


def _node_table(
    console: Console, folder: Folder, headings: Sequence[str], rows: list[Entry[None]], leeway: Leeway
) -> None:
    """Print a table whose first column is the node. With many nodes, those that are alike share a row."""
    if not folder.in_full and len({name for row in rows for name in row.nodes}) > FEW:
        folder.has_left_out = True
        rows = folder.odd_last(folder.fold(rows, leeway), lambda row: row.nodes)
    cells = ([folder.names(row.nodes, _ROOM_IN_A_CELL) or "cluster", *row.texts, *row.details] for row in rows)
    table(console, headings, cells)


def host_keys(console: Console, keys: Iterable[HostKey], folder: Folder | None = None) -> None:
    """Print host keys: every one, unless a folder is given."""
    rows = [Entry(None, key["kind"], [key["host"]], (key["kind"], key["fingerprint"], key["state"])) for key in keys]
    headings = ["HOST", "KEY", "FINGERPRINT", ""]
    _node_table(console, folder or Folder([], in_full=True), headings, rows, Leeway.OWN_VALUES)


def _status(console: Console, folder: Folder, nodes: list[Row], addons: list[AddonEntry]) -> None:
    columns = list(dict.fromkeys(key for node in nodes for key in node.details))
    rows = []
    for node in nodes:
        cells = (node.role, node.address, *(str(node.details.get(key, "")) for key in columns))
        rows.append(Entry(None, None, [node.name], cells))
    _node_table(console, folder, ["NODE", "ROLE", "ADDRESS", *map(str.upper, columns)], rows, Leeway.NONE)
    if addons:
        console.print()
        addon_rows = ([addon["name"], f"{addon['ready']}/{addon['wanted']}", addon["image"]] for addon in addons)
        table(console, ["ADD-ON", "READY", "IMAGE"], addon_rows)
    console.print()


def _certificates(console: Console, folder: Folder, certificates: list[CertificateEntry]) -> None:
    rows = []
    for entry in certificates:
        cells = entry["path"], time.strftime("%F", time.gmtime(entry["expires"])), str(entry["days"])
        rows.append(Entry(None, (entry["path"], entry["days"] < WARNING_DAYS), [entry["node"]], cells))
    _node_table(console, folder, ["NODE", "CERTIFICATE", "EXPIRES", "DAYS LEFT"], rows, Leeway.MEASURED)


def moment(seconds: int) -> str:
    return time.strftime("%F %H:%M UTC", time.gmtime(seconds))


def _access(console: Console, holders: list[AccessEntry]) -> None:
    rows = []
    for holder in holders:
        numbers = sorted(set(holder["devices"].values()))
        devices = " to ".join(map(str, dict.fromkeys(numbers[:1] + numbers[-1:]))) or "no quota"
        until = moment(holder["expires"]) if holder["expires"] else ""
        rdma = "yes" if holder["rdma"] else "no"
        rows.append([holder["name"], holder["namespace"], devices, rdma, until, holder["state"]])
    table(console, ["NAME", "NAMESPACE", "DEVICES", "RDMA", "UNTIL", "STATE"], rows)


def _checks(console: Console, folder: Folder, checks: list[Result]) -> None:
    rows = []
    for row in checks:
        cells, nodes = (row["check"], row["result"]), [row["node"]] if row["node"] else []
        rows.append(Entry(None, (*cells, row["layer"]), nodes, cells, (row["layer"] or row["detail"],)))
    _node_table(console, folder, ["NODE", "CHECK", "RESULT", ""], rows, Leeway.MEASURED)


def _lists(console: Console, folder: Folder, extra: Extras) -> None:
    """Print the lists that `verify`, `precheck`, `images` and `trust` give."""
    rows: list[list[object]]
    if checks := extra.get("checks"):
        _checks(console, folder, checks)
        console.print()
    if sources := extra.get("sources"):
        rows = []
        for source in sources:
            result = f"{source['result']}, used" if source["used"] else source["result"]
            rows.append([source["source"], source["route"], result, folder.names(source["nodes"], _ROOM_IN_A_CELL)])
        table(console, ["SOURCE", "ROUTE", "RESULT", "NODES"], rows)
        console.print()
    if images := extra.get("images"):
        rows = [[image["part"], image["image"], "\n".join(image["sources"])] for image in images]
        table(console, ["FOR", "IMAGE", "FROM, IN ORDER"], rows)
        console.print()
    if keys := extra.get("host_keys"):
        host_keys(console, keys, folder)
        console.print()


def _changes(console: Console, folder: Folder, outcome: Outcome, verbose: bool) -> None:
    """Print the steps: in full where the user has to decide on them, and otherwise in brief."""
    in_brief = steps if verbose else _summary
    if done := outcome.steps_in("done"):
        in_brief(console, folder, "Changed", done)
    planned = outcome.steps_in("planned")
    if planned and outcome.traits.only_predicts:
        steps(console, folder, "Would change", planned)
    elif planned:
        in_brief(console, folder, "Not done", planned)
    if held := outcome.steps_in("held"):
        steps(console, folder, "Held until you consent", held)


def _totals(console: Console, outcome: Outcome) -> None:
    counts = Counter(result for _, result in outcome.results())
    line = ", ".join(f"{count} {result}" for result, count in counts.items())
    if not all(map(nodes_of, outcome.errors)):
        line = f"the cluster failed; of its nodes {line}"
    console.print(plain(f"\n{outcome.command}: {line}, in {time.monotonic() - outcome.started:.0f} s", "bold"))


def show(console: Console, outcome: Outcome, verbose: bool) -> None:
    """Print the whole report."""
    if isinstance(console.file, io.TextIOWrapper):
        # A locale such as zh_CN.GBK has no ✗.
        console.file.reconfigure(errors="replace")
    folder = Folder(outcome.rows, in_full=verbose)
    if "addons" in outcome.extra:
        _status(console, folder, outcome.rows, outcome.extra["addons"])
    if outcome.traits.lists_certificates and outcome.extra.get("certificates"):
        _certificates(console, folder, outcome.extra["certificates"])
    if holders := outcome.extra.get("access"):
        _access(console, holders)
    _lists(console, folder, outcome.extra)
    shown = outcome.all_findings
    if outcome.steps and not verbose:
        # The changes below say the same as the warnings about what a role repairs.
        shown = [finding for finding in shown if finding.repair == "manual" or finding.severity == "error"]
    findings(console, folder, shown, in_order=outcome.traits.ranks_findings)
    _changes(console, folder, outcome, verbose)
    if folder.has_left_out:
        console.print(plain(f"\n{_HOW_TO_SEE_ALL}", "dim"), soft_wrap=True)
    if outcome.rows:
        _totals(console, outcome)
    if verbose and outcome.seconds_by_role:
        times = ", ".join(f"{role} {seconds:.0f} s" for role, seconds in outcome.seconds_by_role.items())
        console.print(plain(f"Time spent: {times}", "dim"), soft_wrap=not console.is_terminal)
    for line in outcome.next:
        console.print(plain(line), soft_wrap=True)
