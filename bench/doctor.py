"""`python -m bench.doctor`: how long doctor's checks take on a made-up cluster of 200 nodes."""

import gc
import json
import statistics
import time

from provision.cluster.plugins.module_utils.core.change import Data
from provision.doctor.case import Case
from provision.doctor.diagnosis import diagnose

NODES, ROUNDS, GPU = 200, 7, "nvidia.com/gpu"


def _pod(number: int) -> Data:
    """Of ten, one crashes and one has no node."""
    kind, owner = number % 10, f"team-{number % 50}/app-{number // 20}"
    crash = {"name": "main", "reason": "CrashLoopBackOff", "last_exit": "Error, exit code 1", "message": "back-off"}
    return {
        "key": f"{owner}-{number}",
        "owner": owner,
        "images": ["app"],
        "labels": {"app": owner},
        "devices": {GPU: 1 + number % 12},
        "node": "" if kind == 1 else f"n{number % NODES}",
        "phase": "Pending" if kind == 1 else "Running",
        "ready": kind > 1,
        "containers": [crash] if kind == 0 else [],
    }


def _state(pods: int) -> Data:
    names = [f"n{number}" for number in range(NODES)]
    own = {"role": "worker", "address": "", "joined": True, "vendor": "nvidia", "usable": True, "resource": GPU}
    nodes = [{"key": name, "ready": not name.endswith("77"), "offers": {GPU: 8}} for name in names]
    cluster = {"version": "v1.34.3", "taken": 1000, "nodes": nodes, "pods": list(map(_pod, range(pods)))}
    return {"hosts": [own | {"name": name} for name in names], "cluster": cluster}


def _seconds(state: Data) -> float:
    case = Case.model_validate(state)
    gc.collect()
    started = time.process_time()
    diagnose(case)
    return time.process_time() - started


if __name__ == "__main__":
    states = _state(2000), _state(20000)
    small, large = zip(*([_seconds(state) for state in states] for _ in range(ROUNDS)), strict=True)
    for count, rounds in (("2,000", small), ("20,000", large)):
        print(f"{count} pods: {statistics.median(rounds):.3f} s ({min(rounds):.3f} to {max(rounds):.3f})")
    ratio = statistics.median(large) / statistics.median(small)
    print(json.dumps({"doctor_seconds": round(statistics.median(large), 2), "doctor_ratio": round(ratio, 1)}))
