"""New certificates for one node, under the same authorities. It needs no API server."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import time

from ..core import files, unfinished
from ..core.change import Change, Data
from ..core.consent import RENEW
from ..kube import kubeconfigs, membership
from ..kube.kubeconfigs import KUBELET
from ..kube.kubectl import Kubectl
from ..kubeadm import kubeadm
from ..linux import systemd
from ..runtime import pod_containers

FOLDER = "/var/lib/kubelet/pki"
CURRENT = f"{FOLDER}/kubelet-client-current.pem"
#: A record of the files as they were, for as long as kubeadm rewrites them.
EARLIER = "before_renewal"
_REWRITTEN = ("/etc/kubernetes/*.conf", f"{kubeadm.PKI}/*.crt", f"{kubeadm.PKI}/etcd/*.crt")
observe = membership.observe


def diff(state: Data, want: Data) -> list[Change]:
    changes = [Change(CURRENT, "Renew kubelet's certificates and restart it, which stops no container")]
    if state["static_pods"]:
        summary = "Renew the control plane's certificates, and restart its pods"
        changes.insert(0, Change(kubeadm.PKI, summary, consent=[RENEW]))
    return changes if state["joined"] else []


def issue_for_kubelet(want: Data) -> str:
    """On a master: a certificate with its key, for the Node that `node` names."""
    identity = [f"--client-name=system:node:{want['node']}", "--org=system:nodes"]
    text = kubeadm.call("kubeconfig user", *identity, documents=kubeadm.local_documents(want))
    return "".join(kubeconfigs.pem(text, key) for key in ("client-certificate", "client-key"))


def give_to_kubelet(credentials: str) -> None:
    """In the place where kubelet keeps those that it renews itself."""
    dated, link = f"{FOLDER}/kubelet-client-{time.strftime('%Y-%m-%d-%H-%M-%S')}.pem", f"{FOLDER}/.provision-link"
    files.write(dated, credentials, files.read(dated), 0o600)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(link)
    os.symlink(dated, link)
    os.replace(link, CURRENT)
    text = files.read(KUBELET) or ""
    named = re.sub(r"(client-(?:certificate|key))-data: *\S+", rf"\1: {CURRENT}", text)
    if named != text:
        files.write(KUBELET, named, text, 0o600)
    # kubelet signs its serving certificate itself, as NAME-ca@TIME, and only when there is none.
    if b"-ca@" in membership.der(files.read(f"{FOLDER}/kubelet.crt")):
        for path in (f"{FOLDER}/kubelet.crt", f"{FOLDER}/kubelet.key"):
            files.write(path, None, files.read(path))


def _authority() -> str:
    return membership.fingerprint(files.read(f"{kubeadm.PKI}/ca.crt"))


def _mend_what_was_cut_off() -> None:
    """kubeadm rewrites each file in place, and cannot renew one that a power cut or a full disk has left unfinished."""
    earlier = files.load_record(EARLIER)
    for path, text in earlier["files"].items() if earlier.get("authority") == _authority() else ():
        now = files.read(path)
        has_its_end = "END CERTIFICATE" in (now or "") or "END" in kubeconfigs.pem(now or "", "client-key")
        if now != text and not has_its_end:
            files.write(path, text, now, 0o600)


def renew_control_plane(want: Data) -> None:
    """Write its new certificates and kubeconfigs. Its pods have yet to be restarted on them."""
    _mend_what_was_cut_off()
    paths = [path for pattern in _REWRITTEN for path in glob.glob(pattern) if path != KUBELET]
    files.save_record(EARLIER, {"authority": _authority(), "files": {path: files.read(path) for path in paths}})
    kubeadm.call("certs renew all", documents=kubeadm.local_documents(want))
    unfinished.flush("/etc/kubernetes")
    files.save_record(EARLIER, {})


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    master = bool(state["static_pods"])
    # Once all have expired, a master's etcd is not ready until most of the others have had their turn.
    was_ready = master and not Kubectl().complaint(15)
    if master:
        renew_control_plane(want)
    give_to_kubelet(want["credentials"])
    systemd.restart("kubelet")
    if master:
        pod_containers.stop_control_plane()
    if was_ready:
        Kubectl().await_api(600)
