KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"


def test_the_api_serves_mutating_policies(server):
    served = server.check_output(f"{KUBECTL} get --raw /apis/admissionregistration.k8s.io/v1beta1")
    assert "mutatingadmissionpolicies" in served


def test_further_masters_get_the_flags(server):
    stored = server.check_output(f"{KUBECTL} get configmap kubeadm-config -n kube-system -o jsonpath={{.data}}")
    assert "MutatingAdmissionPolicy=true" in stored
