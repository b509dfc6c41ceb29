"""What kubelet's settings come to, what pods need, and how much a machine reserves."""

import pytest

from provision.cluster.plugins.module_utils.kube import amounts
from provision.cluster.plugins.module_utils.kubeadm.tuning import harm, load, options
from provision.features.kubernetes import reservation
from tests.unit.node.states import bare, consents

MIB, GIB = 1 << 20, 1 << 30
NOTHING = {"cpu": 0, "memory": 0}
LOAD = {
    "capacity": {"cpu": 8000, "memory": 100 * GIB},
    "allocatable": {"cpu": 8000, "memory": 100 * GIB},
    "requested": {"cpu": 7000, "memory": 60 * GIB},
    "used_memory": 50 * GIB,
}


@pytest.mark.parametrize(
    ("resource", "quantity", "amount"),
    [
        ("cpu", "1.1", 1100),
        ("cpu", "250m", 250),
        ("cpu", 2, 2000),
        ("cpu", "100u", 1),
        ("memory", "1.5Gi", 1536 * MIB),
        ("memory", "2G", 2_000_000_000),
        ("memory", "129e6", 129_000_000),
        ("memory", "1E", 10**18),
        ("memory", "1288490188800m", 1288490189),
        ("memory", None, 0),
    ],
)
def test_a_quantity_is_read_as_kubernetes_does(resource, quantity, amount):
    assert amounts.parse(resource, quantity) == amount


@pytest.mark.parametrize(
    ("cpus", "mib", "expected"),
    [
        (1, 1000, ("0", "32Mi")),
        (2, 3006, ("0", "128Mi")),
        (16, 64 << 10, ("300m", "3264Mi")),
        (64, 512 << 10, ("1200m", "14400Mi")),
        (192, 2 << 20, ("1900m", "45856Mi")),
    ],
)
def test_the_default_is_in_proportion_to_the_machine(cpus, mib, expected):
    reserved = reservation.by_default({"cpu": cpus * 1000, "memory": mib * MIB}, NOTHING, static_cpus=False)
    assert tuple(amounts.spelt(*pair) for pair in reserved.items()) == expected


def test_the_static_policy_gets_some_cpu_on_the_smallest_machine():
    assert reservation.by_default({"cpu": 1000, "memory": GIB}, NOTHING, static_cpus=True)["cpu"] == 100


@pytest.mark.parametrize("mib", [1280, 1919, 1920, 2559, 2560, 128 << 10, 2 << 20])
def test_two_percent_more_or_less_memory_changes_nothing(mib):
    first = reservation.by_default({"cpu": 1000, "memory": mib * MIB}, NOTHING, static_cpus=False)
    for later in (mib * 98 // 100, mib * 102 // 100):
        assert reservation.by_default({"cpu": 1000, "memory": later * MIB}, first, static_cpus=False) == first


def test_a_flag_hides_the_files_whole_key_and_flags_add_up():
    file = options.in_files(["systemReserved: {cpu: 4, memory: 1Gi}\nkubeReserved: {cpu: 500m}\n"])
    assert options.Options({}, file).reserved() == {"cpu": 4500, "memory": GIB}
    theirs = options.Options({"system-reserved": ["memory=2Gi"]}, file)
    assert theirs.reserved() == {"cpu": 500, "memory": 2 * GIB}
    assert theirs.with_ours({"system-reserved": "cpu=1,memory=9Gi"}).reserved() == {"cpu": 1500, "memory": 2 * GIB}


def test_a_list_of_cpus_takes_the_place_of_their_number():
    assert options.Options({"reserved-cpus": ["0,4-7"], "kube-reserved": ["cpu=1"]}, {}).reserved()["cpu"] == 5000


def test_what_kubeadm_spells_out_is_not_the_operators():
    assert options.in_files(["runtimeRequestTimeout: 0s\ncpuManagerPolicy: none\nkubeReserved: {}\n", "[", None]) == {}


def asking(memory, **more):
    return {"resources": {"requests": {"memory": f"{memory}Gi"}}, **more}


@pytest.mark.parametrize(
    ("spec", "gib"),
    [
        ({"containers": [asking(1), asking(2), {}]}, 3),
        ({"containers": [asking(1)], "initContainers": [asking(5), asking(4)]}, 5),
        ({"containers": [asking(3)], "initContainers": [asking(2, restartPolicy="Always"), asking(1)]}, 5),
        ({"containers": [asking(1)], "overhead": {"memory": "1Gi"}, **asking(8)}, 9),
    ],
)
def test_a_pod_counts_as_kubelet_admits_it(spec, gib):
    assert load.requests(spec)["memory"] == gib * GIB


@pytest.mark.parametrize(
    ("changes", "after", "soft", "short"),
    [
        ({}, {"cpu": 1000, "memory": 40 * GIB}, "", []),
        ({}, {"cpu": 1001, "memory": 41 * GIB}, "", ["cpu", "memory"]),
        ({"used_memory": 58 * GIB}, {"cpu": 0, "memory": 40 * GIB}, "", ["memory"]),
        ({}, {"cpu": 0, "memory": 40 * GIB}, "10%", ["memory"]),
        ({}, {"cpu": 0, "memory": 40 * GIB}, "1Gi", []),
        ({"requested": {"cpu": 9000, "memory": 200 * GIB}}, NOTHING, "", []),
    ],
)
def test_only_a_reservation_that_grows_past_the_free_room_is_short(changes, after, soft, short):
    assert list(load.shortages(LOAD | changes, NOTHING, after, soft)) == short


def test_pods_that_are_not_known_may_not_fit():
    assert list(load.shortages(None, NOTHING, {"cpu": 0, "memory": 1})) == ["memory"]


def member(running, saved="none", program="/usr/bin/kubelet", **changes):
    state = bare("kubelet", joined=True, running_flags=running, load=LOAD, **changes)
    state["start"]["program"]["value"] = program
    return state | {"checkpoint": {"path": "/var/lib/kubelet/cpu_manager_state", "policy": saved}}


def test_a_restart_that_would_load_the_operators_new_policy_drains_too():
    state = member({"v": ["2"]}, config="cpuManagerPolicy: static\n")
    (change,) = harm.changes(state, {})
    assert (change.step, change.stops_pods, change.consent) == (harm.RENEW, True, ["runtime-restart"])


def test_the_flags_that_a_wrapper_adds_are_not_taken_for_lost():
    running = {"cpu-manager-policy": ["static"], "kube-reserved": ["cpu=1"]}
    assert harm.changes(member(running, "static", program="/opt/start-kubelet.sh"), {}) == []
    assert consents(harm.changes(member(running, "static"), {})) == ["runtime-restart"]
