"""A made-up third vendor, Acme, declared wholly here: its node code, its add-on's objects and its declaration."""

import types

from provision import features
from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.core.change import Change, pack
from provision.cluster.plugins.module_utils.inspection import snapshot
from provision.cluster.plugins.module_utils.kube.plugin_restart import LABEL
from provision.cluster.plugins.module_utils.lifecycle import concerns
from provision.cluster.plugins.plugin_utils.addons import addons
from provision.features.addons import common
from provision.model.addon import Addon
from provision.model.concern import Concern
from provision.model.hardware import Hardware
from provision.model.stages import Stage
from provision.model.vendor import Diagnosis, Driver, PciIds, Vendor
from tests.command.standins import vendors

RESOURCE, PRESENT = "acme.example/xpu", "acme.example/present"
#: What the made-up driver shows of each device, a line each, and the file that the concern keeps.
HEALTH, SETTINGS_FILE = "/sys/class/xpu/health", "/etc/acme.conf"


class _Kind(vendors.Kind):
    resource = RESOURCE


def equip(node):
    node.kind = _Kind("acme", 2, "Acme X1", ("ac3e", "120000", "0001", "0001"))
    node.slots, node.driver_is_loaded = [0, 1], True
    node.disk.write(HEALTH, "OK\nOK\n")


def _observe():
    states = (files.read(HEALTH) or "").split()
    devices = [
        {"index": index, "name": "Acme X1", "health": state, "healthy": state == "OK"}
        for index, state in enumerate(states)
    ]
    tool = {"tool": True, "hung": False, "error": "" if devices else "no device answers"}
    rest = {"driver": "1.2", "processes": [], "holders": [], "last_install": {"source": "", "this_boot": False}}
    return {"devices": devices, "settings": files.read(SETTINGS_FILE), **tool, **rest}


def _diff(state, want):
    return [] if state["settings"] == want["text"] else [Change(SETTINGS_FILE, "Write the driver's settings")]


def _plugin_objects(want, logins):
    labels = {"app": "acme", LABEL: "acme"}
    pod = {"nodeSelector": {PRESENT: "true"}, "containers": [{"name": "plugin", "image": "acme.example/plugin:1"}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    metadata = {"name": "acme-device-plugin", "namespace": "kube-system"}
    return [{"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec}]


def _plugin_settings(cluster):
    is_managed = cluster.stack.manages("acme_plugin", is_wanted="acme" in cluster.stack.vendors)
    return common.own_objects(cluster.config, "acme_plugin") if is_managed else None


ACME = Vendor(
    name="acme",
    title="Acme",
    noun="XPU",
    pci=PciIds("ac3e", ("1200",)),
    device_files="/dev/xpu",
    driver=Driver(
        concern=Concern(
            name="acme_driver",
            stage=Stage.DRIVER,
            node=types.SimpleNamespace(diff=_diff),
            settings=lambda node, cluster: {"text": "fast\n"} if node.hardware.vendor == "acme" else None,
        ),
        tool="xpu-smi",
        key="ACME_DRIVER",
        fault="acme-driver-unavailable",
        busy_fault="acme-device-busy",
        is_installed=lambda state: True,
    ),
    resources=(RESOURCE,),
    plugin_label=PRESENT,
    labels=lambda hardware: {PRESENT: "true", "acme.example/product": hardware.product},
    runtime={"name": "acme", "path": "/usr/bin/acme-runtime", "fault": "acme-runtime-not-default"},
    plugin=Addon(
        name="acme_plugin", stage=Stage.DEVICE_PLUGIN, settings=_plugin_settings, signs=("*/acme-device-plugin",)
    ),
    typical=Hardware(vendor="acme", working=True),
    diagnosis=Diagnosis(plugin_words=("acme",), labels_must_match=True),
)


def list_among_the_vendors(monkeypatch, vendor):
    monkeypatch.setattr(features, "VENDORS", [*features.VENDORS, vendor])
    monkeypatch.setattr(features, "_INDEX", features._Index(features.VENDORS))


def declare(monkeypatch):
    """Add Acme to the driver's list and to the node's, and let its add-on's module be found."""
    list_among_the_vendors(monkeypatch, ACME)
    monkeypatch.setattr(snapshot, "CONCERNS", [*concerns.CONCERNS, concerns.Entry("acme_driver", _observe)])
    modules = addons.modules() | {"acme-plugin": types.SimpleNamespace(build=_plugin_objects)}
    monkeypatch.setattr(addons, "modules", lambda: modules)


def plugin_arguments():
    """What a role for its add-on would give the module `objects`."""
    return {"settings": {"name": "acme-plugin"}, "objects": pack(_plugin_objects({}, {}))}
