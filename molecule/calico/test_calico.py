def test_the_api_server_holds_the_daemonset_with_our_edits(api):
    daemonset = api("daemonset calico-node -n kube-system --show-managed-fields")
    container = daemonset["spec"]["template"]["spec"]["containers"][0]
    assert container["image"] == "registry.lab:5000/calico/node:v3.32.1"
    assert {"name": "IP_AUTODETECTION_METHOD", "value": "interface=^eth0$"} in container["env"]
    assert {"name": "CALICO_IPV4POOL_CIDR", "value": "10.244.0.0/16"} in container["env"]
    assert [entry["manager"] for entry in daemonset["metadata"]["managedFields"]] == ["provision"]


def test_calicos_own_kinds_are_served(api):
    assert api("ippools")["items"] == []
