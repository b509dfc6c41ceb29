import pytest

from provision.cluster.plugins.module_utils.kube import kinds
from provision.cluster.plugins.module_utils.kube.addons import objects, run_once

POD = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a:1"}]}


def item(version, kind, spec, name="a"):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "n"}, "spec": spec}


def volcano_job(image):
    pod = {"containers": [{"name": "a", "image": image}]}
    return item("batch.volcano.sh/v1alpha1", "Job", {"tasks": [{"name": "worker", "template": {"spec": pod}}]})


def diff(wanted, live, runs):
    state = {"live": {kinds.identity(live): live}, "predicted": {}, "listed": [kinds.reference(live)], "runs": runs}
    return objects.diff(state, {"name": "own", "paths": [], "objects": [wanted]})


@pytest.mark.parametrize(
    ("phase", "consent"),
    [("Running", "delete-objects"), ("Aborted", "delete-objects"), ("Completed", "addon-restart")],
)
def test_volcanos_job_is_replaced_under_yes_only_once_it_has_ended(phase, consent):
    live = volcano_job("a:1") | {"status": {"state": {"phase": phase}}}
    (change,) = diff(volcano_job("a:2"), live, runs=None)
    assert change.consent == [consent]


def test_a_pod_from_before_digests_counts_as_having_run():
    (change,) = diff(item("v1", "Pod", POD), item("v1", "Pod", POD | {"nodeName": "w1"}), runs=None)
    assert change.summary == "Record which Jobs have run"


def test_the_memory_is_bounded_and_keeps_what_is_wanted():
    pod, runs = item("v1", "Pod", POD), {}
    for number in range(50):
        runs = run_once.with_run(runs, "Pod n/a", str(number))
    runs |= {f"Job n/{number}": ["spec"] for number in range(1000)}
    kept = run_once.history({"live": {}, "listed": [], "runs": runs}, [pod])
    assert kept["Pod n/a"] == [str(number) for number in range(50 - run_once.MOST_SPECS, 50)]
    assert (len(kept), "Job n/999" in kept) == (run_once.MOST_FORMER_JOBS + 1, True)
