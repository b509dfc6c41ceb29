"""A runtime's role that is given no packages installs what the driver would have named."""

import pytest

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.linux import distribution
from provision.cluster.plugins.module_utils.runtime.defaults import usual_packages
from provision.cluster.plugins.modules import containerd, docker
from provision.supply import sources
from tests.unit.driver.fleets import PUBLIC_SOURCES, Fleet

LIKE_RHEL = {"ID_LIKE": "rhel centos fedora"}
ROCKY = {"ID": "rocky", "VERSION_ID": "9.4", **LIKE_RHEL}
LISTED = [
    {"ID": name, "VERSION_ID": version, "ID_LIKE": "debian" if entry["family"] == "deb" else ""}
    for name, entry in catalogue.table("systems")["systems"].items()
    for version in entry["versions"]
]
RELATED = [
    ROCKY,
    {"ID": "openEuler", "VERSION_ID": "22.03"},
    {"ID": "kylin", "VERSION_ID": "V10"},
    {"ID": "almalinux", "VERSION_ID": "10.1", "PLATFORM_ID": "platform:el10", **LIKE_RHEL},
    {"ID": "ubuntu", "VERSION_ID": "25.04", "ID_LIKE": "debian"},
    {"ID": "linuxmint", "VERSION_ID": "22.1", "ID_LIKE": "ubuntu debian"},
    {"ID": "debian"},
]


@pytest.fixture
def filled_in(monkeypatch):
    def fill_in(os_release, runtime, **settings):
        monkeypatch.setattr(distribution, "release", lambda: os_release)
        want = {"packages": [], **settings}
        usual_packages.fill_in(want, runtime)
        return want

    return fill_in


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return Fleet("bare", tmp_path_factory.mktemp("site")).set(**PUBLIC_SOURCES).config


@pytest.mark.parametrize("runtime", ["docker", "containerd"])
@pytest.mark.parametrize("os_release", LISTED + RELATED, ids=lambda fields: "-".join(list(fields.values())[:2]))
def test_it_agrees_with_the_driver(filled_in, config, os_release, runtime):
    platform = catalogue.Platform(catalogue.system(os_release), "x86_64")
    want = filled_in(os_release, runtime)
    assert want["packages"] == platform.system.entry["packages"][runtime]
    assert want.get("source") == next(iter(sources.runtime_sources(config, platform, runtime)), None)


@pytest.mark.parametrize(
    "os_release", [{"ID": "rhel", "VERSION_ID": "7.9"}, {"ID": "euleros", "VERSION_ID": "2.0", **LIKE_RHEL}, {}]
)
def test_an_unknown_system_is_not_guessed(filled_in, os_release):
    with pytest.raises(Problem) as refusal:
        filled_in(os_release, "docker")
    assert "docker_packages" in refusal.value.details["fix"]


def test_what_the_user_gave_stays(filled_in):
    source = {"url": "https://mirror.example/docker", "key_url": "https://mirror.example/gpg"}
    assert filled_in(ROCKY, "docker", packages=["moby"]) == {"packages": ["moby"]}
    assert filled_in(ROCKY, "docker", source=source) == {"packages": ["docker-ce"], "source": source}
    assert "source" not in filled_in(ROCKY, "docker", offline=True)


@pytest.mark.parametrize(("module", "runtime"), [(docker, "docker"), (containerd, "containerd")])
@pytest.mark.parametrize(("version", "is_filled_in"), [([], True), ([26], False)])
def test_the_module_chooses_packages_only_for_an_absent_runtime(monkeypatch, module, runtime, version, is_filled_in):
    monkeypatch.setattr(distribution, "release", lambda: ROCKY)
    monkeypatch.setattr(getattr(module, runtime), "observe", lambda: {"version": version})
    want = {"packages": []}
    module.observe(want)
    assert bool(want["packages"]) == is_filled_in
