from ipaddress import IPv4Network

import pytest

from provision.config import pod_range
from provision.resolve import ranges


@pytest.mark.parametrize(("nodes", "length"), [(0, 16), (256, 16), (257, 14), (1000, 13), (5000, 10)])
def test_the_default_range_has_room_for_the_listed_nodes(nodes, length):
    pods, services = map(IPv4Network, ranges.choose([], None, None, nodes))
    assert pods.prefixlen == length and pod_range.room(pods) >= nodes and not pods.overlaps(services)
