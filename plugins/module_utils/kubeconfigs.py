"""The kubeconfigs that kubeadm writes: one cluster, and one user with a certificate."""

from __future__ import annotations

import base64
import contextlib
import re
import ssl

from . import files, mutual_tls

ADMIN = "/etc/kubernetes/admin.conf"
KUBELET = "/etc/kubernetes/kubelet.conf"
API_MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
#: Where each node's own HAProxy listens.
BALANCER = "127.0.0.1:6444"
_SPECIAL = re.compile(r"(?m)^[ -]*(proxy-url|tls-server-name|exec|auth-provider|token\w*|as):|server: *https://\S+/")
_SERVER = re.compile(r"(?m)^( *server: *https://)(\S+)")


def endpoint(text: str | None) -> str:
    found = _SERVER.search(text or "")
    return found.group(2) if found else ""


def pointed_at(text: str, address: str) -> str:
    return _SERVER.sub(lambda found: found.group(1) + address, text)


def pem(text: str, key: str) -> str:
    """Such as `client-key`, whether the kubeconfig holds it or names its file."""
    found = re.search(rf"(?m)^[ -]*{key}(-data)?: *(\S+)", text)
    if found and found.group(1):
        with contextlib.suppress(ValueError):
            return base64.b64decode(found.group(2)).decode()
    return (files.read(found.group(2)) or "") if found and not found.group(1) else ""


def is_plain(text: str) -> bool:
    """Whether it is of that kind, with no choice of clusters or users, and no proxy or program to go through."""
    return len(_SERVER.findall(text)) == text.count("client-key") == 1 and not _SPECIAL.search(text)


def credentials(text: str) -> ssl.SSLContext:
    client = "\n".join(pem(text, key) for key in ("client-certificate", "client-key"))
    return mutual_tls.context(pem(text, "certificate-authority"), client)


def own_api_server() -> str:
    """Empty on a worker."""
    flags = dict(re.findall(r"--(advertise-address|secure-port)=([\d.]+)", files.read(API_MANIFEST) or ""))
    return f"{flags['advertise-address']}:{flags.get('secure-port', 6443)}" if "advertise-address" in flags else ""


def portable(text: str) -> str:
    """For use on another machine, which has no HAProxy of ours."""
    return pointed_at(text, own_api_server()) if endpoint(text) == BALANCER and own_api_server() else text
