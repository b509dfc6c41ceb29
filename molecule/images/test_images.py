import json


def test_the_images_are_in_kubelets_store(server):
    listed = server.check_output("ctr --namespace k8s.io images list --quiet").split()
    assert {"registry.lab:5000/pause:3.10.1", "docker.io/library/busybox:lab"} <= set(listed)
    assert "gone.example/busybox:lab" in listed


def test_kubelet_alone_can_read_a_login_that_the_registry_accepts(server):
    file = server.file("/var/lib/kubelet/config.json")
    login = json.loads(file.content)["auths"]["registry.lab:5001"]["auth"]
    server.check_output(f"curl --fail -H 'Authorization: Basic {login}' https://registry.lab:5001/v2/")
    assert file.mode == 0o600
