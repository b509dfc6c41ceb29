import json

from provision.config.nodes import MAX_NODES
from provision.planning.applied import Applied


def record(count):
    """Each node has a long name, a group's settings, and addresses of its own for sixteen NPUs."""
    names = [f"npu-{number:04}.rack-{number // 8:03}.hall-a.example.com" for number in range(count)]
    of_the_group = {"NODE_LABELS": {"example.com/team": "research"}, "DATA_DIR": "/data", "RDMA": "yes"}
    nodes = {
        name: {**of_the_group, "NPU_ADDRESSES": [f"10.{port}.{number >> 7}.{number % 128}/16" for port in range(16)]}
        for number, name in enumerate(names)
    }
    workers = [f"{name}=198.18.{number >> 7}.{number % 128}" for number, name in enumerate(names)]
    return Applied(cluster={"WORKERS": workers}, nodes=nodes)


def test_the_record_of_the_largest_fleet_fits_in_a_config_map():
    largest = record(MAX_NODES)
    data = largest.data()
    assert sum(len(key) + len(value) for key, value in data.items()) < 1 << 20
    assert (data["format"], Applied.read(data)) == ("2", largest)


def test_a_record_that_fits_stays_plain_json():
    data = record(1000).data()
    assert (data["format"], len(json.loads(data["nodes"]))) == ("1", 1000)
