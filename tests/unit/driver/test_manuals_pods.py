"""The manual's pods are those that `apply` would show."""

from pathlib import Path

import yaml

from provision import catalogue, features
from provision.features.vendors.ascend.vendor import ASCEND
from provision.model.hardware import Hardware
from provision.model.stack import Stack

MANUAL = (Path(__file__).parents[3] / "docs/accelerators.md").read_text()


def test_the_example_is_the_pod_for_an_a2_where_nothing_completes_it():
    hardware = features.with_resource(Hardware(vendor="ascend", chip="910B", found=8, server_type="module-910b-8"))
    pod = ASCEND.device_pod(hardware, ASCEND.node_labels(hardware), Stack(volcano="ascend"))
    example = MANUAL.split("## A pod that gets a device")[1].split("```yaml")[1].split("```")[0]
    assert yaml.safe_load(example) == pod.manifest("docker.io/library/busybox:1.36.1-musl")


def test_each_kind_of_server_is_listed_with_its_policy():
    for name, server in catalogue.table("accelerators")["server_types"].items():
        policy = f"| `{server['policy']}`" if server["policy"] else "| None"
        assert any(f"`{name}`" in line and policy in line for line in MANUAL.splitlines()), name
