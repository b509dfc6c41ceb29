"""The images that the hub's registry holds."""

import tempfile
from pathlib import Path

from lab import load_image, programs, vendors
from lab.cache import LAB, cached, sh
from lab.disk import disk
from lab.manifests import CALICO, CALICO_OF_1_33, METRICS_SERVER, VOLCANO
from lab.oci import PATH, Registry, filling, layer
from provision import catalogue

IPTABLES = [
    "iptables",
    "conntrack",
    "libxtables12",
    "libmnl0",
    "libnftnl11",
    "libnetfilter-conntrack3",
    "libnfnetlink0",
]
#: The image of `verify`, and the bases of MindCluster's Dockerfiles.
BUSYBOX_AS = ("busybox:lab", "busybox:1.36.1-musl", "ubuntu:22.04", "alpine:latest")
#: The variables of an image that asks both vendors' runtimes for all that they have.
GREEDY = ("NVIDIA_VISIBLE_DEVICES=all", "ASCEND_VISIBLE_DEVICES=0-7", "MOUNT_BY_RUNTIME_FOR_DP=")
LIBC = ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "libresolv.so.2")


def _base() -> bytes:
    """BusyBox and the C library."""
    root = programs.unpacked("base", "bookworm", ["busybox-static", "libc6"])
    files: dict[str, Path | str] = {f"bin/{name}": "busybox" for name in sh(root / "bin/busybox", "--list").split()}
    files["bin/busybox"] = root / "bin/busybox"
    files |= {f"lib/x86_64-linux-gnu/{name}": root / "lib/x86_64-linux-gnu" / name for name in LIBC}
    files |= {path: LAB / "packaging" / Path(path).name for path in ("bin/bash", "etc/passwd", "etc/group")}
    files["lib64/ld-linux-x86-64.so.2"] = "/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"
    with tempfile.TemporaryDirectory() as empty:
        Path(empty).chmod(0o1777)
        return layer(files | {"tmp": Path(empty)})


def _iptables() -> bytes:
    root = programs.unpacked("iptables", "bookworm", IPTABLES)
    commands = [f"{tool}{verb}" for tool in ("iptables", "ip6tables") for verb in ("", "-save", "-restore")]
    links = {f"usr/sbin/{command}": "xtables-nft-multi" for command in commands}
    return layer({"usr/sbin": root / "usr/sbin", "usr/lib": root / "usr/lib", **links})


def _standin(*names: str) -> bytes:
    return layer({"standin": programs.standin(), **dict.fromkeys(names, "/standin")})


def _patient(minor: str, name: str) -> bytes:
    program = programs.kubernetes(minor) / name
    return layer({f"usr/bin/{name}": program, f"usr/local/bin/{name}": LAB / "packaging/patient-leader"})


def _push_kubernetes(registry: Registry, minor: str, base: bytes, iptables: bytes) -> None:
    binaries = programs.kubernetes(minor)
    listed = sh(binaries / "kubeadm", "config", "images", "list", "--kubernetes-version", programs.SERVED[minor])
    for reference in listed.split():
        path, tag = reference.split("/", 1)[1].split(":")
        name = path.rpartition("/")[2]
        names = [f"{repository}:{tag}" for repository in {path, name, f"google_containers/{name}"}]
        if name == "pause":
            registry.push(names, [_standin("pause")], Entrypoint=["/pause"])
        elif name == "etcd":
            # A cluster is founded on a sound etcd, and one that someone else built has kubeadm's own.
            if not catalogue.is_sound_etcd(tag):
                names += [one.replace(tag, catalogue.table("kubernetes")["sound_etcd"]) for one in names]
            files = {"usr/bin/etcd-3.5": programs.etcd(), "usr/local/bin/etcd": LAB / "packaging/etcd"}
            # As in the real images: from 3.6 only etcdutl restores a snapshot.
            tool = programs.etcd().with_name("etcdutl") if tag.startswith("3.6") else programs.etcdctl()
            registry.push(names, [base, layer(files | {f"usr/local/bin/{tool.name}": tool})])
        elif name == "coredns":
            files = {"usr/bin/coredns-1.8": programs.coredns(), "coredns": LAB / "packaging/coredns"}
            registry.push(names, [base, layer(files)], Entrypoint=["/coredns"])
        elif name in ("kube-controller-manager", "kube-scheduler"):
            registry.push(names, [base, _patient(minor, name)])
        elif name == "kube-apiserver":
            files = {f"usr/bin/{name}": binaries / name, f"usr/local/bin/{name}": programs.whole_pages()}
            registry.push(names, [base, layer(files)])
        else:
            registry.push(names, [base, iptables, layer({f"usr/local/bin/{name}": binaries / name})])


def _push_calico(registry: Registry, version: str, base: bytes, iptables: bytes) -> None:
    program = _standin(
        "bin/calico-node", "opt/cni/bin/install", "opt/cni/bin/calico-ipam", "usr/bin/check-status", "kube-controllers"
    )
    for name, command, user in (
        ("cni", "sh", "0"),
        ("node", "calico-node", "0"),
        ("kube-controllers", "/kube-controllers", "999"),
    ):
        names = [f"{prefix}calico/{name}:v{version}" for prefix in ("", "docker.io/", "quay.io/")]
        registry.push(names, [base, iptables, program], Cmd=[command], User=user)
    # This Typha only answers its probes.
    probes = "cd /tmp && touch liveness readiness && exec httpd -f -p 127.0.0.1:9098"
    names = [f"{prefix}calico/typha:v{version}" for prefix in ("", "docker.io/", "quay.io/")]
    registry.push(names, [base], Cmd=["sh", "-c", probes], User="999")


def _push_vendors(registry: Registry, base: bytes) -> None:
    """They share one layer of stand-ins. A Volcano is the real kube-scheduler of the minor that it is chosen for."""
    in_path = ("device-plugin", *vendors.OTHERS, "nvidia-device-plugin", "config-manager", "vGPUmonitor", "scheduler")
    at_root = ("vc-scheduler", "vc-controller-manager", "vc-webhook-manager", "gen-admission-secret.sh")
    program = _standin(*(f"usr/local/bin/{name}" for name in in_path), *at_root, "certgen", "k8s-vgpu/bin/vgpu-init.sh")
    schedulers = {minor: _patient(minor, "kube-scheduler") for minor in programs.RELEASES}
    for version, (builds, _) in vendors.MINDCLUSTER.items():
        of_volcano, of_others = vendors.TAG_ENDINGS[version]
        for name in ("ascend-k8sdeviceplugin", *vendors.OTHERS):
            names = [f"ascendhub/{name}:v{version}{end}" for end in of_others]
            user = "9000" if name == "clusterd" else "0"
            registry.push(names, [base, program], User=user, Env=[PATH, f"STANDIN_RELEASE={version}"])
        plugin = layer({f"plugins/volcano-npu_v{version}.so": "/standin"})
        for build in builds:
            tags = [f"v{build}-v{version}{end}" for end in of_volcano]
            scheduler = schedulers["1.23" if build == "1.9.0" else "1.34"]
            registry.push([f"ascendhub/vc-scheduler:{tag}" for tag in tags], [base, scheduler, program, plugin])
            registry.push([f"ascendhub/vc-controller-manager:{tag}" for tag in tags], [base, program])
    for minor, version in VOLCANO.items():
        for name in at_root[:3]:
            layers = [base, schedulers[minor], program] if name == "vc-scheduler" else [base, program]
            registry.push([f"volcanosh/{name}:v{version}"], layers, Entrypoint=[f"/{name}"])
    cuda = {"Env": [PATH, "NVIDIA_VISIBLE_DEVICES=all"], "Entrypoint": ["nvidia-device-plugin"]}
    registry.push(["nvidia/k8s-device-plugin:v0.20.0", "projecthami/hami:v2.10.0"], [base, program], **cuda)
    dcgm = ["nvidia/k8s/dcgm-exporter:4.5.3-4.8.2-distroless"]
    registry.push(dcgm, [base, _standin("usr/bin/dcgm-exporter")], Env=cuda["Env"], Entrypoint=["dcgm-exporter"])
    registry.push(["liangjw/kube-webhook-certgen:v1.1.1"], [base, program], Entrypoint=["/certgen"])


def _build(out: Path) -> None:
    base, iptables = _base(), _iptables()
    with filling(out) as registry:
        registry.push(["busybox:lab", *(f"library/{name}" for name in BUSYBOX_AS)], [base], Cmd=["sh"])
        registry.push(["greedy:lab"], [base], Cmd=["sh"], Env=[PATH, *GREEDY])
        _push_vendors(registry, base)
        of_the_load_test = catalogue.table("load")["gpu_image"].partition("/")[2]
        registry.push([of_the_load_test], load_image.gpu_layers(), Env=list(load_image.GPU_ENV))
        registry.push(["rancher/local-path-provisioner:v0.0.37"], [base, _standin("usr/bin/local-path-provisioner")])
        rdma_plugin = [base, _standin("bin/k8s-rdma-shared-dp")]
        registry.push(["mellanox/k8s-rdma-shared-dev-plugin:v1.5.3"], rdma_plugin, Cmd=["/bin/k8s-rdma-shared-dp"])
        names = [f"{home}metrics-server:v{METRICS_SERVER}" for home in ("", "metrics-server/", "google_containers/")]
        registry.push(names, [_standin("metrics-server")], Entrypoint=["/metrics-server"], User="65534")
        registry.push(["server:lab"], [(disk() / "root.tar").read_bytes()], Cmd=["/sbin/init"])
        for minor in programs.SERVED:
            _push_kubernetes(registry, minor, base, iptables)
        for version in (*CALICO.values(), CALICO_OF_1_33):
            _push_calico(registry, version, base, iptables)


def images() -> Path:
    """The registry's storage."""
    built = [
        disk(),
        programs.standin(),
        programs.etcd(),
        programs.coredns(),
        *map(programs.kubernetes, programs.SERVED),
    ]
    sources = [LAB / name for name in ("packaging", "oci.py", "load", "load_image.py")]
    return cached("images", [*map(str, built), *sources, Path(__file__)], _build)
