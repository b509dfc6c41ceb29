"""The declaration of Huawei Ascend."""

from provision import catalogue
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_driver, ascend_runtime
from provision.config import Config
from provision.features.vendors.ascend import (
    checks,
    chips,
    concerns,
    diagnosis,
    mindcluster,
    npu_pods,
    releases,
    trials,
)
from provision.model.checks import checks_in
from provision.model.hardware import Hardware
from provision.model.vendor import Driver, Vendor


def _supports(minor: int, volcano: str, config: Config | None) -> bool:
    pinned = config.mindcluster_version if config else None
    versions = [pinned] if pinned else list(releases.known())
    return any(releases.suits_kubernetes(version, minor, with_volcano=volcano != "no") for version in versions)


ASCEND = Vendor(
    name=chips.NAME,
    title="Ascend",
    noun="NPU",
    pci=chips.PCI,
    device_files="/dev/davinci",
    driver=Driver(
        concern=concerns.DRIVER,
        tool="npu-smi",
        key="ASCEND_DRIVER",
        fault=ascend_driver.FAULT,
        busy_fault=diagnosis.BUSY_FAULT,
        is_installed=ascend_driver.has_driver,
        # Its firmware takes effect only at boot.
        always_needs_reboot=True,
    ),
    refine=chips.refine,
    resources=tuple(dict.fromkeys(chip["resource"] for chip in catalogue.chips().values())),
    resource_of=chips.resource_of,
    plugin_label=releases.NPU_WORKER,
    labels=chips.labels,
    addon_labels=lambda config: {"nodeDEnable": "on"} if "noded" in config.ascend_components else {},
    recognises=chips.is_labelled,
    runtime={"name": "ascend", "path": ascend_runtime.PROGRAM, "fault": ascend_runtime.FAULT},
    concerns=(concerns.RUNTIME, concerns.NETWORK, concerns.HOST, concerns.IMAGES),
    plugin=mindcluster.MINDCLUSTER,
    image_advice={
        "/ascendhub/": "With Docker running on the node, MindCluster's images are built from the vendor's zips instead."
    },
    typical=Hardware(vendor=chips.NAME, chip="910B", working=True),
    refine_stack=mindcluster.refine_stack,
    supports=_supports,
    needs_mutating_policies=True,
    complete_pod=npu_pods.complete_pod,
    checks=checks_in(checks),
    diagnosis=diagnosis.DIAGNOSIS,
    trials=trials.trials,
)
