"""Finds and decodes the certificates that a cluster stops without: kubeadm's, its kubeconfigs', and kubelet's."""

from __future__ import annotations

import base64
import functools
import glob
import ipaddress
import os
import re
import ssl
from typing import Dict, NamedTuple

from ..core import files
from ..core.change import Data, Problem

#: The PEM text of each certificate, by the path of the file that holds it.
State = Dict[str, str]

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----([\w\s+/=]+)-----END CERTIFICATE-----")


class Certificate(NamedTuple):
    #: The common names of its owner and of its signer.
    subject: str
    issuer: str
    #: Its alternative names: host names and addresses.
    names: list[str]
    #: When it is valid, in seconds since 1970.
    start: int
    end: int


def first(text: str | None) -> str:
    """Return the first certificate in a text, without any key that stands beside it. "" when it has none."""
    block = _PEM.search(text or "")
    return block[0] if block else ""


def der(pem: str | None) -> bytes:
    """Return the bytes of the first certificate in a text. They are empty when it has none."""
    block = _PEM.search(pem or "")
    try:
        return base64.b64decode(block[1]) if block else b""
    except ValueError:
        return b""


@functools.lru_cache(maxsize=256)
def _fields(pem: str) -> Data:
    """Have OpenSSL parse a certificate, and return its fields as `SSLSocket.getpeercert` does.

    The public functions of `ssl` decode only authorities and a connection's peer, and a node may have no openssl
    program. So this calls a private one, which every CPython 3 has. That takes a path: a pipe's, as a disk may be full.
    """
    reader, writer = os.pipe()
    try:
        try:
            # A text too long for the pipe is cut short and counts as damaged, where a blocking write would hang.
            os.set_blocking(writer, False)
            os.write(writer, pem.encode())
        finally:
            os.close(writer)
        return dict(vars(ssl)["_ssl"]._test_decode_cert(f"/proc/self/fd/{reader}"))
    finally:
        os.close(reader)


def _common_name(fields: Data, party: str) -> str:
    attributes = dict(attribute for group in fields[party] for attribute in group)
    return str(attributes.get("commonName", ""))


def _alternative_names(fields: Data) -> list[str]:
    names = []
    for kind, value in fields.get("subjectAltName", ()):
        if kind == "DNS":
            names.append(value)
        elif kind == "IP Address":
            # `ssl` writes an IPv6 address out in full, and in older releases with a line break.
            names.append(str(ipaddress.ip_address(value.strip())))
    return names


def decode(pem: str | None) -> Certificate | None:
    """Decode the first certificate in a text. None: it has none, or that one is damaged."""
    encoded = der(pem)
    if not encoded:
        return None
    try:
        fields = _fields(ssl.DER_cert_to_PEM_cert(encoded))
        return Certificate(
            subject=_common_name(fields, "subject"),
            issuer=_common_name(fields, "issuer"),
            names=_alternative_names(fields),
            start=ssl.cert_time_to_seconds(fields["notBefore"]),
            end=ssl.cert_time_to_seconds(fields["notAfter"]),
        )
    except (ssl.SSLError, ValueError):
        return None


def validity(pem: str) -> tuple[int, int]:
    """Return when a certificate begins and ends, in seconds since 1970."""
    certificate = decode(pem)
    if not certificate:
        evidence = "It cannot be read as an X.509 certificate."
        raise Problem("renewal-impossible", "One of this master's certificates is damaged.", evidence)
    return certificate.start, certificate.end


def in_kubeconfig(text: str) -> str:
    """Return the client's certificate, if the kubeconfig holds it and does not just name its file."""
    field = re.search(r"""client-certificate-data"?: *["']?([A-Za-z0-9+/]+)""", text)
    try:
        return base64.b64decode(field[1] + "==").decode(errors="replace") if field else ""
    except ValueError:
        return ""


def observe(root: str = "") -> State:
    """Collect this node's certificates, without their keys.

    kubelet's self-signed kubelet.crt is left out, since nothing checks it.
    """
    paths = glob.glob(f"{root}/etc/kubernetes/pki/**/*.crt", recursive=True)
    paths += glob.glob(f"{root}/var/lib/kubelet/pki/*-current.pem")
    texts = {path: files.read(path) or "" for path in paths}
    for path in glob.glob(f"{root}/etc/kubernetes/*.conf"):
        texts[path] = in_kubeconfig(files.read(path) or "")
    return {path: first(text) for path, text in sorted(texts.items()) if first(text)}
