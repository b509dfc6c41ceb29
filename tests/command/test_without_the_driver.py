"""The example's three roles on a simulated node, with their flat variables and no driver."""

from tests.unit.collection.test_variables import looked_up

ROLES = ["host", "proxy", "docker"]
PROXY = {"HTTPS_PROXY": "http://proxy.example.com:3128"}


def run_roles(node, **variables):
    variables["ansible_play_role_names"] = [f"provision.cluster.{role}" for role in ROLES]
    return [node.run_module(role, settings=looked_up(role, **variables)) for role in ROLES]


def outcomes(results):
    return ["held" if result.get("held") else result.get("problem") or result["changed"] for result in results]


def test_with_no_variable_they_install_docker_once(bare):
    assert outcomes(run_roles(bare.w1)) == [True, False, True]
    assert bare.w1.service("docker").starts == 1
    assert outcomes(run_roles(bare.w1)) == [False, False, False]


def test_a_run_that_lacks_the_earlier_variables_takes_nothing_away(bare):
    given = {"provision_proxy": PROXY, "docker_mirrors": ["https://mirror.example.com"]}
    assert outcomes(run_roles(bare.w1, **given)) == [True, True, True]
    assert outcomes(run_roles(bare.w1)) == [False, "held", "held"]
    assert outcomes(run_roles(bare.w1, **given)) == [False, False, False]
