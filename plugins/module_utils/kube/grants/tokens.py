"""Has the API server sign a token for a holder, and tells what else their kubeconfig needs.

A client certificate could not be revoked. A token stops working when its ServiceAccount is deleted, and a later
ServiceAccount of the same name does not revive it.
"""

from __future__ import annotations

import json
import os
import time

from ...core import files, installers
from ...core.change import Problem
from ...core.typed import TypedDict
from .. import kubeconfigs, timestamps
from ..kubectl import Access, Kubectl
from . import holders, names


class Settings(Access):
    #: The holder.
    name: str
    #: How long the token is to last.
    seconds: int
    #: The token's name among the staged files.
    file: str


class Issued(TypedDict):
    """All about a new token but the token itself."""

    #: The "host:port" of the API server, for another machine.
    server: str
    #: The PEM text of the cluster's authority.
    authority: str
    #: When this token ends, in seconds since 1970. The server may grant less than was asked for.
    expires: int
    #: How long it lasts, by the master's clock.
    seconds: int
    #: When the last of the holder's tokens ends.
    last_expires: int


def _is_only_known_here(host: str) -> bool:
    """Tell whether a host is this machine's loopback, or a name from its own /etc/hosts."""
    lines = (files.read("/etc/hosts") or "").splitlines()
    listed = {name for line in lines for name in line.partition("#")[0].split()[1:]}
    return host in ("localhost", "[::1]", *listed) or host.startswith("127.")


def server_for_others(kubeconfig: str) -> str:
    """Return the endpoint in a master's kubeconfig, or the master's own address if others could not use that one."""
    endpoint = kubeconfigs.endpoint(kubeconfig)
    if endpoint and not _is_only_known_here(endpoint.rpartition(":")[0] or endpoint):
        return endpoint
    return kubeconfigs.own_api_server() or endpoint


def request(kubectl: Kubectl, name: str, seconds: int) -> tuple[str, Issued]:
    """Return a new token, and what is known of it. The cluster notes its end before anyone gets it."""
    account = holders.accounts(kubectl).get(name)
    if account is None:
        raise Problem("access-unknown", f"{name} was revoked during this run.", fix="Run the same command again.")
    body = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"expirationSeconds": seconds}}
    asked_at = time.time()
    answer = kubectl.run("create", f"--raw={names.ACCOUNTS}/{name}/token", "--filename=-", stdin=json.dumps(body))
    status = json.loads(answer)["status"]
    expires = timestamps.seconds(status["expirationTimestamp"])
    last_expires = max(expires, holders.expiry(account))
    note = json.dumps({"metadata": {"annotations": {names.EXPIRES: str(last_expires)}}})
    kubectl.run("patch", f"serviceaccount/{name}", f"--namespace={names.HOME}", "--type=merge", "--patch", note)
    own = files.read(kubectl.kubeconfig) or ""
    return status["token"], {
        "server": server_for_others(own),
        "authority": kubeconfigs.pem(own, "certificate-authority"),
        "expires": expires,
        "seconds": round(expires - asked_at),
        "last_expires": last_expires,
    }


def stage(want: Settings) -> Issued:
    """Leave a new token among the staged files, so that it is in no result of Ansible's."""
    token, issued = request(Kubectl.given(want), want["name"], want["seconds"])
    installers.STAGED.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.umask(0o077)
    (installers.STAGED / want["file"]).write_text(token, encoding="utf-8")
    return issued
