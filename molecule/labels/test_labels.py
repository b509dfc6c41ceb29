def test_our_labels_sit_beside_theirs(api):
    assert api("node labelled")["metadata"]["labels"] == {
        "owner": "them",
        "masterselector": "dls-master-node",
        "rack": "7",
    }


def test_the_masters_taint_is_gone(api):
    assert "node-role.kubernetes.io/control-plane" not in [
        taint["key"] for taint in api("node labelled")["spec"]["taints"]
    ]
