"""Signs between a working driver and a pod: labels, the device plugin, and what kubelet offers."""

from collections import defaultdict
from collections.abc import Iterator

from provision import features
from provision.cluster.plugins.module_utils.core.change import some
from provision.doctor.case import Case, Host, Pod
from provision.doctor.signs import NODE_DOWN, Sign, below, on
from provision.model.vendor import Diagnosis


def _plugins(case: Case) -> dict[str, list[Pod]]:
    found = defaultdict(list)
    for pod in case.api.pods:
        if pod.node and pod.phase in ("Pending", "Running") and pod.plugin_of:
            found[pod.node].append(pod)
    return found


def _diagnosis(host: Host) -> Diagnosis:
    """Return what is particular to a host's vendor. A support file may name one that we do not know."""
    vendor = features.vendor_named(host.vendor)
    return vendor.diagnosis if vendor else Diagnosis(plugin_words=())


def _sign(id: str, host: Host, message: str, evidence: str = "") -> Sign:
    return Sign(id, "error", message, evidence, host.name, suspects=on(host.name, [*NODE_DOWN, *below(id)]))


def _without_plugin(case: Case, host: Host) -> Sign:
    labels = case.node[host.name].labels
    for daemonset in case.api.daemonsets:
        lacking = [f"{key}={value}" for key, value in daemonset.selector.items() if labels.get(key) != value]
        if daemonset.plugin_of == host.vendor and lacking:
            message = f"{daemonset.key} does not run here, because the Node lacks {some(lacking)}."
            return _sign("accelerator-label-mismatch", host, message)
    return _sign("device-plugin-missing", host, f"Its {host.found} devices work, but no device plugin runs here.")


def plugins(case: Case) -> Iterator[Sign]:
    running = _plugins(case)
    for name, pods in running.items():
        for vendor in features.VENDORS:
            owners = sorted({pod.owner for pod in pods if pod.plugin_of == vendor.name})
            if len(owners) > 1 and (fault := vendor.diagnosis.conflict_fault):
                yield Sign(fault, "error", f"Two plugins offer its {vendor.noun}s.", some(owners), name)
    for host in [one for one in case.hosts if one.usable and one.name in case.node and "pods" not in case.api.unseen]:
        node, own = case.node[host.name], [pod for pod in running[host.name] if pod.plugin_of == host.vendor]
        offered = any(count for name, count in node.offers.items() if name.startswith(host.resource.partition("/")[0]))
        if not own and not offered:
            sign = _without_plugin(case, host)
            # A cluster that uses none of that vendor's devices may not want to.
            used = any(one.plugin_of == host.vendor for one in case.api.daemonsets)
            sign.severity = "error" if used or host.hardware_labels.items() <= node.labels.items() else "warning"
            yield sign
        elif own and all(pod.ready for pod in own) and host.healthy and not offered:
            yield _sign("device-not-offered", host, f"{own[0].key} runs, but kubelet offers no {host.resource}.")
        if host.static_cpus and own and _diagnosis(host).breaks_with_static_cpus:
            message = "kubelet's static CPU policy takes their NPUs from running pods, as the runtime adds them unseen."
            fix = "Drain it, set kubelet's cpuManagerPolicy to none, delete its cpu_manager_state, and restart kubelet."
            yield Sign("device-access-lost", "warning", message, node=host.name, fix=fix)


def labels(case: Case) -> Iterator[Sign]:
    for host in [
        one for one in case.hosts if one.usable and _diagnosis(one).labels_must_match and one.name in case.node
    ]:
        found = case.node[host.name].labels
        wrong = [
            f"{key} is {found[key]} in place of {value}"
            for key, value in host.hardware_labels.items()
            if found.get(key, value) != value
        ]
        if wrong:
            yield _sign("accelerator-label-mismatch", host, "Its labels disagree with its hardware.", some(wrong))
    if not case.hosts:
        # From outside, a plugin that no node selects is all that shows.
        for daemonset in case.api.daemonsets:
            if daemonset.plugin_of and not daemonset.wanted and daemonset.selector:
                selector = ",".join(f"{key}={value}" for key, value in daemonset.selector.items())
                message = f"{daemonset.key} runs nowhere, because no Node has {selector}."
                yield Sign("accelerator-label-mismatch", "warning", message, topic=daemonset.key)


CHECKS = (plugins, labels)
