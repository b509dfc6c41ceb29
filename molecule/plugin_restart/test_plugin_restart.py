def test_only_the_named_pod_is_deleted(api):
    deleted = ["deletionTimestamp" in api(f"pod {name} -n kube-system")["metadata"] for name in ("stale", "fresh")]
    assert deleted == [True, False]
