"""The one definition of every key. The parser, the `init` template and the reference page all follow from it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from provision.config import host_ranges, interfaces, nodes, proxies, schedulers, values, vendors
from provision.config.kubeadm_patches import checked_folder
from provision.config.mistakes import Origin
from provision.config.nodes import NodeEntry
from provision.findings import Finding

_ENTRY = re.compile(r"[^, \t\n]+")


@dataclass(frozen=True)
class Key:
    section: str
    meaning: str
    example: str
    parse: Callable[[str], Any]
    default: str = ""
    collect: Callable[[list[Any]], Any] | None = None
    """Makes the key a list: `parse` reads each entry, and this builds the value from them."""
    entry: re.Pattern[str] = _ENTRY
    most_entries: int = nodes.MAX_NODES
    scope: Literal["cluster", "both", "node"] = "cluster"
    local_file: bool = False
    secret: bool = False


@dataclass(frozen=True)
class Layer:
    """What one file sets, by field name."""

    values: dict[str, Any]
    origins: dict[str, Origin]
    #: The proxy keys that it leaves to the shell, which has none of them either.
    left_open: list[str] = field(default_factory=list)


def _unique(entries: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(entries))


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    host_ip: Annotated[
        str | None,
        Key(
            "Nodes",
            "This machine's address; on a worker, the master's will do. Required when `MASTERS` is not set.",
            "198.51.100.10",
            values.node_address,
        ),
    ] = None
    masters: Annotated[
        tuple[NodeEntry, ...],
        Key(
            "Nodes",
            "The control-plane nodes, as `[name=][user@]host[:port]`: one, or three to outlast the loss of one. With "
            "it, every node is driven over SSH; without it, commands work on the machine they run on.",
            "master-1=198.51.100.10",
            nodes.span,
            collect=nodes.expand,
            entry=host_ranges.ENTRY,
        ),
    ] = ()
    workers: Annotated[
        tuple[NodeEntry, ...],
        Key(
            "Nodes",
            "The other nodes, written like the masters and separated by commas or spaces. Names and addresses "
            "may be ranges, such as `gpu[01-16]`.",
            "npu-01=198.51.100.20,198.51.100.21-28",
            nodes.span,
            collect=nodes.expand,
            entry=host_ranges.ENTRY,
        ),
    ] = ()
    api_endpoint: Annotated[
        str | None,
        Key(
            "Nodes",
            "The site's load balancer in front of the masters' port 6443, as `host[:port]`.",
            "k8s.example.com:6443",
            values.host_and_port,
            default="`API_VIP`, else the running cluster's; several masters then get an HAProxy on each node",
        ),
    ] = None
    api_vip: Annotated[
        str | None,
        Key(
            "Nodes",
            "A free address in the masters' subnet, which keepalived keeps on a healthy master.",
            "198.51.100.9",
            values.node_address,
        ),
    ] = None
    node_ip: Annotated[
        str | None,
        Key(
            "Nodes",
            "The address that the cluster uses for this node, when SSH reaches it by another.",
            "198.51.100.21",
            values.node_address,
            scope="node",
        ),
    ] = None
    node_labels: Annotated[
        dict[str, str],
        Key(
            "Nodes",
            "Your own Kubernetes labels for every node, as `key=value`.",
            "team=vision,example.com/rack=a1",
            values.label,
            collect=dict,
            scope="both",
        ),
    ] = Field(default_factory=dict)
    schedule_on_master: Annotated[
        Literal["auto", "yes", "no"],
        Key(
            "Nodes",
            "Whether ordinary pods run on the master: `yes`, `no`, or `auto` for yes when it has accelerators or is "
            "alone. On an adopted master, `auto` leaves the taint as it is.",
            "auto",
            values.choice("auto", "yes", "no", true="yes", false="no"),
            default="`auto`",
        ),
    ] = "auto"
    ntp_servers: Annotated[
        tuple[str, ...],
        Key(
            "Nodes",
            "The time servers for nodes whose clock nothing keeps right yet. A node with working time sync is left "
            "alone.",
            "198.51.100.1,ntp.example.com",
            values.time_server,
            default="the masters, which follow the public pool if they can reach it",
            collect=_unique,
            most_entries=values.MAX_TIME_SERVERS,
            scope="both",
        ),
    ] = ()

    ssh_user: Annotated[
        str | None,
        Key(
            "SSH",
            "The user to log in as. One other than root goes through sudo.",
            "root",
            values.user,
            default="OpenSSH's own",
            scope="both",
        ),
    ] = None
    ssh_key: Annotated[
        Path | None,
        Key(
            "SSH",
            "The private key's file.",
            "~/.ssh/id_ed25519",
            values.existing_file,
            default="OpenSSH's own",
            scope="both",
            local_file=True,
        ),
    ] = None
    ssh_port: Annotated[
        int | None,
        Key("SSH", "The port of nodes that give none.", "22", values.port, default="OpenSSH's own", scope="both"),
    ] = None
    ssh_jump: Annotated[
        str | None,
        Key(
            "SSH",
            "Jump hosts in order, each `[user@]host[:port]`.",
            "admin@bastion.example.com:2222",
            nodes.jump_host,
            default="OpenSSH's own",
            collect=",".join,
            scope="both",
        ),
    ] = None

    node_python: Annotated[
        str,
        Key(
            "SSH",
            "The Python on the nodes that Ansible uses, 3.7 or later.",
            "/usr/bin/python3.11",
            values.node_path,
            default="`/usr/bin/python3`",
            scope="both",
        ),
    ] = "/usr/bin/python3"

    k8s_version: Annotated[
        str | None,
        Key(
            "Kubernetes",
            f"A release from 1.{values.OLDEST_MINOR} to 1.{values.NEWEST_MINOR}, in full or as a minor such as `1.34`, "
            "which means the newest patch that the sources offer. A cluster that exists keeps its patch.",
            "1.34.3",
            values.kubernetes_version,
            default="the running cluster's, else the bundle's, else 1.23 in local mode and the "
            "[newest that suits](systems.md#kubernetes) in fleet mode",
        ),
    ] = None
    container_runtime: Annotated[
        Literal["docker", "containerd"] | None,
        Key(
            "Kubernetes",
            "`containerd` or `docker`. From 1.24, Docker gets cri-dockerd beside it.",
            "containerd",
            values.choice("docker", "containerd"),
            default="what the node's kubelet uses, else `docker` on 1.23 or where Docker's containerd is before 1.6, "
            "else `containerd`",
            scope="both",
        ),
    ] = None
    cri_dockerd: Annotated[
        Path | None,
        Key(
            "Kubernetes",
            "Your own copy of a release of cri-dockerd, used in place of the pinned download.",
            "cri-dockerd.tgz",
            values.existing_file,
            scope="both",
            local_file=True,
        ),
    ] = None
    selinux: Annotated[
        Literal["permissive", "keep"],
        Key(
            "Kubernetes",
            "`permissive` makes an enforcing SELinux so, with consent, as kubeadm asks. `keep` leaves it to you.",
            "permissive",
            values.choice("permissive", "keep"),
            default="`permissive`",
            scope="both",
        ),
    ] = "permissive"
    harden: Annotated[
        Literal["auto", "yes"],
        Key(
            "Kubernetes",
            "`yes` gives an adopted cluster the protections that one of provision's own always has, such as encrypted "
            "Secrets. With `auto` it only gets a warning for each that it lacks.",
            "yes",
            values.choice("auto", "yes", true="yes"),
            default="`auto`",
        ),
    ] = "auto"
    data_dir: Annotated[
        str | None,
        Key(
            "Kubernetes",
            "The folder on the nodes where a new runtime and kubelet keep their data.",
            "/data",
            values.node_path,
            scope="both",
        ),
    ] = None
    kubeadm_ignore_preflight: Annotated[
        tuple[str, ...],
        Key(
            "Kubernetes",
            "kubeadm checks to ignore. The matching checks of provision become warnings.",
            "NumCPU,Mem",
            values.preflight_check,
            collect=_unique,
            scope="both",
        ),
    ] = ()
    kubeadm_patches: Annotated[
        Path | None,
        Key(
            "Kubernetes",
            "A folder of kubeadm's patches for the control plane's pods, such as `kube-apiserver.yaml`. They apply "
            "when a master is founded, joined, restored or upgraded.",
            "kubeadm-patches",
            checked_folder,
            local_file=True,
        ),
    ] = None

    drain_seconds: Annotated[
        int,
        Key(
            "Kubernetes",
            "How long a drain waits for pods to end and for their disruption budgets.",
            "1800",
            values.number("a number of seconds", 1, 86400),
            default="600",
        ),
    ] = 600

    ip_autodetection_iface: Annotated[
        str | None,
        Key(
            "Pod network",
            "The interface that Calico uses on every node: Go regular expressions, separated by commas. They are not "
            "anchored, so `eth0` also selects `veth0a`.",
            "^enp.*",
            interfaces.interface_regex,
            default="the one with each node's own address",
        ),
    ] = None
    pod_cidr: Annotated[
        str | None,
        Key(
            "Pod network",
            "The pods' addresses, from /8 to /24. Each node takes a /24, so a /16 has room for 256.",
            "192.168.0.0/16",
            values.network(8, 24),
            default="the running cluster's, else the first private range that no node uses",
        ),
    ] = None
    service_cidr: Annotated[
        str | None,
        Key(
            "Pod network",
            "The services' addresses, from /12 to /28, outside `POD_CIDR`.",
            "10.96.0.0/12",
            values.network(12, 28),
            default="the running cluster's, else the first private range that no node uses",
        ),
    ] = None
    calico_mtu: Annotated[
        int | None,
        Key(
            "Pod network",
            "The pods' MTU: the smallest MTU between nodes, less 20 for the tunnel.",
            "1480",
            values.number("an MTU", 576, 65535),
            default="detected",
        ),
    ] = None
    calico_manifest: Annotated[
        Path | None,
        Key(
            "Pod network",
            "Your own copy of Calico's manifest, used in place of the pinned download.",
            "calico.yaml",
            values.existing_file,
            local_file=True,
        ),
    ] = None
    resolv_conf: Annotated[
        str | None,
        Key(
            "Pod network",
            "The resolver file on the nodes that kubelet hands to pods.",
            "/run/systemd/resolve/resolv.conf",
            values.node_path,
            scope="both",
        ),
    ] = None

    accelerator: Annotated[
        Literal["auto", "ascend", "nvidia", "none"],
        Key(
            "Accelerators",
            "`auto` detects it on each node; or `ascend`, `nvidia`, `none`.",
            "auto",
            values.choice("auto", "ascend", "nvidia", "none"),
            default="`auto`",
            scope="both",
        ),
    ] = "auto"
    reserved_devices: Annotated[
        tuple[int, ...],
        Key(
            "Accelerators",
            "The numbers of devices that pods must not get. Only HAMi's plugin can leave devices out; "
            "with any other, a new node joins cordoned instead.",
            "0,1",
            values.number("a device's number", 0, 255),
            collect=_unique,
            scope="both",
        ),
    ] = ()
    volcano: Annotated[
        Literal["auto", "yes", "no"],
        Key(
            "Accelerators",
            "The batch scheduler: `yes`, `no`, or `auto` for yes when the cluster has accelerators. It is "
            "Ascend's build when there are NPUs, and the community's otherwise.",
            "auto",
            values.choice("auto", "yes", "no", true="yes", false="no"),
            default="`auto`",
        ),
    ] = "auto"
    addon_resources: Annotated[
        Literal["vendor", "small"],
        Key(
            "Accelerators",
            "`vendor` keeps the CPU and memory that the add-ons request; `small` lowers that to 0.05 CPUs "
            "and 100 MiB a container. Their limits stay.",
            "small",
            values.choice("vendor", "small"),
            default="`vendor`",
        ),
    ] = "vendor"
    addon_patches: Annotated[
        Path | None,
        Key(
            "Accelerators",
            "A folder of YAML files with your own edits to any add-on, Calico too.",
            "patches",
            values.existing_folder,
            local_file=True,
        ),
    ] = None
    verify_image: Annotated[
        str | None,
        Key(
            "Accelerators",
            "The image of BusyBox that `verify` runs.",
            "registry.example.com/busybox:1.36.1-musl",
            values.image,
            default="`library/busybox:1.36.1-musl`, from the cluster's source of images",
        ),
    ] = None

    ascend_accept_eula: Annotated[
        Literal["yes", "no"],
        Key(
            "Ascend",
            "`yes` accepts Huawei's licence agreement for Ascend Docker Runtime, which NPU nodes need.",
            "no",
            values.choice("yes", "no", true="yes", y="yes", false="no", n="no"),
            default="`no`",
        ),
    ] = "no"
    mindcluster_version: Annotated[
        str | None,
        Key(
            "Ascend",
            "MindCluster's release: 26.0 or 26.1.",
            "26.1",
            vendors.mindcluster_version,
            default="the one that runs, else one that suits Kubernetes and the drivers",
        ),
    ] = None
    ascend_components: Annotated[
        tuple[str, ...],
        Key(
            "Ascend",
            "Further components: `ascend-operator`, `noded`, `npu-exporter`.",
            "noded,npu-exporter",
            values.choice("ascend-operator", "noded", "npu-exporter"),
            collect=_unique,
        ),
    ] = ()
    ascend_packages: Annotated[
        Path | None,
        Key(
            "Ascend",
            "A folder of MindCluster's files under their own names. Any that it lacks is downloaded.",
            "ascend",
            values.existing_folder,
            local_file=True,
        ),
    ] = None
    ascend_driver: Annotated[
        str | None,
        Key(
            "Ascend",
            "The path or URL of the driver's `.run` file, for nodes with no working driver.",
            "https://mirror.example.com/Ascend-hdk-910b-npu-driver_25.5.0_linux-aarch64.run",
            vendors.installer,
            scope="both",
            local_file=True,
        ),
    ] = None
    ascend_firmware: Annotated[
        str | None,
        Key(
            "Ascend",
            "The path or URL of the firmware's `.run` file, installed along with `ASCEND_DRIVER`.",
            "https://mirror.example.com/Ascend-hdk-910b-npu-firmware_7.8.0.5.216.run",
            vendors.installer,
            scope="both",
            local_file=True,
        ),
    ] = None
    ascend_chip: Annotated[
        str | None,
        Key(
            "Ascend",
            "The chip's family, when its PCI id is not known: 310, 310P, 910, 910B (A2), 910_93 (A3) or 950.",
            "910B",
            vendors.chip,
            default="detected",
            scope="both",
        ),
    ] = None
    accelerator_type: Annotated[
        str | None,
        Key(
            "Ascend",
            "The value of the label `accelerator-type`, when the board does not settle it.",
            "module-910b-8",
            vendors.server_type,
            default="detected",
            scope="both",
        ),
    ] = None
    npu_addresses: Annotated[
        tuple[str, ...],
        Key(
            "Ascend",
            "An address for the network port of each of this node's NPUs, in their order. They may be ranges.",
            "203.0.113.11-18/24",
            vendors.port_addresses,
            collect=vendors.distinct_addresses,
            scope="node",
        ),
    ] = ()
    npu_gateways: Annotated[
        tuple[str, ...],
        Key(
            "Ascend",
            "The gateway of all those ports, or one for each.",
            "203.0.113.1",
            values.node_address,
            collect=tuple,
            scope="node",
        ),
    ] = ()

    nvidia_driver: Annotated[
        str | None,
        Key(
            "NVIDIA",
            "The distribution's package of the driver, for nodes with no working driver.",
            "nvidia-driver-580-server",
            vendors.package,
            scope="both",
        ),
    ] = None
    gpu_sharing: Annotated[
        Literal["none", "time-slicing", "hami"],
        Key(
            "NVIDIA",
            "`none` gives a pod whole GPUs. `time-slicing` lets pods take turns, with no limit on memory. `hami` "
            "shares by memory and compute.",
            "none",
            values.choice("none", "time-slicing", "hami"),
            default="`none`",
        ),
    ] = "none"
    gpu_shares: Annotated[
        int,
        Key("NVIDIA", "How many pods may share a GPU.", "10", values.number("a number", 2, 100), default="10"),
    ] = 10
    hami_manifest: Annotated[
        Path | None,
        Key(
            "NVIDIA",
            "The output of `helm template hami … -n kube-system`, used in place of the pinned chart and Helm.",
            "hami.yaml",
            values.existing_file,
            local_file=True,
        ),
    ] = None

    storage: Annotated[
        Literal["none", "local-path", "nfs"],
        Key(
            "Add-ons",
            "The provisioner of volumes, with a default class: `local-path` for the nodes' disks, `nfs`, or `none`.",
            "local-path",
            values.choice("none", "local-path", "nfs"),
            default="`none`",
        ),
    ] = "none"
    storage_path: Annotated[
        str,
        Key(
            "Add-ons",
            "The folder on the nodes where `local-path` makes new volumes.",
            "/data/volumes",
            values.node_path,
            default="`/opt/local-path-provisioner`",
        ),
    ] = "/opt/local-path-provisioner"
    nfs_server: Annotated[
        str | None,
        Key("Add-ons", "The server's name or address. Required with `STORAGE=nfs`.", "nfs.example.com", values.host),
    ] = None
    nfs_share: Annotated[
        str | None,
        Key(
            "Add-ons",
            "The exported folder, in which each volume gets its own. Required with `STORAGE=nfs`.",
            "/export/kubernetes",
            values.nfs_share,
        ),
    ] = None
    extra_schedulers: Annotated[
        tuple[schedulers.Scheduler, ...],
        Key(
            "Add-ons",
            "Further schedulers, each a YAML file with its `name`, `image` and `profile`.",
            "packer.yaml",
            schedulers.read,
            collect=schedulers.distinct,
            most_entries=schedulers.MAX_SCHEDULERS,
            local_file=True,
        ),
    ] = ()
    extra_manifests: Annotated[
        tuple[Path, ...],
        Key(
            "Add-ons",
            "Your own manifests to apply, as files or folders of YAML or JSON.",
            "manifests",
            values.file_or_folder,
            collect=_unique,
            local_file=True,
        ),
    ] = ()

    mirror: Annotated[
        Literal["auto", "official", "cn"],
        Key(
            "Sources",
            "Public sources to use: `official`, `cn`, or `auto` for the first that has everything.",
            "auto",
            values.choice("auto", "official", "cn"),
            default="`auto`",
        ),
    ] = "auto"
    image_registry: Annotated[
        str | None,
        Key(
            "Sources",
            "Your own registry, as `host[:port][/path]`. It holds kubeadm's images flat, such as "
            "`<registry>/kube-apiserver` and `<registry>/coredns`, "
            "and all others under their own paths, such as `<registry>/calico/node`.",
            "registry.example.com:5000/k8s",
            values.image_registry,
        ),
    ] = None
    registry_logins: Annotated[
        dict[str, str],
        Key(
            "Sources",
            "Logins for registries, each `user:password@host[:port]`, in single quotes. In a password write a comma "
            "as `%2C`, a space as `%20` and `%` as `%25`. Every pod on a node can pull with them.",
            "robot:secret@registry.example.com:5000",
            proxies.registry_login,
            collect=dict,
            scope="both",
            secret=True,
        ),
    ] = Field(default_factory=dict, repr=False)
    bundle: Annotated[
        Path | None,
        Key(
            "Sources",
            "A file from `provision bundle create`. Every package, image and download then comes from it.",
            "cluster.bundle",
            values.local_path,
            local_file=True,
        ),
    ] = None
    package_mirror: Annotated[
        str | None,
        Key(
            "Sources",
            "The URL of the folder that holds `deb/` or `rpm/`, laid out like one minor of pkgs.k8s.io. `{minor}` "
            "stands for the minor version. No login.",
            "https://mirror.example.com/kubernetes/v{minor}",
            values.package_mirror,
        ),
    ] = None
    package_key: Annotated[
        str | None,
        Key(
            "Sources",
            "The URL of the key that signs Kubernetes' packages, in place of the source's own. For a source whose "
            "copies of the key have all expired. No login.",
            "https://pkgs.k8s.io/core:/stable:/v1.36/deb/Release.key",
            values.url,
        ),
    ] = None
    file_mirror: Annotated[
        str | None,
        Key(
            "Sources",
            "A URL that serves each download as `<root>/<host>/<path>`. No login.",
            "https://mirror.example.com/files",
            values.url,
        ),
    ] = None
    checksums: Annotated[
        tuple[str, ...],
        Key(
            "Sources",
            "The SHA-256 of each signing key and vendor's file that comes over plain HTTP. Others are refused.",
            "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
            values.sha256,
            collect=_unique,
        ),
    ] = ()
    registry_mirrors: Annotated[
        tuple[str, ...],
        Key(
            "Sources",
            "URLs of Docker Hub mirrors, added to those the node has.",
            "https://hub.example.com",
            values.url,
            collect=_unique,
            scope="both",
        ),
    ] = ()
    insecure_registries: Annotated[
        tuple[str, ...],
        Key(
            "Sources",
            "Registries to use without verified TLS, each `host[:port]`, added to those the node has.",
            "registry.example.com:5000",
            values.registry_host,
            collect=_unique,
            scope="both",
        ),
    ] = ()
    ca_bundle: Annotated[
        Path | None,
        Key(
            "Sources",
            "A PEM file of certificate authorities for the nodes to trust as well. It must hold no private key.",
            "site-ca.pem",
            values.ca_bundle,
            local_file=True,
        ),
    ] = None

    http_proxy: Annotated[
        str | None,
        Key(
            "Proxy",
            "The proxy, as `[http://][user:password@]host[:port]`. Put it in single quotes when it has a password.",
            "http://proxy.example.com:3128",
            proxies.proxy_url,
            default="`http_proxy`",
            scope="both",
            secret=True,
        ),
    ] = Field(default=None, repr=False)
    https_proxy: Annotated[
        str | None,
        Key(
            "Proxy",
            "The proxy for https addresses.",
            "http://proxy.example.com:3128",
            proxies.proxy_url,
            default="`https_proxy`, else `HTTP_PROXY`",
            scope="both",
            secret=True,
        ),
    ] = Field(default=None, repr=False)
    no_proxy: Annotated[
        tuple[str, ...],
        Key(
            "Proxy",
            "Hosts, domains and networks to reach directly. The cluster's own are added for you.",
            ".example.com,203.0.113.0/24",
            proxies.exclusion,
            default="`no_proxy`",
            collect=_unique,
            scope="both",
        ),
    ] = ()

    path: Path
    warnings: tuple[Finding, ...] = ()
    origins: dict[str, Origin] = Field(default_factory=dict, repr=False, exclude=True)
    host_vars: dict[str, Layer] = Field(default_factory=dict, repr=False, exclude=True)
    #: Each key of env.conf or host_vars that names a path on this machine, with that path.
    named_paths: tuple[tuple[str, Path], ...] = Field(default=(), repr=False, exclude=True)
    #: In local mode, the proxy keys that neither the file nor this shell has a word on.
    open_proxy_keys: tuple[str, ...] = Field(default=(), repr=False, exclude=True)
    https_follows_http: bool = Field(default=False, repr=False, exclude=True)

    @property
    def local(self) -> bool:
        return not self.masters

    @property
    def host_vars_names(self) -> tuple[str, ...]:
        return tuple(self.host_vars)

    def where(self, key: str) -> str:
        """Where a key is set, for the fix of a finding: `env.conf (line 5)`."""
        origin = self.origins.get(key.lower(), Origin(self.path.name))
        return f"{origin.file} (line {origin.line})" if origin.line else origin.file

    def for_node(self, name: str) -> "Config":
        """These settings with the node's host_vars laid over them."""
        layer = self.host_vars.get(name.lower())
        return self if layer is None else self.overlaid(layer)

    def with_host_vars(self) -> list["Config"]:
        """Return these settings, and those of each node that has a file in host_vars."""
        return [self, *map(self.for_node, self.host_vars)]

    def for_entry(self, entry: NodeEntry) -> "Config":
        """These settings with the host_vars of a listed node's address, and then those of its name."""
        return self.for_node(entry.host).for_node(entry.name or "")

    def overlaid(self, layer: Layer) -> "Config":
        update = {**layer.values, "node_labels": self.node_labels | layer.values.get("node_labels", {})}
        origins = self.origins | layer.origins
        follows = not layer.values.get("https_proxy", None if self.https_follows_http else self.https_proxy)
        if follows:
            update["https_proxy"] = update.get("http_proxy", self.http_proxy)
            if update["https_proxy"] and "http_proxy" in origins:
                origins["https_proxy"] = origins["http_proxy"]
        return self.model_copy(update={**update, "origins": origins, "https_follows_http": follows})


KEYS = {
    name.upper(): key for name, info in Config.model_fields.items() for key in info.metadata if isinstance(key, Key)
}
