"""kubeadm's configuration, in the API version that each release reads, and the way we run it."""

from __future__ import annotations

import glob
import json
import os
import tempfile

from . import cri_dockerd, files, membership, systemd, unfinished
from .change import Data, Problem
from .scrub import scrub
from .system import attempt, last_lines, version_of

API_PORT, KUBELET_PORT = 6443, 10250
MASTER_PORTS = (API_PORT, 2379, 2380, KUBELET_PORT, 10257, 10259)
NOTE = "kubeadm"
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


def _document(kind: str, want: Data, **fields: object) -> Data:
    api = "v1beta4" if version_of(want["version"]) >= (1, 31) else "v1beta3"
    return {"apiVersion": f"kubeadm.k8s.io/{api}", "kind": kind, **fields}


def _registration(want: Data, resuming: bool) -> Data:
    socket = "unix:///run/containerd/containerd.sock"
    if want["runtime"] == "docker":
        socket = "/var/run/dockershim.sock" if version_of(want["version"]) < (1, 24) else cri_dockerd.ENDPOINT
    ignored = want["ignore_preflight"]
    if resuming and "all" not in ignored:
        ignored = ignored + _OWN_TRACES
    return {"name": want["name"], "criSocket": socket, "ignorePreflightErrors": ignored}


def init_documents(want: Data, resuming: bool = False, patches: str = "") -> list[Data]:
    return [
        _document(
            "InitConfiguration",
            want,
            # Every join gets a token of its own, so kubeadm's need not last a day.
            bootstrapTokens=[{"ttl": "10m0s"}],
            localAPIEndpoint={"advertiseAddress": want["address"], "bindPort": API_PORT},
            nodeRegistration=_registration(want, resuming),
            patches={"directory": patches},
        ),
        _document(
            "ClusterConfiguration",
            want,
            kubernetesVersion=f"v{want['version']}",
            controlPlaneEndpoint=f"{want['address']}:{API_PORT}",
            imageRepository=want["image_repository"],
            dns={"imageRepository": want["dns_repository"]},
            networking={"podSubnet": want["pod_cidr"], "serviceSubnet": want["service_cidr"]},
        ),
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


def join_documents(want: Data, resuming: bool = False) -> list[Data]:
    discovery = {"bootstrapToken": parse_join_line(want["join_line"])}
    return [_document("JoinConfiguration", want, discovery=discovery, nodeRegistration=_registration(want, resuming))]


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


def run(action: str, documents: list[Data], *options: str) -> None:
    """Run `kubeadm init`, `join` or a phase, with no proxy variable for it to copy into pods."""
    with tempfile.NamedTemporaryFile("w", dir="/run", prefix="provision-kubeadm-") as config:
        config.write(render(documents))
        config.flush()
        done = attempt("kubeadm", *action.split(), f"--config={config.name}", *options, timeout=1800)
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if "error" in line.lower() and "--v=5" not in line]
        evidence = last_lines("\n".join(lines) or done.stderr, 5)
        if "preflight" not in evidence:
            evidence += f"\nkubelet: {systemd.complaint('kubelet')}"
        elif "[ERROR " in done.stderr:
            _withdraw()
        fix = "Correct what the evidence names, then run the same command again. It carries on without a reset."
        raise Problem("kubeadm-failed", f"`kubeadm {action}` failed.", scrub(evidence), fix)


def end() -> None:
    unfinished.end(NOTE, "/etc/kubernetes", "/var/lib/kubelet")


def leftover(what: str, other_role: str = "") -> Problem:
    mistaken = f"If it is meant to stay a {other_role}, treat it as one. " if other_role else ""
    return Problem(
        "kubeadm-leftover-state",
        f"This node holds {what}, and provision never resets a node.",
        fix=f"{mistaken}If that cluster is of no use any more, `kubeadm reset` here destroys this node's part in it.",
    )
