import pytest


@pytest.mark.parametrize("flags", [[], ["-useAscendDocker=true"]], ids=["26.1", "26.0"])
def test_static_cpus_are_named_on_an_npu_node_and_the_fix_leaves_the_plugin_alone(site, flags):
    site.w1 |= {"vendor": "ascend", "resource": "huawei.com/Ascend910", "static_cpus": True, "hardware_labels": {}}
    site.nodes["w1"]["offers"] = {"huawei.com/Ascend910": 8}
    site.plugin |= {"images": ["ascend-k8sdeviceplugin:v26.1.0"], "flags": flags}
    finding = site.only()
    assert finding.id == "device-access-lost"
    assert "cpuManagerPolicy" in finding.fix and "useAscendDocker" not in finding.fix


def test_static_cpus_do_a_gpu_node_no_harm(site):
    site.w1["static_cpus"] = True
    assert site.ids() == []
