"""The kubeconfigs that kubeadm writes: one cluster, and one user with a certificate."""

from __future__ import annotations

import base64
import contextlib
import ssl

from ..core import files, yaml_text
from ..net import mutual_tls
from . import static_pods

ADMIN = "/etc/kubernetes/admin.conf"
KUBELET = "/etc/kubernetes/kubelet.conf"
API_MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
#: Where each node's own HAProxy listens.
BALANCER = "127.0.0.1:6444"
_SCHEME = "https://"
_SPECIAL = ("proxy-url", "tls-server-name", "exec", "auth-provider", "token", "tokenFile", "as")


def _values(text: str | None, *keys: str) -> list[str]:
    document = yaml_text.mapping(text)
    return [str(value) for key in keys for value in yaml_text.find(document, key) if value]


def _endpoints(text: str | None) -> list[str]:
    return [server[len(_SCHEME) :] for server in _values(text, "server") if server.startswith(_SCHEME)]


def endpoint(text: str | None) -> str:
    return next(iter(_endpoints(text)), "")


def pointed_at(text: str, address: str) -> str:
    """Only the address is replaced, so comments and quotes stay."""
    for earlier in set(_endpoints(text)):
        text = text.replace(_SCHEME + earlier, _SCHEME + address)
    return text


def embedded(text: str | None, key: str) -> str:
    """The PEM text that the kubeconfig itself holds for such a key as `client-key`."""
    for data in _values(text, f"{key}-data"):
        with contextlib.suppress(ValueError):
            return base64.b64decode(data).decode()
    return ""


def pem(text: str, key: str) -> str:
    """Such as `client-key`, whether the kubeconfig holds it or names its file."""
    return embedded(text, key) or next((files.read(path) or "" for path in _values(text, key)), "")


def is_plain(text: str) -> bool:
    """Whether it is of that kind, with no choice of clusters or users, and no proxy or program to go through."""
    servers, keys = _endpoints(text), _values(text, "client-key", "client-key-data")
    return len(servers) == len(keys) == 1 and "/" not in servers[0] and not _values(text, *_SPECIAL)


def credentials(text: str) -> ssl.SSLContext:
    client = "\n".join(pem(text, key) for key in ("client-certificate", "client-key"))
    return mutual_tls.context(pem(text, "certificate-authority"), client)


def own_api_server() -> str:
    """Empty on a worker."""
    flags = static_pods.summary(files.read(API_MANIFEST))["flags"]
    address = flags.get("advertise-address", "")
    return f"{address}:{flags.get('secure-port', 6443)}" if address.replace(".", "").isdigit() else ""


def portable(text: str) -> str:
    """For use on another machine, which has no HAProxy of ours."""
    return pointed_at(text, own_api_server()) if endpoint(text) == BALANCER and own_api_server() else text
