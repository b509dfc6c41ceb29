"""What kubeadm has left on a node, read from disk so that it works with the API server down."""

from __future__ import annotations

import base64
import glob
import hashlib
import os
import re

from ..core import files
from ..core.change import Data
from . import kubeconfigs, leftovers, static_pods
from .kubeconfigs import ADMIN, KUBELET

MANIFESTS = "/etc/kubernetes/manifests"
COMPONENTS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")


def der(pem: str | None) -> bytes:
    found = re.search(r"BEGIN CERTIFICATE-+([\w\s+/=]+)-+END", pem or "")
    try:
        return base64.b64decode(found.group(1)) if found else b""
    except ValueError:
        return b""


def fingerprint(pem: str | None) -> str:
    return hashlib.sha256(der(pem)).hexdigest()[:16] if der(pem) else ""


def _authority(kubeconfig: str | None) -> str:
    return fingerprint(kubeconfigs.embedded(kubeconfig, "certificate-authority"))


def node_name() -> str:
    """The name in kubelet's own certificate, where a length byte comes before `system:node:<name>`."""
    certificate = der(files.read("/var/lib/kubelet/pki/kubelet-client-current.pem"))
    start = certificate.find(b"system:node:")
    return certificate[start + 12 : start + certificate[start - 1]].decode() if start > 0 else ""


def _unfinished(note: Data, authorities: dict[str, str], has_pods: bool) -> str:
    """A control plane under an authority that we did not make is someone else's, whatever we once began here."""
    theirs = has_pods and note.get("authority", authorities["ca.crt"]) != authorities["ca.crt"]
    return "" if theirs else str(note.get("unfinished", ""))


def remains(state: Data) -> str:
    """Names what is left of a control plane."""
    paths = [f"{MANIFESTS}/{name}.yaml" for name in state["static_pods"]]
    paths += [f"{leftovers.ETCD}/member"] * state["etcd_data"] + [ADMIN] * bool(state["admin"])
    return f"part of a control plane ({', '.join(paths)})"


def observe() -> Data:
    kubelet, admin = files.read(KUBELET), files.read(ADMIN)
    manifests = {name: files.read(f"{MANIFESTS}/{name}.yaml") for name in COMPONENTS}
    authorities = {
        "ca.crt": fingerprint(files.read("/etc/kubernetes/pki/ca.crt")),
        "kubelet.conf": _authority(kubelet),
        "admin.conf": _authority(admin),
    }
    pods = {name: static_pods.summary(text) for name, text in manifests.items() if text}
    action = _unfinished(files.load_record("kubeadm"), authorities, bool(pods))
    return {
        "joined": kubelet is not None and not action,
        "admin": hashlib.sha256(kubeconfigs.portable(admin).encode(errors="replace")).hexdigest() if admin else "",
        "name": node_name() if kubelet else "",
        "authorities": {name: value for name, value in authorities.items() if value},
        "static_pods": pods,
        "etcd_data": bool(glob.glob("/var/lib/etcd/member")),
        "signing_key": os.path.exists("/etc/kubernetes/pki/ca.key"),
        "leftovers": leftovers.observe(),
        # "init", "join" or "restore", while a kubeadm run of ours has not ended well.
        "unfinished": action,
    }
