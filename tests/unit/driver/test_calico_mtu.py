"""The MTU that each release of Calico will give to pods."""

import re

import pytest

from tests.unit.driver.fleets import link

#: A Kubernetes for each release of Calico.
KUBERNETES = {"3.24": "1.23.17", "3.26": "1.26.15", "3.28": "1.29.15", "3.30": "1.33.4", "3.32": "1.34.3"}


@pytest.mark.parametrize(
    ("name", "counts_from"),
    [("eno2", "3.24"), ("enP2p1s0", "3.26"), ("enc0", "3.26"), ("env2", "3.28")],
)
@pytest.mark.parametrize("calico", KUBERNETES)
def test_which_names_count(bare, calico, name, counts_from):
    assert predicted(bare, calico, link(name, mtu=9000)) == (8980 if calico >= counts_from else 1440)


@pytest.mark.parametrize("calico", KUBERNETES)
def test_a_link_that_is_down_counts_only_in_early_releases(bare, calico):
    links = link("eno1", mtu=9000), link("eno2") | {"up": False}
    assert predicted(bare, calico, *links) == (8980 if calico >= "3.28" else 1480)


def predicted(bare, calico, *links):
    """On nodes whose own link is a bond, and whose path is so narrow that the finding names any MTU."""
    for parts in bare.parts.values():
        bond = [link | {"name": "bond0"} for link in parts["network"]["links"] if link["name"] == "enp1s0"]
        parts["network"] |= {"links": [*bond, *links], "path_mtu": 1000}
    message = bare.set(K8S_VERSION=KUBERNETES[calico]).finding("calico-mtu-too-large").message
    return int(re.search(r"MTU of (\d+)", message)[1])
