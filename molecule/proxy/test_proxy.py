def test_a_started_daemon_gets_every_value_as_it_was_given(server):
    server.check_output("systemctl daemon-reload && systemctl restart containerd")
    pid = server.service("containerd").systemd_properties["MainPID"]
    environment = dict(
        pair.split("=", 1) for pair in server.file(f"/proc/{pid}/environ").content_string.split("\0")[:-1]
    )
    assert environment["HTTPS_PROXY"] == environment["https_proxy"] == "http://ops:p%40x%E4@proxy.example:3128"
    assert environment["NO_PROXY"] == '.svc,$HOME,`id`,"{{ 1 + 1 }}"'
    assert environment["THEIRS"] == "kept"


def test_only_root_can_read_the_password(server):
    assert "p%40x" not in server.check_output("systemctl show containerd; journalctl")
    assert server.file("/etc/provision/containerd.env").mode == 0o600
