"""Defines every key of env.conf, once. The parser, the `init` template and the reference page follow from it."""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from provision.config import host_ranges, interfaces, nodes, proxies, schedulers, taints, values, vendors
from provision.config.kubeadm_patches import checked_folder
from provision.config.layers import Disagreement, Group, Layer, disagreements
from provision.config.mistakes import Origin
from provision.config.nodes import NodeEntry
from provision.findings import Finding

_ENTRY = re.compile(r"[^, \t\n]+")


@dataclass(frozen=True)
class Key:
    """The definition of one key of env.conf. Its name is that of its field in `Config`, in upper case."""

    #: The heading that it stands under in the template and the reference page.
    section: str
    meaning: str
    example: str
    #: Turns the text of the value, or of one entry of a list, into its type. It raises `Invalid`.
    parse: Callable[[str], object]
    #: The default, in words. The value itself is the field's.
    default: str = ""
    #: Makes the key a list: it builds the value from the entries that `parse` has returned.
    collect: Callable[[list[Any]], object] | None = None
    #: Matches one entry of a list.
    entry: re.Pattern[str] = _ENTRY
    most_entries: int = nodes.MAX_NODES
    #: Where it may be set: only in env.conf, only in group_vars and host_vars, or in all of them.
    scope: Literal["cluster", "both", "node"] = "cluster"
    #: It names a path on this machine. A relative one starts at env.conf's folder, and a backup includes the file.
    local_file: bool = False
    #: Its value is never shown.
    secret: bool = False


def _unique(entries: Iterable[object]) -> tuple[object, ...]:
    """Keep the first of each repeated entry."""
    return tuple(dict.fromkeys(entries))


class Config(BaseModel):
    """The validated settings of env.conf, group_vars and host_vars."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    host_ip: Annotated[
        str | None,
        Key(
            "Nodes",
            "The address of this machine, for local mode. On a worker you may give the master's address instead. It "
            "is required when `MASTERS` is not set.",
            "198.51.100.10",
            values.node_address,
        ),
    ] = None
    masters: Annotated[
        tuple[NodeEntry, ...],
        Key(
            "Nodes",
            "The servers that run the control plane, each written as `[name=][user@]host[:port]`. List one, or three "
            "so that the cluster survives the loss of one. When this is set, provision drives every node over SSH. "
            "When it is not, commands work on the machine that they run on.",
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
            "The other servers of the cluster, written like the masters and separated by commas or spaces. Names and "
            "addresses may be ranges, such as `gpu[01-16]`.",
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
            "The address of a load balancer of your own that forwards to port 6443 of the masters, as `host[:port]`. "
            "Nodes then reach the API server through it.",
            "k8s.example.com:6443",
            values.host_and_port,
            default="`API_VIP`, else the running cluster's. With neither, each node reaches several masters through "
            "its own HAProxy",
        ),
    ] = None
    api_vip: Annotated[
        str | None,
        Key(
            "Nodes",
            "A virtual IP address for the API server. Choose a free one in the masters' subnet. keepalived keeps it "
            "on a healthy master.",
            "198.51.100.9",
            values.node_address,
        ),
    ] = None
    node_ip: Annotated[
        str | None,
        Key(
            "Nodes",
            "The address that the cluster uses for this node. Set it when SSH reaches the node by a different address.",
            "198.51.100.21",
            values.node_address,
            scope="node",
        ),
    ] = None
    node_labels: Annotated[
        dict[str, str],
        Key(
            "Nodes",
            "Kubernetes labels of your own to put on every node, each as `key=value`.",
            "team=vision,example.com/rack=a1",
            values.label,
            collect=dict,
            scope="both",
        ),
    ] = Field(default_factory=dict)
    node_taints: Annotated[
        tuple[str, ...],
        Key(
            "Nodes",
            "Kubernetes taints of your own, each as `key[=value]:Effect`. A node with one takes only the pods that "
            "tolerate it. The effect is `NoSchedule`, `PreferNoSchedule`, or `NoExecute`, which also evicts. "
            "A master gets none.",
            "dedicated=training:NoSchedule",
            taints.taint,
            collect=taints.distinct,
            most_entries=100,
            scope="both",
        ),
    ] = ()
    schedule_on_master: Annotated[
        Literal["auto", "yes", "no"],
        Key(
            "Nodes",
            "Whether ordinary pods may run on a master: `yes`, `no` or `auto`. `auto` allows them when the master "
            "has accelerators or is the only node. On a master that provision did not install, `auto` changes "
            "nothing.",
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
            "The user to log in to the nodes as. A user other than root must be able to use sudo.",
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
            "The file of the private key to log in with.",
            "~/.ssh/id_ed25519",
            values.existing_file,
            default="OpenSSH's own",
            scope="both",
            local_file=True,
        ),
    ] = None
    ssh_port: Annotated[
        int | None,
        Key(
            "SSH",
            "The SSH port of the nodes whose entry in `MASTERS` or `WORKERS` names none.",
            "22",
            values.port,
            default="OpenSSH's own",
            scope="both",
        ),
    ] = None
    ssh_jump: Annotated[
        str | None,
        Key(
            "SSH",
            "The jump hosts through which SSH reaches the nodes, in order, each as `[user@]host[:port]`.",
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
            "The path of the Python that Ansible runs on the nodes. It must be 3.7 or later.",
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
            f"The version of Kubernetes, from 1.{values.OLDEST_MINOR} to 1.{values.NEWEST_MINOR}. Give it in full, or "
            "as a minor such as `1.34`. With a minor, a new cluster gets the newest patch that the sources offer, and "
            "an existing cluster keeps its patch.",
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
            "The program that runs the containers: `containerd` or `docker`. From Kubernetes 1.24, Docker needs the "
            "adapter cri-dockerd, which provision installs too.",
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
            "A release archive of cri-dockerd on this machine, to use instead of downloading one.",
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
            "What to do where SELinux is enforcing. `permissive` asks for your consent and then switches it to "
            "permissive mode, as kubeadm requires. `keep` leaves it to you.",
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
            "Whether to add provision's protections, such as encrypted Secrets, to a cluster that it did not "
            "install. `yes` adds them. `auto` only warns of each one that is missing. A cluster that provision "
            "installed always has them.",
            "yes",
            values.choice("auto", "yes", true="yes"),
            default="`auto`",
        ),
    ] = "auto"
    data_dir: Annotated[
        str | None,
        Key(
            "Kubernetes",
            "The folder on the nodes where the container runtime and kubelet keep their data. It applies only where "
            "they are newly installed.",
            "/data",
            values.node_path,
            scope="both",
        ),
    ] = None
    kubeadm_ignore_preflight: Annotated[
        tuple[str, ...],
        Key(
            "Kubernetes",
            "The names of kubeadm's preflight checks to ignore. provision's own checks for the same things then only "
            "warn.",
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
            "A folder of kubeadm patch files, such as `kube-apiserver.yaml`, that change the control plane's pods. "
            "They take effect when a master is installed, joined, restored or upgraded.",
            "kubeadm-patches",
            checked_folder,
            local_file=True,
        ),
    ] = None

    drain_seconds: Annotated[
        int,
        Key(
            "Kubernetes",
            "How many seconds to wait, while a node is drained, for its pods to end and for their disruption budgets "
            "to allow it.",
            "1800",
            values.number("a number of seconds", 1, 86400),
            default="600",
        ),
    ] = 600

    system_reserved_cpu: Annotated[
        str | None,
        Key(
            "kubelet",
            "How many CPUs kubelet keeps from the pods' requests, for the system and for itself. 0 keeps none.",
            "2",
            values.cpus,
            default="[by the machine's size](nodes.md#reserved-cpu-and-memory)",
            scope="both",
        ),
    ] = None
    system_reserved_memory: Annotated[
        str | None,
        Key(
            "kubelet",
            "How much memory kubelet keeps from the pods, for the system and for itself. 0 keeps none.",
            "16Gi",
            values.memory,
            default="[by the machine's size](nodes.md#reserved-cpu-and-memory)",
            scope="both",
        ),
    ] = None
    cpu_manager_policy: Annotated[
        Literal["none", "static"] | None,
        Key(
            "kubelet",
            "With `static`, a Guaranteed pod that asks for whole CPUs gets them to itself. With `none`, all pods share "
            "the CPUs. A change drains the node. A node with NPUs cannot have `static`.",
            "static",
            values.choice("none", "static"),
            default="kubelet's own setting, which is `none` unless you have changed it",
            scope="both",
        ),
    ] = None
    topology_manager_policy: Annotated[
        Literal["none", "best-effort", "restricted", "single-numa-node"] | None,
        Key(
            "kubelet",
            "How kubelet keeps a pod's CPUs and devices on the same NUMA nodes: `none`, `best-effort`, `restricted` or "
            "`single-numa-node`. The last two refuse a pod that cannot be placed so. A change drains the node.",
            "best-effort",
            values.choice("none", "best-effort", "restricted", "single-numa-node"),
            default="kubelet's own setting, which is `none` unless you have changed it",
            scope="both",
        ),
    ] = None

    ip_autodetection_iface: Annotated[
        str | None,
        Key(
            "Pod network",
            "The network interface that Calico uses on every node, as Go regular expressions separated by commas. An "
            "expression may match any part of a name, so `eth0` also selects `veth0a`.",
            "^enp.*",
            interfaces.interface_regex,
            default="the one with each node's own address",
        ),
    ] = None
    pod_cidr: Annotated[
        str | None,
        Key(
            "Pod network",
            "The range that pods get their addresses from, between /8 and /24 in size. Each node takes a /24 of it, "
            "so a /16 has room for 256 nodes.",
            "192.168.0.0/16",
            values.network(8, 24),
            default="the running cluster's, else the first private range that no node uses",
        ),
    ] = None
    service_cidr: Annotated[
        str | None,
        Key(
            "Pod network",
            "The range that Services get their addresses from, between /12 and /28 in size. It must not overlap "
            "`POD_CIDR`.",
            "10.96.0.0/12",
            values.network(12, 28),
            default="the running cluster's, else the first private range that no node uses",
        ),
    ] = None
    calico_mtu: Annotated[
        int | None,
        Key(
            "Pod network",
            "The MTU of the pods' interfaces. It should be the smallest MTU on the path between any two nodes, minus "
            "20 bytes for Calico's tunnel.",
            "1480",
            values.number("an MTU", 576, 65535),
            default="detected",
        ),
    ] = None
    calico_manifest: Annotated[
        Path | None,
        Key(
            "Pod network",
            "A copy of Calico's manifest on this machine, to use instead of downloading it.",
            "calico.yaml",
            values.existing_file,
            local_file=True,
        ),
    ] = None
    calico_typha: Annotated[
        Literal["auto", "yes", "no"],
        Key(
            "Pod network",
            "Whether to add Calico's Typha, which spares the API server: `yes`, `no`, or `auto` for more than 50 "
            "nodes. Once it runs, it stays. See [large clusters](pod-network.md).",
            "auto",
            values.choice("auto", "yes", "no", true="yes", false="no"),
            default="`auto`",
        ),
    ] = "auto"
    calico_reflectors: Annotated[
        Literal["auto", "yes", "no"],
        Key(
            "Pod network",
            "Whether to replace Calico's full mesh by route reflectors: `yes`, `no`, or `auto` for more than 100 "
            "nodes. Once a cluster has them, they stay.",
            "auto",
            values.choice("auto", "yes", "no", true="yes", false="no"),
            default="`auto`",
        ),
    ] = "auto"
    resolv_conf: Annotated[
        str | None,
        Key(
            "Pod network",
            "The file on the nodes from which kubelet takes the DNS settings that it gives to pods.",
            "/run/systemd/resolve/resolv.conf",
            values.node_path,
            scope="both",
        ),
    ] = None

    accelerator: Annotated[
        str,
        Key(
            "Accelerators",
            "The maker of the nodes' accelerators: `ascend`, `nvidia`, or `none` to ignore any that are there. "
            "`auto` detects it on each node.",
            "auto",
            vendors.accelerator,
            default="`auto`",
            scope="both",
        ),
    ] = "auto"
    reserved_devices: Annotated[
        tuple[int, ...],
        Key(
            "Accelerators",
            "The numbers of the accelerators that pods must not get. Only HAMi's device plugin can leave devices "
            "out. With any other plugin, a new node joins cordoned instead, so that no pod is scheduled on it.",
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
            "Whether to install the batch scheduler Volcano: `yes`, `no` or `auto`. `auto` installs it when the "
            "cluster has accelerators. A cluster with NPUs gets Ascend's build, and any other gets the community's.",
            "auto",
            values.choice("auto", "yes", "no", true="yes", false="no"),
            default="`auto`",
        ),
    ] = "auto"
    addon_resources: Annotated[
        Literal["vendor", "small"],
        Key(
            "Accelerators",
            "How much CPU and memory the add-ons request. `vendor` keeps what their makers chose. `small` lowers it "
            "to 0.05 CPUs and 100 MiB for each container. Their limits do not change.",
            "small",
            values.choice("vendor", "small"),
            default="`vendor`",
        ),
    ] = "vendor"
    addon_patches: Annotated[
        Path | None,
        Key(
            "Accelerators",
            "A folder of YAML files with your own changes to the objects of any add-on, including Calico.",
            "patches",
            values.existing_folder,
            local_file=True,
        ),
    ] = None
    verify_image: Annotated[
        str | None,
        Key(
            "Accelerators",
            "The BusyBox image that `provision verify` runs in its test pods.",
            "registry.example.com/busybox:1.36.1-musl",
            values.image,
            default="`library/busybox:1.36.1-musl`, from the cluster's source of images",
        ),
    ] = None

    rdma: Annotated[
        Literal["auto", "yes", "no"],
        Key(
            "Training",
            "Whether to offer the nodes' InfiniBand and RoCE ports to pods: `yes`, `no` or `auto`. `auto` does so on "
            "each node that has such a port with a link, other than a slow one that only manages the node, and never "
            "makes a run fail. See [the fabric](fabric.md).",
            "auto",
            values.choice("auto", "yes", "no", true="yes", false="no"),
            default="`auto`",
            scope="both",
        ),
    ] = "auto"
    monitoring: Annotated[
        Literal["yes", "no"],
        Key(
            "Training",
            "Whether to install metrics-server, and the exporters of the GPUs' and NPUs' metrics for Prometheus.",
            "yes",
            values.choice("yes", "no", true="yes", false="no"),
            default="`no`",
        ),
    ] = "no"
    load_gpu_image: Annotated[
        str | None,
        Key(
            "Training",
            "The image with CUDA and nccl-tests that `provision verify --load` runs on GPUs.",
            "registry.example.com/nccl-tests:12.9",
            values.image,
            default="CoreWeave's `nccl-tests`, from the cluster's source of images",
        ),
    ] = None
    load_npu_image: Annotated[
        str | None,
        Key(
            "Training",
            "An image of yours with CANN and `torch_npu`, such as MindIE's, that `provision verify --load` runs on "
            "NPUs. Without it they are not tested.",
            "registry.example.com/mindie:2.1",
            values.image,
        ),
    ] = None
    load_rdma_image: Annotated[
        str | None,
        Key(
            "Training",
            "The image with bash and perftest that `provision verify --load` runs on RDMA ports.",
            "registry.example.com/perftest:4.5",
            values.image,
            default="CoreWeave's `nccl-tests`, from the cluster's source of images",
        ),
    ] = None

    ascend_accept_eula: Annotated[
        Literal["yes", "no"],
        Key(
            "Ascend",
            "Write `yes` to accept Huawei's licence agreement for Ascend Docker Runtime. Nodes with NPUs need that "
            "runtime.",
            "no",
            values.choice("yes", "no", true="yes", y="yes", false="no", n="no"),
            default="`no`",
        ),
    ] = "no"
    mindcluster_version: Annotated[
        str | None,
        Key(
            "Ascend",
            "The release of MindCluster, Huawei's set of Kubernetes add-ons for NPUs: 26.0 or 26.1.",
            "26.1",
            vendors.mindcluster_version,
            default="the one that runs, else one that suits Kubernetes and the drivers",
        ),
    ] = None
    ascend_components: Annotated[
        tuple[str, ...],
        Key(
            "Ascend",
            "The optional components of MindCluster to install as well: any of `ascend-operator`, `noded` and "
            "`npu-exporter`.",
            "noded,npu-exporter",
            values.choice("ascend-operator", "noded", "npu-exporter"),
            collect=_unique,
        ),
    ] = ()
    ascend_packages: Annotated[
        Path | None,
        Key(
            "Ascend",
            "A folder on this machine with MindCluster's release files, under their original names. Any file that is "
            "missing there is downloaded.",
            "ascend",
            values.existing_folder,
            local_file=True,
        ),
    ] = None
    ascend_driver: Annotated[
        str | None,
        Key(
            "Ascend",
            "The path or URL of the NPU driver's `.run` file. `apply` installs it on nodes that have no driver, and "
            "`upgrade drivers` on those that have another.",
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
            "The path or URL of the NPU firmware's `.run` file. It is installed only along with `ASCEND_DRIVER`.",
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
            "The family of the NPUs: 310, 310P, 910, 910B (A2), 910_93 (A3) or 950. Set it when provision does not "
            "know their PCI id.",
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
            "The value of the node label `accelerator-type`, which tells Volcano the kind of server. Set it when "
            "provision cannot tell that from the board.",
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
            "The IP addresses for the network ports of this node's NPUs, one for each NPU and in their order. An "
            "entry may be a range.",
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
            "The gateways of the ports in `NPU_ADDRESSES`. Give one for all of them, or one for each.",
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
            "The name of your distribution's package of the GPU driver, or `NAME=VERSION`. `apply` installs it on "
            "nodes that have no driver, and `upgrade drivers` on those that have another.",
            "nvidia-driver-580-server",
            vendors.package,
            scope="both",
        ),
    ] = None
    gpu_sharing: Annotated[
        Literal["none", "time-slicing", "hami"],
        Key(
            "NVIDIA",
            "How pods share a GPU. With `none`, each pod gets whole GPUs. With `time-slicing`, pods take turns, and "
            "nothing limits their use of its memory. With `hami`, each pod gets a set amount of memory and compute.",
            "none",
            values.choice("none", "time-slicing", "hami"),
            default="`none`",
            scope="both",
        ),
    ] = "none"
    gpu_shares: Annotated[
        int,
        Key(
            "NVIDIA",
            "How many pods may share one GPU when `GPU_SHARING` allows it.",
            "10",
            values.number("a number", 2, 100),
            default="10",
            scope="both",
        ),
    ] = 10
    mig_profiles: Annotated[
        tuple[str, ...],
        Key(
            "NVIDIA",
            "The MIG instances to divide each GPU into, each as `[GPUS:]PROFILE[*COUNT]`. With `0-3:` in front, an "
            "entry is only for those GPUs. A GPU that no entry is for stays whole.",
            "3g.40gb,1g.10gb*4",
            vendors.mig_entry,
            collect=tuple,
            most_entries=128,
            scope="both",
        ),
    ] = ()
    hami_manifest: Annotated[
        Path | None,
        Key(
            "NVIDIA",
            "A file with the output of `helm template hami … -n kube-system`. provision then needs neither HAMi's "
            "chart nor Helm.",
            "hami.yaml",
            values.existing_file,
            local_file=True,
        ),
    ] = None

    storage: Annotated[
        Literal["none", "local-path", "nfs"],
        Key(
            "Add-ons",
            "Where persistent volumes come from: `local-path` for the nodes' own disks, `nfs` for an NFS server, or "
            "`none`. provision installs that provisioner and a default StorageClass for it.",
            "local-path",
            values.choice("none", "local-path", "nfs"),
            default="`none`",
        ),
    ] = "none"
    storage_path: Annotated[
        str,
        Key(
            "Add-ons",
            "The folder on the nodes in which `STORAGE=local-path` makes new volumes.",
            "/data/volumes",
            values.node_path,
            default="`/opt/local-path-provisioner`",
        ),
    ] = "/opt/local-path-provisioner"
    nfs_server: Annotated[
        str | None,
        Key(
            "Add-ons",
            "The name or address of the NFS server. It is required with `STORAGE=nfs`.",
            "nfs.example.com",
            values.host,
        ),
    ] = None
    nfs_share: Annotated[
        str | None,
        Key(
            "Add-ons",
            "The folder that the NFS server exports. Each volume gets a folder inside it. It is required with "
            "`STORAGE=nfs`.",
            "/export/kubernetes",
            values.nfs_share,
        ),
    ] = None
    extra_schedulers: Annotated[
        tuple[schedulers.Scheduler, ...],
        Key(
            "Add-ons",
            "Schedulers to run beside the default one. Each is a YAML file on this machine with the scheduler's "
            "`name`, `image` and `profile`.",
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
            "Kubernetes manifests of your own to apply to the cluster, as YAML or JSON files, or folders of them.",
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
            "Which public servers to get packages, images and files from: `official`, `cn` for the mirrors in China, "
            "or `auto` for the first of these that has everything.",
            "auto",
            values.choice("auto", "official", "cn"),
            default="`auto`",
        ),
    ] = "auto"
    image_registry: Annotated[
        str | None,
        Key(
            "Sources",
            "A registry of your own to pull all images from, as `host[:port][/path]`. It must hold kubeadm's images "
            "directly under that path, such as `<registry>/kube-apiserver` and `<registry>/coredns`. All other "
            "images keep their own paths, such as `<registry>/calico/node`.",
            "registry.example.com:5000/k8s",
            values.image_registry,
        ),
    ] = None
    registry_logins: Annotated[
        dict[str, str],
        Key(
            "Sources",
            "The logins for registries that need one, each as `user:password@host[:port]`. Put the value in single "
            "quotes. In a password, write a comma as `%2C`, a space as `%20` and `%` as `%25`. Every pod on a node "
            "can pull with these logins.",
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
            "A file made by `provision bundle create`, for a site with no internet. Every package, image and "
            "download then comes from it.",
            "cluster.bundle",
            values.local_path,
            local_file=True,
        ),
    ] = None
    package_mirror: Annotated[
        str | None,
        Key(
            "Sources",
            "The URL of your own mirror of Kubernetes' packages. It names the folder that holds `deb/` or `rpm/`, "
            "laid out like one minor version on pkgs.k8s.io. `{minor}` in it stands for the minor version. It must "
            "need no login.",
            "https://mirror.example.com/kubernetes/v{minor}",
            values.package_mirror,
        ),
    ] = None
    package_key: Annotated[
        str | None,
        Key(
            "Sources",
            "The URL of the key that signs Kubernetes' packages. Set it when every copy of the key at the package "
            "source has expired. It must need no login.",
            "https://pkgs.k8s.io/core:/stable:/v1.36/deb/Release.key",
            values.url,
        ),
    ] = None
    file_mirror: Annotated[
        str | None,
        Key(
            "Sources",
            "The URL of your own mirror of manifests and other downloads. It must serve each file as "
            "`<root>/<host>/<path>`, and need no login.",
            "https://mirror.example.com/files",
            values.url,
        ),
    ] = None
    checksums: Annotated[
        tuple[str, ...],
        Key(
            "Sources",
            "The SHA-256 checksums of the signing keys and vendors' files that come over plain HTTP. Such a file is "
            "refused unless its checksum is listed here.",
            "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
            values.sha256,
            collect=_unique,
        ),
    ] = ()
    registry_mirrors: Annotated[
        tuple[str, ...],
        Key(
            "Sources",
            "Mirrors of registries, each as `[registry=]URL`. A URL alone mirrors Docker Hub, which is all that Docker "
            "can mirror. A node adds one to those that its runtime has, once it has reached it.",
            "https://hub.example.com,nvcr.io=https://nvcr.example.com",
            values.mirror,
            collect=_unique,
            scope="both",
        ),
    ] = ()
    insecure_registries: Annotated[
        tuple[str, ...],
        Key(
            "Sources",
            "The registries that may be used without verified TLS, each as `host[:port]`. They are added to any that "
            "the node's runtime already has.",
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
            "A PEM file of your site's certificate authorities, which the nodes then trust as well as their usual "
            "ones. It must hold no private key.",
            "site-ca.pem",
            values.ca_bundle,
            local_file=True,
        ),
    ] = None

    http_proxy: Annotated[
        str | None,
        Key(
            "Proxy",
            "The proxy through which the nodes reach the internet, as `[http://][user:password@]host[:port]`. Put it "
            "in single quotes when it has a password.",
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
            "The proxy for https addresses, if it differs from `HTTP_PROXY`.",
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
            "The hosts, domains and networks to reach without the proxy. provision adds the cluster's own.",
            ".example.com,203.0.113.0/24",
            proxies.exclusion,
            default="`no_proxy`",
            collect=_unique,
            scope="both",
        ),
    ] = ()

    # The remaining fields are no keys.
    #: The path of env.conf.
    path: Path
    warnings: tuple[Finding, ...] = ()
    #: Where each field was set.
    origins: dict[str, Origin] = Field(default_factory=dict, repr=False, exclude=True)
    #: By the file's name, in lower case and without its suffix.
    host_vars: dict[str, Layer] = Field(default_factory=dict, repr=False, exclude=True)
    groups: dict[str, Group] = Field(default_factory=dict, repr=False, exclude=True)
    #: In one node's settings: those of its names and addresses that a group or host_vars uses.
    known_as: tuple[str, ...] = Field(default=(), repr=False, exclude=True)
    #: Each key, of whichever file, that names a path on this machine, with that path.
    named_paths: tuple[tuple[str, Path], ...] = Field(default=(), repr=False, exclude=True)
    #: In local mode, the proxy keys that neither the file nor this shell sets.
    open_proxy_keys: tuple[str, ...] = Field(default=(), repr=False, exclude=True)
    #: No file sets HTTPS_PROXY, so `https_proxy` is a copy of `http_proxy`.
    https_follows_http: bool = Field(default=False, repr=False, exclude=True)

    @property
    def local(self) -> bool:
        """Whether commands work on this machine alone, and not over SSH."""
        return not self.masters

    @property
    def mirrors_by_registry(self) -> dict[str, list[str]]:
        """The URLs in REGISTRY_MIRRORS, by the registry that they mirror."""
        mirrors: dict[str, list[str]] = {}
        for registry, url in map(values.split_mirror, self.registry_mirrors):
            mirrors.setdefault(registry, []).append(url)
        return mirrors

    @functools.cached_property
    def own_gpu_sharing(self) -> frozenset[str]:
        """Every value that a group or host_vars gives GPU_SHARING."""
        layers = [*self.host_vars.values(), *(group.layer for group in self.groups.values())]
        return frozenset(layer.values["gpu_sharing"] for layer in layers if "gpu_sharing" in layer.values)

    @property
    def host_vars_names(self) -> tuple[str, ...]:
        return tuple(self.host_vars)

    def where(self, key: str) -> str:
        """Say where a key is set, for the fix of a finding: `env.conf (line 5)`."""
        origin = self.origins.get(key.lower(), Origin(self.path.name))
        return f"{origin.file} (line {origin.line})" if origin.line else origin.file

    def for_node(self, name: str) -> "Config":
        """Return these settings with those of the node's groups laid over them, and its host_vars over all.

        A node has several names and addresses, which are learned one by one. So this may be called for each in turn.
        """
        name = name.lower()
        if not (name in self.host_vars or any(name in group.hosts for group in self.groups.values())):
            return self
        config = self.model_copy(update={"known_as": (*(known for known in self.known_as if known != name), name)})
        for layer in [*(group.layer for group in config.own_groups), *config.own_host_vars]:
            config = config.overlaid(layer)
        return config

    def for_entry(self, entry: NodeEntry) -> "Config":
        """Return the settings of a listed node. The host_vars of its name come after those of its address."""
        return self.for_node(entry.host).for_node(entry.name or "")

    def by_node(self) -> dict[str, "Config"]:
        """Return the settings of each node that a group or host_vars names, by a name or address that they use."""
        listed = [config for entry in self.masters + self.workers if (config := self.for_entry(entry)) is not self]
        named = {*self.host_vars, *(host for group in self.groups.values() for host in group.hosts)}
        others = sorted(named.difference(*(config.known_as for config in listed)))
        return {config.known_as[-1]: config for config in [*listed, *map(self.for_node, others)]}

    def variants(self) -> list["Config"]:
        """Return these settings, and those of each node that has some of its own."""
        return [self, *self.by_node().values()]

    @property
    def own_groups(self) -> list[Group]:
        return [group for group in self.groups.values() if not group.hosts.isdisjoint(self.known_as)]

    @property
    def own_host_vars(self) -> list[Layer]:
        return [self.host_vars[name] for name in self.known_as if name in self.host_vars]

    def disagreements(self) -> list[Disagreement]:
        """Return what this node's groups disagree about."""
        return list(disagreements(self.own_groups, self.own_host_vars))

    def overlaid(self, layer: Layer) -> "Config":
        """Return these settings with a layer over them. Labels and taints are merged, and the rest is replaced."""
        merged_taints = taints.by_identity([*self.node_taints, *layer.values.get("node_taints", ())])
        update = {
            **layer.values,
            "node_labels": self.node_labels | layer.values.get("node_labels", {}),
            "node_taints": tuple(merged_taints.values()),
        }
        origins = self.origins | layer.origins
        # An HTTPS_PROXY that no file sets follows HTTP_PROXY, also when this layer changes that.
        explicit_https_proxy = None if self.https_follows_http else self.https_proxy
        follows = not layer.values.get("https_proxy", explicit_https_proxy)
        if follows:
            update["https_proxy"] = update.get("http_proxy", self.http_proxy)
            if update["https_proxy"] and "http_proxy" in origins:
                origins["https_proxy"] = origins["http_proxy"]
        return self.model_copy(update={**update, "origins": origins, "https_follows_http": follows})


#: Every key by its name, in the order of the reference page.
KEYS = {
    name.upper(): key for name, info in Config.model_fields.items() for key in info.metadata if isinstance(key, Key)
}
