"""The report of a thousand nodes is short and true, and shows the node that differs."""

import dataclasses
import hashlib
import io
import re

import pytest
from rich.console import Console

from provision.cluster.plugins.module_utils.core.change import Change
from provision.cluster.plugins.module_utils.inspection.verify import FAILED, PASSED, result
from provision.cluster.plugins.module_utils.kube.drain import eviction
from provision.doctor.diagnosis import Diagnosis
from provision.findings import Finding
from provision.model.outcome import Outcome, Row
from provision.model.steps import Step
from provision.model.traits import Traits
from provision.output import report

ROWS = [Row(f"gpu-{n:04}", f"10.0.{n // 256}.{n % 256}", "worker") for n in range(1, 1001)]
NAMES = [row.name for row in ROWS]
ODD = "gpu-0017"
ALL = "gpu-[0001-1000] (all 1000 workers)"
THE_REST = "gpu-[0001-0016,0018-1000] (999 workers, all but gpu-0017)"
HINT = "Nodes that are alike share an entry. -v leaves nothing out, and --json has each node's own."
PLAN = Traits(only_predicts=True, lists_certificates=True)


def shown(verbose=False, rows=ROWS, traits=PLAN, **parts):
    """Return the report's lines without the empty ones and the totals, and with no run of spaces."""
    console, outcome = Console(file=io.StringIO()), Outcome("plan", rows, traits=traits, **parts)
    before = outcome.document() | {"seconds": 0}
    report.show(console, outcome, verbose)
    assert outcome.document() | {"seconds": 0} == before
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines() if line][:-1]


def digest(name):
    return f"7{hashlib.sha256(name.encode()).hexdigest()[:11]}f"


def letters(name):
    return digest(name).translate(str.maketrans("0123456789", "ghjklmnpqr"))


def test_findings_fold_over_the_nodes_own_name_and_address():
    findings = [
        Finding("down", "error", row.name, "No answer.", f"{row.address} port 22", f"See host_vars/{row.name}.yml.")
        for row in ROWS
    ]
    assert shown(findings=findings) == [
        f"✗ {ALL} down",
        "No answer.",
        "<address> port 22",
        "Fix: See host_vars/<node>.yml.",
    ]


def test_a_name_or_address_is_not_found_inside_a_longer_one():
    rows = [Row("w1", "10.0.0.1", "worker"), Row("w2", "10.0.0.2", "worker")]
    findings = [Finding("id", "error", f"w{n}", f"w{n}0 at 10.0.0.{n}0") for n in (1, 2)]
    assert shown(rows=rows, findings=findings) == ["✗ w1 id", "w10 at 10.0.0.10", "✗ w2 id", "w20 at 10.0.0.20"]


def test_a_text_that_all_share_stays_as_it_is_although_it_names_one_of_them():
    findings = [Finding("id", "error", name, f"10.0.0.17 is {ODD}.") for name in NAMES]
    assert shown(findings=findings) == [f"✗ {ALL} id", f"10.0.0.17 is {ODD}."]


def disks(odd_evidence=None, names=NAMES):
    evidence = {name: f"/: {80 + n % 10}% used, {20 + n % 37}.5GB free" for n, name in enumerate(names)}
    evidence |= {ODD: odd_evidence} if odd_evidence else {}
    return [Finding("disk", "warning", name, "It is filling up.", text) for name, text in evidence.items()]


def test_measured_figures_fold_into_their_range():
    spread = "/: <80 to 89>% used, <20.5 to 56.5>GB free"
    assert shown(findings=disks()) == [f"! {ALL} disk", "It is filling up.", spread, HINT]


@pytest.mark.parametrize(
    "evidence", ["/: 12% used, 30.5GB free", "/: 85% used, 30.5MB free", "/var: 85% used, 30.5GB free"]
)
def test_a_far_figure_another_unit_or_another_word_stands_out(evidence):
    lines = shown(findings=disks(evidence))
    assert (lines[0], lines[3:]) == (f"! {THE_REST} disk", [f"! {ODD} disk", "It is filling up.", evidence, HINT])


def test_a_few_nodes_keep_their_own_figures_and_so_do_all_when_verbose():
    for findings, verbose in ((disks(names=NAMES[:8]), False), (disks(), True)):
        lines = shown(verbose, findings=findings)
        assert {finding.evidence for finding in findings} <= set(lines) and HINT not in lines


@pytest.mark.parametrize("difference", [{"severity": "error"}, {"fix": "Call."}, {"message": "It is full."}])
def test_a_finding_that_differs_in_substance_stays_apart(difference):
    findings = [dataclasses.replace(one, **difference) if one.node == ODD else one for one in disks()]
    assert [line[2:] for line in shown(findings=findings) if line.endswith(" disk")] == [
        f"{THE_REST} disk",
        f"{ODD} disk",
    ]


def test_one_version_stands_out_among_values_that_differ_everywhere():
    findings = [
        Finding("id", "error", name, "Held.", f"driver {'535.1.2' if name == ODD else '580.1.2'}, by {digest(name)}")
        for name in NAMES
    ]
    assert shown(findings=findings)[2::3] == [
        f"driver 580.1.2, by <such as {digest(NAMES[0])}>",
        f"driver 535.1.2, by {digest(ODD)}",
    ]


def test_evidence_that_differs_everywhere_is_marked_as_an_example():
    findings = [Finding("busy", "error", name, "It is held.", f"pod train-{letters(name)}") for name in NAMES]
    example = f"On gpu-0001, for example: {findings[0].evidence}"
    assert shown(findings=findings) == [f"✗ {ALL} busy", "It is held.", example, HINT]


def test_the_many_findings_of_one_node_or_of_the_cluster_all_show():
    findings = [Finding("id", "error", node, f"GPU {n} is lost.") for node in (ODD, None) for n in range(16)]
    assert shown(findings=findings)[1::2] == [finding.message for finding in findings]


def test_doctors_causes_fold_and_keep_their_rank():
    def cause(id, name):
        return Diagnosis(id, "error", name, "It is down.", nodes=(name,), symptoms=(f"{name} is not Ready.",))

    findings = [cause("driver", ODD), *(cause("kubelet", name) for name in NAMES)]
    lines = shown(findings=findings, traits=Traits(ranks_findings=True))
    assert lines[::3] == [f"✗ {ODD} driver", f"✗ {ALL} kubelet"] and lines[-1] == "↳ <node> is not Ready."


def test_a_list_of_nodes_inside_a_finding_becomes_ranges():
    findings = [Finding("clones", "warning", None, f"{', '.join(NAMES)} are clones.", ", ".join(NAMES[:400]))]
    assert shown(findings=findings) == ["! clones", f"{ALL} are clones.", "gpu-[0001-0400] (400 nodes)"]


def test_names_that_make_no_range_are_cut_short_unless_verbose_or_for_consent():
    rows = [Row(letters(name), "", "worker") for name in NAMES]

    def heading(verbose, consent):
        steps = [Step(row.name, "host", [Change("file", "Set it", consent=consent)]) for row in rows[:500]]
        return shown(verbose, rows, steps=steps)[1]

    assert len(heading(False, [])) < 200 and heading(False, []).endswith(",… (500 nodes) host")
    for complete in (heading(True, []), heading(False, ["firewall"])):
        assert complete.startswith(", ".join(row.name for row in rows[:500]))


def install(row):
    swap = f"UUID={digest(row.name)} none swap sw 0 0"
    host = [Change("/etc/fstab", "Keep swap off at boot", f"-{swap}"), Change("overlay", "Load it")]
    return [
        Step(row.name, "host", host),
        Step(row.name, "join", [Change("cluster", f"Join as {row.name} ({row.address})")]),
    ]


def test_a_plan_shows_what_all_share_once_and_last_what_one_has_beyond_it():
    steps = [step for row in ROWS for step in install(row)]
    next(step for step in steps if step.node == ODD).changes.append(Change("selinux", "Look at it"))
    assert shown(steps=steps) == [
        "Would change:",
        f"{ALL} host",
        "/etc/fstab: Keep swap off at boot",
        f"-UUID=<such as {digest(NAMES[0])}> none swap sw 0 0",
        "overlay: Load it",
        f"{ALL} join",
        "cluster: Join as <node> (<address>)",
        f"{ODD} host",
        "selinux: Look at it",
        HINT,
    ]
    in_full = shown(True, steps=steps)
    assert {f"{name} -UUID={digest(name)} none swap sw 0 0" for name in NAMES} <= set(in_full)


def test_a_few_nodes_share_only_whole_steps():
    steps = [step for row in ROWS[:2] for step in install(row)]
    headings = [line for line in shown(rows=ROWS[:2], steps=steps) if line.startswith("gpu")]
    assert headings == ["gpu-0001 host", "gpu-0001, gpu-0002 join", "gpu-0002 host"]


def test_settings_that_pools_of_nodes_share_stay_apart():
    steps = [
        Step(name, "kubelet", [Change("flags", "Write them", f"+maxPods: {100 + n // 100}")])
        for n, name in enumerate(NAMES)
    ]
    assert shown(steps=steps)[3::3] == [f"+maxPods: {100 + pool}" for pool in range(10)]


def test_the_same_change_stays_apart_where_it_needs_consent():
    steps = [
        Step(name, "containerd", [Change("containerd", "Restart it", consent=["runtime-restart"] * (name == ODD))])
        for name in NAMES
    ]
    assert shown(steps=steps)[1::2] == [f"{THE_REST} containerd", f"{ODD} containerd (needs runtime-restart)"]


def drain(name):
    pod = {"name": f"team/job-{digest(name)}", "owner": "Job" * (name != ODD), "ended": False, "scratch": False}
    return Step(name, "drain", [eviction(name, [pod | {"devices": False}], [])])


def test_every_pod_of_a_drain_is_listed_and_the_one_that_is_lost_comes_last():
    lines = shown(steps=list(map(drain, NAMES)))
    assert lines[1:3] == [f"{THE_REST} drain", "node/<node>: Drain it"]
    assert lines[3:-3] == [f"{name} Pods that are evicted: team/job-{digest(name)}" for name in NAMES if name != ODD]
    assert lines[-3] == f"{ODD} drain (needs unowned-pods)" and digest(ODD) in lines[-1]


def test_what_needs_consent_is_listed_whole_and_then_summed_up():
    def restart(name):
        consent = ["runtime-restart", *["unowned-containers"] * (name == ODD)]
        return Step(name, "docker", [Change("docker", "Restart it", f"It stops {digest(name)}", consent)], "held")

    lines = shown(steps=list(map(restart, NAMES)))
    assert set(re.findall(r"It stops (\w+)", "\n".join(lines))) == set(map(digest, NAMES))
    assert lines[-3:] == ["In all, consent is needed for:", f"runtime-restart {ALL}", f"unowned-containers {ODD}"]


def test_trusts_keys_and_changes_fold_in_the_report_but_not_before_its_question():
    keys = [
        {"host": name, "kind": "ssh-ed25519", "fingerprint": f"SHA256:{digest(name)}+/x", "state": "new"}
        for name in NAMES
    ]
    keys[16]["state"] = "known"
    steps = [Step(key["host"], "trust", [Change("hosts", f"Record {key['fingerprint']}")], "done") for key in keys]
    lines = shown(steps=steps, extra={"host_keys": keys})
    example = f"<such as {keys[0]['fingerprint']}>"
    assert lines[1].endswith(f"{example} new") and lines[2] == f"{ODD} ssh-ed25519 {keys[16]['fingerprint']} known"
    assert lines[3:] == ["Changed:", ALL, f"hosts: Record {example}", HINT]
    console = Console(file=io.StringIO())
    report.host_keys(console, keys)
    assert [line.split() for line in console.file.getvalue().splitlines()[1:]] == [list(key.values()) for key in keys]


def test_status_has_a_row_for_each_state_and_with_verbose_for_each_node():
    rows = [dataclasses.replace(row, details={"state": "Ready", "found": 8 - (row.name == ODD)}) for row in ROWS]
    assert shown(rows=rows, extra={"addons": []})[1:] == [
        f"{THE_REST} worker <address> Ready 8",
        f"{ODD} worker 10.0.0.17 Ready 7",
        HINT,
    ]
    in_full = shown(True, rows, extra={"addons": []})[1:]
    assert in_full == [f"{row.name} worker {row.address} Ready {row.details['found']}" for row in rows]


def test_verify_has_a_row_for_each_result():
    checks = [result("traffic", name, PASSED, f"to {NAMES[n - 1]}") for n, name in enumerate(NAMES)]
    checks[16] = result("traffic", ODD, FAILED, "timed out", "network")
    assert shown(extra={"checks": checks})[1:] == [
        f"{THE_REST} traffic passed to <such as gpu-1000>",
        f"{ODD} traffic failed network",
        HINT,
    ]


def test_a_certificate_that_is_near_its_end_has_its_own_row():
    days = {name: 29 if name == ODD else 30 + n % 300 for n, name in enumerate(NAMES)}
    listed = [
        {"node": name, "path": "kubelet.pem", "expires": left * 86400, "days": left} for name, left in days.items()
    ]
    assert shown(extra={"certificates": listed})[1:] == [
        f"{THE_REST} kubelet.pem <1970-01-31 to 1970-11-26> <30 to 329>",
        f"{ODD} kubelet.pem 1970-01-30 29",
        HINT,
    ]
