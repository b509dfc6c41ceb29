def test_the_class_is_the_default(api):
    annotations = api("storageclass local-path")["metadata"]["annotations"]
    assert annotations["storageclass.kubernetes.io/is-default-class"] == "true"


def test_the_helper_and_the_folder_are_ours(api):
    data = api("configmap local-path-config -n local-path-storage")["data"]
    assert "image: registry.example/busybox:1" in data["helperPod.yaml"]
    assert "/data/volumes" in data["config.json"]
