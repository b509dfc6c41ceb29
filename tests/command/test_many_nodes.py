"""What a person reads of a fleet that is too large for an entry for each node."""

import re
import shlex

import pytest


@pytest.fixture
def dozen(converged):
    return converged(*["cpu"] * 12)


def test_a_plan_folds_the_workers_and_json_keeps_them_apart(dozen):
    for node in dozen.nodes[1:]:
        node.stop("kubelet")
    dozen.w7.enable_ufw()
    printed = dozen.run("plan", json=False).expect(3).printed
    assert re.findall(r"(?m)^  (\S.*)  (kubelet|firewall)\b", printed) == [
        ("w[1-12] (all 12 workers)", "kubelet"),
        ("w7", "firewall"),
    ]
    assert printed.count("Start kubelet") == 1 and printed.count(": Look at the node") == 8
    assert len(dozen.run("plan").changes("planned", role="kubelet")) == 12
    logs = "".join(path.read_text() for path in (dozen.folder / ".provision/logs").iterdir())
    assert all(re.search(rf" ({node.name}|{node.address}): .*Look at the node", logs) for node in dozen.nodes)


def test_the_question_comes_after_every_pod_that_a_drain_ends(dozen):
    workers = dozen.nodes[1:]
    for node in workers:
        node.disk.write("/run/reboot-required", "")
        dozen.api.add_pod(f"job-{node.name[1:]}x", node.name)
    printed = dozen.run("apply --reboot", answers=["n"]).expect(3).printed
    asked = printed.partition("These changes interrupt work")[2]
    assert asked.count("Drain it") == 1
    for node in workers:
        assert re.search(rf"{node.name}  Pods that are evicted: .*default/job-{node.name[1:]}x", asked)
    assert re.search(r"runtime-restart  w\[1-12\] \(all 12 workers\)", asked)


def test_silent_nodes_share_an_error_and_the_line_to_retry_them_works(dozen):
    for node in dozen.nodes[1:11]:
        node.silence(only_ssh=True)
    printed = dozen.run("apply", json=False).expect(1).printed
    assert "✗ 198.51.100.[21-30] (10 workers, all but w11, w12)  node-unreachable" in printed
    assert "`ssh <node>`" in printed
    limit = shlex.split(re.search(r"--limit ([^`]+)`", printed)[1])[0]
    assert limit == "198.51.100.[21-30]"
    for node in dozen.nodes[1:]:
        node.mend()
        node.stop("kubelet")
    retried = dozen.run(f"apply --limit {limit}")
    assert {change["node"] for change in retried.changes("done", role="kubelet")} == {f"w{n}" for n in range(1, 11)}
