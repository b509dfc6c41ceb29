def test_the_pinned_programs_run_and_are_held(server):
    assert server.check_output("kubeadm version -o short") == "v1.34.3"
    assert server.check_output("kubelet --version") == "Kubernetes v1.34.3"
    assert server.check_output("apt-mark showhold").split() == ["kubeadm", "kubectl", "kubelet"]


def test_their_source_is_left_alone(server):
    assert server.file("/etc/apt/sources.list.d/theirs.list").content_string == "deb http://files.lab/gone/ ./\n"


def test_apt_checks_the_signature_with_our_key_alone(server):
    key = "/etc/apt/keyrings/provision-kubernetes.asc"
    server.check_output(f"mv {key} /root/key; rm /var/lib/apt/lists/files.lab_k8s*")
    assert "v1.34/deb  InRelease' is not signed" in server.run(f"apt-get update; mv /root/key {key}").stderr
