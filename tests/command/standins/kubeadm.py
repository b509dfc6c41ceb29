"""A stand-in for kubeadm. It reads the real configuration, and leaves the files and objects that the real one would."""

import base64
import json
import secrets

from provision.cluster.plugins.module_utils.core import yaml_text
from provision.cluster.plugins.module_utils.kube import membership
from provision.cluster.plugins.module_utils.kube.kubeconfigs import ADMIN, KUBELET
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.kubeadm import api_address, api_flags, kubelet_start
from provision.cluster.plugins.module_utils.kubeadm.kubeadm import AUTHORITIES, PKI
from tests.command.standins import not_simulated, pki, plain, recording, services
from tests.command.standins.cluster import Cluster
from tests.command.standins.programs import Exit, options, program

DATABASE = "/var/lib/etcd/member/snap/db"
_RECORDED_MASTER = "198.51.100.11"
_MASTER = recording("built")["m1"]
_ADDONS = [item for item in recording("api")["objects"] if item["kind"] not in ("Node", "Pod")]
#: The recorded API server's flags that came from its cluster's settings.
_RECORDED_EXTRAS = [
    flag
    for flag in _MASTER["membership"]["static_pods"]["kube-apiserver"]["flags"]
    if flag.startswith(("feature-gates", "runtime-config", "audit-", "encryption-"))
]


def _kubeconfig(authority, endpoint):
    """It has no key, so `Kubectl` sends every request through the stand-in for kubectl."""
    cluster = {
        "server": f"https://{endpoint}",
        "certificate-authority-data": base64.b64encode(authority.encode()).decode(),
    }
    return yaml_text.dump(
        {"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "kubernetes", "cluster": cluster}]}
    )


def _write_certificates(node, config, address):
    folder, disk = config.get("certificatesDir", PKI), node.disk
    if f"{folder}/ca.crt" not in disk:
        key = pki.new_key()
        authority = pki.issue(key, "kubernetes", days=3650)
        for name in AUTHORITIES:
            disk.write(f"{folder}/{name}", authority if name.endswith(".crt") else key, 0o600)
    names = [node.name, address, *config.get("apiServer", {}).get("certSANs", [])]
    names += filter(None, [config.get("controlPlaneEndpoint", "").rpartition(":")[0]])
    disk.write(f"{folder}/apiserver.crt", pki.issue(disk.read(f"{folder}/ca.key"), "kube-apiserver", names))
    disk.write(f"{folder}/apiserver.key", "a stand-in\n", 0o600)


def _write_for_etcd(node, part, own, config):
    folder, name = f"{config['certificatesDir']}/etcd", own["nodeRegistration"]["name"]
    if part == "etcd-ca":
        node.disk.write(f"{folder}/ca.key", pki.new_key(), 0o600)
    elif key := node.disk.read(f"{folder}/ca.key"):
        names = [name, "localhost", own["localAPIEndpoint"]["advertiseAddress"]]
        node.disk.write(f"{folder}/server.crt", pki.issue(key, name, names))
        node.disk.write(f"{folder}/server.key", key, 0o600)
    else:
        raise Exit("couldn't load CA certificate etcd-ca")


def _image(node, name, fallback):
    """The one that was pulled last, since the product pulls what kubeadm is about to run."""
    pulled = [image for images in node.images.values() for image in images]
    return next((one for one in reversed(pulled) if f"/{name}:" in one), fallback)


def _write_static_pods(node, config, address):
    own_flags = {
        "kube-apiserver": {
            "service-cluster-ip-range": config["networking"]["serviceSubnet"],
            **dict.fromkeys(_RECORDED_EXTRAS, ""),
            **{one["name"]: one["value"] for one in api_flags.extra_args(config)},
        },
        "kube-controller-manager": {"cluster-cidr": config["networking"]["podSubnet"]},
        "etcd": {"name": node.name},
    }
    for name, recorded in _MASTER["membership"]["static_pods"].items():
        flags = recorded["flags"] | own_flags.get(name, {})
        command = [f"--{flag}={value.replace(_RECORDED_MASTER, address)}" for flag, value in flags.items() if value]
        image = f"{config['imageRepository']}/{name}:{config['kubernetesVersion']}"
        image = _image(node, name, recorded["image"]) if name == "etcd" else image
        pod = {"kind": "Pod", "spec": {"containers": [{"name": name, "image": image, "command": [name, *command]}]}}
        node.disk.write(f"{membership.MANIFESTS}/{name}.yaml", yaml_text.dump(pod), 0o600)


def _enrol(node, cluster, registration, is_master):
    """Give kubelet its credentials, and start it."""
    disk, name, socket = node.disk, registration["name"], registration["criSocket"]
    runtime = "--network-plugin=cni" if "dockershim" in socket else f"--container-runtime-endpoint={socket}"
    disk.write(f"{PKI}/ca.crt", cluster.authority)
    for path in [KUBELET, *([ADMIN] if is_master else [])]:
        disk.write(path, _kubeconfig(cluster.authority, cluster.config["controlPlaneEndpoint"]), 0o600)
    disk.write("/var/lib/kubelet/pki/kubelet-client-current.pem", pki.issue(cluster.key, f"system:node:{name}"))
    disk.write(kubelet_start.CONFIG, _MASTER["kubelet"]["config"])
    disk.write(kubelet_start.KUBEADM_FLAGS, f'KUBELET_KUBEADM_ARGS="{runtime}"\n')
    node.node_name = name
    services.start(node, "kubelet")
    node.world.settle()
    if is_master:
        cluster.add_etcd_member(node)
        labels, taint = {CONTROL_PLANE: ""}, {"key": CONTROL_PLANE, "effect": "NoSchedule"}
        cluster.patch("Node", name, {"metadata": {"labels": labels}, "spec": {"taints": [taint]}}, "kubeadm")


def _set_addon_images(node, cluster):
    config = cluster.config
    proxy = f"{config['imageRepository']}/kube-proxy:{config['kubernetesVersion']}"
    for kind, name, image in (
        ("DaemonSet", "kube-proxy", proxy),
        ("Deployment", "coredns", _image(node, "coredns", "")),
    ):
        item = cluster.get(kind, f"kube-system/{name}")
        item["spec"]["template"]["spec"]["containers"][0]["image"] = image
        cluster.update(item, "kubeadm")


def _create_objects(node, cluster, config):
    for item in plain(_ADDONS):
        item["metadata"] = {key: item["metadata"][key] for key in {"name", "namespace", "labels"} & {*item["metadata"]}}
        item.pop("status", None)
        cluster.create(item, "kubeadm")
    cluster.config = config
    kubeconfig = _kubeconfig(cluster.authority, config["controlPlaneEndpoint"])
    cluster.patch("ConfigMap", "kube-system/kube-proxy", {"data": {"kubeconfig.conf": kubeconfig}}, "kubeadm")
    metadata = {"name": "cluster-info", "namespace": "kube-public"}
    info = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"kubeconfig": kubeconfig}}
    cluster.create(info, "kubeadm")
    _set_addon_images(node, cluster)


def _init(node, own, config):
    """With a restored database, the cluster is what that holds."""
    disk, address = node.disk, own["localAPIEndpoint"]["advertiseAddress"]
    authority, restored = disk.read(f"{PKI}/ca.crt"), disk.read(DATABASE)
    cluster = node.world.clusters.setdefault(authority, Cluster(node.world, authority, disk.read(f"{PKI}/ca.key")))
    cluster.etcd_members = []
    cluster.load(restored or "[]")
    if restored:
        cluster.config = config
    else:
        _create_objects(node, cluster, config)
    disk.write(DATABASE, "")
    _write_static_pods(node, config, address)
    _enrol(node, cluster, own["nodeRegistration"], is_master=True)


def _join(node, own):
    token = own["discovery"]["bootstrapToken"]["token"]
    cluster = next((one for one in node.world.clusters.values() if token in one.tokens and one.answers), None)
    if cluster is None:
        raise Exit("error execution phase preflight: couldn't validate the identity of the API Server")
    if "controlPlane" in own:
        address = own["controlPlane"]["localAPIEndpoint"]["advertiseAddress"]
        _write_certificates(node, cluster.config, address)
        _write_static_pods(node, cluster.config, address)
        node.disk.write(DATABASE, "")
    _enrol(node, cluster, own["nodeRegistration"], "controlPlane" in own)


def _join_line(cluster):
    cluster.tokens.append(f"{secrets.token_hex(3)}.{secrets.token_hex(8)}")
    proof = f"--token {cluster.tokens[-1]} --discovery-token-ca-cert-hash {pki.key_hash(cluster.authority)}"
    return f"kubeadm join {cluster.config['controlPlaneEndpoint']} {proof}"


def _upgrade(node, version):
    cluster = node.cluster
    if version:
        cluster.config = cluster.config | {"kubernetesVersion": version}
        _set_addon_images(node, cluster)
    if node.is_master:
        _write_static_pods(node, cluster.config, node.address)


def _renew(node):
    """A certificate keeps its names. One whose authority has no key here is passed over, which is no error."""
    if key := node.disk.read(f"{PKI}/ca.key"):
        names = api_address.names_in(node.disk.read(f"{PKI}/apiserver.crt"))
        node.disk.write(f"{PKI}/apiserver.crt", pki.issue(key, "kube-apiserver", names))


def _user_kubeconfig(node, name):
    key = node.disk.read(f"{PKI}/ca.key")
    texts = {"client-certificate-data": pki.issue(key, name), "client-key-data": key}
    user = {field: base64.b64encode(text.encode()).decode() for field, text in texts.items()}
    return yaml_text.dump({"apiVersion": "v1", "kind": "Config", "users": [{"name": name, "user": user}]})


@program("kubeadm")
def _kubeadm(node, arguments, stdin):
    given, words = options(arguments)
    text = node.disk.read(given["config"]) if "config" in given else ""
    documents = [json.loads(document) for document in text.split("---\n") if document]
    match words:
        case ["init", "phase", "certs", "etcd-ca" | "etcd-server" as part]:
            _write_for_etcd(node, part, *documents)
        case ["init", "phase", "certs", _]:
            _write_certificates(node, documents[1], documents[0]["localAPIEndpoint"]["advertiseAddress"])
        case ["init", "phase", "kubeconfig", "all"]:
            node.disk.write(ADMIN, _kubeconfig(node.disk.read(f"{PKI}/ca.crt"), documents[1]["controlPlaneEndpoint"]))
        case ["init"]:
            _init(node, *documents[:2])
        case ["join"]:
            _join(node, documents[0])
        case ["token", "create"]:
            if node.cluster is None:
                raise Exit("failed to load admin kubeconfig: open /etc/kubernetes/admin.conf: no such file")
            return _join_line(node.cluster)
        case ["version"]:
            return f"v{node.packages['kubeadm']['version'].partition('-')[0]}\n"
        case ["certs", "renew", "all"]:
            _renew(node)
        case ["kubeconfig", "user"]:
            return _user_kubeconfig(node, given["client-name"])
        case ["upgrade", "apply" | "node", *version]:
            _upgrade(node, "".join(version))
        case _:
            not_simulated(f"kubeadm {arguments}")
    node.world.settle()
    return ""
