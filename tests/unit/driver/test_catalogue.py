import re

import pytest

from provision import catalogue
from provision.config import values
from provision.features.addons import calico, typha
from provision.supply import sources
from tests.unit.driver.fleets import pci

MINORS = list(catalogue.table("kubernetes")["minors"])


def test_it_knows_exactly_the_minors_that_env_conf_accepts():
    assert [f"1.{minor}" for minor in range(values.OLDEST_MINOR, values.NEWEST_MINOR + 1)] == MINORS
    assert catalogue.release("1.22.0") is None


@pytest.mark.parametrize("minor", MINORS)
def test_every_minor_can_be_installed(bare, minor):
    release, config = catalogue.release(f"{minor}.0"), bare.set(PACKAGE_MIRROR="", MIRROR="cn").config
    assert re.fullmatch("[0-9a-f]{64}", calico.manifest(config, release)["sha256"])
    assert re.fullmatch("[0-9a-f]{64}", typha.manifest(config, release)["sha256"])
    assert all(sources.package_sources(config, release, family) for family in ("deb", "rpm"))
    assert isinstance(release.pause, str), "YAML reads an unquoted 3.10 as 3.1"


@pytest.mark.parametrize(
    ("asked", "version", "etcd"),
    [("1.23.13", "1.23.13", "3.5.1-0"), ("1.23.14", "1.23.14", "3.5.5-0"), ("1.23", "1.23.17", "3.5.6-0")],
)
def test_tags_follow_the_patch(asked, version, etcd):
    release = catalogue.release(asked)
    assert (release.version, release.etcd) == (version, etcd)


@pytest.mark.parametrize(
    ("device", "vendor"),
    [
        (pci("19e5", "120000", "d802"), "ascend"),
        (pci("10de", "030200", "20b2"), "nvidia"),
        (pci("19e5", "030000", "1711"), ""),
        (pci("10de", "040300", "1aef"), ""),
        (pci("19e5", "120000", "a250"), ""),
        (pci("10de", "030200", "20b2", driver="vfio-pci"), ""),
    ],
    ids=["npu", "gpu", "bmc-display", "audio", "kunpeng-compression", "passed-through"],
)
def test_an_accelerator_is_known_by_vendor_and_class(bare, device, vendor):
    bare.w1["facts"]["pci"] = [device]
    assert bare.node("w1").hardware.vendor == vendor
