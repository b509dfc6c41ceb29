"""Will STORAGE give what it promises, and harm nothing?"""

from collections.abc import Iterator

from provision.checks.registry import check, found, node_check
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.runtime import images
from provision.cluster.plugins.plugin_utils.addons.storage import KUBELET_DIR
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import supply

HELPER_MISSING = "storage-helper-image-missing"


@check("addon-foreign")
def foreign_storage(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    chosen, fix = desired.storage, "To have provision manage it, remove it and run this again."
    if chosen.foreign:
        yield found("warning", f"Someone else installed {chosen.foreign}, so STORAGE installs nothing.", fix)
    if chosen.foreign_class:
        yield found("warning", f"Someone else made the class {chosen.class_name}, so it is left as it is.", fix)


@check("storage-default-kept")
def other_default(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    chosen = desired.storage
    if chosen.other_default and not chosen.foreign_class:
        fix = f"Nothing. A claim gets ours with `storageClassName: {chosen.class_name}`."
        yield found("info", f"{chosen.other_default} stays the default storage class.", fix)


@check("storage-in-use")
def volumes_remain(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for kind, volumes in desired.storage.kept.items():
        message = f"STORAGE no longer names {kind}, but volumes need its provisioner, so it stays."
        fix = f"Move the data, delete those claims and volumes, and run this again. Or set STORAGE={kind}."
        yield found("warning", message, fix, some(volumes))


@check("storage-kubelet-dirs-differ")
def kubelet_folders(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    folders: dict[str, list[str]] = {}
    for node in desired.nodes:
        folders.setdefault(node.roles["kubelet"]["root_dir"] or KUBELET_DIR, []).append(node.name)
    if desired.storage.kind == "nfs" and len(folders) > 1:
        evidence = "\n".join(f"{folder}: {some(names)}" for folder, names in folders.items())
        fix = "Give every node the same DATA_DIR before it joins, or set STORAGE=local-path."
        yield found("error", "The NFS driver needs kubelet's folder to be the same on all nodes.", fix, evidence)


@node_check(HELPER_MISSING)
def helper_image(node: Node, desired: Desired) -> Iterator[Finding]:
    """One that cannot be pulled is an error among those of the sources."""
    helper = desired.helper_image
    lacking = node.seen.joined and helper in images.lacking(node.seen["images"], node.roles["images"])
    if lacking and not node.seen["probes"].get(supply.pulls(node, node.roles).get(helper, "")):
        message = f"It lacks {helper}, which local-path runs to make each volume."
        yield found("warning", message, "`provision apply` repairs this.", repair="auto")
