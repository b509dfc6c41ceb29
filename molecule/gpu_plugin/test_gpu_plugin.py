import yaml


def test_the_plugin_runs_on_gpu_nodes_only_and_shares_them(api):
    pod = api("daemonset nvidia-device-plugin-daemonset -n kube-system")["spec"]["template"]["spec"]
    assert pod["nodeSelector"] == {"nvidia.com/gpu.present": "true"}
    config = api(f"configmap {pod['volumes'][-1]['configMap']['name']} -n kube-system")["data"]["config.yaml"]
    assert yaml.safe_load(config)["sharing"]["timeSlicing"]["resources"] == [{"name": "nvidia.com/gpu", "replicas": 3}]
