"""The env.conf that describes a cluster as its master shows it."""

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube.labels import MASTER_TAINTS
from provision.model.registries import Repository
from provision.model.snapshot import Running
from provision.resolve.identity import runtime_of


def _sources(repository: str, insecure: list[str]) -> dict[str, str]:
    """IMAGE_REGISTRY would be asked for every add-on's images too, which a public copy of kubeadm's does not have."""
    regions = {Repository.of(home).kubernetes: home["region"] for home in catalogue.table("mirrors")["images"]}
    if regions.get(repository) == "official" or repository == "k8s.gcr.io":
        return {}
    if repository in regions or repository.endswith(".aliyuncs.com/google_containers"):
        return {"MIRROR": "cn"}
    host = repository.partition("/")[0]
    return {"IMAGE_REGISTRY": repository, "INSECURE_REGISTRIES": host if host in insecure else ""}


def _interface(calico: Data | None) -> str:
    containers = calico["spec"]["template"]["spec"]["containers"] if calico else []
    variables = {one["name"]: one.get("value", "") for container in containers for one in container.get("env", [])}
    form, _, pattern = variables.get("IP_AUTODETECTION_METHOD", "").partition("=")
    return pattern if form == "interface" else ""


def _proxy(environment: dict[str, str]) -> dict[str, str]:
    """Only an HTTPS proxy carries pulls."""
    names = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    found = {name: environment.get(name) or environment.get(name.lower(), "") for name in names}
    return found if found["HTTPS_PROXY"] else {}


def settings(running: Running, found: Data) -> dict[str, str]:
    """`found` is what `init` saw. Without the API it has no `nodes` and no `calico`."""
    membership, runtime = found["membership"], runtime_of(found["kubelet"]) or ""
    own = found["nodes"].get(membership["name"])
    mixed = len({node["info"].get("containerRuntimeVersion", "").split(":")[0] for node in found["nodes"].values()}) > 1
    return {
        "HOST_IP": membership["static_pods"]["kube-apiserver"]["flags"].get("advertise-address", ""),
        "K8S_VERSION": running.version,
        "CONTAINER_RUNTIME": "" if mixed else runtime,
        "POD_CIDR": running.pod_cidr,
        "SERVICE_CIDR": running.service_cidr,
        "SCHEDULE_ON_MASTER": ("no" if set(MASTER_TAINTS) & set(own["taints"]) else "yes") if own else "",
        "IP_AUTODETECTION_IFACE": _interface(found["calico"]),
        **_sources(running.image_repository, found["insecure"]),
        **_proxy(found["environments"].get(runtime, {})),
    }


def node_lists(address: str, found: Data) -> dict[str, str]:
    """MASTERS and WORKERS by the registered names."""
    own = found["membership"]["name"]
    lists = {"MASTERS": [f"{own}={address}" if own else address], "WORKERS": []}
    for name, node in found["nodes"].items():
        if node["address"] and name != own:
            lists["MASTERS" if set(MASTER_TAINTS) & set(node["labels"]) else "WORKERS"].append(
                f"{name}={node['address']}"
            )
    return {key: ",".join(entries) for key, entries in lists.items() if entries}
