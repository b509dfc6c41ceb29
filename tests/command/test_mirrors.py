"""REGISTRY_MIRRORS: a mirror is tested from each node before that node gets it."""

import json

import pytest

from provision.engine import observing

HUB, MIRROR = "http://registry.lab:5000", "https://nvcr.example.com"
HOSTS = "/etc/containerd/certs.d/nvcr.io/hosts.toml"
BOTH = f"{HUB},nvcr.io={MIRROR}"
PROXY = "http://proxy.example.com:3128"


def warned(run, id):
    return [finding["node"] for finding in run.findings(id=id, severity="warning")]


def test_another_registrys_mirror_needs_no_restart_and_goes_only_with_consent(built):
    starts = built.w1.service("containerd").starts
    built.set(REGISTRY_MIRRORS=BOTH).run("apply").expect(0)
    assert (MIRROR in built.w1.disk.read(HOSTS), built.w1.service("containerd").starts) == (True, starts)
    run = built.run("apply").expect(0)
    assert (run.changes(), run.playbooks.count("snapshot")) == ([], 1)
    built.set(REGISTRY_MIRRORS=HUB).run("apply --yes").expect(3)
    built.run("apply --allow remove-settings").expect(0)
    assert built.w1.disk.read(HOSTS) is None


@pytest.mark.parametrize(("cause", "words"), [("refused", "does not answer"), ("no-registry", "is no registry")])
def test_a_mirror_that_fails_on_one_node_is_left_out_there_until_it_works(built, cause, words):
    built.set(REGISTRY_MIRRORS=BOTH).w1.mirror_faults[MIRROR] = {"direct": cause}
    for command in ("precheck", "plan", "apply"):
        run = built.run(command)
        (finding,) = run.findings(id="mirror-unusable")
        assert (finding["node"], words in finding["message"], run.changes(node="w1")) == ("w1", True, [])
    assert [bool(node.disk.read(HOSTS)) for node in built.nodes] == [True, False, True]
    built.w1.mend()
    assert warned(built.run("apply").expect(0), "mirror-unusable") == []
    assert MIRROR in built.w1.disk.read(HOSTS)


def test_a_mirror_that_could_not_be_tested_is_not_written(built):
    built.set(REGISTRY_MIRRORS=BOTH).w1.fail_probe("routes")
    built.run("apply --yes")
    assert [bool(node.disk.read(HOSTS)) for node in built.nodes] == [True, False, True]


@pytest.mark.parametrize("runtime", ["containerd", "docker"])
def test_a_mirror_in_place_stays_while_it_is_down(bare, runtime):
    bare.set(CONTAINER_RUNTIME=runtime, REGISTRY_MIRRORS=BOTH).run("apply").expect(0)
    bare.w1.mirror_faults = {url: {"direct": "time-out"} for url in (HUB, MIRROR)}
    # A lost image makes the node test its sources.
    bare.w1.images[runtime].pop()
    run = bare.run("apply --yes --allow remove-settings").expect(0)
    assert (run.roles("w1"), warned(run, "mirror-unusable")) == (["images"], [])


def test_a_node_that_tests_no_other_source_still_tests_its_mirrors(bare, monkeypatch):
    """That is so with a bundle."""
    real = observing.snapshot_request
    monkeypatch.setattr(observing, "snapshot_request", lambda *arguments: real(*arguments) | {"probe": "never"})
    bare.set(REGISTRY_MIRRORS=BOTH).w1.mirror_faults[MIRROR] = {"direct": "refused"}
    run = bare.run("plan")
    assert warned(run, "mirror-unusable") == ["w1"]
    assert [bool(run.changes(node=name, target=HOSTS)) for name in ("w1", "w2")] == [False, True]


def test_a_new_node_joins_without_a_dead_mirror(bare):
    bare.set(CONTAINER_RUNTIME="docker").w1.mirror_faults[HUB] = {"direct": "dns"}
    assert warned(bare.run("apply").expect(0), "mirror-unusable") == ["w1"]
    mirrors = [json.loads(node.disk.read("/etc/docker/daemon.json")).get("registry-mirrors") for node in bare.nodes]
    assert mirrors == [[HUB], None, [HUB]]


def test_a_docker_node_says_that_it_cannot_use_the_mirror(bare):
    bare.host_vars("w1", "CONTAINER_RUNTIME: docker\n")
    run = bare.set(REGISTRY_MIRRORS=BOTH).run("apply").expect(0)
    assert warned(run, "mirror-unsupported") == ["w1"]
    assert json.loads(bare.w1.disk.read("/etc/docker/daemon.json"))["registry-mirrors"] == [HUB]


def test_a_mirror_that_the_proxy_does_not_reach_is_asked_directly(bare):
    bare.set(REGISTRY_MIRRORS=BOTH, HTTP_PROXY=PROXY).w1.mirror_faults[MIRROR] = {"proxy": "unreachable"}
    bare.run("apply").expect(0)
    environments = [node.disk.read("/etc/provision/containerd.env") for node in (bare.w1, bare.w2)]
    assert ["nvcr.example.com" in text for text in environments] == [True, False]
    assert bare.run("apply").expect(0).changes() == []


def test_a_login_is_not_given_to_a_mirror_without_tls(built):
    built.set(REGISTRY_MIRRORS=f"{HUB},nvcr.io=http://plain.example.com", REGISTRY_LOGINS="me:secret@nvcr.io")
    assert ("w1", "download-unverified") in built.run("apply --yes").expect(1).errors()
    assert built.w1.disk.read(HOSTS) is None
    built.set(INSECURE_REGISTRIES="registry.lab:5000,plain.example.com").run("apply").expect(0)
    assert "http://plain.example.com" in built.w1.disk.read(HOSTS)
