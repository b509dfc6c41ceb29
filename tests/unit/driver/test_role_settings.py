"""What `resolve` gives each role must be what the role's argument spec takes."""

import functools
import importlib.metadata
from pathlib import Path

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from provision.engine.phases.maintain import mark_for
from provision.model.maintenance import Maintenance
from provision.planning import rollout
from provision.transport import inventory, inventory_text
from tests.command.standins import rdma
from tests.unit.driver.fleets import OPENEULER, PUBLIC_SOURCES, Fleet, failure, port
from tests.unit.driver.test_bundled import pack
from tests.unit.driver.test_fabric import plug

ROLES = Path(__file__).parents[3] / "roles"
LOGINS = {"HTTP_PROXY": "http://me:hunter2@proxy.example.com:3128", "REGISTRY_LOGINS": "me:hunter2@registry.lab:5000"}


@functools.cache
def spec(role):
    options = yaml.safe_load((ROLES / role / "meta/argument_specs.yml").read_text())["argument_specs"]["main"][
        "options"
    ]
    return ArgumentSpecValidator({"settings": options[f"{role}_settings"]})


def lose_the_time(fleet):
    unkept = {"synchronised": False, "files": {}, "installed": False, "stock": [], "rivals": []}
    for node in (fleet.m1, fleet.w1):
        node["time_sync"] = unkept
    return fleet


def cable(fleet):
    plug(fleet, "w1", rdma.port())
    return fleet


def variant(folder, alter):
    fleet = Fleet("bare", folder)
    fleet.equip("w1", "a2", holders=[{"name": "container training", "devices": [0]}])
    fleet.equip("w2", "nvidia")
    fleet.host_vars("w1", "NPU_ADDRESSES: 203.0.113.11-18/24")
    fleet.host_vars("w2", "RESERVED_DEVICES: 0")
    fleet.w1["npu_network"]["ports"] = {str(index): port("") for index in range(8)}
    for names in fleet.desired.candidates["mindcluster"]:
        fleet.w1["probes"] |= dict.fromkeys(names.values(), failure("missing"))
    return alter(fleet.set(**LOGINS)).desired


def test_every_roles_settings_fit_its_spec_and_hold_no_password(tmp_path):
    chosen, errors = dict.fromkeys(["labels", "shared_devices", "plugin_restart"], ("w1",)), {}
    (tmp_path / "own").mkdir()
    (tmp_path / "packer.yaml").write_text("name: packer")
    for alter in (
        lambda fleet: fleet.set(K8S_VERSION="1.23", **PUBLIC_SOURCES),
        lambda fleet: fleet.set(CONTAINER_RUNTIME="docker", GPU_SHARING="hami"),
        lambda fleet: fleet.install("w1", OPENEULER, "aarch64").install("w2", OPENEULER),
        lambda fleet: fleet.set(ASCEND_DRIVER="https://files.example.com/driver.run", NVIDIA_DRIVER="nvidia-driver"),
        lambda fleet: fleet.set(STORAGE="nfs", NFS_SERVER="nfs.example.com", NFS_SHARE="/", EXTRA_MANIFESTS="own"),
        lambda fleet: fleet.set(STORAGE="local-path", EXTRA_SCHEDULERS="packer.yaml"),
        lambda fleet: fleet.set(API_VIP="198.51.100.9"),
        lambda fleet: fleet.set(MASTERS="198.51.100.11,198.51.100.21", WORKERS="198.51.100.22"),
        lambda fleet: fleet.set(MONITORING="yes"),
        lose_the_time,
        cable,
        pack,
    ):
        desired = variant(tmp_path, alter)
        assert "hunter2" not in inventory_text.dump(inventory.resolved(desired)) + repr(desired)
        for node in desired.nodes:
            rolling = {"drain": rollout.drain_settings(desired, ["w1"]), "uncordon": {"nodes": ["w1"]}}
            rolling["marks"] = {"nodes": {"w1": mark_for(Maintenance(reason="a fan", by="me", at="now"))}}
            for role, settings in (inventory.role_settings(desired, node, chosen, ["w1"]) | rolling).items():
                errors.setdefault(role, []).extend(spec(role).validate({"settings": settings}).error_messages)
    member = Fleet("built-1.34", tmp_path).node("m1").settings["api_address"]
    errors["api_address"] = spec("api_address").validate({"settings": member}).error_messages
    with_npus = Fleet("built-1.34", tmp_path)
    with_npus.equip("w1", "a2")
    errors["api_server"] = (
        spec("api_server").validate({"settings": with_npus.node("m1").settings["api_server"]}).error_messages
    )
    divided = {"gpus": {"0": ["3g.40gb"]}, "member": True}
    errors["nvidia_mig"] = spec("nvidia_mig").validate({"settings": divided}).error_messages
    assert errors == {role.name: [] for role in ROLES.iterdir()}


def test_the_collection_has_the_packages_version():
    assert yaml.safe_load((ROLES.parent / "galaxy.yml").read_text())["version"] == importlib.metadata.version(
        "provision"
    )
