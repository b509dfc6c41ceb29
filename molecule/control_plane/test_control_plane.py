import json

KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"


def test_the_api_server_runs_at_the_nodes_address(server):
    assert server.check_output(f"{KUBECTL} get --raw /readyz") == "ok"
    endpoints = json.loads(server.check_output(f"{KUBECTL} get endpoints kubernetes -o json"))
    assert endpoints["subsets"][0]["addresses"] == [{"ip": "203.0.113.2"}]


def test_the_cluster_has_our_ranges(server):
    assert "--cluster-cidr=10.244.0.0/16" in server.check_output("ps -o args= -C kube-controller-manager")
    assert (
        server.check_output(f"{KUBECTL} get service kube-dns -n kube-system -o jsonpath={{.spec.clusterIP}}")
        == "10.96.0.10"
    )
