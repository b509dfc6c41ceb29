"""K8S_VERSION=1.34 means the newest patch that the sources offer."""

import copy
import datetime
from types import SimpleNamespace

import pytest

from provision import catalogue, features
from provision.cluster.plugins.module_utils.inspection import probes
from provision.config import values
from provision.config.mistakes import Invalid
from provision.engine import observing
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.snapshot import targets
from provision.planning import upgrades
from provision.planning.precheck import run_checks
from provision.resolve import releases
from provision.resolve.recommendation import recommend
from provision.store.workspace import Workspace
from provision.transport.events import Event
from tests.unit.driver.fleets import OPENEULER, PUBLIC_SOURCES, failure

KNOWN = int(catalogue.release("1.34").version.rpartition(".")[2])


def patches(*numbers, minor=34):
    return [f"1.{minor}.{number}" for number in numbers]


class Site:
    """A stand-in for the session: each look is the recorded one, with the sources' answers to just what was asked."""

    def __init__(self, fleet, packages, images=None):
        """`packages` gives the versions by a part of a source's URL. `images` lists the registry's patches."""
        self.fleet, self.packages, self.images, self.looks = fleet, packages, images, 0
        self.config, self.targets, self.assumed = fleet.config, targets(fleet.config), None
        self.masters, self.outcome = self.targets[:1], Outcome("precheck")
        self.options = Options("precheck", self.config.path)
        self.workspace = Workspace(self.config.path, "precheck")
        self.rows = {target.alias: SimpleNamespace() for target in self.targets}
        self.connect = self.lock = self.ask_for_sudos_password = self.lock_failures = self.report = lambda *nodes: []
        self.lock_the_rest = self.to_change = self.lock

    def _package(self, source):
        versions = next((listed for part, listed in self.packages.items() if part in source["url"]), None)
        cause = "timeout" if versions is None else "" if source["version"] in versions else "missing"
        return {"failure": (cause and failure(cause)) or None, "hosts": [], "versions": versions or []}

    def _image(self, name):
        lacking = self.images is not None and "/kube-" in name and name.rpartition(":v")[2] not in self.images
        return {"failure": failure("missing") if lacking and ":v1." in name else None, "hosts": []}

    def look(self, look, hosts, listen):
        self.looks += 1
        for alias, (target, request) in hosts.items():
            parts = copy.deepcopy(self.fleet.parts[self.fleet.hosts[target.entry.host]])
            own = [source for source in request["package_sources"] if source["family"] == parts["packages"]["family"]]
            answers = {source["url"]: self._package(source) for source in own}
            answers |= {name: self._image(name) for name in request["images"]}
            answers |= {f"{url}/v2/": {"failure": None, "hosts": []} for url in request["mirrors"]}
            wanted = request["probe"] == "always" or (request["probe"] == "new" and not parts["membership"]["joined"])
            parts["routes"] = {name: {"direct": answer} for name, answer in answers.items() if wanted}
            parts["probes"] = {name: probes.verdict(routes) for name, routes in parts["routes"].items()}
            if "rehearsal" in parts:
                rehearsed = parts["rehearsal"]["installs"]["kubernetes_packages"]
                rehearsed |= dict.fromkeys(["kubelet", "kubeadm", "kubectl"], request["package_sources"][0]["version"])
            listen(Event("ok", alias, "", "", "", {"snapshot": parts | {"clock": [0, 0]}}, 0))

    def settle(self):
        """The version, and the errors of a precheck."""
        snapshot, self.desired = observing.observe(self, probe=True)
        self.findings = run_checks(snapshot, self.desired)
        return self.desired.release.version, {(one.id, one.node) for one in self.findings if one.severity == "error"}


@pytest.fixture
def open_ended(bare):
    return bare.set(K8S_VERSION="1.34")


@pytest.mark.parametrize(("newest", "looks"), [(3, 2), (KNOWN, 1), (KNOWN + 2, 2)])
def test_the_sources_newest_is_taken_and_its_images_are_tested(open_ended, newest, looks):
    site = Site(open_ended, {"files.lab": ["1.35.0", "1.34.99~rc.1", *patches(newest, 2)]})
    assert (site.settle(), site.looks) == ((f"1.34.{newest}", set()), looks)
    assert f"registry.lab:5000/kube-apiserver:v1.34.{newest}" in site.desired.master.parts["probes"]
    assert any(one.id == "kubernetes-patch-unknown" for one in site.findings) is (newest > KNOWN)


def test_a_mirror_that_lags_is_passed_over(open_ended):
    site = Site(open_ended.set(**PUBLIC_SOURCES, MIRROR="cn"), {"aliyun": patches(3), "ustc": patches(5, 3)})
    assert site.settle() == ("1.34.5", set())
    assert "ustc" in site.desired.master.settings["kubernetes_packages"]["source"]["url"]


def test_every_family_must_have_the_patch(open_ended):
    site = Site(open_ended.install("w1", OPENEULER), {"/deb/": patches(6, 4, 3), "/rpm/": patches(5, 4, 3)})
    assert site.settle()[0] == "1.34.4"


@pytest.mark.parametrize("others", [{}, {"/rpm/": patches(2)}], ids=["silent", "nothing-in-common"])
def test_a_node_that_cannot_follow_is_named_and_holds_no_other_back(open_ended, others):
    version, errors = Site(open_ended.install("w1", OPENEULER), {"/deb/": patches(6), **others}).settle()
    assert (version, {node for _, node in errors}) == ("1.34.6", {"w1"})


@pytest.mark.parametrize("newest", [KNOWN, KNOWN + 2])
def test_a_registry_that_lags_behind_the_packages_decides(open_ended, newest):
    assert Site(open_ended, {"files.lab": patches(*range(newest + 1))}, patches(2, 3)).settle() == ("1.34.3", set())


def test_a_registry_with_no_patch_at_all_is_blamed(open_ended):
    version, errors = Site(open_ended, {"files.lab": patches(5, 4, 3)}, []).settle()
    assert (version, {id for id, _ in errors}) == ("1.34.5", {"mirror-path-mismatch"})


def test_a_full_version_is_never_replaced(bare):
    version, errors = Site(bare.set(K8S_VERSION="1.34.2"), {"files.lab": patches(3)}).settle()
    assert version == "1.34.2" and errors


def test_a_cluster_keeps_its_patch_and_a_new_worker_gets_that(built, bare):
    built.parts["w2"] = bare.w2
    del built.m1["cluster"]["nodes"]["w2"]
    site = Site(built.set(K8S_VERSION="1.34"), {"files.lab": patches(9, 3)})
    assert site.settle() == ("1.34.3", set())


def test_a_worker_that_cannot_ask_its_cluster_keeps_its_patch(built):
    built.w1["cluster"] = {"error": "no answer"}
    assert built.on_its_own("w1", "worker").set(K8S_VERSION="1.34").desired.release.version == "1.34.3"


def test_an_upgrade_asks_the_sources_for_each_minor_on_its_way(built):
    built.set(K8S_VERSION="1.36", PACKAGE_MIRROR="https://files.lab/k8s/v{minor}")
    offers = {"v1.35": patches(4, 2, minor=35), "v1.36": patches(1, minor=36)}
    site = Site(built, offers, images=["1.35.2", "1.36.1"])
    stages = upgrades.stages(built.config, built.observe()[0], lambda minor: observing.newest_patch(site, minor))
    assert stages == ["1.35.2", "1.36.1"]


@pytest.mark.parametrize(
    ("offered", "chosen"), [((3, 2), 3), ((KNOWN + 1, KNOWN, 3), KNOWN), ((KNOWN + 2, KNOWN + 1), KNOWN + 1)]
)
def test_a_bundle_prefers_a_patch_whose_images_are_known(offered, chosen):
    assert releases.for_a_bundle(34, patches(*offered)).version == f"1.34.{chosen}"


@pytest.mark.parametrize(
    ("minor", "reason"),
    [(next(iter(catalogue.table("kubernetes")["later"])), "is released, but"), ("1.99", "is newer")],
)
def test_a_newer_minor_is_refused_with_the_reason(minor, reason):
    with pytest.raises(Invalid, match=f"{reason}.*images"):
        values.kubernetes_version(f"{minor}.1")


@pytest.mark.parametrize(
    ("vendors", "today", "minor"),
    [
        ([], "2026-12-30", 35),
        ([], "2027-03-01", 36),
        (["ascend", "nvidia"], "2026-12-30", 34),
        (["nvidia"], "2027-03-01", 35),
        ([], "2040-01-01", max(catalogue.minors())),
    ],
)
def test_an_ended_release_is_recommended_only_for_want_of_another(vendors, today, minor):
    assert recommend(list(map(features.vendor_named, vendors)), datetime.date.fromisoformat(today)).minor == minor
