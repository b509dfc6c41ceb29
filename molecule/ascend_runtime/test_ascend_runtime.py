def test_a_container_gets_the_device_that_it_names_and_no_other(server):
    listing = server.check_output("docker run --rm --network none -e ASCEND_VISIBLE_DEVICES=3 busybox:lab ls /dev")
    assert [name for name in listing.split() if "davinci" in name] == ["davinci3", "davinci_manager"]


def test_the_installer_left_dockers_settings_alone(server):
    assert server.check_output("docker info --format '{{.DefaultRuntime}} {{.Labels}}'") == "ascend [owner=them]"
    assert server.file("/etc/docker/daemon.json").mode == 0o644
