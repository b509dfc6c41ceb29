"""`python -m bench`: each figure against its baseline, on the same nodes and in turns. The last line is JSON."""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from bench import growth
from bench.measure import busy_seconds, lab, peak_memory, ping, provision, timed
from lab import fleet, manifests, nodes
from lab.cache import CHECKOUT, LabError
from lab.network import WORK, address

TARGETS = {
    "install_ratio": 0.7,
    "rerun_ratio": 2.5,
    "rerun_calls": 6,
    "precheck_ratio": 2.5,
    "repair_ratio": 4,
    "pod_ratio": 2,
    "fleet_ratio": 0.8,
    "fleet_rss_mb": 800,
    "growth_ratio": 11,
    "large_rss_mb": 600,
    "help_seconds": 0.3,
}
FEW, MANY = 10, 200
#: The light hosts share this machine's kernel and have a read-only disk, so none of them could be a node.
PRECHECK_OF_LIGHT_HOSTS = ("precheck", "--skip-check", "host-program-missing,mount-unfit,cgroup-controller-missing")
#: For each key, what was measured and what it is divided by.
samples: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))


def note(key: str, measured: float, baseline: float | None = None) -> None:
    samples[key][0].append(measured)
    samples[key][1].extend([] if baseline is None else [baseline])
    print(f"{key}: {measured:.2f}", f"against {baseline:.2f}" if baseline else "", file=sys.stderr, flush=True)


def _by_hand() -> tuple[float, float]:
    """Return the seconds by the clock, and those of the cores."""
    calico = manifests.calico("1.34")
    if calico is None:
        raise LabError("the benchmark needs Calico's real manifest")
    lab("up")
    script, hosts = Path(__file__).with_name("by_hand.sh"), map(address, nodes.layout().names)
    before = busy_seconds()
    return timed("sh", script, WORK / "id_ed25519", calico, nodes.PATCHES, *hosts)[0], busy_seconds() - before


def _rerun(key: str, rounds: int) -> int:
    """Returns the calls on w1."""
    for _ in range(rounds):
        baseline, (seconds, document) = ping(), provision("apply")
        if document["changes"]:
            raise LabError(f"a rerun changed something: {document['changes']}")
        note(key, seconds, baseline)
    return int(next(node["calls"] for node in document["nodes"] if node["name"] == "w1"))


def _repair(rounds: int) -> None:
    for _ in range(rounds):
        timed("kubectl", "label", "node", "w1", "node-role.kubernetes.io/worker-")
        baseline, (seconds, document) = ping(), provision("apply")
        if [(change["target"], change["state"]) for change in document["changes"]] != [("node/w1", "done")]:
            raise LabError(f"a repair did not restore just the label: {document['changes']}")
        note("repair_ratio", seconds, baseline)


def _pending_pod(rounds: int) -> None:
    asking_too_much = {"name": "greedy", "image": "none", "resources": {"requests": {"cpu": "64"}}}
    overrides = json.dumps({"spec": {"containers": [asking_too_much]}})
    timed("kubectl", "run", "greedy", "--image=none", f"--overrides={overrides}")
    timed("kubectl", "wait", "pod/greedy", "--for=condition=PodScheduled=false")
    for _ in range(rounds):
        baseline, (seconds, document) = ping(), provision("doctor", "--pod", "default/greedy")
        if "greedy" not in json.dumps(document["findings"]):
            raise LabError(f"doctor did not explain the pod: {document['findings']}")
        note("pod_ratio", seconds, baseline)


def everyday(rounds: int) -> None:
    """On the cluster that is running."""
    _rerun("rerun_ratio", rounds)
    _repair(rounds)
    _pending_pod(rounds)
    timed("kubectl", "delete", "pod/greedy")


def cluster(installs: int, rounds: int) -> None:
    for _ in range(installs):
        baseline, baselines_work = _by_hand()
        lab("up")
        for _ in range(-(-rounds // installs)):
            note("precheck_ratio", provision("precheck")[0], ping())
        before = busy_seconds()
        seconds, document = provision("apply")
        note("install_cpu_ratio", busy_seconds() - before, baselines_work)
        print(document["phases"], file=sys.stderr)
        note("install_ratio", seconds, baseline)
    # These take seconds, and vary most.
    everyday(3 * rounds)


def accelerators(rounds: int) -> None:
    lab("up", "--workers", "a2")
    provision("apply")
    note("rerun_calls", _rerun("accelerator_rerun_ratio", rounds))


def many_hosts(rounds: int) -> None:
    lab("fleet", str(MANY))
    few = WORK / "few.conf"
    few.write_text((WORK / "env.conf").read_text().replace(fleet.lists(MANY), fleet.lists(FEW)))
    for _ in range(rounds):
        baseline = provision(*PRECHECK_OF_LIGHT_HOSTS, "-c", str(few))[0] / FEW
        note("fleet_ratio", provision(*PRECHECK_OF_LIGHT_HOSTS)[0] / MANY, baseline)
    # Reading every process's pages takes time, so this run is not timed.
    note("fleet_rss_mb", peak_memory(*PRECHECK_OF_LIGHT_HOSTS))


def simulated() -> None:
    for key, pair in growth.measure().items():
        note(key, *pair)


def help_text(rounds: int) -> None:
    for _ in range(3 * rounds):
        started = time.monotonic()
        subprocess.run([Path(sys.executable).with_name("provision"), "--help"], check=True, capture_output=True)
        note("help_seconds", time.monotonic() - started)


def _spread(values: list[float]) -> str:
    return (
        f"{statistics.median(values):.4g} ({min(values):.4g} to {max(values):.4g}, n={len(values)})" if values else ""
    )


def report() -> None:
    figures = {
        key: round(statistics.median(measured) / statistics.median(baseline or [1]), 2)
        for key, (measured, baseline) in samples.items()
    }
    print(f"{'KEY':24} {'RESULT':>7} {'TARGET':>7}  {'':7}{'MEASURED':34}BASELINE")
    for key, figure in figures.items():
        verdict = "missed" if figure > TARGETS.get(key, figure) else ""
        measured, baseline = map(_spread, samples[key])
        print(f"{key:24} {figure:7g} {TARGETS.get(key, ''):>7}  {verdict:7}{measured:34}{baseline}")
    print(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--installs", type=int, default=2, help="pairs of installs, about 6 minutes each")
    parser.add_argument("--rounds", type=int, default=3, help="pairs of everything else; thrice that for the quickest")
    parser.add_argument("--only", action="append", choices=["help", "growth", "fleet", "cluster", "accelerators"])
    options = parser.parse_args()
    parts: dict[str, Callable[[], None]] = {
        "help": lambda: help_text(options.rounds),
        "growth": simulated,
        "fleet": lambda: many_hosts(options.rounds),
        "cluster": lambda: cluster(options.installs, options.rounds),
        "accelerators": lambda: accelerators(options.rounds),
    }
    # As pip does when it installs. Ansible has its bytecode too.
    for folder in ("provision", "plugins"):
        compileall.compile_dir(CHECKOUT / folder, quiet=1)
    try:
        for name in options.only or parts:
            parts[name]()
    finally:
        nodes.down()
    report()


if __name__ == "__main__":
    main()
