from provision.cluster.plugins.module_utils.vendors.nvidia.nvidia_packages import FABRIC
from provision.resolve import rehearsals, supply
from tests.unit.driver.fleets import pci


def test_a_node_that_lacks_only_its_fabric_manager_is_asked_and_then_supplied(built):
    built.equip("w1", "nvidia")
    built.w1["facts"]["pci"].append(pci("10de", "068000", "22a3"))
    built.settle("w1")
    node = built.node("w1")
    assert rehearsals.is_owed(node)
    assert rehearsals.request(node, built.desired)["installs"]["nvidia_driver"]["nvidia"]["parts"] == [FABRIC]

    chosen = {"nvidia-fabricmanager-570": "570.86.15"}
    selection = {"version": "570.86.15", "packages": chosen, "lacking": {}}
    built.w1["rehearsal"] = {"installs": {"nvidia_driver": chosen}, "problems": [], "held": [], "nvidia": selection}
    node = built.node("w1")
    assert supply.lacking_packages(node) == {"nvidia_driver": chosen}
    assert not rehearsals.is_owed(node)
