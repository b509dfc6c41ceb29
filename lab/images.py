"""The images that the hub's registry holds."""

import tempfile
from pathlib import Path

from lab import programs
from lab.cache import LAB, cached, sh
from lab.disk import disk
from lab.manifests import CALICO
from lab.oci import Registry, filling, layer

IPTABLES = [
    "iptables",
    "conntrack",
    "libxtables12",
    "libmnl0",
    "libnftnl11",
    "libnetfilter-conntrack3",
    "libnfnetlink0",
]
LIBC = ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "libresolv.so.2")


def _base() -> bytes:
    """BusyBox and the C library."""
    root = programs.unpacked("base", "bookworm", ["busybox-static", "libc6"])
    files: dict[str, Path | str] = {f"bin/{name}": "busybox" for name in sh(root / "bin/busybox", "--list").split()}
    files["bin/busybox"] = root / "bin/busybox"
    files |= {f"lib/x86_64-linux-gnu/{name}": root / "lib/x86_64-linux-gnu" / name for name in LIBC}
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


def _push_kubernetes(registry: Registry, minor: str, base: bytes, iptables: bytes) -> None:
    binaries = programs.kubernetes(minor)
    listed = sh(binaries / "kubeadm", "config", "images", "list", "--kubernetes-version", programs.RELEASES[minor])
    for reference in listed.split():
        path, tag = reference.split("/", 1)[1].split(":")
        name = path.rpartition("/")[2]
        names = [f"{repository}:{tag}" for repository in {path, name, f"google_containers/{name}"}]
        if name == "pause":
            registry.push(names, [_standin("pause")], Entrypoint=["/pause"])
        elif name == "etcd":
            files = {"usr/bin/etcd-3.5": programs.etcd(), "usr/local/bin/etcd": LAB / "packaging/etcd"}
            registry.push(names, [base, layer(files)])
        elif name == "coredns":
            files = {"usr/bin/coredns-1.8": programs.coredns(), "coredns": LAB / "packaging/coredns"}
            registry.push(names, [base, layer(files)], Entrypoint=["/coredns"])
        elif name in ("kube-controller-manager", "kube-scheduler"):
            files = {f"usr/bin/{name}": binaries / name, f"usr/local/bin/{name}": LAB / "packaging/patient-leader"}
            registry.push(names, [base, layer(files)])
        else:
            program = layer({f"usr/local/bin/{name}": binaries / name})
            registry.push(names, [base, iptables, program] if name == "kube-proxy" else [base, program])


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


def _build(out: Path) -> None:
    base, iptables = _base(), _iptables()
    with filling(out) as registry:
        registry.push(["busybox:lab", "library/busybox:lab"], [base], Cmd=["sh"])
        registry.push(["server:lab"], [(disk() / "root.tar").read_bytes()], Cmd=["/sbin/init"])
        for minor in programs.RELEASES:
            _push_kubernetes(registry, minor, base, iptables)
        for version in CALICO.values():
            _push_calico(registry, version, base, iptables)


def images() -> Path:
    """The registry's storage."""
    built = [
        disk(),
        programs.standin(),
        programs.etcd(),
        programs.coredns(),
        *map(programs.kubernetes, programs.RELEASES),
    ]
    return cached("images", [*map(str, built), LAB / "packaging", LAB / "oci.py", Path(__file__)], _build)
