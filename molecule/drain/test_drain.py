def test_both_are_cordoned_and_only_our_cordon_is_marked(api):
    nodes = [api(f"node {name}") for name in ("working", "parked")]
    assert [node["spec"]["unschedulable"] for node in nodes] == [True, True]
    assert [list(node["metadata"].get("annotations", {})) for node in nodes] == [["provision.cluster/drained"], []]
