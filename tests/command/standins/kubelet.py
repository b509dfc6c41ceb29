"""A stand-in for kubelet: it registers its Node as it starts, reports its state, and runs its pods."""

import json
import re

from provision.cluster.plugins.module_utils.kube import amounts, membership
from provision.cluster.plugins.module_utils.kubeadm import kubelet_start
from provision.cluster.plugins.module_utils.kubeadm.tuning import options
from provision.cluster.plugins.module_utils.linux import systemd
from tests.command.standins import devices, recording, services

_RECORDED = next(item for item in recording("api")["objects"] if item["kind"] == "Node")["status"]["nodeInfo"]
CNI_FILE = "/etc/cni/net.d/10-calico.conflist"
#: Such a kubelet renews its Lease at each start, before it exits. So its Node stays Ready.
_REFUSES_ITS_CHECKPOINT = "kubelet refuses its checkpoint"


def _comes_up(node, settings):
    """As the real one, it reads its settings, then its CPU manager's checkpoint, and may still fail after that."""
    folder, policy = settings.value(options.CONFIG_DIR), settings.policy(options.CPU_POLICY)
    if (folder and folder not in node.disk) or (policy == "static" and not settings.reserved()[amounts.CPU]):
        return False
    path = f"{settings.value('root-dir') or '/var/lib/kubelet'}/cpu_manager_state"
    saved = json.dumps({"policyName": policy})
    node.loaded[_REFUSES_ITS_CHECKPOINT] = node.disk.read(path) not in (None, saved)
    if node.loaded[_REFUSES_ITS_CHECKPOINT]:
        return False
    node.disk.write(path, saved)
    return not any(settings.value(name) == value for name, value in node.fatal_kubelet_flags.items())


def _start(node):
    config = node.disk.read(kubelet_start.CONFIG)
    flags = systemd.flags(systemd.command_of(node.service("kubelet").pid))
    node.loaded["kubelet's settings"] = settings = options.Options(flags, options.in_files([config]))
    if config and not _comes_up(node, settings):
        services.stop(node, "kubelet")
    node.loaded["kubelet"] = f"v{node.packages['kubelet']['version'].partition('-')[0]}"
    node.must_register = True


services.ON_START["kubelet"] = _start


def is_alive(node):
    return node.is_on and node.runs("kubelet") and (node.runs("containerd") or node.runs("docker"))


def _can_start(node, manifest):
    """The API server exits when a file that these flags name is missing."""
    named = re.findall(r"--(?:encryption-provider-config|audit-policy-file)=([^\s\"]+)", manifest)
    return all(node.disk.read(path) for path in named)


def run_static_pods(node):
    for name in membership.COMPONENTS if is_alive(node) else ():
        if (path := f"{membership.MANIFESTS}/{name}.yaml") in node.disk:
            can_start = name != "kube-apiserver" or _can_start(node, node.disk.read(path) or "")
            node.containers[name] = {"name": name, "running": can_start}
        else:
            node.containers.pop(name, None)


def register(cluster, node):
    if node.must_register and is_alive(node) and node.node_name not in cluster.stored("Node"):
        labels = {"kubernetes.io/hostname": node.node_name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
        cluster.create(
            {"apiVersion": "v1", "kind": "Node", "metadata": {"name": node.node_name, "labels": labels}}, "kubelet"
        )
    node.must_register &= not is_alive(node)


def report(cluster, item, node):
    """Give a Node its status. `node` is None when no machine stands behind it any more."""
    status = item.setdefault("status", {})
    if node and node.is_on and node.loaded.get(_REFUSES_ITS_CHECKPOINT):
        return
    if not (node and is_alive(node)):
        status["conditions"] = [
            {"type": "Ready", "status": "Unknown", "message": "Kubelet stopped posting node status."}
        ]
        return
    pods = [pod for pod in cluster.stored("Pod").values() if pod["spec"].get("nodeName") == node.node_name]
    static = {name: node.containers[name] for name in membership.COMPONENTS if name in node.containers}
    own = {pod["metadata"]["uid"]: {"name": pod["spec"]["containers"][0]["name"], "running": True} for pod in pods}
    node.containers = static | own
    devices.allocate(node, pods)
    if CNI_FILE not in node.disk and any(pod["name"] == "calico-node" for pod in own.values()):
        node.disk.write(CNI_FILE, "{}")
    ready = CNI_FILE in node.disk
    message = "kubelet is posting ready status" if ready else "container runtime network not ready"
    runtime = (
        "docker://20.10.24" if node.runs("cri-docker") or node.loaded["kubelet"] < "v1.24" else "containerd://1.6.20"
    )
    machine = dict.fromkeys(["machineID", "systemUUID"], node.parts["facts"]["machine_id"])
    facts, reserved = node.parts["facts"], node.loaded["kubelet's settings"].reserved()
    offered = devices.offers(cluster, node, pods, status.get("allocatable", {}))
    allocatable = {
        "cpu": f"{facts['cpus'] * 1000 - reserved['cpu']}m",
        "memory": f"{facts['memory_kib'] - (reserved['memory'] >> 10) - (100 << 10)}Ki",
    }
    status |= {
        "conditions": [{"type": "Ready", "status": str(ready), "message": message}],
        "addresses": [{"type": "InternalIP", "address": node.address}],
        "nodeInfo": _RECORDED
        | machine
        | {"kubeletVersion": node.loaded["kubelet"], "containerRuntimeVersion": runtime},
        "allocatable": allocatable | offered,
        "capacity": {"cpu": str(facts["cpus"]), "memory": f"{facts['memory_kib']}Ki"} | offered,
    }
