"""`python -m lab.record`: records three lab nodes, bare and then built, for the tests that run without the lab."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from lab import nodes
from lab.cache import CHECKOUT, LabError, say, sh
from lab.network import WORK, inside
from provision import config
from provision.engine.observing import observe
from provision.engine.session import Session
from provision.model.options import Options
from provision.model.outcome import Outcome

RECORDED = CHECKOUT / "tests/command/recorded"
#: What kubeadm itself puts into a cluster, and the tests need. Secrets, and `cluster-info` with its tokens, stay out.
KUBEADMS_OBJECTS = (
    "nodes",
    "namespaces",
    "--namespace=kube-system daemonset/kube-proxy deployment/coredns service/kube-dns",
    "--namespace=kube-system configmap/kubeadm-config configmap/kubelet-config configmap/kube-proxy configmap/coredns",
    "--namespace=kube-system pods --selector=tier=control-plane",
)


def _in_the_lab(*command: str | Path) -> str:
    return sh(*inside(*command), cwd=CHECKOUT, env=nodes.environment())


def _write(name: str, recording: object) -> None:
    """Write a recording, without the place of this checkout. The cluster notes it as part of env.conf's path."""
    RECORDED.mkdir(parents=True, exist_ok=True)
    text = json.dumps(recording, indent=1).replace(str(WORK), "/lab")
    (RECORDED / f"{name}.json").write_text(text + "\n")
    say(f"recorded {name}")


def _snapshots() -> dict[str, Any]:
    """Each node's parts, as `plan` sees them. This must run on the lab's network."""
    options = Options("plan", WORK / "env.conf")
    with contextlib.closing(Session(options, config.load(options.config, {}), Outcome("plan"))) as session:
        snapshot, desired = observe(session, probe=True)
    if snapshot.unseen:
        raise LabError(f"not every node answered: {session.outcome.findings}")
    return {node.name: node.seen.parts for node in desired.nodes}


def _api() -> dict[str, Any]:
    def get(*arguments: str) -> Any:
        return json.loads(_in_the_lab("kubectl", "get", *arguments))

    groups = [group["preferredVersion"]["groupVersion"] for group in get("--raw", "/apis")["groups"]]
    roots = ["/api/v1", *(f"/apis/{group}" for group in groups if "calico" not in group)]
    kinds = {
        listing["groupVersion"]: {
            resource["kind"]: {"name": resource["name"], "namespaced": resource["namespaced"]}
            for resource in listing["resources"]
            if "/" not in resource["name"]
        }
        for listing in (get("--raw", root) for root in roots)
    }
    lists = [get(*which.split(), "--output=json") for which in KUBEADMS_OBJECTS]
    return {"kinds": kinds, "objects": [item for listing in lists for item in listing["items"]]}


def record() -> None:
    look = (sys.executable, "-m", "lab.record", "snapshots")
    nodes.up(nodes.Layout("1.34", 1, ["cpu", "cpu"]))
    try:
        _write("bare", json.loads(_in_the_lab(*look)))
        apply = inside(sys.executable, "-m", "provision", "apply", "--config", WORK / "env.conf")
        subprocess.run(apply, cwd=CHECKOUT, env=nodes.environment(), stdin=subprocess.DEVNULL, check=True)
        _write("built", json.loads(_in_the_lab(*look)))
        _write("api", _api())
    finally:
        nodes.down()


if __name__ == "__main__":
    if sys.argv[1:] == ["snapshots"]:
        print(json.dumps(_snapshots()))
    else:
        record()
