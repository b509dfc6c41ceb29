"""The tiers of consent: what `--yes` gives, and what must be named."""

from collections.abc import Collection

from provision.cluster.plugins.module_utils.core import consent as kinds
from provision.model.options import Options

#: Work stops, and comes back by itself. A kind that is not listed here loses, so `--yes` never gives a new one.
INTERRUPTING = (
    kinds.RUNTIME_RESTART,
    kinds.PENDING_EDITS,
    kinds.FIREWALL,
    kinds.PACKAGE_CHANGE,
    kinds.ADDON_RESTART,
    kinds.DRIVER_INSTALL,
    kinds.API_MOVE,
    kinds.API_RESTART,
    kinds.RENEW,
    kinds.UPGRADE,
    kinds.DEVICE_LAYOUT,
)
#: The kinds that lose something, each with the question that a terminal asks for it.
LOSING = {
    kinds.OPERATOR_SETTING: "Replace what someone else has set?",
    kinds.REMOVE_SETTINGS: "Take these settings away, although workloads may rely on them?",
    kinds.REMOVE_ADDON: "Delete these parts of an add-on?",
    kinds.DELETE_OBJECTS: "Delete these objects of yours, with their data?",
    kinds.SHARED_DEVICES: "Give pods the devices that are held or reserved?",
    kinds.FEWER_DEVICES: "Accept that these devices are gone for good?",
    kinds.GPU_ACCESS: "Cut these containers off from their GPUs until they are restarted?",
    kinds.UNGIVEN_DEVICES: "Restart these pods, without the devices that they were not given?",
    kinds.SELINUX: "Stop enforcing SELinux?",
    kinds.UNOWNED_PODS: "Delete the pods that nothing will recreate?",
    kinds.UNOWNED_CONTAINERS: "Stop the containers and jobs that nothing will start again?",
    kinds.EMPTYDIR_DATA: "Delete the data in those pods' emptyDir and ephemeral volumes?",
    kinds.DISK_EVICTION: "Let kubelet evict pods from this full disk, with the data that they keep on it?",
    kinds.TAINT_EVICTION: "Evict the pods that do not tolerate this taint, with no regard for disruption budgets?",
    kinds.POD_NETWORK: "Change how routes spread between the nodes, which can cut pods off from each other?",
    kinds.LOCAL_VOLUMES: "Cut the cluster off from these volumes?",
    kinds.REMOVE_NODE: "Take the node out of the cluster, and clean it?",
    kinds.RESTORE: "Replace the cluster's state by the backup's?",
}


def given(options: Options) -> list[str]:
    """Return the kinds that the command line consents to."""
    by_yes = list(INTERRUPTING) if options.yes else []
    if options.yes and options.traits.named_loss:
        by_yes.append(options.traits.named_loss)
    return list(dict.fromkeys([*by_yes, *options.allow]))


def option_for(needed: Collection[str]) -> str:
    """Return the options that consent to these kinds, for a finding's fix."""
    allow = f"--allow {','.join(sorted(needed))}"
    only_interrupts = all(kind in INTERRUPTING for kind in needed)
    return f"{allow} or --yes" if only_interrupts else allow
