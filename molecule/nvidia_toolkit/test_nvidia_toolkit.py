def test_the_packages_are_held(server):
    assert "nvidia-container-toolkit" in server.check_output("apt-mark showhold").split()


def test_the_running_containerd_has_it_as_default_with_systemd_cgroups(server):
    started = server.check_output("journalctl -u containerd -o cat | grep 'Start cri plugin with config' | tail -1")
    assert "DefaultRuntimeName:nvidia" in started
    wrapper = "/usr/local/libexec/provision/guarded/usr/bin/nvidia-container-runtime"
    assert f"Options:map[BinaryName:{wrapper} SystemdCgroup:true]" in started
    assert "runc version" in server.check_output(f"{wrapper} --version")
