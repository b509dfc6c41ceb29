"""`python -m bench`: each figure against its baseline, on the same nodes and in turns. The last line is JSON."""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from bench.measure import lab, peak_memory, ping, provision, timed
from lab import fleet, manifests, nodes
from lab.cache import CHECKOUT, LabError
from lab.network import WORK, address

TARGETS = {
    "install_ratio": 1.0,
    "rerun_ratio": 4,
    "rerun_calls": 6,
    "precheck_ratio": 2.5,
    "fleet_ratio": 1.0,
    "fleet_rss_mb": 1500,
    "help_seconds": 0.3,
}
#: The light hosts share this machine's kernel and have a read-only disk, so none of them could be a node.
PRECHECK_OF_LIGHT_HOSTS = ("precheck", "--skip-check", "host-program-missing,mount-unfit,cgroup-controller-missing")
#: For each key, what was measured and what it is divided by.
samples: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))


def note(key: str, measured: float, baseline: float | None = None) -> None:
    samples[key][0].append(measured)
    samples[key][1].extend([] if baseline is None else [baseline])
    print(f"{key}: {measured:.2f}", f"against {baseline:.2f}" if baseline else "", file=sys.stderr, flush=True)


def _by_hand() -> float:
    calico = manifests.calico("1.34")
    if calico is None:
        raise LabError("the benchmark needs Calico's real manifest")
    lab("up")
    script, hosts = Path(__file__).with_name("by_hand.sh"), map(address, nodes.layout().names)
    return timed("sh", script, WORK / "id_ed25519", calico, nodes.PATCHES, *hosts)[0]


def _rerun(key: str, rounds: int) -> int:
    """Returns the calls on w1."""
    for _ in range(rounds):
        baseline, (seconds, document) = ping(), provision("apply")
        if document["changes"]:
            raise LabError(f"a rerun changed something: {document['changes']}")
        note(key, seconds, baseline)
    return int(next(node["calls"] for node in document["nodes"] if node["name"] == "w1"))


def cluster(installs: int, rounds: int) -> None:
    for _ in range(installs):
        baseline = _by_hand()
        lab("up")
        for _ in range(-(-rounds // installs)):
            note("precheck_ratio", provision("precheck")[0], ping())
        seconds, document = provision("apply")
        print(document["phases"], file=sys.stderr)
        note("install_ratio", seconds, baseline)
    _rerun("rerun_ratio", rounds)


def accelerators(rounds: int) -> None:
    lab("up", "--workers", "a2")
    provision("apply")
    note("rerun_calls", _rerun("accelerator_rerun_ratio", rounds))


def many_hosts(rounds: int) -> None:
    lab("fleet", "100")
    settings, few = (WORK / "env.conf").read_text(), WORK / "ten.conf"
    few.write_text(settings.replace(f"-{fleet.FIRST + 99}\n", f"-{fleet.FIRST + 9}\n"))
    for _ in range(rounds):
        baseline = provision(*PRECHECK_OF_LIGHT_HOSTS, "-c", str(few))[0] / 10
        note("fleet_ratio", provision(*PRECHECK_OF_LIGHT_HOSTS)[0] / 100, baseline)
    # Reading every process's pages takes time, so this run is not timed.
    note("fleet_rss_mb", peak_memory(*PRECHECK_OF_LIGHT_HOSTS))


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
    parser.add_argument("--installs", type=int, default=2, help="pairs of installs, about 7 minutes each")
    parser.add_argument("--rounds", type=int, default=3, help="pairs of everything else")
    parser.add_argument("--only", action="append", choices=["help", "fleet", "cluster", "accelerators"])
    options = parser.parse_args()
    parts = {
        "help": lambda: help_text(options.rounds),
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
