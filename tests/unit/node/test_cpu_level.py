import pytest

from provision.cluster.plugins.module_utils.host.facts import is_x86_64_v1


@pytest.mark.parametrize(
    ("cpuinfo", "expected"),
    [
        ("model name\t: Common KVM processor\nflags\t\t: fpu sse sse2 pni cx16\n", True),
        ("flags\t\t: fpu sse sse2 pni ssse3 cx16 sse4_1 sse4_2 popcnt\nvmx flags\t: ept\n", False),
        ("Features\t: fp asimd aes\n", False),
        ("", False),
    ],
    ids=["kvm64", "Nehalem", "arm64", "unreadable"],
)
def test_only_an_x86_cpu_that_lists_too_few_flags_is_too_old(cpuinfo, expected):
    assert is_x86_64_v1(cpuinfo) is expected
