"""Systems that their ID alone does not tell apart."""

from pathlib import Path

import pytest

from provision import catalogue
from provision.bundle.packages import system_sources
from provision.cluster.plugins.module_utils.linux import systemd
from provision.model.options import Packing
from tests.support import need
from tests.unit.driver.fleets import PUBLIC_SOURCES

SAMPLES = Path(__file__).parents[4] / "shared/samples/os-release"
LIKE_RHEL = 'ID_LIKE="rhel centos fedora"'


def release(fields):
    return fields.replace("; ", "\n")


def reading(text):
    """The system, the RHEL release whose packages it takes, and whether it is a listed one."""
    system = catalogue.system(systemd.parse_environment(text))
    return system and (f"{system.name}-{system.version}", system.entry.get("el"), system.tested)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (f"ID=bclinux; {LIKE_RHEL}; VERSION_ID=8.2", ("rhel-8", 8, False)),
        (f"ID=bclinux; {LIKE_RHEL}; VERSION_ID=21.10", ("openeuler-22.03", 8, False)),
        (f"ID=euleros; {LIKE_RHEL}; VERSION_ID=2.0", ("openeuler-22.03", 8, False)),
        ("ID=uos; VERSION_ID=20; PLATFORM_ID=platform:uelc20", ("rhel-8", 8, False)),
        ("ID=uos; VERSION_ID=20; VERSION_CODENAME=kongzi", ("rhel-8", 8, False)),
        ("ID=uos; VERSION_ID=20; PLATFORM_ID=platform:uel20", ("openeuler-22.03", 8, False)),
        (f"ID=unheard; {LIKE_RHEL}; VERSION_ID=3; PLATFORM_ID=platform:el9", ("rhel-9", 9, False)),
        (f"ID=almalinux; {LIKE_RHEL}; VERSION_ID=10.1", ("rhel-10", 10, False)),
        ("ID=rhel; VERSION_ID=10.1", ("rhel-10", 10, True)),
        ('ID=kylin; VERSION_ID=V10; VERSION="V10 (Unheard)"', ("kylin-v10", 8, False)),
        ("ID=kylin; VERSION_ID=V11", ("kylin-v11", None, True)),
        (f"ID=tencentos; {LIKE_RHEL}; VERSION_ID=3.2", ("tencentos-3", 8, True)),
        ("ID=ubuntu; VERSION_ID=26.04", ("ubuntu-26.04", None, True)),
    ],
)
def test_all_of_the_file_counts(fields, expected):
    assert reading(release(fields)) == expected


@pytest.mark.parametrize(
    "fields",
    [
        "ID=rhel; VERSION_ID=7.9",
        "ID=ol; VERSION_ID=7.9",
        *(f"ID={name}; {LIKE_RHEL}; VERSION_ID=7" for name in ("centos", "bclinux", "anolis")),
        *(f"ID={name}; {LIKE_RHEL}; VERSION_ID=2" for name in ("amzn", "alinux", "tencentos")),
    ],
)
def test_a_system_of_release_7s_age_is_refused(bare, fields):
    assert bare.install("w1", release(fields)).found("system-unsupported") == [("error", "w1")]


@pytest.mark.parametrize(("codename", "folder"), [("Tercel", "V10SP1.1"), ("Sword", "V10SP2"), ("Lance", "V10SP3")])
def test_each_of_kylins_service_packs_has_its_own_repositories(bare, codename, folder):
    node = bare.install("w1", f'ID=kylin\nVERSION_ID=V10\nVERSION="V10 ({codename})"').node("w1")
    assert f"/NS/V10/{folder}/os/" in system_sources(node.config, node.platform, Packing())[0][0]["url"]


@pytest.mark.parametrize("platform", catalogue.platforms().values(), ids=str)
def test_every_listed_system_has_whole_addresses(bare, platform):
    for repositories in system_sources(bare.set(**PUBLIC_SOURCES).config, platform, Packing()):
        assert all("://" in source["url"] and "{" not in str(list(source.values())) for source in repositories)


@pytest.mark.parametrize(
    ("sample", "expected"),
    {
        "alinux-3": ("alinux-3", 8, True),
        "amzn-2": None,
        "anolis-23": ("anolis-23", 9, True),
        "anolis-8.8": ("anolis-8", 8, True),
        "bclinux-8.8": ("rhel-8", 8, False),
        "centos-7": None,
        "kylin-v10-sp1": ("kylin-v10-sp1", 8, True),
        "kylin-v10-sp2": ("kylin-v10-sp2", 8, True),
        "kylin-v10-sp3": ("kylin-v10", 8, True),
        "kylin-v11": ("kylin-v11", None, True),
        "rocky-10.0": ("rocky-10", 10, True),
        "tencentos-3.1": ("tencentos-3", 8, True),
        "ubuntu-26.04": ("ubuntu-26.04", None, True),
        "uos-20-a": ("rhel-8", 8, False),
        "uos-20-e": ("openeuler-22.03", 8, False),
    }.items(),
)
def test_the_real_files(sample, expected):
    need(SAMPLES.is_dir(), "Real systems' release files")
    assert reading((SAMPLES / sample).read_text()) == expected
