"""Describes the API server's audit log, which says who changed what and who read a Secret.

The policy's text is `templates/api_server/provision-audit-policy.yaml.j2`.
"""

from __future__ import annotations

import os
from typing import Mapping

from ..core import files
from .api_manifest import Volume

POLICY = "/etc/kubernetes/pki/provision-audit-policy.yaml"
FOLDER = "/var/log/kubernetes/audit"
POLICY_FLAG, PATH_FLAG, WEBHOOK_FLAG = "audit-policy-file", "audit-log-path", "audit-webhook-config-file"
#: These keep the current file and five earlier ones, of 100 MB each.
FLAGS = {
    POLICY_FLAG: POLICY,
    PATH_FLAG: f"{FOLDER}/audit.log",
    "audit-log-maxsize": "100",
    "audit-log-maxbackup": "5",
    "audit-log-maxage": "30",
}
VOLUME: Volume = {"name": "provision-audit", "hostPath": FOLDER, "mountPath": FOLDER, "pathType": "DirectoryOrCreate"}


def names_our_policy(flags: Mapping[str, str]) -> bool:
    return flags.get(POLICY_FLAG) == POLICY


def policy_in(texts: Mapping[str, str]) -> str:
    """Return the policy from among a role's rendered templates."""
    return texts[os.path.basename(POLICY)]


def write_policy(texts: Mapping[str, str]) -> None:
    """Write the policy, if the file differs. An API server whose flags name it does not start without it."""
    observed, policy = files.read(POLICY), policy_in(texts)
    if observed != policy:
        files.write(POLICY, policy, observed)
