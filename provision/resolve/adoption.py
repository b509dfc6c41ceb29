"""Works out the env.conf that describes a cluster as its master shows it."""

from typing import TypedDict

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube import membership
from provision.cluster.plugins.module_utils.kube.cluster import RegisteredNode
from provision.cluster.plugins.module_utils.kube.labels import MASTER_TAINTS
from provision.cluster.plugins.module_utils.kubeadm import kubelet
from provision.model.kubelet_facts import runtime_of
from provision.model.registries import Repository
from provision.model.snapshot import Running


class MasterView(TypedDict):
    """What `init` sees on a master."""

    membership: membership.State
    kubelet: kubelet.State
    #: Empty while the API server is down.
    nodes: dict[str, RegisteredNode]
    #: Calico's DaemonSet.
    calico: Data | None
    #: The registries that Docker takes without TLS.
    insecure: list[str]
    #: Each runtime's environment.
    environments: dict[str, dict[str, str]]


def _sources(repository: str, insecure: list[str]) -> dict[str, str]:
    """Name a public mirror by its region. As IMAGE_REGISTRY it would be asked for add-ons' images, which it lacks."""
    regions = {Repository.of(home).kubernetes: home["region"] for home in catalogue.table("mirrors")["images"]}
    if regions.get(repository) == "official" or repository == "k8s.gcr.io":
        return {}
    if repository in regions or repository.endswith(".aliyuncs.com/google_containers"):
        return {"MIRROR": "cn"}
    host = repository.partition("/")[0]
    return {"IMAGE_REGISTRY": repository, "INSECURE_REGISTRIES": host if host in insecure else ""}


def _interface(calico: Data | None) -> str:
    """Return the pattern by which Calico picks each node's interface, if it has one."""
    containers = calico["spec"]["template"]["spec"]["containers"] if calico else []
    variables = [variable for container in containers for variable in container.get("env", [])]
    values: dict[str, str] = {variable["name"]: variable.get("value", "") for variable in variables}
    method, _, pattern = values.get("IP_AUTODETECTION_METHOD", "").partition("=")
    return pattern if method == "interface" else ""


def _proxy(environment: dict[str, str]) -> dict[str, str]:
    """Return the runtime's proxy variables. Only an HTTPS proxy carries pulls."""
    names = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    variables = {name: environment.get(name) or environment.get(name.lower(), "") for name in names}
    return variables if variables["HTTPS_PROXY"] else {}


def _schedules_on_master(master: RegisteredNode | None) -> str:
    if master is None:
        return ""
    return "no" if any(taint in master["taints"] for taint in MASTER_TAINTS) else "yes"


def settings(running: Running, view: MasterView) -> dict[str, str]:
    """Return env.conf's keys. One that the master cannot tell is empty."""
    runtime, nodes = runtime_of(view["kubelet"]) or "", view["nodes"]
    runtimes = {node["info"].get("containerRuntimeVersion", "").split(":")[0] for node in nodes.values()}
    return {
        "HOST_IP": view["membership"]["static_pods"]["kube-apiserver"]["flags"].get("advertise-address", ""),
        "K8S_VERSION": running.version,
        "CONTAINER_RUNTIME": "" if len(runtimes) > 1 else runtime,
        "POD_CIDR": running.pod_cidr,
        "SERVICE_CIDR": running.service_cidr,
        "SCHEDULE_ON_MASTER": _schedules_on_master(nodes.get(view["membership"]["name"])),
        "IP_AUTODETECTION_IFACE": _interface(view["calico"]),
        **_sources(running.image_repository, view["insecure"]),
        **_proxy(view["environments"].get(runtime, {})),
    }


def node_lists(address: str, view: MasterView) -> dict[str, str]:
    """Return MASTERS and WORKERS by the registered names, with this master first."""
    this_name = view["membership"]["name"]
    lists = {"MASTERS": [f"{this_name}={address}" if this_name else address], "WORKERS": []}
    for name, node in view["nodes"].items():
        is_master = any(label in node["labels"] for label in MASTER_TAINTS)
        if node["address"] and name != this_name:
            lists["MASTERS" if is_master else "WORKERS"].append(f"{name}={node['address']}")
    return {key: ",".join(entries) for key, entries in lists.items() if entries}
