import pytest
from hypothesis import given
from hypothesis import strategies as st

from provision.config import host_ranges, nodes
from provision.output.ranges import compact


@pytest.mark.parametrize(
    ("names", "patterns"),
    [
        (["w2", "m1", "w1"], ["w2", "m1", "w1"]),
        (["m1", *(f"gpu-{n:03}" for n in range(1, 401) if n != 17)], ["m1", "gpu-[001-016,018-400]"]),
        ([f"w{n}" for n in range(120, 0, -1)], ["w[1-120]"]),
        ([f"w{n:02}" for n in range(1, 121)], ["w[01-99,100-120]"]),
        ([f"r{rack}n{n:02}-ib0" for rack in range(1, 26) for n in range(1, 41)], ["r[1-25]n[01-40]-ib0"]),
        (
            [f"10.0.{n // 256}.{n % 256}" for n in range(1, 1001)],
            ["10.0.0.[1-255]", "10.0.[1-2].[0-255]", "10.0.3.[0-232]"],
        ),
    ],
)
def test_names_become_ranges(names, patterns):
    assert compact(names) == patterns


_NUMBERS = st.builds(str.zfill, st.sampled_from([0, 1, 2, 8, 9, 10, 11, 98, 99, 100, 101]).map(str), st.integers(1, 3))


@given(
    st.sets(st.builds(str.format, st.sampled_from(["w{}", "r{}n{}", "gpu-{}.site"]), _NUMBERS, _NUMBERS), min_size=9)
)
def test_limit_reads_the_ranges_as_exactly_those_names(names):
    words = host_ranges.ENTRY.findall(",".join(compact(names)))
    assert sorted(nodes.limited_to(words)) == sorted(names)
