"""Checks that kubelet can have the reservation and the managers that env.conf asks for."""

from collections.abc import Iterator

from provision import features
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.host import device_links
from provision.cluster.plugins.module_utils.kube import amounts
from provision.cluster.plugins.module_utils.kube.amounts import CPU
from provision.cluster.plugins.module_utils.kubeadm.tuning import harm, options
from provision.features.kubernetes.kubelet import KUBELET
from provision.features.kubernetes.kubelet_tuning import (
    MOST_NUMA_NODES,
    NUMA_OPTION,
    NUMA_OPTION_SINCE,
    RESERVED_KEYS,
    Tuning,
)
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

_REFUSED = "kubelet-setting-refused"
_DEFERRED = "kubelet-setting-deferred"
#: To admit a pod, the topology manager goes through every set of NUMA nodes.
_SLOW_ABOVE_NUMA_NODES = 16


def _tuning(node: Node, desired: Desired) -> Tuning:
    return Tuning(node, desired.release, desired.masters)


def _source(node: Node, name: str) -> str:
    """Say where the operator has made a setting."""
    flags = [flag for flag in KUBELET.state(node)["start"]["flags"] if flag["name"] == name]
    return f"{flags[-1]['source']}: --{name}={flags[-1]['value']}" if flags else f"kubelet's file: {options.KEYS[name]}"


@node_check("kubelet-flag-conflict")
def overruled_keys(node: Node, desired: Desired) -> Iterator[Finding]:
    for key, name in _tuning(node, desired).overruled():
        message = f"{key} has no effect, since kubelet has your own {name}."
        fix = f"Take that setting out, or remove {key} from {node.config.where(key)}."
        yield finding(blocking(node), message, fix, _source(node, name))


@node_check("kubelet-flag-conflict")
def serial_pulls_beside_a_bound(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report a flag with which kubelet refuses the bound that the cluster's own settings have, or will have."""
    theirs = _tuning(node, desired).theirs
    is_founded_now = not any(master.seen.joined for master in desired.masters) and bool(desired.masters)
    gets_our_bound = is_founded_now and desired.release.minor in options.BOUNDED_BY_THE_CLUSTER
    is_bounded = gets_our_bound or theirs.value(options.MOST_PULLS) not in ("", "1")
    is_serial = options.SERIAL_PULLS in theirs.flags and theirs.value(options.SERIAL_PULLS).lower() in (
        "true",
        "t",
        "1",
    )
    if is_bounded and is_serial and not node.seen.joined:
        message = "kubelet does not start with serial pulls, since the cluster's settings have maxParallelImagePulls."
        yield finding("error", message, "Take the flag out.", _source(node, options.SERIAL_PULLS))


@node_check(_REFUSED)
def reservation_too_large(node: Node, desired: Desired) -> Iterator[Finding]:
    tuning = _tuning(node, desired)
    reserved = tuning.theirs.with_ours(tuning.flags).reserved()
    for resource, key in RESERVED_KEYS.items():
        capacity = tuning.capacity[resource]
        if amounts.parse(resource, getattr(node.config, key.lower())) and reserved[resource] > 0.9 * capacity:
            message = f"{key} would leave the pods less than a tenth of this machine."
            evidence = f"{amounts.spelt(resource, reserved[resource])} of {amounts.spelt(resource, capacity)} reserved"
            yield finding("error", message, f"Set a smaller {key} in {node.own_file}.", evidence)


@node_check(_REFUSED)
def static_policy_without_a_cpu(node: Node, desired: Desired) -> Iterator[Finding]:
    tuning = _tuning(node, desired)
    after = tuning.theirs.with_ours(tuning.flags)
    # Before a join, another check names the line of the operator's own flag.
    is_reported = options.CPU_POLICY in tuning.theirs.flags and not node.seen.joined
    if not is_reported and after.policy(options.CPU_POLICY) == "static" and not after.reserved()[CPU]:
        message = "kubelet does not start with the static CPU policy unless some CPU is reserved."
        yield finding("error", message, f"Set {RESERVED_KEYS[CPU]} to 1 or more in {node.own_file}.")


@node_check(device_links.FAULT)
def static_policy_takes_devices(node: Node, desired: Desired) -> Iterator[Finding]:
    vendor = features.vendor_of(node.hardware)
    if node.config.cpu_manager_policy == "static" and vendor and vendor.diagnosis.breaks_with_static_cpus:
        message = f"CPU_MANAGER_POLICY=static would take running pods' {vendor.noun}s away."
        fix = f"Set CPU_MANAGER_POLICY to none in {node.own_file}, or set it only for the group of the other nodes."
        yield finding("error", message, fix, node.config.where("CPU_MANAGER_POLICY"))


@node_check(_REFUSED)
def many_numa_nodes(node: Node, desired: Desired) -> Iterator[Finding]:
    tuning = _tuning(node, desired)
    count = tuning.state.get("numa_nodes", 0)
    if tuning.flags.get(options.TOPOLOGY_POLICY, "none") == "none" or count <= MOST_NUMA_NODES:
        return
    allowed = tuning.theirs.with_ours(tuning.flags).entries(options.TOPOLOGY_OPTIONS).get(NUMA_OPTION, "")
    turn_it_off = f"Set TOPOLOGY_MANAGER_POLICY to none in {node.own_file}"
    refusal = f"It has {count} NUMA nodes, and kubelet 1.{desired.release.minor} does not start its topology manager"
    if desired.release.minor < NUMA_OPTION_SINCE:
        fix = f"{turn_it_off}, or upgrade to Kubernetes 1.{NUMA_OPTION_SINCE}."
        yield finding("error", f"{refusal} with more than {MOST_NUMA_NODES}.", fix)
    elif not (allowed.isdecimal() and int(allowed) >= count):
        fix = f"Add {NUMA_OPTION}={count} to them."
        yield finding("error", f"{refusal} with your options.", fix, _source(node, options.TOPOLOGY_OPTIONS))
    elif count > _SLOW_ABOVE_NUMA_NODES:
        message = f"With {count} NUMA nodes, the topology manager may take very long to admit a pod."
        yield finding("warning", message, f"{turn_it_off} if pods stay Pending there.")


@node_check(harm.NOT_DRAINED)
def nobody_to_drain(node: Node, desired: Desired) -> Iterator[Finding]:
    """Refuse to change the managers under the pods of a worker on its own, which may not drain itself."""
    state = KUBELET.state(node)
    if desired.master or not node.seen.joined or harm.may_change_managers(state):
        return
    flags, load = KUBELET.of(node)["flags"], state.get("load")
    has_a_part = any(name in flags or name in options.ours(state) for name in options.POLICIES)
    if has_a_part and load and (change := next(harm.manager_changes(state, flags), "")):
        message = f"It must be drained first, since {change}."
        yield finding("error", message, harm.how_to_drain(node.name), some(load["movable"]))


@node_check(_DEFERRED)
def deferred_settings(node: Node, desired: Desired) -> Iterator[Finding]:
    tuning = _tuning(node, desired)
    if tuning.has_deferred_keys:
        message = "Its reservation and its managers stay as they are, since the API server does not say what it runs."
        yield finding("warning", message, "Run `provision apply` again once the node is Ready.")
    if tuning.is_blind:
        return
    for resource, reason in tuning.deferred_defaults.items():
        message = f"kubelet does not yet reserve the default amount of {resource}: {reason}."
        fix = (
            "Nothing. `provision apply` reserves it once the pods fit. "
            f"Or set {RESERVED_KEYS[resource]} in {node.own_file}, where 0 reserves none."
        )
        yield finding("warning", message, fix)
