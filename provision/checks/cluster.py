"""Do env.conf, the nodes and any existing cluster agree?"""

from collections.abc import Iterator

from provision import catalogue
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.features.addons.calico import foreign_network
from provision.findings import Finding
from provision.model import kubelet_facts
from provision.model.checks import blocking, check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

PORTS = {"master": kubeadm.MASTER_PORTS, "worker": (kubeadm.KUBELET_PORT,)}
LEFTOVER = "kubeadm-leftover-state"
#: Going on would change a node that belongs to another cluster, or to another runtime, or whose state is a guess.
NEVER_SKIPPED = (LEFTOVER, "runtime-unmanaged", "path-unreadable")
_NEW_CLUSTER = "build a new cluster and move the workloads there"
_REJOIN = "run `provision remove` for the node, then `provision apply`"


@check("setting-immutable")
def fixed_settings(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    config, running = desired.config, fleet.running
    if running and catalogue.release(running.version) is None:
        yield finding(
            "error",
            f"The cluster runs Kubernetes {running.version}, which this provision does not know.",
            "Upgrade provision.",
        )
    for key, asked, actual in (
        ("K8S_VERSION", config.k8s_version, running and running.version),
        ("POD_CIDR", config.pod_cidr, running and running.pod_cidr),
        ("SERVICE_CIDR", config.service_cidr, running and running.service_cidr),
    ):
        if asked and actual and not f"{actual}.".startswith(f"{asked}."):
            newer = key == "K8S_VERSION" and version_of(asked) > version_of(actual)
            message = f"{key} is {asked}, but the cluster has {actual}, and `apply` never changes that."
            fix = f"Set it to {actual} in {config.where(key)}, or remove it."
            yield finding(
                "error", message, f"{fix} To change it, {'run `provision upgrade`' if newer else _NEW_CLUSTER}."
            )
    if running and config.image_registry not in (None, running.image_repository):
        message = f"Kubernetes' own images keep the names of {running.image_repository}, where the cluster was founded."
        fix = "Nothing. A node that cannot pull one there gets it from IMAGE_REGISTRY, under the same name."
        yield finding("info", message, fix)
    for node in desired.nodes:
        if node.config.container_runtime not in (None, node.runtime):
            fix = f"Set CONTAINER_RUNTIME to {node.runtime} in {node.config.where('CONTAINER_RUNTIME')}, or remove it."
            fix += f" To change it, {_NEW_CLUSTER if node.role == 'master' else _REJOIN}."
            yield finding(
                "error", f"Its kubelet uses {node.runtime}, and that cannot change in place.", fix, node=node.name
            )
        if node.seen.target.given_name not in (None, node.name):
            message = f"It is registered as {node.name}, so it cannot be named {node.seen.target.given_name}."
            yield finding("warning", message, f"Call it {node.name}.", node=node.name)


@node_check("runtime-unmanaged")
def other_runtimes(node: Node, desired: Desired) -> Iterator[Finding]:
    endpoint = kubelet_facts.runtime_endpoint(node.parts["kubelet"])
    if node.seen.joined and endpoint not in ("", "dockershim") and node.runtime not in endpoint:
        fix = f"To change it, {_NEW_CLUSTER if node.role == 'master' else _REJOIN}."
        yield finding("error", "Its kubelet uses neither Docker nor containerd.", fix, endpoint)


@check("control-plane-incomplete")
def unknown_settings(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """It blocks every node: the defaults would otherwise be taken for the cluster's, and workers changed to match."""
    master = fleet.master
    if master and master.joined and fleet.running is None:
        yield finding(
            "error",
            "The master has no readable manifest of the API server, so the cluster's version and ranges are unknown.",
            "Check that this machine is the master, and put /etc/kubernetes/manifests/kube-apiserver.yaml back.",
        )


@check(LEFTOVER)
def other_clusters(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    master = desired.master
    ours = (
        master.parts["membership"]["authorities"].get("ca.crt")
        if master
        else fleet.invitation and fleet.invitation.authority
    )
    members = [node for node in desired.nodes if node is not master and node.parts["membership"]["authorities"]]
    if master and members and not (ours and (master.seen.joined or master.parts["membership"]["static_pods"])):
        yield finding(
            "error",
            "No master holds a cluster, but some nodes belong to one. Founding another would strand them.",
            "Check MASTERS and the masters' disks, or run `provision restore FILE`. "
            "If that cluster is gone for good, run `provision reset`.",
            ", ".join(node.name for node in members),
        )
    for node in members:
        authorities = node.parts["membership"]["authorities"]
        theirs = authorities.get("kubelet.conf") or authorities.get("ca.crt")
        if ours and theirs and theirs != ours:
            # Between two masters, nothing tells whose cluster is the one that is meant.
            blamed = None if node.is_master and node.seen.joined else node.name
            problem = kubeadm.leftover("the credentials of another cluster").details
            yield finding(
                "error", problem["message"], problem["fix"], f"the CA of {node.name} is {theirs}, ours {ours}", blamed
            )


@node_check(LEFTOVER)
def busy_ports(node: Node, desired: Desired) -> Iterator[Finding]:
    if not node.seen.joined and not node.parts["membership"]["unfinished"]:
        for port in sorted(set(PORTS[node.role]) & set(node.parts["network"]["listening"])):
            fix = f"Find the program with `ss -ltnp sport = :{port}`, and stop or move it."
            yield finding(blocking(node, f"Port-{port}"), f"Port {port}, which Kubernetes needs, is in use.", fix)


@check("node-ip-wrong")
def addresses(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for node in desired.nodes:
        config, own = (
            node.config,
            ", ".join(address for address in node.seen.addresses if not address.startswith("127.")),
        )
        key, asked = "NODE_IP", config.node_ip
        if not asked and config.local and node.is_master:
            key, asked = "HOST_IP", config.host_ip
        flags = node.parts["membership"]["static_pods"].get("kube-apiserver", {}).get("flags", {})
        advertised = flags.get("advertise-address", node.ip)
        registered = fleet.api.get("nodes", {}).get(node.name, {}).get("address") or node.ip
        if (asked or node.ip) != node.ip or node.address.is_loopback:
            fix = f"Set {key} in {config.where(key)} to one of them."
            yield finding(
                "error", f"{asked or node.ip} is not an address of this machine.", fix, f"it has {own}", node.name
            )
        elif advertised != node.ip:
            message = f"The control plane is on {advertised}, and cannot move to {node.ip}."
            fix = f"Give the machine {advertised} back, and name it by that or set NODE_IP. To move, {_NEW_CLUSTER}."
            yield finding("error", message, fix, node=node.name)
        elif registered != node.ip and node.seen.joined:
            message = f"kubelet advertises {registered} in place of {node.ip}."
            yield finding("warning", message, "`provision apply` sets it.", node=node.name, repair="auto")
    holders: dict[str, Node] = {}
    for node in desired.nodes:
        if (first := holders.setdefault(node.ip, node)) is not node:
            fix = "List each machine once, or set NODE_IP in host_vars."
            yield finding("error", f"{first.name} has the address {node.ip} too.", fix, node=node.name)


@node_check("control-plane-proxy-leak")
def proxy_leaks(node: Node, desired: Desired) -> Iterator[Finding]:
    leaking = [name for name, pod in node.parts["membership"]["static_pods"].items() if pod["proxy_variables"]]
    if leaking:
        fix = "Delete those variables from the files in /etc/kubernetes/manifests. Each pod then restarts."
        yield finding("warning", f"{', '.join(leaking)} use a proxy, so calls to webhooks may go there.", fix)


@check("node-not-ready")
def readiness(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for name, node in fleet.api.get("nodes", {}).items():
        if not node["ready"]:
            fix = "Run `provision plan`. If it shows nothing, see `journalctl -u kubelet` there."
            yield finding("warning", "The Node is not Ready.", fix, node["why"], name)


@check("node-not-listed")
def strangers(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if fleet.unseen or desired.config.local:
        return
    listed = {node.name for node in desired.nodes}
    for name in sorted(set(fleet.api.get("nodes", {})) - listed):
        yield finding(
            "info",
            f"The cluster has a node {name} that env.conf does not list.",
            f"It is left alone. To take it out, run `provision remove {name}`.",
        )


@check("config-ignored-file")
def unused_host_vars(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    names = {
        *desired.labels,
        *(node.ip for node in desired.nodes),
        *(node.seen.target.entry.host.lower() for node in desired.nodes if node.seen.target.entry),
    }
    for name in [] if fleet.unseen or desired.config.local else sorted(set(desired.config.host_vars_names) - names):
        yield finding("warning", f"host_vars has a file for {name}, but no node has that name.", "Rename or remove it.")


@check("pod-network-foreign")
def other_networks(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if name := foreign_network(fleet):
        fix = "Nothing. `provision explain pod-network-foreign` says how to replace it."
        yield finding("info", f"Someone else installed the pod network ({name}), so it is left as it is.", fix)
