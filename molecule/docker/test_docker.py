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


def test_the_inventorys_group_variables_reach_the_running_daemon(server):
    mirrors = json.loads(server.check_output("docker info --format '{{json .RegistryConfig.Mirrors}}'"))
    assert [mirror.rstrip("/") for mirror in mirrors] == ["http://registry.lab:5000"]


def test_the_host_role_ran_on_its_defaults(server):
    assert server.sysctl("net.bridge.bridge-nf-call-iptables") == 1
    assert server.file("/etc/sysctl.d/99-zz-provision.conf").contains("^net.ipv4.ip_forward = 1")
