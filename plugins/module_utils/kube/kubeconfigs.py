"""Reads and edits the kubeconfigs that kubeadm writes, which have one cluster, and one user with a certificate."""

from __future__ import annotations

import base64
import contextlib
import functools
import ssl

from ..core import files, yaml_text
from ..net import mutual_tls
from . import static_pods

ADMIN = "/etc/kubernetes/admin.conf"
KUBELET = "/etc/kubernetes/kubelet.conf"
API_MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
#: Where each node's own HAProxy listens.
BALANCER_ADDRESS = "127.0.0.1:6444"
_SCHEME = "https://"
_REQUIRED = ("certificate-authority", "client-key")
#: The keys that only kubectl knows how to obey.
_KUBECTL_ONLY = ("proxy-url", "tls-server-name", "exec", "auth-provider", "token", "tokenFile", "as")


@functools.lru_cache(maxsize=4)
def _document(text: str | None) -> object:
    """Parse a kubeconfig once, however much is asked of it."""
    return yaml_text.mapping(text)


def _values(document: object, *keys: str) -> list[str]:
    """Return the values that are not empty of these keys, at any depth."""
    return [str(value) for key in keys for value in yaml_text.find(document, key) if value]


def _endpoints(document: object) -> list[str]:
    return [server[len(_SCHEME) :] for server in _values(document, "server") if server.startswith(_SCHEME)]


def endpoint(text: str | None) -> str:
    """Return the "host:port" of the API server that a kubeconfig names. It is empty when there is none."""
    return next(iter(_endpoints(_document(text))), "")


def pointed_at(text: str, address: str) -> str:
    """Return a kubeconfig with another API server. Only the address is replaced, so comments and quotes stay."""
    for earlier in set(_endpoints(_document(text))):
        text = text.replace(_SCHEME + earlier, _SCHEME + address)
    return text


def embedded(text: str | None, key: str) -> str:
    """Return the PEM text that the kubeconfig itself holds for such a key as `client-key`."""
    for data in _values(_document(text), f"{key}-data"):
        with contextlib.suppress(ValueError):
            return base64.b64decode(data).decode()
    return ""


def pem(text: str, key: str) -> str:
    """Return the PEM text for such a key as `client-key`, whether the kubeconfig holds it or names its file."""
    return embedded(text, key) or next((files.read(path) or "" for path in _values(_document(text), key)), "")


def is_plain(text: str) -> bool:
    """Tell whether a kubeconfig is like kubeadm's, so that `credentials` is all that a client needs.

    It has one server, one authority and one client key, and no proxy or program to go through.
    """
    document = _document(text)
    servers = _endpoints(document)
    has_one_server = len(servers) == 1 and "/" not in servers[0]
    has_one_of_each = all(len(_values(document, key, f"{key}-data")) == 1 for key in _REQUIRED)
    has_whole_paths = all(path.startswith("/") for path in _values(document, *_REQUIRED, "client-certificate"))
    return has_one_server and has_one_of_each and has_whole_paths and not _values(document, *_KUBECTL_ONLY)


def identity(text: str) -> tuple[str, str]:
    """Return the PEM texts of the kubeconfig's authority, and of its client's certificate with the key."""
    return pem(text, "certificate-authority"), "\n".join(pem(text, key) for key in ("client-certificate", "client-key"))


def credentials(text: str) -> ssl.SSLContext:
    """Make a TLS context that trusts the kubeconfig's authority, and logs in with its certificate."""
    return mutual_tls.context(*identity(text))


def own_api_server() -> str:
    """Return the "address:port" of this master's API server. It is empty on a worker."""
    flags = static_pods.summary(files.read(API_MANIFEST))["flags"]
    address = flags.get("advertise-address", "")
    is_ipv4 = address.replace(".", "").isdigit()
    return f"{address}:{flags.get('secure-port', 6443)}" if is_ipv4 else ""


def portable(text: str) -> str:
    """Return a kubeconfig that works on another machine, which has no HAProxy of ours."""
    server = own_api_server() if endpoint(text) == BALANCER_ADDRESS else ""
    return pointed_at(text, server) if server else text
