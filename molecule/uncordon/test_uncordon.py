def test_only_our_own_cordon_is_lifted(api):
    assert [api(f"node {name}")["spec"].get("unschedulable") for name in ("drained", "reserved")] == [None, True]
    assert "annotations" not in api("node drained")["metadata"]
