def test_the_role_ended_only_once_the_node_was_ready(server):
    assert server.file("/root/after-the-wait").content_string.split()[:2] == ["slow", "Ready"]
