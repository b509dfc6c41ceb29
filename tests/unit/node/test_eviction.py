import pytest

from provision.cluster.plugins.module_utils.kubeadm import eviction

DISK = {"size": 100 << 30, "free": 12 << 30, "inodes": 1000, "free_inodes": 60}
OWN_FILE = 'evictionHard:\n  memory.available: "1Gi"\n'


@pytest.mark.parametrize(
    ("flags", "config", "watches"),
    [
        ([], None, True),
        (["memory.available<100Mi"], None, False),
        (["memory.available<100Mi", "nodefs.available<5%"], None, True),
        (["nodefs.available<0%,imagefs.available<100%"], None, False),
        ([""], None, False),
        ([], OWN_FILE, False),
        ([], f"{OWN_FILE}mergeDefaultEvictionSettings: true\n", True),
        (["imagefs.available<20Gi"], OWN_FILE, True),
    ],
)
def test_one_named_threshold_turns_the_others_off(flags, config, watches):
    assert eviction.watches_disk(eviction.in_force(flags, config)) is watches


@pytest.mark.parametrize(
    ("flag", "is_passed"),
    [
        ("nodefs.available<10%", False),
        ("nodefs.available<12.5%", True),
        ("nodefs.available<12Gi", False),
        ("nodefs.available<12.5G", False),
        ("nodefs.available<13G", True),
        ("nodefs.available<100%", False),
        ("imagefs.available<50%", False),
        ("nodefs.inodesFree<5%", False),
        ("nodefs.inodesFree<100", True),
    ],
)
def test_a_disk_is_judged_as_kubelet_would(flag, is_passed):
    assert bool(list(eviction.breaches(eviction.parse(flag), {"nodefs": "/"}, {"/": DISK}))) is is_passed


def test_a_disk_that_was_not_measured_may_be_full():
    assert list(eviction.breaches(eviction.DEFAULTS, {"imagefs": "/data"}, {})) == [
        "/data: its free space is not known"
    ]
