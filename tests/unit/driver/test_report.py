import io

import pytest
from rich.console import Console

from provision.cluster.plugins.module_utils.core.change import Change
from provision.findings import Finding
from provision.model.outcome import Outcome, Row
from provision.model.steps import Step
from provision.model.traits import Traits
from provision.output import report

NASTY = "[bold]x[/red] :smile: \x1b]0;title\x07"
PLAN = Traits(only_predicts=True)


def shown(outcome, verbose=False, terminal=False, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    report.show(Console(file=stream, width=80, force_terminal=terminal, color_system=None), outcome, verbose)
    return stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("terminal", [False, True])
def test_markup_and_escapes_stay_text(terminal):
    findings = [Finding("id", "error", NASTY, NASTY, NASTY, NASTY)]
    steps = [Step("w1", "docker", [Change("file", NASTY, NASTY)])]
    outcome = Outcome("plan", [Row(NASTY, "", "")], findings, steps, [NASTY], {"addons": []}, traits=PLAN)
    text = shown(outcome, terminal=terminal)
    assert text.count("[bold]x[/red] :smile: ?]0;title?") == 8
    assert "\x1b" not in text


def test_errors_come_last_and_a_shared_finding_once():
    findings = [Finding("disk", "error", name, "Full.", "/: 91%", "Free it.") for name in ("w1", "w2")]
    outcome = Outcome("precheck", findings=[*findings, Finding("old", "warning", None, "Old.")])
    assert shown(outcome) == "! old\n  Old.\n✗ w1, w2  disk\n  Full.\n  /: 91%\n  Fix: Free it.\n"


def test_a_locale_without_our_marks_still_gets_the_report():
    outcome = Outcome("precheck", findings=[Finding("disk", "error", "w1", "磁盘 \udcff")])
    assert shown(outcome, encoding="gbk") == "? w1  disk\n  磁盘 ?\n"


@pytest.mark.parametrize(
    ("traits", "state", "verbose", "heading", "diff"),
    [
        (PLAN, "planned", False, "Would change:", True),
        (Traits(), "planned", False, "Not done:", False),
        (Traits(), "held", False, "Held until you consent:", True),
        (Traits(), "done", False, "Changed:", False),
        (Traits(), "done", True, "Changed:", True),
    ],
)
def test_diffs_are_shown_where_a_decision_is_due(traits, state, verbose, heading, diff):
    steps = [Step("w1", "docker", [Change("file", "Set it", "+new")], state)]
    text = shown(Outcome("any", steps=steps, traits=traits), verbose)
    assert (text.splitlines()[1], "+new" in text) == (heading, diff)


def test_a_summary_names_few_changes_and_counts_many():
    def done(node, role, count):
        return Step(node, role, [Change(f"file{number}", "Set it") for number in range(count)], "done")

    steps = [done("m1", "host", 1), *(done(node, role, 3) for node in ("w1", "w2") for role in ("host", "kubelet"))]
    lines = [line.strip() for line in shown(Outcome("apply", steps=steps)).splitlines()]
    assert lines == ["", "Changed:", "m1", "file0: Set it", "w1, w2", "6 changes in host, kubelet"]
    assert shown(Outcome("apply", steps=steps), verbose=True).count("Set it") == 7


def test_a_piped_table_cuts_nothing_short():
    image = "registry.cn-hangzhou.aliyuncs.com/google_containers/kube-proxy:v1.34.3"
    addon = {"name": "kube-system/calico-kube-controllers", "ready": 2, "wanted": 3, "image": image}
    lines = shown(Outcome("status", extra={"addons": [addon]})).splitlines()
    assert [addon["name"], "2/3", image] in [line.split() for line in lines]


def test_a_long_join_line_can_be_pasted():
    line = "provision worker --join '" + "word " * 40 + "end'"
    assert shown(Outcome("master", next=[line]), terminal=True) == f"{line}\n"
