import pytest

from provision.cluster.plugins.plugin_utils.addons import gpu_plugin

WANT = {"small": False, "shares": 4, "kubernetes": "1.34.3", "reserved": {}}


def workload(kind, name, *containers):
    confined = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    image = {"image": "example.com/plugin:1", "imagePullPolicy": "IfNotPresent"}
    listed = [image | {"name": one, "env": [], "volumeMounts": [], "securityContext": confined} for one in containers]
    template = {"metadata": {"labels": {}}, "spec": {"containers": listed, "volumes": []}}
    return {"kind": kind, "metadata": {"name": name, "namespace": "kube-system"}, "spec": {"template": template}}


def containers(item):
    return item["spec"]["template"]["spec"]["containers"]


def variables(container):
    return {variable["name"]: variable["value"] for variable in container["env"]}


@pytest.mark.parametrize("sharing", ["none", "time-slicing"])
def test_nvidias_plugin_names_the_device_files_and_leaves_mig_out(sharing):
    daemonset = workload("DaemonSet", "nvidia-device-plugin-daemonset", "plugin")
    gpu_plugin.edit([daemonset], WANT | {"sharing": sharing})
    (plugin,) = containers(daemonset)
    assert {"PASS_DEVICE_SPECS": "true", "MIG_STRATEGY": "mixed"}.items() <= variables(plugin).items()
    assert plugin["securityContext"] == {"privileged": True}
    account = daemonset["spec"]["template"]["spec"].get("serviceAccountName")
    assert account == (None if sharing == "none" else "provision-nvidia-device-plugin")


def test_none_of_hamis_containers_relies_on_the_hook():
    daemonset = workload("DaemonSet", "hami-device-plugin", "device-plugin", "vgpu-monitor")
    scheduler = workload("Deployment", "hami-scheduler", "vgpu-scheduler-extender")
    files = {"config.yaml": "{}", "device-config.yaml": "nvidia: {}"}
    names = ("hami-scheduler", "hami-scheduler-device", "hami-device-plugin")
    maps = [{"kind": "ConfigMap", "metadata": {"name": name}, "data": dict(files)} for name in names]
    gpu_plugin.edit([daemonset, scheduler, *maps], WANT | {"sharing": "hami"})
    assert variables(containers(daemonset)[0]) == {"PASS_DEVICE_SPECS": "true"}
    assert [one["securityContext"] for one in containers(daemonset)] == [{"privileged": True}] * 2
    assert variables(containers(scheduler)[0]) == {"NVIDIA_VISIBLE_DEVICES": "void"}
