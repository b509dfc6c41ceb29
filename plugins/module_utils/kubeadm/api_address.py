"""Moves the address at which a member finds the API.

It stands in three places: a master's certificate, three ConfigMaps of the cluster, and the node's kubeconfigs.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path

from ..core import files, yaml_text
from ..core.change import Change, Problem
from ..core.concern import BaseSettings
from ..core.consent import API_MOVE
from ..core.system import wait_until
from ..core.typed import TypedDict
from ..kube import certificates, kubeconfigs
from ..kube.kubeconfigs import ADMIN, KUBELET
from ..kube.kubectl import Kubectl
from ..linux import systemd
from ..net import mutual_tls
from . import kubeadm, kubeadm_config, kubeadm_documents

CERTIFICATE, KEY = f"{kubeadm.PKI}/apiserver.crt", f"{kubeadm.PKI}/apiserver.key"
KUBECONFIGS = (ADMIN, "/etc/kubernetes/super-admin.conf", KUBELET)
#: Each ConfigMap's namespace and key. kubeadm's is written last, so it shows whether a move was finished.
_CONFIG_MAPS = {
    "cluster-info": ("kube-public", "kubeconfig"),
    "kube-proxy": ("kube-system", "kubeconfig.conf"),
    "kubeadm-config": ("kube-system", kubeadm_config.KEY),
}


class State(TypedDict):
    #: The address and port of this node's own API server. It is empty on a worker.
    own: str
    #: The names in that server's certificate.
    names: list[str]
    #: The endpoint in each ConfigMap, by the ConfigMap's name.
    published: dict[str, str]
    #: The endpoint in each kubeconfig, by its path.
    servers: dict[str, str]


class Settings(kubeadm.Identity, BaseSettings):
    endpoint: str
    #: This is the one master that edits the ConfigMaps.
    publishes: bool


def names_in(pem: str | None) -> list[str]:
    """Return a certificate's alternative names. One that is missing or damaged has none."""
    certificate = certificates.decode(pem)
    return certificate.names if certificate else []


def _read_config_maps(kubectl: Kubectl) -> dict[str, str]:
    """Return the text that names the endpoint, of each ConfigMap that exists."""
    texts = {}
    for name, (namespace, key) in _CONFIG_MAPS.items():
        config_map = kubectl.get(f"/api/v1/namespaces/{namespace}/configmaps/{name}", 15)
        if config_map:
            texts[name] = config_map.get("data", {}).get(key, "")
    return texts


def _endpoint_in(name: str, text: str) -> str:
    """Read the endpoint from the text of the ConfigMap with this name."""
    if name != "kubeadm-config":
        return kubeconfigs.endpoint(text)
    endpoint = str(yaml_text.mapping(text).get("controlPlaneEndpoint") or "")
    return f"{endpoint}:{kubeadm.API_PORT}" if endpoint and ":" not in endpoint else endpoint


def observe() -> State:
    texts = {}
    if os.path.exists(ADMIN):
        with contextlib.suppress(Problem):
            texts = _read_config_maps(Kubectl())
    return {
        "own": kubeconfigs.own_api_server(),
        "names": names_in(files.read(CERTIFICATE)),
        "published": {name: _endpoint_in(name, text) for name, text in texts.items()},
        "servers": {path: kubeconfigs.endpoint(files.read(path)) for path in KUBECONFIGS if os.path.exists(path)},
    }


def _host(want: Settings) -> str:
    return want["endpoint"].rpartition(":")[0]


def diff(state: State, want: Settings) -> list[Change]:
    endpoint, changes = want["endpoint"], []
    if state["own"] and _host(want) not in state["names"]:
        changes.append(Change(CERTIFICATE, f"Issue it again, with {_host(want)} among its names", step="issue"))
    outdated = sorted({published for published in state["published"].values() if published != endpoint})
    if want["publishes"] and outdated:
        shown = "".join(f"-{published or 'none'}\n" for published in outdated) + f"+{endpoint}"
        changes.append(Change("API endpoint", "Move it, which restarts kube-proxy", shown, [API_MOVE], step="publish"))
    for path, server in state["servers"].items():
        # From 1.33 kubeadm points a master's kubelet at that master.
        if server == endpoint or (path == KUBELET and server == state["own"]):
            continue
        summary = "Point it at the API endpoint"
        if path == KUBELET:
            summary += ", and restart kubelet"
        changes.append(Change(path, summary, f"-{server}\n+{endpoint}", [API_MOVE], step="point"))
    return changes


def _issue(names: list[str], want: Settings) -> None:
    """Issue the API server's certificate for these names. The server loads it by itself."""
    with tempfile.TemporaryDirectory(dir="/run", prefix="provision-pki-") as folder:
        for name in ("ca.crt", "ca.key"):
            shutil.copy(f"{kubeadm.PKI}/{name}", folder)
        documents = kubeadm_documents.for_certificates(want, certificatesDir=folder, apiServer={"certSANs": names})
        kubeadm.call("init phase certs apiserver", documents=documents)
        for path, mode in ((KEY, 0o600), (CERTIFICATE, 0o644)):
            files.write(path, Path(folder, os.path.basename(path)).read_text(), files.read(path), mode)


def _await(endpoint: str) -> None:
    """Wait until this cluster's API server answers at the endpoint. Nothing may be pointed there before it does."""
    tls = kubeconfigs.credentials(files.read(KUBELET) or "")
    errors = []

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
    """Put the endpoint into the ConfigMaps, and restart kube-proxy on it."""
    kubectl = Kubectl()
    for name, text in _read_config_maps(kubectl).items():
        if name == "kubeadm-config":
            kubeadm_config.edit(kubectl, lambda config: {**config, "controlPlaneEndpoint": endpoint})
            continue
        namespace, key = _CONFIG_MAPS[name]
        patch = json.dumps({"data": {key: kubeconfigs.pointed_at(text, endpoint)}})
        kubectl.run("patch", "configmap", name, f"--namespace={namespace}", "--type=merge", "--patch", patch)
        if name == "kube-proxy":
            kubectl.run("rollout", "restart", "daemonset/kube-proxy", f"--namespace={namespace}")


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    endpoint = want["endpoint"]
    steps = {change.step for change in changes}
    outdated_kubeconfigs = [change.target for change in changes if change.step == "point"]
    if "issue" in steps:
        _issue([*state["names"], _host(want)], want)
    if "publish" in steps or outdated_kubeconfigs:
        _await(endpoint)
    if "publish" in steps:
        _publish(endpoint)
    for path in outdated_kubeconfigs:
        text = files.read(path) or ""
        files.write(path, kubeconfigs.pointed_at(text, endpoint), text, 0o600)
    if KUBELET in outdated_kubeconfigs:
        systemd.restart("kubelet")
