import pytest

from provision.cluster.plugins.module_utils import files, holders


def container(variable="", labels=None, **host):
    return {"Name": "/job", "Config": {"Env": [variable], "Labels": labels}, "HostConfig": {"Runtime": "runc"} | host}


def mapped(*names):
    return [{"PathOnHost": f"/dev/{name}"} for name in names]


def gpus(ids):
    return [{"Driver": "", "DeviceIDs": ids, "Capabilities": [["gpu"]]}]


@pytest.mark.parametrize(
    ("vendor", "inspected", "devices"),
    [
        ("ascend", container(Devices=mapped("davinci10", "davinci2", "davinci_manager")), [2, 10]),
        ("ascend", container("ASCEND_VISIBLE_DEVICES=1,3", Runtime="ascend"), [1, 3]),
        ("nvidia", container("NVIDIA_VISIBLE_DEVICES=all", Runtime="nvidia"), None),
        ("nvidia", container("NVIDIA_VISIBLE_DEVICES=all", Runtime="nvidia", DeviceRequests=gpus(["1"])), [1]),
        ("nvidia", container(DeviceRequests=gpus(None)), None),
    ],
)
def test_a_container_holds_what_it_was_given(vendor, inspected, devices):
    assert holders.of_containers(vendor, [inspected]) == [{"name": "container job", "devices": devices}]


def test_pods_and_containers_that_were_given_no_gpu_hold_none():
    containers = [
        container("NVIDIA_VISIBLE_DEVICES=all"),
        container("NVIDIA_VISIBLE_DEVICES=void", Runtime="nvidia"),
        container(Devices=mapped("nvidiactl", "davinci0")),
        container(labels={"io.kubernetes.pod.name": "a"}, Devices=mapped("nvidia0")),
    ]
    assert holders.of_containers("nvidia", containers) == []


@pytest.mark.parametrize(("used", "devices"), [([0, 1], [0, 1]), ([None], None)])
def test_only_living_processes_outside_pods_are_holders(tool, monkeypatch, used, devices):
    cgroups = {"/proc/11/cgroup": "0::/user.slice", "/proc/12/cgroup": "0::/kubepods.slice/a"}
    monkeypatch.setattr(files, "read", cgroups.get)
    processes = [{"pid": pid, "name": "/usr/bin/python3", "device": one} for pid in (11, 12, 13) for one in used]
    assert holders.observe("ascend", processes) == [{"name": "process 11 (python3)", "devices": devices}]


def test_a_stopped_docker_is_not_woken(tool, tmp_path):
    tool("systemctl", "echo ActiveState=inactive")
    tool("docker", "touch asked")
    assert (holders.observe("nvidia", []), (tmp_path / "asked").exists()) == ([], False)
