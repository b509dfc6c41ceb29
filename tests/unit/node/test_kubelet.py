import pytest

from provision.cluster.plugins.module_utils.kubeadm import kubelet
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import bare, running, summaries

WANT = {"address": "198.51.100.21", "resolv_conf": "/etc/resolv.conf", "root_dir": "", "keep_images": False}


def due(state, want):
    return kubelet.diff(state, with_texts(want, "kubelet"))


def drop_in(want):
    return due(bare("kubelet"), want)[0].step[2]


def joined(**changes):
    flags = {"node-ip": [WANT["address"]]}
    settled = {
        "drop_in": drop_in(WANT),
        "config": "cgroupDriver: systemd\n",
        "running_flags": flags,
        "next_flags": flags,
    }
    return bare("kubelet", service=running("kubelet"), joined=True, registered=True, **settled) | changes


def test_before_the_join_kubelet_is_set_up_and_not_started():
    assert summaries(due(bare("kubelet"), WANT)) == [
        "Write kubelet's flags for this node",
        "Start kubelet at boot",
    ]
    assert drop_in(WANT).endswith(' --node-ip=198.51.100.21 --resolv-conf=/etc/resolv.conf"\n')


def test_a_shared_store_turns_image_collection_off():
    flags = "--image-gc-high-threshold=100 --eviction-hard=memory.available<100Mi"
    assert flags in drop_in(WANT | {"keep_images": True})
    assert flags == " ".join(f"--{name}={value}" for name, value in kubelet.KEEP_IMAGES.items())


def test_a_guarded_kubelet_calls_docker_through_the_guard():
    want = WANT | {"guard_images": True, "eviction_hard": "nodefs.available<10%"}
    (written,) = [change.step[2] for change in due(bare("kubelet"), want) if change.target == kubelet.DROP_IN]
    assert written.endswith(f' --{image_guard.FLAG}={image_guard.ENDPOINT} --eviction-hard=nodefs.available<10%%"\n')


@pytest.mark.parametrize(
    ("drift", "repair"),
    [
        ({}, []),
        ({"registered": None}, []),
        ({"service": running("kubelet", active=False, enabled=False)}, ["Start kubelet at boot", "Start kubelet"]),
        ({"running_flags": {}}, ["Restart kubelet to load its settings"]),
        ({"config": "cgroupDriver: cgroupfs\n"}, ["Set cgroupDriver", "Restart kubelet to load its settings"]),
        ({"replaced": True}, ["Restart kubelet, whose program was replaced"]),
        ({"registered": False}, ["Restart kubelet, so that it registers its Node again"]),
    ],
)
def test_drift_is_repaired(drift, repair):
    assert summaries(due(joined(**drift), WANT)) == repair


def test_flags_that_the_operator_added_to_kubeadms_variable_stay():
    theirs = '--config=/etc/kubelet.yaml --eviction-hard="nodefs.available<5%"'
    written = due(joined(their_arguments=theirs), WANT)[0].step[2]
    assert r"ARGS=--config=/etc/kubelet.yaml --eviction-hard=\"nodefs.available<5%%\" --node-ip=" in written
    assert due(joined(their_arguments=f"--config={kubelet.CONFIG}"), WANT) == []
