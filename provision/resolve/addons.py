"""The settings of the accelerator add-ons' roles."""

from collections.abc import Mapping

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.config import Config
from provision.model.desired import Node
from provision.model.hardware import Hardware
from provision.model.stack import Stack
from provision.resolve import npu_pods, vendor_sources
from provision.resolve.request import download_route
from provision.resolve.shared import Shared
from provision.supply import sources


def _plugin_manifests(stack: Stack) -> list[str]:
    scheduler = "-volcano" if stack.volcano else ""
    if stack.release["one_plugin"]:
        return [f"device-plugin{scheduler}"]
    chips = sorted({chip["plugin"] for chip in catalogue.chips().values() if chip["label"] in stack.npus})
    # The first chip that had a Volcano variant is not named in it.
    return [f"device-plugin-{chip}{scheduler}".replace("-910-volcano", "-volcano") for chip in chips]


def _volcano(config: Config, stack: Stack, machine: str) -> list[Data]:
    version = stack.volcano_version
    if not stack.volcano or not version:
        return []
    if stack.volcano == "ascend":
        zip = vendor_sources.mindcluster_file(config, stack, "volcano", machine)
        return [zip | {"member": f"volcano-v{version}.yaml"}]
    table = catalogue.table("addons")["volcano"]
    urls = sources.file_urls(config, table["manifest"].format(version=version))
    return [{"urls": urls, "sha256": table["releases"][version]["sha256"]}]


def _mindcluster(config: Config, stack: Stack, machine: str) -> list[Data]:
    return [
        vendor_sources.mindcluster_file(config, stack, component, machine)
        | {"member": f"{stem}-v{stack.mindcluster}.yaml"}
        for component in stack.components
        if component != "volcano"
        for stem in (_plugin_manifests(stack) if component == "device-plugin" else [component])
    ]


def _gpu_manifest(config: Config) -> Data:
    plugin = vendor_sources.gpu_plugin(config)
    if config.gpu_sharing != "hami":
        return {"urls": sources.file_urls(config, plugin["manifest"]), "sha256": plugin["sha256"]}
    if config.hami_manifest:
        return {"path": str(config.hami_manifest)}
    return {"urls": sources.file_urls(config, plugin["chart"]), "sha256": plugin["sha256"], "release": "hami"}


def manifests(config: Config, stack: Stack, machine: str) -> dict[str, list[Data]]:
    return {
        "volcano": _volcano(config, stack, machine),
        "mindcluster": _mindcluster(config, stack, machine),
        "gpu_plugin": [_gpu_manifest(config)] if stack.gpus else [],
    }


def common(config: Config, name: str) -> Data:
    """What every add-on has, Calico too."""
    return {"name": name, "patches": str(config.addon_patches or ""), **download_route(config)}


def for_cluster(
    config: Config, shared: Shared, nodes: list[Node], hardware: Mapping[str, Hardware], alone: bool
) -> dict[str, Data]:
    """One that is installed and no longer wanted has no manifests, which removes it."""
    stack, master = shared.stack, next(node for node in nodes if node.role == "master")
    files = manifests(config, stack, master.seen["facts"]["machine"])
    # One DaemonSet serves every NPU node.
    model = next((one for _, one in sorted(hardware.items()) if one.vendor == "ascend"), Hardware())
    scheduler = {"kube-scheduler": shared.repository.images(shared.release)["kube-scheduler"]}
    settings: dict[str, Data] = {
        "volcano": {
            "manifests": files["volcano"],
            "images": shared.images["mindcluster"] | shared.images["volcano"],
            "one_machine": alone,
        },
        "mindcluster": {
            "manifests": files["mindcluster"],
            "images": shared.images["mindcluster"],
            "runtime": model.runtime,
            "cri_dockerd": model.runtime == "docker" and shared.release.minor > 23,
            "kubelet_dir": model.kubelet_dir,
            **npu_pods.admission(stack, shared.release.minor),
        },
        "gpu_plugin": {
            "manifests": files["gpu_plugin"],
            "images": shared.images["gpu_plugin"] | scheduler,
            "kubernetes": shared.release.version,
            "sharing": config.gpu_sharing,
            "shares": config.gpu_shares,
            "reserved": {
                name: list(one.reserved)
                for name, one in sorted(hardware.items())
                if one.reserved and config.gpu_sharing == "hami"
            },
        },
    }
    return {
        role: common(config, role.replace("_", "-")) | own | {"small": config.addon_resources == "small"}
        for role, own in settings.items()
        if role not in (*stack.foreign, *stack.idle) and (own["manifests"] or role in stack.installed)
    }


def workloads(stack: Stack, addons: Mapping[str, Data]) -> list[str]:
    """Patterns of those that must run."""
    parts = stack.parts(master=True, npu=True).values()
    patterns = {
        "volcano": ["volcano-system/volcano-*"],
        "mindcluster": [part["workload"] for part in parts if "workload" in part],
        "gpu_plugin": ["kube-system/nvidia-device-plugin-daemonset", "kube-system/hami-*"],
    }
    return [pattern for role, own in patterns.items() if addons.get(role, {}).get("manifests") for pattern in own]


def schedulers(addons: Mapping[str, Data]) -> list[str]:
    volcano, plugin = (addons.get(role, {}) for role in ("volcano", "gpu_plugin"))
    hami = plugin.get("manifests") and plugin["sharing"] == "hami"
    return [*(["volcano"] if volcano.get("manifests") else []), *(["hami"] if hami else [])]
