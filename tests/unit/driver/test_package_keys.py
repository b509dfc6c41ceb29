import pytest

from provision import catalogue
from provision.planning import routes
from provision.resolve.needs import Needs
from tests.unit.driver.fleets import PUBLIC_SOURCES

URL, FAULT = "https://files.lab/k8s/v1.34/deb/", "package-repo-unusable"


def source(fleet):
    return fleet.node("w1").settings["kubernetes_packages"]["source"]


@pytest.mark.parametrize(
    ("settings", "renewed"),
    [
        (PUBLIC_SOURCES, "https://pkgs.k8s.io/core:/stable:/v1.35/deb/Release.key"),
        ({"PACKAGE_MIRROR": "https://files.lab/k8s/v{minor}"}, "https://files.lab/k8s/v1.35/deb/Release.key"),
        ({}, "https://files.lab/k8s/v1.35/deb/Release.key"),
    ],
)
def test_a_renewed_key_is_sought_in_the_same_sources_newer_minors(bare, settings, renewed):
    found = source(bare.set(**settings))
    assert found["key_url"] == renewed.replace("1.35", "1.34")
    assert renewed in found["renewed_key_urls"]
    assert renewed.replace("1.35", f"1.{max(catalogue.minors()) + 1}") in found["renewed_key_urls"]
    assert {url.split("/")[2] for url in found["renewed_key_urls"]} == {renewed.split("/")[2]}


def test_a_key_that_env_conf_names_is_the_only_one(bare):
    found = source(bare.set(PACKAGE_KEY="https://files.lab/k8s.asc"))
    assert (found["key_url"], found.get("renewed_key_urls")) == ("https://files.lab/k8s.asc", None)


@pytest.mark.parametrize(
    ("cause", "said", "fix"), [("expired-key", "has expired", "PACKAGE_KEY"), ("old-signature", "refuses", "Debian 12")]
)
def test_a_refused_signature_is_named_with_a_way_out(bare, cause, said, fix):
    bare.answer("w1", URL, direct=cause)
    finding = bare.finding(FAULT)
    assert (finding.severity, said in finding.message, fix in finding.fix) == ("error", True, True)


def test_a_members_expired_key_is_renewed_only_from_a_source_that_works(built):
    built.w1["packages"]["key_expiry"] = "key F00D expired on 2026-12-29"
    assert routes.needs_another_look(built.node("w1"), built.desired)
    built.answer("w1", URL, direct="expired-key")
    assert (built.found(FAULT), built.steps()) == ([("warning", "w1")], [])
    built.answer("w1", URL, direct="")
    assert built.found(FAULT) == []
    assert [change.summary for step in built.steps() for change in step.changes] == ["Renew Kubernetes' signing key"]


@pytest.mark.parametrize(
    ("version", "platform", "expected"),
    [
        ("1.31.14", "debian-12/amd64", ["conntrack"]),
        ("1.31.14", "openeuler-24.03/arm64", ["conntrack-tools"]),
        ("1.32.0", "debian-12/amd64", []),
    ],
)
def test_conntrack_is_bundled_where_kubeadm_insists_on_it(bare, version, platform, expected):
    names, _ = Needs(bare.config, catalogue.release(version)).packages(catalogue.platforms()[platform])
    assert [name for name in names if "conntrack" in name] == expected


def test_conntrack_is_installed_where_kubeadm_insists_on_it(bare):
    steps = bare.set(K8S_VERSION="1.31.14").steps()
    installs = [change.summary for step in steps if step.role == "kubernetes_packages" for change in step.changes]
    assert "Install kubelet, kubeadm, kubectl, cri-tools, conntrack for Kubernetes 1.31.14" in installs


def test_an_unverified_key_is_refused_with_a_fix_that_needs_no_internet(bare):
    bare.answer("w1", URL, direct="unverified")
    finding = bare.finding("download-unverified")
    assert (finding.severity, "CHECKSUMS" in finding.fix) == ("error", True)


def test_checksums_reach_every_key_and_every_file_that_has_no_pin(bare):
    bare.set(CHECKSUMS=f"sha256:{'AB' * 32}", ASCEND_DRIVER="http://files.lab/driver.run")
    needs = Needs(bare.config, catalogue.release("1.34"))
    repositories = needs.packages(catalogue.platforms()["rocky-9/arm64"])[1]
    unpinned = [file for file in needs.files("aarch64") if not file["sha256"]]
    assert len(repositories) == 3 and "driver.run" in [file["name"] for file in unpinned]
    assert {one["checksums"][0] for one in [*unpinned, *(one for some in repositories for one in some)]} == {"ab" * 32}
