def test_an_object_with_no_namespace_is_in_the_default_one(api):
    assert api("configmap team -n default")["data"] == {"name": "vision"}
