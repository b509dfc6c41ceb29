"""kubeadm's configuration, in the API version that each release reads, and the way we run it."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import tempfile
from pathlib import Path
from subprocess import CompletedProcess
from typing import Iterator

from ..core import files, unfinished
from ..core.change import Data, Problem
from ..core.system import attempt, last_lines, version_of
from ..core.typed import NotRequired, TypedDict
from ..kube import leftovers, membership, packages_path
from ..linux import systemd
from ..runtime import cri_dockerd
from . import api_flags, api_protections, encryption, kubelet, kubelet_watch

API_PORT, KUBELET_PORT, ETCD_PORTS = 6443, 10250, (2379, 2380)
MASTER_PORTS = (API_PORT, *ETCD_PORTS, KUBELET_PORT, 10257, 10259)
NOTE = "kubeadm"
PKI = "/etc/kubernetes/pki"
#: What all masters share. Every other file of the PKI is made from these, for one machine.
AUTHORITIES = (
    "sa.pub",
    "sa.key",
    *(f"{name}.{part}" for name in ("ca", "front-proxy-ca", "etcd/ca") for part in ("crt", "key")),
)
#: What a further master is given, where the first has it.
FOR_MASTERS = (*AUTHORITIES, *map(os.path.basename, (encryption.READING_CONFIG, encryption.CONFIG)))
#: Patterns of what makes a node a member, less etcd's data. The static pods go first.
OWN_FILES = (
    *(f"{membership.MANIFESTS}/{name}.yaml" for name in membership.COMPONENTS),
    "/var/lib/kubelet/pki/*",
    f"{PKI}/*",
    "/etc/kubernetes/*.conf",
)
KUBELETS_OWN = ("/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/pki/")
_CREDENTIALS = ("/etc/kubernetes/*.conf", "/etc/kubernetes/pki/**", "/var/lib/kubelet/pki/*")
# What kubeadm holds against a node on which its own earlier run got part of the way.
_OWN_TRACES = [
    *(f"Port-{port}" for port in MASTER_PORTS),
    *(
        f"FileAvailable--etc-kubernetes-manifests-{name}.yaml"
        for name in ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
    ),
    "FileAvailable--etc-kubernetes-kubelet.conf",
    "FileAvailable--etc-kubernetes-bootstrap-kubelet.conf",
    "FileAvailable--etc-kubernetes-pki-ca.crt",
    "DirAvailable--var-lib-etcd",
]


class Identity(TypedDict):
    """Says which machine kubeadm works on, and for which release."""

    version: str
    name: str
    address: str
    runtime: str


class Member(Identity):
    """Holds the settings that founding, joining and upgrading have in common."""

    ignore_preflight: list[str]
    #: The text of each of the operator's patches for the static pods, by its file's name.
    patches: NotRequired[dict[str, str]]
    texts: NotRequired[dict[str, str]]
    consent: NotRequired[list[str]]


class Founder(Member):
    """Holds the settings of a new cluster."""

    pod_cidr: str
    service_cidr: str
    image_repository: str
    dns_repository: str
    etcd_tag: NotRequired[str]
    #: Without one, the API is reached at this master's own address.
    endpoint: NotRequired[str]
    api_features: NotRequired[list[str]]
    #: Without this key, the cluster gets all of them.
    protections: NotRequired[list[str]]


def _document(kind: str, want: Data, **fields: object) -> Data:
    api = "v1beta4" if version_of(want["version"]) >= (1, 31) else "v1beta3"
    return {"apiVersion": f"kubeadm.k8s.io/{api}", "kind": kind, **fields}


def socket(want: Data) -> str:
    if want["runtime"] == "docker":
        return "/var/run/dockershim.sock" if version_of(want["version"]) < (1, 24) else cri_dockerd.ENDPOINT
    return "unix:///run/containerd/containerd.sock"


def _registration(want: Data, resuming: bool) -> Data:
    ignored = want.get("ignore_preflight", [])
    if resuming and "all" not in ignored:
        ignored = ignored + _OWN_TRACES
    return {"name": want["name"], "criSocket": socket(want), "ignorePreflightErrors": ignored}


def overlooking_the_harmless(want: Data, joining: bool) -> Data:
    """These settings, with the checks ignored that would stop at such a thing as a new disk's lost+found."""
    ignored = want["ignore_preflight"]
    return want if "all" in ignored else {**want, "ignore_preflight": [*ignored, *leftovers.overlooked(joining)]}


def _own_endpoint(want: Data) -> Data:
    return {"advertiseAddress": want["address"], "bindPort": API_PORT}


def local_documents(want: Data, **cluster: object) -> list[Data]:
    """For work on a master's certificates. With these, kubeadm asks neither the API nor the internet."""
    own = {"localAPIEndpoint": _own_endpoint(want), "nodeRegistration": _registration(want, False)}
    return [
        _document("InitConfiguration", want, **own),
        _document("ClusterConfiguration", want, kubernetesVersion=f"v{want['version']}", **cluster),
    ]


@contextlib.contextmanager
def patches_folder(want: Data) -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir="/run", prefix="provision-patches-") as folder:
        for name, text in (want.get("patches") or {}).items():
            Path(folder, name).write_text(text, encoding="utf-8")
        yield folder


def _cluster_document(want: Data) -> Data:
    config = _document(
        "ClusterConfiguration",
        want,
        kubernetesVersion=f"v{want['version']}",
        controlPlaneEndpoint=want.get("endpoint") or f"{want['address']}:{API_PORT}",
        imageRepository=want["image_repository"],
        dns={"imageRepository": want["dns_repository"]},
        networking={"podSubnet": want["pod_cidr"], "serviceSubnet": want["service_cidr"]},
        **({"etcd": {"local": {"imageTag": want["etcd_tag"]}}} if want.get("etcd_tag") else {}),
    )
    chosen = api_protections.of_new_cluster(want)
    config = api_protections.config_with(config, api_protections.AUDIT in chosen, api_protections.ENCRYPTION in chosen)
    return api_flags.config_for(config, want.get("api_features") or [], want["version"])


def init_documents(want: Data, resuming: bool = False, patches: str = "") -> list[Data]:
    return [
        _document(
            "InitConfiguration",
            want,
            # Every join gets a token of its own, so kubeadm's need not last a day.
            bootstrapTokens=[{"ttl": "10m0s"}],
            localAPIEndpoint=_own_endpoint(want),
            nodeRegistration=_registration(want, resuming),
            patches={"directory": patches},
        ),
        _cluster_document(want),
        {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "cgroupDriver": "systemd",
            # Every node reads this, and one with cgroup v1 may join at any time.
            **({"failCgroupV1": False} if version_of(want["version"]) >= (1, 35) else {}),
        },
    ]


def parse_join_line(line: str) -> Data:
    """The endpoint, token and hashes of a `kubeadm join` line, which is read and never run."""
    words = line.replace("\\", " ").split()
    flags = systemd.flags(words)
    endpoints = [word for word in words if ":" in word and not word.startswith(("-", "sha256:"))]
    return {
        "apiServerEndpoint": endpoints[0] if endpoints else "",
        "token": flags.get("token", [""])[0],
        "caCertHashes": flags.get("discovery-token-ca-cert-hash", []),
    }


def join_documents(want: Data, resuming: bool = False, patches: str = "") -> list[Data]:
    fields: Data = {
        "discovery": {"bootstrapToken": parse_join_line(want["join_line"])},
        "nodeRegistration": _registration(want, resuming),
    }
    if want.get("master"):
        fields.update(controlPlane={"localAPIEndpoint": _own_endpoint(want)}, patches={"directory": patches})
    return [_document("JoinConfiguration", want, **fields)]


def render(documents: list[Data]) -> str:
    """JSON is YAML, and no value can break out of it. The first line keeps kubeadm from reading just one document."""
    return "".join(f"---\n{json.dumps(document, indent=2)}\n" for document in documents)


def _credentials() -> list[str]:
    found = [path for pattern in _CREDENTIALS for path in glob.glob(pattern, recursive=True)]
    return sorted(path for path in found if not (os.path.isdir(path) or path.endswith("/")))


def begin(action: str) -> None:
    """Note which credentials are not ours: a site may have put its own authority there."""
    note = files.load_record(NOTE)
    if note.get("unfinished") != action:
        unfinished.begin(NOTE, unfinished=action, theirs=_credentials(), authority="")


def discard_credentials(under: tuple[str, ...] = ("/",)) -> None:
    """Those of an interrupted run, which may be cut off or empty. kubeadm would stop at them, and makes new ones."""
    theirs = files.load_record(NOTE).get("theirs", _credentials())
    ours = [path for path in _credentials() if path not in theirs and path.startswith(under)]
    if ours:
        attempt("systemctl", "stop", "kubelet", timeout=120)
    for path in ours:
        os.unlink(path)


def keep_credentials() -> None:
    """From here on a control plane may run on them, so they must outlast a power cut."""
    unfinished.flush("/etc/kubernetes")
    authority = membership.observe()["authorities"].get("ca.crt", "")
    files.save_record(NOTE, {**files.load_record(NOTE), "authority": authority})


def _withdraw() -> None:
    """kubeadm has refused to begin, so whatever someone builds here next is theirs."""
    state = membership.observe()
    if not (state["static_pods"] or state["etcd_data"]):
        discard_credentials()
        (files.STATE / f"{NOTE}.json").unlink()


def _attempt(action: str, documents: list[Data] | None, *options: str) -> CompletedProcess[str]:
    """With no proxy variable for it to copy into pods."""
    runner = kubelet_watch.attempt if action in ("init", "join") else attempt
    with tempfile.NamedTemporaryFile("w", dir="/run", prefix="provision-kubeadm-") as config:
        config.write(render(documents or []))
        config.flush()
        given = [f"--config={config.name}"] if documents else []
        return runner("kubeadm", *action.split(), *given, *options, timeout=1800, env=packages_path.environment())


def _complaint(printed: str) -> str:
    # etcd's client logs each of its retries, in JSON.
    lines = [line for line in printed.splitlines() if not line.startswith("{") and "--v=5" not in line]
    lines = [line for line in lines if re.search("(?i)error|fatal", line)]
    return last_lines("\n".join(lines) or printed, 5)


def _failed(action: str, evidence: str, how: str = "failed") -> Problem:
    fix = "Correct what the evidence names, then run the same command again. It carries on without a reset."
    return Problem("kubeadm-failed", f"`kubeadm {action}` {how}.", evidence, fix)


def call(action: str, *options: str, documents: list[Data] | None = None) -> str:
    """On a node that is a member already."""
    done = _attempt(action, documents, *options)
    if done.returncode:
        raise _failed(action, _complaint(done.stderr))
    return done.stdout


def run(action: str, documents: list[Data], *options: str) -> None:
    """`kubeadm init`, `join` or one of their phases."""
    try:
        done = _attempt(action, documents, *options)
    except kubelet_watch.KubeletFailing as failing:
        raise _failed(action, f"kubelet: {failing.words}", f"was stopped, since kubelet {failing.what}") from failing
    if done.returncode:
        evidence = _complaint(done.stderr)
        if "preflight" not in evidence:
            evidence += f"\nkubelet: {systemd.complaint('kubelet')}"
        elif "[ERROR " in done.stderr:
            _withdraw()
        raise _failed(action, evidence)


def await_kubelet(name: str) -> None:
    """After a join, which is of no use while kubelet is failing."""
    try:
        kubelet_watch.await_start(lambda: kubelet.registered(name))
    except kubelet_watch.KubeletFailing as failing:
        raise _failed("join", f"kubelet: {failing.words}", f"has ended, but kubelet {failing.what}") from failing


def end() -> None:
    unfinished.end(NOTE, "/etc/kubernetes", "/var/lib/kubelet")


def leftover(what: str, other_role: str = "") -> Problem:
    mistaken = f"If it is meant to stay a {other_role}, treat it as one. " if other_role else ""
    return Problem(
        "kubeadm-leftover-state",
        f"This node holds {what}, which is never removed unasked.",
        fix=f"{mistaken}If that cluster is of no use any more, `provision reset --limit NODE` clears this node.",
    )
