from provision.cluster.plugins.plugin_utils.addons import helm
from tests.unit.node.states import refusal


def test_a_missing_helm_names_the_way_round_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    problem = refusal(helm.render, tmp_path / "hami.tgz", "hami", "1.34.3")
    assert (problem["id"], "HAMI_MANIFEST" in problem["fix"]) == ("helm-missing", True)
