from provision.cluster.plugins.module_utils.kube import plugin_restart


def test_only_the_pod_from_before_the_new_runtime_is_recreated():
    old, new = ({"name": f"plugin-{uid}", "node": "w1", "uid": uid} for uid in ("old", "new"))
    other, want = {"name": "plugin-other", "node": "w2", "uid": "other"}, {"nodes": {"w1": ["old"]}}
    assert [change.step for change in plugin_restart.diff({"plugin_pods": [old, other]}, want)] == ["plugin-old"]
    assert plugin_restart.diff({"plugin_pods": [new, other]}, want) == []
