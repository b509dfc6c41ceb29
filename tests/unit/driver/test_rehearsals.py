import pytest

from provision.planning import routes
from provision.resolve import rehearsals
from provision.resolve.request import snapshot_request

REFUSED, URL = "package-install-refused", "https://files.lab/k8s/v1.34/deb/"


def problem(role, id=REFUSED):
    return {"role": role, "id": id, "message": "No.", "evidence": "apt's words", "fix": "Correct it."}


def rehearsed(fleet, *problems, held=()):
    fleet.w1["rehearsal"] = {"installs": rehearsals.due(fleet.node("w1")), "problems": problems, "held": held}


def looks_again(fleet, name="w1"):
    return routes.needs_another_look(fleet.node(name), fleet.desired)


@pytest.mark.parametrize(
    ("role", "id", "expected"),
    [
        ("containerd", REFUSED, ["error"]),
        ("", "package-manager-broken", ["error"]),
        ("", "package-rehearsal-incomplete", ["warning"]),
        ("docker", REFUSED, []),
    ],
)
def test_a_problem_counts_if_its_install_is_due(bare, role, id, expected):
    rehearsed(bare, problem(role, id))
    assert bare.found(id) == [(severity, "w1") for severity in expected]


def test_while_the_package_manager_is_busy_only_its_own_faults_are_errors(bare):
    ids = ["package-manager-busy", REFUSED, "package-manager-broken"]
    rehearsed(bare, *(problem("", id) for id in ids))
    assert [bare.finding(id).severity for id in ids] == ["warning", "warning", "error"]


def test_a_runtime_that_would_be_replaced_is_announced(bare):
    rehearsed(bare, held=[{"role": "kubernetes_packages", "summary": "Replace it", "consent": ["runtime-restart"]}])
    assert "--allow runtime-restart" in bare.finding("existing-runtime-disrupted").fix


def test_a_first_look_is_enough_for_a_plain_node(bare):
    node = bare.node("w1")
    asked = snapshot_request(node.seen.target, bare.desired.release, [], "new", {})["rehearsal"]
    assert asked["runtime_packages"]["debian-12"] == list(rehearsals.due(node)["containerd"])
    assert not looks_again(bare)


def test_an_install_that_was_not_rehearsed_is_asked_for_by_name(bare):
    rehearsed(bare)
    bare.set(CONTAINER_RUNTIME="docker")
    assert looks_again(bare)
    installs = routes.further(bare.node("w1"), bare.desired)["rehearsal"]["installs"]
    assert installs["docker"] == {"packages": {"docker.io": ""}, "sources": [], "source": None}
    assert [source["url"] for source in installs["kubernetes_packages"]["sources"]] == [URL]


def test_an_install_whose_source_fails_is_left_to_that_finding(bare):
    rehearsed(bare, problem("kubernetes_packages"))
    bare.answer("w1", URL, direct="dns")
    assert (bare.found(REFUSED), looks_again(bare)) == ([], False)


def test_a_member_that_lacks_nothing_rehearses_nothing(built):
    assert (rehearsals.due(built.node("w1")), looks_again(built)) == ({}, False)
