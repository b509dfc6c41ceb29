def test_only_the_pods_container_that_took_gpus_was_stopped(server):
    assert sorted(server.check_output("docker ps --format '{{.Names}}'").split()) == ["outside", "plain"]
    assert server.check_output("docker inspect --format '{{.State.Status}}' greedy") == "exited"
