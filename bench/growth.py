"""`python -m bench.growth`: the driver's CPU time and memory for a whole `apply`, on 200 simulated nodes and on 2,000.

The driver has a fresh process for each run, from its imports to its report. This process simulates the nodes. Ansible
and ssh do not run, so what they would take is not counted.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from lab.cache import CHECKOUT, LabError
from tests.command.crowd import Crowd
from tests.command.standins import downloads, seams

FEW, MANY = 200, 2000


class Run(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float
    nodes: int
    #: How many changes were made on each node. The cluster's own count under None.
    changes: Counter[str | None]


def _read(inventory: Path) -> Any:
    return yaml.load(inventory.read_text(encoding="utf-8").replace('!unsafe "', '"'), yaml.CSafeLoader)


def _answer(crowd: Crowd, kind: str, *details: Any) -> Any:
    """Return the file that the driver has asked for: a download, or the events of a look or a play."""
    folder = crowd.fleet.folder
    if kind == "fetch":
        return downloads.fetch(*details)
    if kind == "look":
        events = crowd.look(*details, dict(map(json.loads, (folder / "requests.jsonl").read_text().splitlines())))
    else:
        playbook, check = details
        events = crowd.play(playbook, _read(folder / "hosts.yml"), _read(folder / "secrets.yml")["all"]["hosts"], check)
    with (folder / "events.jsonl").open("w") as stream:
        stream.writelines(f"{event}\n" for event in events)
    return folder / "events.jsonl"


def run(crowd: Crowd, *arguments: str) -> Run:
    """Run a command that must succeed, and answer for the nodes until it ends."""
    folder = crowd.fleet.folder
    report = folder / "report.txt"
    command = [sys.executable, "-m", "bench.driver_alone", *arguments, "--config", crowd.fleet.write_config("env.conf")]
    environment = {"HOME": str(crowd.fleet.home), "PATH": "", "PYTHONPATH": str(CHECKOUT), "LC_ALL": "C.UTF-8"}
    ours, theirs = multiprocessing.Pipe()
    with theirs, report.open("w") as output:
        driver = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=theirs.fileno(), stdout=output, stderr=output
        )
    with driver, ours, seams.replaced(crowd.fleet.world):
        while (request := ours.recv())[0] != "end":
            ours.send(_answer(crowd, *request))
    if driver.returncode:
        raise LabError(f"{arguments} exited {driver.returncode}:\n{report.read_text()[-3000:]}")
    return Run(*request[1:])


def install_and_rerun(count: int) -> tuple[Run, Run]:
    """Apply twice to some bare nodes, and make sure that each run has done its work."""
    with tempfile.TemporaryDirectory() as folder:
        crowd = Crowd(Path(folder), count)
        install, rerun = run(crowd, "apply"), run(crowd, "apply")
        groups = _read(Path(folder, ".provision/inventory.yml"))["all"]["children"]
    saved = len(groups["masters"]["hosts"] | groups["workers"]["hosts"])
    changed = len(install.changes.keys() - {None})
    if {install.nodes, rerun.nodes, changed, saved} != {count} or rerun.changes:
        raise LabError(f"of {count} nodes, {changed} were installed and {saved} saved; the rerun made {rerun.changes}")
    for name, done in (("install", install), ("rerun", rerun)):
        figures = f"{done.cpu_seconds:.1f} s of CPU, {done.peak_megabytes:.0f} MB, {done.changes.total()} changes"
        print(f"{name} on {count} nodes: {figures}", file=sys.stderr, flush=True)
    return install, rerun


def measure(few: int = FEW, many: int = MANY) -> dict[str, tuple[float, float | None]]:
    """Return each figure with what it is to be divided by. The ratio is that of the run which grows most."""
    # Other work on the machine slows a run down and never speeds it up, so each size counts by its best of three.
    rounds = [(*install_and_rerun(few), *install_and_rerun(many)) for _ in range(3)]
    best = [min(done.cpu_seconds for done in runs) for runs in zip(*rounds, strict=True)]
    return {
        "growth_ratio": max(zip(best[2:], best[:2], strict=True), key=lambda pair: pair[0] / pair[1]),
        "large_rss_mb": (max(done.peak_megabytes for runs in rounds for done in runs), None),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.growth", description=__doc__)
    parser.add_argument("--nodes", type=int, default=MANY, help="the larger fleet, which has ten times the smaller")
    many = parser.parse_args().nodes
    figures = measure(many // 10, many)
    print(json.dumps({key: round(measured / (baseline or 1), 2) for key, (measured, baseline) in figures.items()}))


if __name__ == "__main__":
    main()
