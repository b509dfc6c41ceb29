"""Upstream manifests, for the hub's file server."""

import functools
import shutil
import urllib.request
from pathlib import Path

from lab.cache import CACHE, CHECKOUT, LAB

CALICO = {"1.23": "3.24.5", "1.34": "3.32.1"}
#: Only its images are served. A lab of 1.33 runs them from the manifest of 1.34's Calico.
CALICO_OF_1_33 = "3.30.7"
VOLCANO = {"1.23": "1.7.0", "1.34": "1.15.1"}
MINIMAL_CALICO = LAB / "packaging/minimal-calico.yaml"
NVIDIA_PLUGIN = "NVIDIA/k8s-device-plugin/v0.20.0/deployments/static/nvidia-device-plugin.yml"
DCGM_EXPORTER = "NVIDIA/dcgm-exporter/4.5.3-4.8.2/dcgm-exporter.yaml"
RDMA_PLUGIN = "Mellanox/k8s-rdma-shared-dev-plugin/v1.5.3/deployment/k8s/base/daemonset.yaml"
LOCAL_PATH = "rancher/local-path-provisioner/v0.0.37/deploy/local-path-storage.yaml"
NFS = "kubernetes-csi/csi-driver-nfs/v4.13.4/deploy/v4.13.4"
NFS_FILES = ("rbac-csi-nfs", "csi-nfs-driverinfo", "csi-nfs-controller", "csi-nfs-node", "storageclass")
METRICS_SERVER = "0.9.0"


@functools.cache
def _upstream(path: str, nearby: str) -> Path | None:
    """A file by its path on GitHub, from a copy beside the checkout or from there; None when neither can be had."""
    kept, copy = CACHE / "upstream" / path, CHECKOUT.parent / "shared/upstream" / nearby
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        if copy.exists():
            shutil.copyfile(copy, kept)
        else:
            try:
                with urllib.request.urlopen(f"https://raw.githubusercontent.com/{path}", timeout=20) as answer:
                    kept.write_bytes(answer.read())
            except OSError:
                return None
    return kept


def _calico_path(minor: str, name: str = "calico") -> str:
    return f"projectcalico/calico/v{CALICO[minor]}/manifests/{name}.yaml"


def _volcano_path(minor: str) -> str:
    return f"volcano-sh/volcano/v{VOLCANO[minor]}/installer/volcano-development.yaml"


def calico(minor: str, name: str = "calico") -> Path | None:
    return _upstream(_calico_path(minor, name), f"calico/v{CALICO[minor]}/{name}.yaml")


def volcano(minor: str) -> Path | None:
    return _upstream(_volcano_path(minor), f"volcano/v{VOLCANO[minor]}/volcano-development.yaml")


def nvidia_plugin() -> Path | None:
    return _upstream(NVIDIA_PLUGIN, "nvidia-device-plugin/v0.20.0/nvidia-device-plugin.yml")


def dcgm_exporter() -> Path | None:
    return _upstream(DCGM_EXPORTER, "dcgm-exporter/4.5.3-4.8.2/dcgm-exporter.yaml")


def rdma_plugin() -> Path | None:
    return _upstream(RDMA_PLUGIN, "k8s-rdma-shared-dev-plugin/v1.5.3/daemonset.yaml")


def mindcluster(version: str, folder: str, name: str) -> Path | None:
    """As it is in the vendor's repository, before the release build fills it in."""
    path = f"Ascend/mind-cluster/v{version}/component/{folder}/build/{name}"
    return _upstream(path, f"mindcluster/v{version}/{folder}/{name}")


def hami() -> Path | None:
    """Its chart as Helm renders it. Upstream publishes no such file."""
    rendered = CHECKOUT.parent / "shared/upstream/hami/v2.10.0/rendered-1.34.yaml"
    return rendered if rendered.exists() else None


def storage() -> dict[str, Path | None]:
    nearby = {f"{NFS}/{name}.yaml": f"csi-driver-nfs/v4.13.4/{name}.yaml" for name in NFS_FILES}
    nearby[LOCAL_PATH] = "local-path-provisioner/v0.0.37/local-path-storage.yaml"
    return {path: _upstream(path, copy) for path, copy in nearby.items()}


def metrics_server() -> dict[str, Path | None]:
    folder = f"kubernetes-sigs/metrics-server/v{METRICS_SERVER}/manifests/base"
    names = [f"{name}.yaml" for name in ("apiservice", "rbac", "service", "deployment")]
    return {
        f"{folder}/{name}": _upstream(f"{folder}/{name}", f"metrics-server/v{METRICS_SERVER}/{name}") for name in names
    }


def on_github() -> dict[str, Path]:
    """Those that the product downloads one by one, by their path."""
    found = {NVIDIA_PLUGIN: nvidia_plugin(), DCGM_EXPORTER: dcgm_exporter(), RDMA_PLUGIN: rdma_plugin()}
    found |= storage() | metrics_server()
    for minor in CALICO:
        found |= {_calico_path(minor, name): calico(minor, name) for name in ("calico", "calico-typha")}
        found[_volcano_path(minor)] = volcano(minor)
    return {path: file for path, file in found.items() if file}
