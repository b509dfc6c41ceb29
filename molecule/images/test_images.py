def test_the_images_are_in_kubelets_store(server):
    listed = server.check_output("ctr --namespace k8s.io images list --quiet").split()
    assert {"registry.lab:5000/pause:3.10.1", "docker.io/library/busybox:lab"} <= set(listed)
