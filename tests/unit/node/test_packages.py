from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.kubeadm import packages
from provision.cluster.plugins.module_utils.linux import apt, package_manager
from tests.unit.node.states import bare, consents

URL, NAMES = "https://packages.example/v1.34/deb", ["kubelet", "kubeadm", "kubectl"]
WANT = {"version": "1.34.3", "source": {"url": f"{URL}/", "suite": "/"}}


def installed(**changes):
    right = {name: {"version": "1.34.3-1.1", "held": True} for name in [*NAMES, "cri-tools"]}
    return bare("packages", installed=right | {name: right[name] | change for name, change in changes.items()})


def steps(state):
    return [change.step for change in packages.diff(state, WANT)]


def test_a_bare_node_gets_source_packages_and_holds():
    due = dict.fromkeys(NAMES, "1.34.3") | {"cri-tools": ""}
    assert steps(bare("packages")) == [("source",), ("install", due), ("hold", NAMES)]
    assert consents(packages.diff(bare("packages"), WANT)) == []


def test_right_packages_from_elsewhere_need_only_a_hold():
    assert steps(installed()) == []
    assert steps(installed(kubelet={"held": False})) == [("hold", ["kubelet"])]


def test_another_version_needs_consent():
    install = packages.diff(installed(kubelet={"version": "1.34.30-1.1"}), WANT)[1]
    assert (install.diff, install.consent) == ("-kubelet 1.34.30-1.1\n+kubelet 1.34.3", ["package-change"])


def test_a_source_is_never_listed_twice():
    assert ("source",) not in steps(bare("packages", other_sources=[URL]))
    state = installed() | {"other_sources": [URL], "source": "ours"}
    (change,) = packages.diff(state, WANT)
    assert (change.target, change.diff, change.step) == (packages.SOURCE.file("deb"), "-ours", ("source",))


def test_our_source_goes_once_someone_else_lists_it(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    monkeypatch.setattr(apt, "SOURCE_FILE", str(tmp_path / "ours.list"))
    (tmp_path / "ours.list").write_text("ours")
    packages.SOURCE.apply(bare("packages", other_sources=[URL], source="ours"), WANT)
    assert not (tmp_path / "ours.list").exists()


def test_the_newest_revision_of_exactly_that_version_is_picked():
    assert package_manager.pick(["1.23.17-00", "1.23.1-01", "1.23.1-00"], "1.23.1") == "1.23.1-01"
    assert package_manager.pick(["3:580.1-1"], "580.1") == "3:580.1-1"
