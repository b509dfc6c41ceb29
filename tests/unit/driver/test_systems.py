"""From a system's /etc/os-release to its packages and repositories."""

import pytest

from provision.bundle.packages import system_sources
from provision.model.options import Packing
from tests.unit.driver.fleets import OPENEULER, PUBLIC_SOURCES

RELEASES = {
    "openeuler-22.03": OPENEULER,
    "openeuler-24.03": 'NAME="openEuler"\nVERSION="24.03 (LTS-SP2)"\nID="openEuler"\nVERSION_ID="24.03"\n',
    "kylin-v10": 'NAME="Kylin Linux Advanced Server"\nVERSION="V10 (Lance)"\nID="kylin"\nVERSION_ID="V10"\n',
    "rhel-8": 'NAME="Red Hat Enterprise Linux"\nID="rhel"\nID_LIKE="fedora"\nVERSION_ID="8.10"\n',
    "rhel-9": 'NAME="Red Hat Enterprise Linux"\nID="rhel"\nID_LIKE="fedora"\nVERSION_ID="9.4"\n',
    "rocky-8": 'NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="8.9"\n',
    "rocky-9": 'NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.5"\n',
    "ubuntu-20.04": 'NAME="Ubuntu"\nID=ubuntu\nID_LIKE=debian\nVERSION_ID="20.04"\nVERSION_CODENAME=focal\n',
    "ubuntu-22.04": 'NAME="Ubuntu"\nVERSION_ID="22.04"\nVERSION_CODENAME=jammy\nID=ubuntu\nID_LIKE=debian\n',
    "ubuntu-24.04": 'NAME="Ubuntu"\nVERSION_ID="24.04"\nVERSION_CODENAME=noble\nID=ubuntu\nID_LIKE=debian\n',
    "debian-12": 'NAME="Debian GNU/Linux"\nVERSION_ID="12"\nVERSION_CODENAME=bookworm\nID=debian\n',
    "debian-13": 'NAME="Debian GNU/Linux"\nVERSION_ID="13"\nVERSION_CODENAME=trixie\nID=debian\n',
}
KUBERNETES, DOCKER = "https://pkgs.k8s.io/core:/stable:/v1.34", "https://download.docker.com/linux/centos"
DEB = f"{KUBERNETES}/deb/", f"{KUBERNETES}/deb/Release.key"
RPM = f"{KUBERNETES}/rpm/", f"{KUBERNETES}/rpm/repodata/repomd.xml.key"
EL8, EL9 = ((f"{DOCKER}/{release}/$basearch/stable", f"{DOCKER}/gpg") for release in (8, 9))
ROCKY, EULER = "https://dl.rockylinux.org/pub/rocky", "https://repo.openeuler.org/openEuler"


def place(source):
    return source and (source["url"], source["key_url"])


@pytest.mark.parametrize(
    ("system", "kubernetes", "docker", "containerd"),
    [
        ("openeuler-22.03", RPM, ("docker-engine", None), ("containerd.io", EL8)),
        ("openeuler-24.03", RPM, ("docker-engine", None), ("containerd", None)),
        ("kylin-v10", RPM, ("docker-engine", None), ("containerd.io", EL8)),
        *((f"{name}-8", RPM, ("docker-ce", EL8), ("containerd.io", EL8)) for name in ("rhel", "rocky")),
        *((f"{name}-9", RPM, ("docker-ce", EL9), ("containerd.io", EL9)) for name in ("rhel", "rocky")),
        *((f"ubuntu-{year}.04", DEB, ("docker.io", None), ("containerd", None)) for year in (20, 22, 24)),
        ("debian-12", DEB, ("docker.io", None), ("containerd", None)),
        ("debian-13", DEB, ("docker.io docker-cli", None), ("containerd", None)),
    ],
)
def test_a_listed_system_gets_its_own_packages(bare, system, kubernetes, docker, containerd):
    bare.install("w1", RELEASES[system]).set(**PUBLIC_SOURCES)
    assert bare.found("system-unsupported") == []
    for runtime, expected in {"docker": docker, "containerd": containerd}.items():
        node = bare.set(CONTAINER_RUNTIME=runtime).node("w1")
        assert (" ".join(node.settings[runtime]["packages"]), place(node.settings[runtime]["source"])) == expected
        assert ("cri_dockerd" in node.settings) is (runtime == "docker")
    assert (str(node.platform), place(node.settings["kubernetes_packages"]["source"])) == (
        f"{system}/amd64",
        kubernetes,
    )


@pytest.mark.parametrize(
    ("system", "first", "key"),
    [
        *(
            (
                f"openeuler-{lts[:5]}",
                f"{EULER}-{lts}/everything/$basearch/ ./",
                f"{lts}/OS/aarch64/RPM-GPG-KEY-openEuler",
            )
            for lts in ("22.03-LTS-SP4", "24.03-LTS-SP2")
        ),
        ("kylin-v10", "https://update.cs2c.com.cn/NS/V10/V10SP3/os/adv/lic/base/$basearch/ ./", "RPM-GPG-KEY-kylin"),
        *(
            (f"{name}-{major}", f"{ROCKY}/{major}/BaseOS/$basearch/os/ ./", f"{ROCKY}/RPM-GPG-KEY-Rocky-{major}")
            for name in ("rhel", "rocky")
            for major in (8, 9)
        ),
        *(
            (f"ubuntu-{year}.04", f"http://ports.ubuntu.com/ubuntu-ports {name} main", "ubuntu-archive-keyring.gpg")
            for year, name in {20: "focal", 22: "jammy", 24: "noble"}.items()
        ),
        ("debian-12", "http://deb.debian.org/debian bookworm main", "debian-archive-keyring.gpg"),
        ("debian-13", "http://deb.debian.org/debian trixie main", "debian-archive-keyring.gpg"),
    ],
)
def test_a_bundle_for_arm_takes_the_systems_own_repositories(bare, system, first, key):
    node = bare.install("w1", RELEASES[system], "aarch64").set(MIRROR="official").node("w1")
    ((base, _),) = system_sources(node.config, node.platform, Packing())
    assert f"{base['url']} {base['suite']}".startswith(first) and base["key_url"].endswith(key)


@pytest.mark.parametrize(
    ("release", "treated_as"),
    [
        ('ID="almalinux"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.4"', "rhel 9"),
        ('ID="ol"\nID_LIKE="fedora"\nVERSION_ID="8.10"', "rocky 8"),
        ('ID="ctyunos"\nVERSION_ID="23.01"', "openeuler 22.03"),
        ('ID="openEuler"\nVERSION_ID="20.03"', "openeuler 22.03"),
        ('ID=ubuntu\nID_LIKE=debian\nVERSION_ID="25.10"', "ubuntu 24.04"),
        ('ID=kylin\nID_LIKE=debian\nVERSION_ID="v10"', "debian 12"),
        ("ID=debian\nVERSION_CODENAME=forky", "debian 13"),
    ],
)
def test_a_relative_is_a_warning(bare, release, treated_as):
    finding = bare.install("w1", release).finding("system-unsupported")
    assert finding.severity == "warning" and finding.message.endswith(f"treated as {treated_as}.")


@pytest.mark.parametrize("release", ['ID="sles"\nID_LIKE="suse"\nVERSION_ID="15.6"', "ID=arch", ""])
def test_a_stranger_is_refused(bare, release):
    assert bare.install("w1", release).found("system-unsupported") == [("error", "w1")]
