import pytest

from provision.cluster.plugins.module_utils import swap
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


def test_swap_that_memory_cannot_take_is_refused():
    problem = refusal(swap.diff, state(used_kib=4096, available_kib=2048))
    assert (problem["id"], problem["evidence"]) == ("swap-enabled", "4 MiB swapped, 2 MiB available")
