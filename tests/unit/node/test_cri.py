import pytest

from provision.cluster.plugins.module_utils import cri

MESSAGE = b"\x0a\x01a" + b"\x10\xac\x02" + b"\x0a\x00" + b"\x18\x00" + b"\x82\x01\xc8\x01" + bytes(200)


@pytest.mark.parametrize(("number", "values"), [(1, [b"a", b""]), (2, [300]), (3, [0]), (4, []), (16, [bytes(200)])])
def test_fields(number, values):
    assert cri.fields(MESSAGE, number) == values


@pytest.mark.parametrize("size", [0, 127, 128, 300])
def test_a_reference_of_any_length_reads_back(size):
    assert cri.fields(cri._field(1, b"x" * size), 1) == [b"x" * size]
