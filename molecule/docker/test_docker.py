import json


def test_the_running_daemon_holds_our_settings_and_theirs(server):
    info = json.loads(server.check_output("docker info --format '{{json .}}'"))
    assert info["CgroupDriver"] == "systemd"
    assert info["Labels"] == ["owner=them"]
    assert info["DockerRootDir"] == "/var/lib/docker"


def test_a_running_daemon_loads_its_first_drop_in(server):
    assert server.check_output("docker info --format '{{.HTTPSProxy}}'") == "http://198.51.100.1:3128"


def test_it_pulls_from_the_mirror_and_runs_a_container(server):
    assert server.check_output("docker run --rm --network none busybox:lab echo hello") == "hello"


def test_the_earlier_file_is_backed_up(server):
    assert "cgroupfs" in server.check_output("cat /var/lib/provision/backups/etc/docker/daemon.json/*")
