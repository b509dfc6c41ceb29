from ipaddress import IPv4Network

import pytest

from provision.config import pod_range
from provision.resolve import ranges


@pytest.mark.parametrize(
    ("nodes", "length"), [(0, 16), (128, 16), (129, 15), (256, 15), (257, 14), (1000, 13), (5000, 10)]
)
def test_the_default_range_has_room_for_the_listed_nodes(nodes, length):
    pods, services = map(IPv4Network, ranges.choose([], None, None, nodes))
    assert pods.prefixlen == length and pod_range.room(pods) >= nodes and not pods.overlaps(services)


def test_a_range_that_just_fits_is_taken_when_no_larger_one_is_free():
    taken = [IPv4Network("10.0.0.0/8"), IPv4Network("100.64.0.0/10")]
    assert ranges.first_free(ranges.pod_candidates(200), taken) == "192.168.0.0/16"
