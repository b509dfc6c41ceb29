"""Can the accelerator add-ons run in this cluster?"""

from collections.abc import Iterator

from provision import catalogue
from provision.checks.registry import check, found
from provision.findings import Finding, Severity
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.resolve import stack
from provision.resolve.detection import RESERVATION

#: What the control plane, DNS and Calico request, and roughly the memory that they use.
OWN_CPUS, OWN_GIB = 1.1, 1.0
#: The same as `placement.SMALL`, for one image's container.
SMALL_CPUS, SMALL_GIB = 0.05, 0.1


def _one_that_works(minor: int, with_volcano: bool) -> str:
    releases = catalogue.table("mindcluster")["releases"]
    suitable = [version for version in releases if stack.suits_kubernetes(version, minor, with_volcano)]
    if suitable:
        return f"Set MINDCLUSTER_VERSION={suitable[0]}."
    version, release = next(iter(releases.items()))
    return f"Use K8S_VERSION=1.{release['kubernetes']} with MindCluster {version}, or set ACCELERATOR=none."


@check("addon-version-unsupported")
def combinations(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    chosen, config, minor = desired.stack, desired.config, desired.release.minor
    with_volcano = config.volcano != "no" and "volcano" not in chosen.foreign
    coming = chosen.components or any("ascend_driver" in node.roles for node in desired.nodes)
    if coming and not stack.suits_kubernetes(chosen.mindcluster, minor, with_volcano):
        what = f"MindCluster {chosen.mindcluster}{' with its Volcano' if with_volcano else ''}"
        yield found("error", f"{what} does not support Kubernetes 1.{minor}.", _one_that_works(minor, with_volcano))
    if chosen.volcano == "community" and not chosen.volcano_version and "volcano" not in chosen.foreign:
        newest = max(one["minors"][1] for one in catalogue.table("addons")["volcano"]["releases"].values())
        message, fix = f"No Volcano supports Kubernetes 1.{minor}.", f"Set VOLCANO=no, or use K8S_VERSION=1.{newest}."
        yield found("error" if config.volcano == "yes" else "warning", message, fix)


@check("master-too-small-for-addons")
def room(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    master, small = desired.master, desired.config.addon_resources == "small"
    if not master or not (parts := desired.stack.parts(True, "ascend_runtime" in master.roles)):
        return
    containers = sum(len(part["images"]) for part in parts.values())
    cpus = SMALL_CPUS * containers if small else sum(part["cpus"] for part in parts.values())
    gib = SMALL_GIB * containers if small else sum(part["gib"] for part in parts.values())
    has_cpus, has_gib = master.seen["facts"]["cpus"], master.seen["facts"]["memory_kib"] / (1 << 20)
    if cpus + OWN_CPUS > has_cpus or gib + OWN_GIB > has_gib:
        yield found(
            "warning" if "mindcluster" in desired.stack.installed else "error",
            f"MindCluster requests {cpus:g} CPUs and {gib:g} GiB here, beside {OWN_CPUS} CPUs for Kubernetes itself.",
            "Use a larger master." if small else "Set ADDON_RESOURCES=small, or use a larger master.",
            f"it has {has_cpus} CPUs and {has_gib:.0f} GiB",
            master.name,
        )


@check("reserved-devices-unsupported")
def lost_reservations(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """An error about the cluster, since the plugin that keeps them from pods is the cluster's."""
    with_hami = any("hami" in name and one["ours"] for name, one in stack.workloads(fleet, "gpu_plugin").items())
    names = [name for name, one in desired.hardware.items() if one.vendor == "nvidia" and RESERVATION in one.holders]
    if with_hami and names:
        fix = "Keep GPU_SHARING=hami, or remove RESERVED_DEVICES."
        yield found("error", "Without HAMi, pods would get the GPUs that are reserved.", fix, ", ".join(names))


@check("addon-foreign")
def foreign_addons(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for role, name in desired.stack.foreign.items():
        fix = "Nothing. To have provision manage it, remove it and run this again."
        if role != "gpu_plugin":
            yield found("info", f"Someone else installed {name}, so `{role}` is left as it is.", fix)


@check("gpu-plugin-conflict")
def foreign_plugins(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if name := desired.stack.foreign.get("gpu_plugin"):
        ours = [one for one, found_ in stack.workloads(fleet, "gpu_plugin").items() if found_["ours"]]
        if ours:
            yield found("warning", f"{name} and {ours[0]} both offer nvidia.com/gpu.", "Delete one of the two.")
        else:
            fix = "To have provision manage it, and GPU_SHARING apply, remove it and run this again."
            severity: Severity = "info" if desired.config.gpu_sharing == "none" else "warning"
            yield found(severity, f"Someone else installed {name}, so no second device plugin is added.", fix)
