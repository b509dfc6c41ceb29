def pod_of(api, workload):
    return api(workload)["spec"]["template"]["spec"]


def test_the_plugin_finds_kubelets_folder(api):
    pod = pod_of(api, "daemonset ascend-device-plugin-daemonset -n kube-system")
    assert "/data/kubelet/pod-resources" in [volume["hostPath"]["path"] for volume in pod["volumes"]]


def test_the_exporter_asks_containerd_and_mounts_nothing_of_dockers(api):
    pod = pod_of(api, "daemonset npu-exporter -n npu-exporter")
    assert "-containerMode=containerd" in pod["containers"][0]["args"][0]
    assert [volume for volume in pod["volumes"] if "docker" in volume["hostPath"]["path"]] == []


def test_clusterd_keeps_its_requests_in_a_namespace_that_we_made(api):
    assert pod_of(api, "deployment clusterd -n mindx-dl")["containers"][0]["resources"]["requests"]["cpu"] == "1"
