"""Can CUDA use the GPUs that nvidia-smi lists? Not in MIG mode, and not before their switches are set up."""

from collections.abc import Iterator

from provision.checks.registry import found, node_check
from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.inspection.verify import FAILED, NOT_TESTED, result
from provision.cluster.plugins.module_utils.vendors.nvidia import (
    nvidia_driver,
    nvidia_fabric,
    nvidia_packages,
    nvidia_smi,
)
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.hardware import Hardware
from provision.model.snapshot import Snapshot
from provision.resolve import vendor_roles

MIG_FAULT = "nvidia-mig-enabled"
_ERROR_802 = "so CUDA will fail with error 802"


def _in_mig_mode(hardware: Hardware) -> str:
    return f"MIG mode is on for GPU {some([str(index) for index in hardware.mig])}"


def _offered(name: str, fleet: Snapshot, desired: Desired) -> int:
    offers: dict[str, int] = fleet.api.get("nodes", {}).get(name, {}).get("offers", {})
    return offers.get(desired.hardware[name].resource, 0)


def _may_offer_instances(name: str, fleet: Snapshot, desired: Desired) -> bool:
    """Whether the site may have chosen the strategy `single`, which gives MIG instances the name of whole GPUs."""
    hardware = desired.hardware[name]
    patched = bool(desired.config.addon_patches)
    return patched and len(hardware.mig) == hardware.found and _offered(name, fleet, desired) > 0


def offers_mig_whole(name: str, fleet: Snapshot, desired: Desired) -> bool:
    """Whether kubelet offers more than the node's whole GPUs."""
    hardware, config = desired.hardware.get(name), desired.config
    if not (hardware and hardware.mig) or _may_offer_instances(name, fleet, desired):
        return False
    whole = hardware.found - len({*hardware.mig, *hardware.reserved})
    shares = 1 if config.gpu_sharing == "none" else config.gpu_shares
    return _offered(name, fleet, desired) > whole * shares


@node_check(MIG_FAULT)
def mig_modes(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.hardware.mig:
        message = f"{_in_mig_mode(node.hardware)}, which pods cannot use as {node.hardware.resource}."
        fix = "To use one whole, end its work and run `nvidia-smi -i N -mig 0` there. Then run `provision apply`."
        yield found("warning", message, fix)


def _switched_gpus(node: Node) -> Data | None:
    """The driver's state, on a node with NVSwitches and a working driver."""
    has_gpus = node.hardware.vendor == "nvidia" and node.hardware.working
    return node.seen["nvidia_driver"] if has_gpus and vendor_roles.has_switches(node.seen) else None


def _outside_the_fabric(state: Data) -> list[str]:
    waiting = [device for device in state["devices"] if device.get("fabric", nvidia_smi.JOINED) != nvidia_smi.JOINED]
    return [f"GPU {device['index']}: {device['fabric']}" for device in waiting]


@node_check(nvidia_fabric.FAULT)
def fabric_obstacles(node: Node, desired: Desired) -> Iterator[Finding]:
    """What keeps the fabric down, and is not ours to repair."""
    state, service = _switched_gpus(node), nvidia_fabric.SERVICE
    if not state:
        return
    if state["fabric"]["active"] and (waiting := _outside_the_fabric(state)):
        message = f"The fabric manager runs, but some GPUs have not joined the fabric, {_ERROR_802}."
        fix = f"That takes a few minutes after it starts. If it stays so, see `journalctl -u {service}`."
        yield found("warning", message, fix, some(waiting))
    if nvidia_driver.fabric_is_up(state):
        return
    if state["fabric"]["masked"]:
        yield found("warning", f"Someone has masked {service}, {_ERROR_802}.", f"`systemctl unmask {service}`.")
    if state.get("subnet") and not state["subnet"]["loadable"]:
        message = f"Its kernel lacks {nvidia_fabric.MODULE}, which the fabric manager needs, {_ERROR_802}."
        fix = f"Install that module. Ubuntu has it in linux-modules-extra-{node.seen['facts']['kernel']}."
        yield found("warning", message, fix)


@node_check(nvidia_packages.FAULT)
def package_offers(node: Node, desired: Desired) -> Iterator[Finding]:
    """An error only where a driver is about to be installed that could not work. Else the node is no worse off."""
    selection = vendor_roles.nvidia_selection(node.seen)
    if selection and selection["lacking"]:
        details = nvidia_packages.unavailable(selection).details
        due = vendor_roles.nvidia_order(node, node.roles)
        yield found(
            "error" if due and due["packages"] else "warning", details["message"], details["fix"], details["evidence"]
        )


@node_check(nvidia_fabric.FAULT)
def fabrics_without_packages(node: Node, desired: Desired) -> Iterator[Finding]:
    state = _switched_gpus(node)
    lacking = set(node.roles["nvidia_driver"].get("unavailable", [])) - {nvidia_packages.CUDA} if state else set()
    if state and lacking:
        message = f"It has NVSwitches and no fabric manager that can run, {_ERROR_802}."
        yield found("warning", message, f"Install {' and '.join(sorted(lacking))} for driver {state['driver']}.")


def _failure(name: str, detail: str, layer: str, fault: str) -> Data:
    return result("device", name, FAILED, detail, layer) | {"fault": fault}


def obstacle(name: str, fleet: Snapshot, desired: Desired) -> Data | None:
    """For `verify`: why CUDA would fail in a pod that sees its GPU's device file."""
    hardware, node = desired.hardware[name], next((node for node in desired.nodes if node.name == name), None)
    state = _switched_gpus(node) if node else None
    if state and (not nvidia_driver.fabric_is_up(state) or _outside_the_fabric(state)):
        return _failure(name, "no fabric manager has set up its NVSwitches", "driver", nvidia_fabric.FAULT)
    # Someone else's plugin may share each GPU out, so its count says nothing.
    if hardware.mig and ("gpu_plugin" in desired.stack.foreign or _may_offer_instances(name, fleet, desired)):
        return result("device", name, NOT_TESTED, _in_mig_mode(hardware))
    if offers_mig_whole(name, fleet, desired):
        return _failure(name, f"{_in_mig_mode(hardware)}, and kubelet still offers it whole", "plugin", MIG_FAULT)
    if hardware.mig and not hardware.healthy:
        return _failure(name, f"{_in_mig_mode(hardware)}, so no pod can have a whole one", "driver", MIG_FAULT)
    return None
