import yaml


def test_the_scheduler_fits_a_small_tainted_master(api):
    pod = api("deployment volcano-scheduler -n volcano-system")["spec"]["template"]["spec"]
    assert {container["image"] for container in pod["initContainers"] + pod["containers"]} == {
        "registry.example/vc-scheduler:1"
    }
    assert pod["containers"][0]["resources"]["requests"] == {"cpu": "50m", "memory": "100Mi"}
    assert "node-role.kubernetes.io/control-plane" in [toleration["key"] for toleration in pod["tolerations"]]


def test_on_one_machine_it_does_not_ask_clusterd(api):
    text = api("configmap volcano-scheduler-configmap -n volcano-system")["data"]["volcano-scheduler.conf"]
    assert yaml.safe_load(text)["configurations"][0]["arguments"]["useClusterInfoManager"] == "false"
