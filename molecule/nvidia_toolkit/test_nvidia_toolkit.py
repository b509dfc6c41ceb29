def test_the_packages_are_held(server):
    assert "nvidia-container-toolkit" in server.check_output("apt-mark showhold").split()


def test_the_running_containerd_has_it_as_default_with_systemd_cgroups(server):
    started = server.check_output("journalctl -u containerd -o cat | grep 'Start cri plugin with config' | tail -1")
    assert "DefaultRuntimeName:nvidia" in started
    assert "Options:map[BinaryName:/usr/bin/nvidia-container-runtime SystemdCgroup:true]" in started
