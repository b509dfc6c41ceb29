"""The API server's audit log: who changed what, and who read a Secret. It never holds an object's contents."""

from __future__ import annotations

from ..core import files, yaml_text

POLICY = "/etc/kubernetes/pki/provision-audit-policy.yaml"
FOLDER = "/var/log/kubernetes/audit"
#: The current file and five earlier ones, of 100 MB each.
FLAGS = {
    "audit-policy-file": POLICY,
    "audit-log-path": f"{FOLDER}/audit.log",
    "audit-log-maxsize": "100",
    "audit-log-maxbackup": "5",
    "audit-log-maxage": "30",
}
VOLUME = {"name": "provision-audit", "hostPath": FOLDER, "mountPath": FOLDER, "pathType": "DirectoryOrCreate"}
_HEARTBEATS = [
    {"group": "coordination.k8s.io", "resources": ["leases"]},
    {"group": "", "resources": ["events", "nodes/status", "pods/status"]},
    {"group": "events.k8s.io"},
    {"group": "authentication.k8s.io"},
    {"group": "authorization.k8s.io"},
]
#: The first rule that fits a request decides.
_RULES = [
    {"level": "Metadata", "resources": [{"group": "", "resources": ["secrets"]}]},
    # Over WebSockets these are GET requests.
    {"level": "Metadata", "resources": [{"group": "", "resources": ["pods/exec", "pods/attach", "pods/portforward"]}]},
    {"level": "None", "verbs": ["get", "list", "watch"]},
    {"level": "None", "resources": _HEARTBEATS},
    {"level": "Metadata"},
]
TEXT = files.HEADER + yaml_text.dump(
    {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": _RULES}
)


def write_policy() -> None:
    """An API server whose flags name the policy does not start without it."""
    observed = files.read(POLICY)
    if observed != TEXT:
        files.write(POLICY, TEXT, observed)
