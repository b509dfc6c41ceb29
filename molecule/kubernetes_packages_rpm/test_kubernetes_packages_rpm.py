DNF = "dnf --assumeyes --disablerepo=gone"


def test_the_pinned_programs_run_and_outlast_an_upgrade(server):
    assert "1.34.99" in server.check_output(f"{DNF} --disableexcludes=main repoquery kubeadm")
    server.check_output(f"{DNF} upgrade")
    assert server.check_output("kubeadm version -o short") == "v1.34.3"
    assert server.check_output("kubelet --version") == "Kubernetes v1.34.3"


def test_their_repositories_and_exclusions_are_left_alone(server):
    server.check_output("cd /etc/yum.repos.d && sha256sum --check /root/theirs")
    assert server.file("/etc/dnf/dnf.conf").content_string == "[main]\nexclude=kernel* kubelet kubeadm kubectl\n"


def test_dnf_checks_signatures_with_our_key(server):
    key = "/etc/pki/rpm-gpg/provision-kubernetes.asc"
    server.check_output(f"rpm --erase gpg-pubkey cri-tools && mv {key} /root/key")
    assert "provision-kubernetes.asc" in server.run(f"{DNF} install cri-tools").stderr
    assert server.run("rpm --query cri-tools").failed
