"""Where a member finds the API: the name in a master's certificate, the cluster's notes of it, and kubeconfigs."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import os
import shutil
import tempfile
from pathlib import Path

from ..core import files, yaml_text
from ..core.change import Change, Data, Problem
from ..core.consent import API_MOVE
from ..core.system import wait_until
from ..core.typed import NotRequired, TypedDict
from ..kube import kubeconfigs, membership
from ..kube.certificates import element
from ..kube.kubeconfigs import ADMIN, KUBELET
from ..kube.kubectl import Kubectl
from ..linux import systemd
from ..net import mutual_tls
from . import kubeadm, kubeadm_config

CERTIFICATE, KEY = f"{kubeadm.PKI}/apiserver.crt", f"{kubeadm.PKI}/apiserver.key"
KUBECONFIGS = (ADMIN, "/etc/kubernetes/super-admin.conf", KUBELET)
#: Each ConfigMap's namespace and key. kubeadm's is written last, so it shows whether a move was finished.
_NOTES = {
    "cluster-info": ("kube-public", "kubeconfig"),
    "kube-proxy": ("kube-system", "kubeconfig.conf"),
    "kubeadm-config": ("kube-system", "ClusterConfiguration"),
}


class State(TypedDict):
    own: str
    names: list[str]
    published: dict[str, str]
    servers: dict[str, str]


class Settings(kubeadm.Identity):
    endpoint: str
    publishes: bool
    consent: NotRequired[list[str]]


def names_in(certificate: str | None) -> list[str]:
    """Its alternative names. The standard library reads those only from a connection."""
    _, found, rest = membership.der(certificate).partition(b"\x06\x03\x55\x1d\x11")
    names, listed = [], element(element(rest)[1])[1] if found else b""
    while listed:
        tag, value, listed = element(listed)
        names += [value.decode()] if tag == 0x82 else [str(ipaddress.ip_address(value))] if tag == 0x87 else []
    return names


def _notes(kubectl: Kubectl) -> dict[str, str]:
    found = {name: kubectl.get(f"/api/v1/namespaces/{one[0]}/configmaps/{name}", 15) for name, one in _NOTES.items()}
    return {name: item.get("data", {}).get(_NOTES[name][1], "") for name, item in found.items() if item}


def _endpoint_in(name: str, text: str) -> str:
    if name != "kubeadm-config":
        return kubeconfigs.endpoint(text)
    given = str(yaml_text.mapping(text).get("controlPlaneEndpoint") or "")
    return f"{given}:{kubeadm.API_PORT}" if given and ":" not in given else given


def observe() -> Data:
    notes = {}
    with contextlib.suppress(Problem):
        notes = _notes(Kubectl()) if os.path.exists(ADMIN) else {}
    return {
        "own": kubeconfigs.own_api_server(),
        "names": names_in(files.read(CERTIFICATE)),
        "published": {name: _endpoint_in(name, text) for name, text in notes.items()},
        "servers": {path: kubeconfigs.endpoint(files.read(path)) for path in KUBECONFIGS if os.path.exists(path)},
    }


def diff(state: Data, want: Data) -> list[Change]:
    endpoint, changes = want["endpoint"], []
    host = endpoint.rpartition(":")[0]
    if state["own"] and host not in state["names"]:
        changes.append(Change(CERTIFICATE, f"Issue it again, with {host} among its names", step="issue"))
    earlier = sorted(set(state["published"].values()) - {endpoint})
    if want["publishes"] and earlier:
        shown = "".join(f"-{one or 'none'}\n" for one in earlier) + f"+{endpoint}"
        changes.append(Change("API endpoint", "Move it, which restarts kube-proxy", shown, [API_MOVE], step="publish"))
    for path, server in state["servers"].items():
        # From 1.33 kubeadm points a master's kubelet at that master.
        if server != endpoint and (path, server) != (KUBELET, state["own"]):
            summary = "Point it at the API endpoint" + ", and restart kubelet" * (path == KUBELET)
            changes.append(Change(path, summary, f"-{server}\n+{endpoint}", [API_MOVE], step="point"))
    return changes


def _issue(names: list[str], want: Data) -> None:
    """The API server loads a new certificate by itself."""
    with tempfile.TemporaryDirectory(dir="/run", prefix="provision-pki-") as folder:
        for name in ("ca.crt", "ca.key"):
            shutil.copy(f"{kubeadm.PKI}/{name}", folder)
        documents = kubeadm.local_documents(want, certificatesDir=folder, apiServer={"certSANs": names})
        kubeadm.call("init phase certs apiserver", documents=documents)
        for path, mode in ((KEY, 0o600), (CERTIFICATE, 0o644)):
            files.write(path, Path(folder, os.path.basename(path)).read_text(), files.read(path), mode)


def _await(endpoint: str) -> None:
    """Nothing is pointed at an address before this cluster's API server answers there."""
    tls, errors = kubeconfigs.credentials(files.read(KUBELET) or ""), []

    def answers() -> bool:
        try:
            with mutual_tls.connect(tls, endpoint, 10) as connection:
                return bool(mutual_tls.ask(connection, "GET", "/version").status)
        except mutual_tls.FAILURES as error:
            errors.append(str(error))
            return False

    if not wait_until(answers, 150, 1):
        fix = "See that it leads to port 6443 of the masters, from every node. Then run the same command again."
        raise Problem("api-endpoint-unreachable", f"The API does not answer at {endpoint}.", errors[-1], fix)


def _publish(endpoint: str) -> None:
    kubectl = Kubectl()
    for name, text in _notes(kubectl).items():
        if name == "kubeadm-config":
            kubeadm_config.edit(kubectl, lambda config: {**config, "controlPlaneEndpoint": endpoint})
            continue
        namespace, key = _NOTES[name]
        patch = json.dumps({"data": {key: kubeconfigs.pointed_at(text, endpoint)}})
        kubectl.run("patch", "configmap", name, f"--namespace={namespace}", "--type=merge", "--patch", patch)
        if name == "kube-proxy":
            kubectl.run("rollout", "restart", "daemonset/kube-proxy", f"--namespace={namespace}")


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    endpoint, steps = want["endpoint"], {change.target: change.step for change in changes}
    if CERTIFICATE in steps:
        _issue([*state["names"], endpoint.rpartition(":")[0]], want)
    if set(steps) != {CERTIFICATE}:
        _await(endpoint)
    if "publish" in steps.values():
        _publish(endpoint)
    for path in [path for path, step in steps.items() if step == "point"]:
        text = files.read(path) or ""
        files.write(path, kubeconfigs.pointed_at(text, endpoint), text, 0o600)
    if KUBELET in steps:
        systemd.restart("kubelet")
