def test_kubelet_was_restarted_on_the_new_endpoint(server):
    assert "server: https://198.51.100.1:" in server.file("/run/read").content_string
    assert server.file("/etc/kubernetes/kubelet.conf").mode == 0o600
