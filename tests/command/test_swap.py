"""Swap goes off only where memory can take back what it holds."""

import pytest

from provision.cluster.plugins.plugin_utils.templates import with_texts

GIB = 1 << 20


def fill(node, areas, **meminfo):
    """Give a node swap areas that hold so many KiB each."""
    rows = "".join(f"{name} partition {64 * GIB} {used} -2\n" for name, used in areas.items())
    node.disk.write("/proc/swaps", f"Filename Type Size Used Priority\n{rows}")
    node.disk.write("/proc/meminfo", "".join(f"{name}: {kib} kB\n" for name, kib in meminfo.items()))


def has_swap(node):
    return len(node.disk.read("/proc/swaps").splitlines()) > 1


def test_precheck_refuses_areas_that_only_together_do_not_fit(bare):
    fill(bare.w1, {"/dev/sda3": 3 * GIB, "/swapfile": 3 * GIB}, MemAvailable=6 * GIB)
    (finding,) = bare.run("precheck").findings(id="swap-enabled", severity="error")
    assert finding["node"] == "w1"
    assert finding["evidence"] == "6144 MiB swapped, 6958 MiB needed with headroom, 6144 MiB available"
    fstab = bare.w1.disk.read("/etc/fstab")
    assert ("w1", "swap-enabled") in bare.run("apply --yes").errors()
    assert has_swap(bare.w1)
    assert bare.w1.disk.read("/etc/fstab") == fstab


@pytest.mark.parametrize("held_in", ["SwapCached", "Zswap", "zram"])
def test_memory_that_the_pages_take_already_counts(built, held_in):
    fill(built.w1, {"/dev/zram0": 6 * GIB}, MemAvailable=4 * GIB, **{held_in: 3 * GIB})
    if held_in == "zram":
        built.w1.disk.write("/sys/block/zram0/mm_stat", f"{6 << 30} {5 << 29} {3 << 30} 0 {3 << 30} 0 0 0\n")
    built.run("apply").expect(0)
    assert not has_swap(built.w1)


V2 = {"memory.max": 4 << 30, "memory.swap.current": 2 << 30, "memory.stat": f"anon {3 << 30}\nfile {1 << 30}"}
V1 = {"memory.limit_in_bytes": 4 << 30, "memory.stat": f"total_rss {3 << 30}\ntotal_swap {2 << 30}"}


@pytest.mark.parametrize(
    ("root", "texts", "fits"),
    [
        ("", V2, False),
        ("", V2 | {"memory.max": "max"}, True),
        ("", V2 | {"memory.max": 5 << 30}, True),
        ("/memory", V1, False),
        ("/memory", V1 | {"memory.limit_in_bytes": 9223372036854771712}, True),
    ],
)
def test_a_containers_pages_must_fit_in_its_own_limit(built, root, texts, fits):
    fill(built.w1, {"/swapfile": 2 * GIB}, MemAvailable=500 * GIB)
    built.w1.disk.write(f"/sys/fs/cgroup{root}/docker/memory.stat", "")
    for name, text in texts.items():
        built.w1.disk.write(f"/sys/fs/cgroup{root}/docker/f00d/{name}", f"{text}\n")
    refusals = built.run("apply --yes").findings(id="swap-enabled", severity="error")
    assert [finding["evidence"].split()[-1] for finding in refusals] == ([] if fits else ["/docker/f00d"])
    assert has_swap(built.w1) is not fits


def test_kubelet_is_not_restarted_while_swap_that_came_back_must_stay(built):
    fill(built.w1, {"/swapfile": 8 * GIB}, MemAvailable=GIB)
    built.w1.disk.remove("/etc/systemd/system/kubelet.service.d/20-provision.conf")
    starts = built.w1.service("kubelet").starts
    assert built.run("apply --yes").errors() == [("w1", "swap-enabled")]
    assert built.w1.service("kubelet").starts == starts


def test_the_node_measures_again_before_it_acts(built):
    fill(built.w1, {"/swapfile": 8 * GIB}, MemAvailable=GIB)
    settings = with_texts({"ca_bundle": "", "selinux": "permissive", "inotify": False}, "host")
    result = built.w1.run_module("host", settings=settings)
    assert result["problem"]["id"] == "swap-enabled"
    assert has_swap(built.w1)
