"""Tells whether a node is a member of a cluster, from the files that kubeadm has left on it.

It reads only the disk, so it works while the API server is down.
"""

from __future__ import annotations

import glob
import hashlib
import os

from ..core import files
from ..core.change import Data
from ..core.typed import NotRequired, TypedDict
from . import certificates, kubeconfigs, leftovers, static_pods
from .kubeconfigs import ADMIN, KUBELET
from .static_pods import StaticPod

MANIFESTS = "/etc/kubernetes/manifests"
COMPONENTS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
_KUBELET_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"
_NODE_USER = "system:node:"


class State(TypedDict):
    #: kubelet has its kubeconfig, and no kubeadm run of ours is unfinished.
    joined: bool
    #: The SHA-256 of admin.conf as the controller would keep it. Empty without that file.
    admin: str
    #: The name under which kubelet is registered.
    name: str
    #: The fingerprint of the authority in each of "ca.crt", "kubelet.conf" and "admin.conf" that has one.
    authorities: dict[str, str]
    #: By the names in `COMPONENTS`.
    static_pods: dict[str, StaticPod]
    etcd_data: bool
    #: The authority's private key is on this node.
    signing_key: bool
    leftovers: NotRequired[leftovers.State]
    #: "init", "join" or "restore", while a kubeadm run of ours has not ended well.
    unfinished: str


def fingerprint(pem: str | None) -> str:
    """Return a short digest that identifies a certificate. It is empty when the text holds none."""
    encoded = certificates.der(pem)
    return hashlib.sha256(encoded).hexdigest()[:16] if encoded else ""


def _authority(kubeconfig: str | None) -> str:
    return fingerprint(kubeconfigs.embedded(kubeconfig, "certificate-authority"))


def node_name() -> str:
    """Read the Node's name from kubelet's client certificate. It is empty when there is none, or it is damaged."""
    certificate = certificates.decode(files.read(_KUBELET_CERTIFICATE))
    user = certificate.subject if certificate else ""
    return user[len(_NODE_USER) :] if user.startswith(_NODE_USER) else ""


def _unfinished(record: Data, authorities: dict[str, str], has_pods: bool) -> str:
    """Name the kubeadm run that we began here and did not finish.

    A control plane under an authority that we did not make is someone else's, whatever we once began.
    """
    present = authorities["ca.crt"]
    is_foreign = has_pods and record.get("authority", present) != present
    return "" if is_foreign else str(record.get("unfinished", ""))


def remains(state: State) -> str:
    """Describe what is left of a control plane, for a message."""
    paths = [f"{MANIFESTS}/{name}.yaml" for name in state["static_pods"]]
    if state["etcd_data"]:
        paths.append(f"{leftovers.ETCD}/member")
    if state["admin"]:
        paths.append(ADMIN)
    return f"part of a control plane ({', '.join(paths)})"


def observe() -> State:
    kubelet, admin = files.read(KUBELET), files.read(ADMIN)
    manifests = {name: files.read(f"{MANIFESTS}/{name}.yaml") for name in COMPONENTS}
    authorities = {
        "ca.crt": fingerprint(files.read("/etc/kubernetes/pki/ca.crt")),
        "kubelet.conf": _authority(kubelet),
        "admin.conf": _authority(admin),
    }
    pods = {name: static_pods.summary(text) for name, text in manifests.items() if text}
    unfinished = _unfinished(files.load_record("kubeadm"), authorities, bool(pods))
    return {
        "joined": kubelet is not None and not unfinished,
        "admin": hashlib.sha256(kubeconfigs.portable(admin).encode(errors="replace")).hexdigest() if admin else "",
        "name": node_name() if kubelet else "",
        "authorities": {name: digest for name, digest in authorities.items() if digest},
        "static_pods": pods,
        "etcd_data": bool(glob.glob("/var/lib/etcd/member")),
        "signing_key": os.path.exists("/etc/kubernetes/pki/ca.key"),
        "leftovers": leftovers.observe(),
        "unfinished": unfinished,
    }
