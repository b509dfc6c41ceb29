KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"


def test_the_api_serves_mutating_policies(server):
    served = server.check_output(f"{KUBECTL} get --raw /apis/admissionregistration.k8s.io/v1beta1")
    assert "mutatingadmissionpolicies" in served


def test_further_masters_get_the_flags(server):
    stored = server.check_output(f"{KUBECTL} get configmap kubeadm-config -n kube-system -o jsonpath={{.data}}")
    assert "MutatingAdmissionPolicy=true" in stored
    assert "encryption-provider-config" in stored


def test_an_earlier_secret_is_readable_and_no_longer_plain_in_the_database(server):
    value = server.check_output(f"{KUBECTL} get secret early -n kube-system -o jsonpath={{.data.word}} | base64 -d")
    assert value == "swordfish"
    assert server.run("grep -a k8s:enc:secretbox:v1: /var/lib/etcd/member/snap/db >/dev/null").rc == 0
    assert server.run("grep -a swordfish /var/lib/etcd/member/snap/db >/dev/null").rc == 1
    assert server.file("/var/log/kubernetes/audit/audit.log").contains("secrets/early")
