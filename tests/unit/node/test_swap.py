import pytest

from provision.cluster.plugins.module_utils.host import swap
from tests.unit.node.states import bare, refusal


def state(**changes):
    return bare("host")["swap"] | changes


@pytest.mark.parametrize("line", ["/swapfile none swap sw 0 0", "  /swap.img\tswap\tswap"])
def test_a_swap_file_is_commented_out(line):
    assert swap.without_swap(f"{line}\n") == f"#provision# {line}\n"


@pytest.mark.parametrize("device", ["/dev/sda3", "UUID=0a1b"])
def test_a_partition_stays_listed_so_that_systemd_does_not_discover_it(device):
    edited = swap.without_swap(f"{device} none swap sw 0 0\n")
    assert edited == f"#provision# {device} none swap sw 0 0\n{device} none swap noauto,x-provision 0 0\n"
    assert swap.without_swap(edited) == edited


@pytest.mark.parametrize(
    "line", ["/dev/swap /swap ext4 defaults 0 0", "#/a none swap sw", "/a none swap sw,noauto", ""]
)
def test_other_lines_stay(line):
    assert swap.without_swap(line) == line


def test_swap_goes_off_now_and_at_boot_without_showing_other_lines():
    fstab = "//nas/a /a cifs password=secret\n/swapfile none swap sw\n"
    now, at_boot, unit = swap.diff(state(fstab=fstab, units=["dev-zram0.swap"]))
    assert (now.step, unit.step) == (("run", "swapoff", "--all"), ("silence", "dev-zram0.swap"))
    assert at_boot.diff == "-/swapfile none swap sw\n+#provision# /swapfile none swap sw"


MIB, GIB = 1 << 10, 1 << 20


@pytest.mark.parametrize(
    ("used", "in_memory", "available", "fits"),
    [
        (0, 0, 10 * MIB, True),
        (8 * GIB, 0, 4 * GIB, False),
        (8 * GIB, 0, 8 * GIB + 1, False),
        (8 * GIB, 0, 10 * GIB, True),
        (8 * GIB, 6 * GIB, 4 * GIB, True),
        (50 * MIB, 0, 110 * MIB, False),
        (20 * MIB, 0, 2 * GIB, True),
    ],
)
def test_swap_goes_off_only_if_its_pages_fit_with_headroom(used, in_memory, available, fits):
    found = state(used_kib=used, in_memory_kib=in_memory, available_kib=available)
    if fits:
        assert swap.diff(found)[0].step == ("run", "swapoff", "--all")
    else:
        assert refusal(swap.diff, found)["id"] == "swap-enabled"


def test_the_refusal_gives_the_figures():
    problem = refusal(swap.diff, state(used_kib=1000 * MIB, available_kib=1200 * MIB))
    assert problem["evidence"] == "1000 MiB swapped, 1300 MiB needed with headroom, 1200 MiB available"
