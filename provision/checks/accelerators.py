"""Is each node's accelerator known, and does its driver work?"""

import re
from collections.abc import Iterator

from provision import catalogue
from provision.checks.registry import blocking, found, node_check
from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.core.consent import FEWER_DEVICES
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.vendors import vendor_tools
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_driver
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_driver
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.planning import plan
from provision.resolve import detection, stack, vendor_sources

MISSING = "accelerator-missing"
TOOLS = {"ascend": "npu-smi", "nvidia": "nvidia-smi"}
_AS_PLAIN_NODE = "Until then it serves as a node without accelerators."


def _state(node: Node, vendor: str = "") -> Data | None:
    """Its driver's, if it has accelerators, and if they are of `vendor` when that is given."""
    own = node.hardware.vendor
    return node.seen[f"{own}_driver"] if own and vendor in ("", own) else None


def own_file(node: Node) -> str:
    return "env.conf" if node.config.local else f"host_vars/{node.name}.yml"


@node_check("accelerator-unknown")
def doubts(node: Node, desired: Desired) -> Iterator[Finding]:
    hardware, devices = node.hardware, detection.on_the_bus(node.seen, "ascend")
    ids = ", ".join(sorted({f"19e5:{one['device']} (subsystem {detection.subsystem(one)})" for one in devices}))
    if len(detection.vendors(node.seen, node.config)) > 1:
        fix = f"Set ACCELERATOR to ascend, nvidia or none in {own_file(node)}."
        yield found("error", "It has devices of both vendors, and a node has only one default runtime.", fix)
    elif hardware.vendor == "ascend" and not hardware.known and (devices or hardware.working):
        fix = f"In {own_file(node)}, set ASCEND_CHIP to one of {', '.join(catalogue.chips())}, or ACCELERATOR to none."
        yield found("error", "Its NPUs are not all of one kind that the catalogue lists.", fix, ids)
    elif hardware.usable and "servers" in catalogue.chips().get(hardware.chip, {}) and not hardware.server_type:
        kinds, state = catalogue.table("accelerators")["server_types"], node.seen["ascend_driver"]
        types = [name for name, kind in kinds.items() if kind["chip"] == hardware.chip]
        fix = f"Set ACCELERATOR_TYPE in {own_file(node)}, as MindCluster's guide gives it for this server"
        fix += f" (such as {' or '.join(types)})."
        boards = f"board {state['board'] or 'unknown'}, main board {state.get('main_board') or 'unknown'}"
        evidence = f"{boards}, {hardware.found} chips, {ids}"
        yield found("error", "Its board does not settle which kind of server this is.", fix, evidence)


@node_check("accelerator-tool-hung")
def hung_tools(node: Node, desired: Desired) -> Iterator[Finding]:
    """An error, so that a tool which is only slow does not cost the node its runtime and labels."""
    if (state := _state(node)) and state["hung"]:
        message = f"{TOOLS[node.hardware.vendor]} did not answer in {vendor_tools.SECONDS} seconds."
        fix = f"See `dmesg`; a reboot often helps. Or set ACCELERATOR to none in {own_file(node)}."
        yield found("error", message, fix, holding_pods(node))


def _dead(node: Node, vendor: str) -> Data | None:
    state = _state(node, vendor)
    return state if state and not state["devices"] and not state["hung"] else None


def _rival(node: Node) -> str:
    bound = {device["driver"] for device in detection.on_the_bus(node.seen, "nvidia")}
    return next((name for name in nvidia_driver.RIVALS if name in bound), "")


def missing_layer(node: Node) -> tuple[str, str]:
    """The first layer that a node with no working driver lacks, and how it shows."""
    vendor = node.hardware.vendor
    devices, state = detection.on_the_bus(node.seen, vendor), node.seen[f"{vendor}_driver"]
    if not devices:
        return "pci", "the PCI bus has no such device"
    if vendor == "nvidia" and not any(device["driver"] == "nvidia" for device in devices):
        return "driver", f"no nvidia module of kernel {node.seen['facts']['kernel']} drives the GPUs"
    if vendor == "nvidia" and not state["device_files"]:
        return "driver", "there is no /dev/nvidia0"
    return "driver", f"{TOOLS[vendor]} {'hangs' if state['hung'] else 'fails' if state['tool'] else 'is not installed'}"


def holding_pods(node: Node) -> str:
    pods = node.seen.parts.get("device_pods")
    return f"Pods that hold its devices: {some(pods)}" if pods else ""


def _out_of_order(node: Node, message: str, fix: str, evidence: str) -> Finding:
    """An error on a node that has served devices: a tool that fails does not show that they are gone."""
    if not node.standing.unknown:
        return found("warning", message, f"{fix} {_AS_PLAIN_NODE}", evidence)
    fix += f" Until then it is left as it is. To make it a plain node, set ACCELERATOR to none in {own_file(node)}."
    return found("error", message, fix, f"{evidence}\n{holding_pods(node)}".strip())


def _unavailable(node: Node, state: Data, role: str) -> Iterator[Finding]:
    layer, sign = missing_layer(node)
    concern = plan.CONCERNS[role][0]
    if role in node.roles and not plan.is_left_out(node, role) and concern.diff(state, node.roles[role]):
        return
    fix = (
        "Repair the driver."
        if concern.has_driver(state)
        else f"Install a driver, or name its package in {role.upper()}."
    )
    if layer == "pci":
        fix = f"Fit a device, or pass one through; or correct ACCELERATOR in {node.config.where('ACCELERATOR')}."
    elif state["last_install"]["this_boot"]:
        fix = "Reboot it, then run this again."
    yield _out_of_order(node, f"Its accelerators cannot be used: {sign}.", fix, state["error"] if state["tool"] else "")


@node_check(nvidia_driver.FAULT)
def nvidia_drivers(node: Node, desired: Desired) -> Iterator[Finding]:
    if (state := _dead(node, "nvidia")) and nvidia_driver.MISMATCH not in state["error"]:
        yield from _unavailable(node, state, "nvidia_driver")


@node_check(ascend_driver.FAULT)
def ascend_drivers(node: Node, desired: Desired) -> Iterator[Finding]:
    if state := _dead(node, "ascend"):
        yield from _unavailable(node, state, "ascend_driver")


@node_check(MISSING)
def missing_devices(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.standing.missing:
        fix = f"See `lspci` and `dmesg` there; a reboot may help. To go on without, give --allow {FEWER_DEVICES}."
        message = f"It has lost {some(list(node.standing.missing))}."
        yield found("error", message, fix, holding_pods(node))


@node_check("reboot-required")
def reboots(node: Node, desired: Desired) -> Iterator[Finding]:
    state = _state(node)
    # Ascend's firmware takes effect only at boot, even when the driver answers at once.
    if state and state["last_install"]["this_boot"] and (not state["devices"] or node.hardware.vendor == "ascend"):
        message = f"{state['last_install']['source']} was installed since the last boot."
        yield found("warning", message, "Reboot it when its work allows, then run `provision apply`.")


@node_check("nvidia-driver-library-mismatch")
def mismatches(node: Node, desired: Desired) -> Iterator[Finding]:
    if (state := _dead(node, "nvidia")) and nvidia_driver.MISMATCH in state["error"]:
        message = f"The driver's libraries were replaced under the loaded module {state['loaded']}".strip()
        fix = "Reboot it, as `provision apply --reboot` does after a drain, then hold the driver's packages."
        yield _out_of_order(node, f"{message}.", fix, state["error"])


@node_check("nouveau-loaded")
def rivals(node: Node, desired: Desired) -> Iterator[Finding]:
    if _dead(node, "nvidia") and _rival(node) and not node.config.nvidia_driver:
        fix = "Set NVIDIA_DRIVER, which also bans it. Or blacklist it yourself, rebuild the initramfs and reboot."
        yield found("warning", f"{_rival(node)} holds the GPUs, so NVIDIA's driver cannot load.", fix)


@node_check("accelerator-unhealthy")
def health(node: Node, desired: Desired) -> Iterator[Finding]:
    hardware, state = node.hardware, _state(node)
    if state and hardware.working and hardware.healthy + len(hardware.mig) < hardware.found:
        # MIG mode has a finding of its own.
        whole = [one for one in state["devices"] if one["index"] not in hardware.mig]
        sick = [f"{one['index']}: {one['health']}" for one in whole if not one["healthy"]]
        message, tool = f"Only {hardware.healthy} of its {hardware.found} devices are healthy.", TOOLS[hardware.vendor]
        yield found("warning", message, f"See `{tool}` and `dmesg` there.", some(sick) or f"{tool} lists no more")


def _firmware_suits(version: str, ranges: str) -> bool:
    """The driver gives ranges such as [7.0.0,7.7.99]. With none that we can read, there is nothing against it."""
    bounds, own = re.findall(r"\[([\d.]+),\s*([\d.]+)\]", ranges), version_of(version)[:3]
    return not (bounds and own) or any(version_of(low)[:3] <= own <= version_of(high)[:3] for low, high in bounds)


@node_check("driver-version-unsupported")
def versions(node: Node, desired: Desired) -> Iterator[Finding]:
    hardware, chosen = node.hardware, desired.stack
    if hardware.usable and hardware.vendor == "ascend":
        state = node.seen["ascend_driver"]
        if chosen.components and not stack.suits_driver(chosen.mindcluster, hardware):
            other = [one for one in catalogue.table("mindcluster")["releases"] if stack.suits_driver(one, hardware)]
            series = chosen.release.get("chip_drivers", {}).get(hardware.chip) or chosen.release["drivers"]
            fix = f"Upgrade the driver to {' or '.join(series)}, or try it with --skip-check."
            message = f"MindCluster {chosen.mindcluster} does not support driver {hardware.driver}."
            yield found(blocking(node), message, f"Set MINDCLUSTER_VERSION={other[0]}." if other else fix)
        if not _firmware_suits(state["on_disk"]["firmware"], state["suitable_firmware"]):
            message = f"Firmware {state['on_disk']['firmware']} does not go with driver {hardware.driver}."
            yield found("warning", message, "Install the firmware of the driver's release.", state["suitable_firmware"])
    oldest = vendor_sources.gpu_plugin(desired.config)["driver"]
    if hardware.usable and hardware.vendor == "nvidia" and version_of(hardware.driver) < (oldest,):
        yield found(
            blocking(node), f"The device plugin needs driver {oldest}, and this is {hardware.driver}.", "Upgrade it."
        )


@node_check("driver-package-mismatch")
def architectures(node: Node, desired: Desired) -> Iterator[Finding]:
    machine = node.seen["facts"]["machine"]
    for part, file in node.roles.get("ascend_driver", {}).get("packages", {}).items():
        named = re.search(r"aarch64|x86[-_]64", file["name"])
        if not node.hardware.working and named and named[0].replace("-", "_") != machine:
            fix = f"Name the {machine} package in ASCEND_{part.upper()}, in {own_file(node)}."
            yield found("error", f"{file['name']} is not for this machine's CPU.", fix)


@node_check("ascend-dcmi-permissions")
def libraries(node: Node, desired: Desired) -> Iterator[Finding]:
    if (state := _state(node, "ascend")) and state["unsafe_dcmi"]:
        message = "The device plugin will not start: someone other than root could replace the driver's DCMI library."
        paths = " ".join(state["unsafe_dcmi"])
        yield found("warning", message, f"chown root {paths}; chmod go-w {paths}")


def _holders(node: Node, vendor: str) -> Iterator[Finding]:
    holders = [name for name in node.hardware.holders if name != detection.RESERVATION]
    if node.hardware.vendor == vendor and holders:
        fix = "A new node stays cordoned until you give --allow shared-devices. Cordon one that offers devices already."
        yield found("warning", "Its devices are in use outside Kubernetes, which cannot see that.", fix, some(holders))


@node_check("ascend-device-busy")
def npu_holders(node: Node, desired: Desired) -> Iterator[Finding]:
    return _holders(node, "ascend")


@node_check("nvidia-device-busy")
def gpu_holders(node: Node, desired: Desired) -> Iterator[Finding]:
    return _holders(node, "nvidia")


@node_check("reserved-devices-unsupported")
def reservations(node: Node, desired: Desired) -> Iterator[Finding]:
    hardware, state = node.hardware, _state(node)
    if state and hardware.working and node.config.reserved_devices:
        if not detection.can_reserve(hardware.vendor, node.config):
            fix = "Set GPU_SHARING=hami, whose plugin can." if hardware.vendor == "nvidia" else "Keep it cordoned."
            message = (
                "Its device plugin cannot leave devices out, so RESERVED_DEVICES only makes a new node join cordoned."
            )
            yield found("warning", message, fix)
        elif absent := sorted(set(hardware.reserved) - {device["index"] for device in state["devices"]}):
            fix = f"Use the numbers that `nvidia-smi -L` prints, in {node.config.where('RESERVED_DEVICES')}."
            yield found("error", f"RESERVED_DEVICES names GPU {absent[0]}, which it does not have.", fix)


@node_check("npu-addresses-mismatch")
def npu_addresses(node: Node, desired: Desired) -> Iterator[Finding]:
    config, chips = node.config, len(node.seen["ascend_driver"]["devices"])
    if config.npu_addresses and node.hardware.working and len(config.npu_addresses) != chips:
        fix = f"Give one for each, in {config.where('NPU_ADDRESSES')}."
        yield found("error", f"NPU_ADDRESSES has {len(config.npu_addresses)} addresses for {chips} NPUs.", fix)


@node_check("npu-link-down")
def npu_links(node: Node, desired: Desired) -> Iterator[Finding]:
    ports = node.seen["npu_network"]["ports"]
    used = {index: port for index, port in ports.items() if port["address"] or node.config.npu_addresses}
    if down := sorted((index for index, port in used.items() if port["link"] != "UP"), key=int):
        fix = "Check their cables, optical modules and switch ports. `hccn_tool -i N -optical -g` shows each module."
        yield found("warning", f"The network link is not up on NPU {some(down)}.", fix)
