"""The certificates that a cluster stops without: kubeadm's, those in its kubeconfigs, and kubelet's."""

from __future__ import annotations

import base64
import calendar
import contextlib
import glob
import re
import time

from ..core import files
from ..core.change import Problem
from . import membership

_UTC_TIME, _VERSION = 0x17, 0xA0
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


def element(der: bytes) -> tuple[int, bytes, bytes]:
    """The first DER element's tag and content, and what follows it."""
    start = 2 + (der[1] & 0x7F if der[1] > 0x7F else 0)
    end = start + (int.from_bytes(der[2:start], "big") if start > 2 else der[1])
    return der[0], der[start:end], der[end:]


def _seconds(tag: int, text: bytes) -> int:
    """A UTCTime has two digits for the year, from 1950 to 2049."""
    century = "" if tag != _UTC_TIME else "19" if text >= b"50" else "20"
    return calendar.timegm(time.strptime(century + text.decode(), "%Y%m%d%H%M%SZ"))


def validity(certificate: str) -> tuple[int, int]:
    """When it begins and ends, in seconds since 1970. The standard library reads those only from a connection."""
    try:
        fields = element(element(membership.der(certificate))[1])[1]
        # Before the dates come an optional version, the serial number, the algorithm and the issuer.
        for _ in range(4 if fields[0] == _VERSION else 3):
            fields = element(fields)[2]
        tag, start, rest = element(element(fields)[1])
        return _seconds(tag, start), _seconds(*element(rest)[:2])
    except (IndexError, ValueError) as error:
        raise Problem("renewal-impossible", "One of this master's certificates is damaged.", str(error)) from error


def in_kubeconfig(text: str) -> str:
    """The client's certificate, if the file holds it and does not just name it."""
    found = re.search(r"""client-certificate-data"?: *["']?([A-Za-z0-9+/]+)""", text)
    with contextlib.suppress(ValueError):
        return base64.b64decode(found.group(1) + "==").decode(errors="replace") if found else ""
    return ""


def observe(root: str = "") -> dict[str, str]:
    """By path, and only the public halves. kubelet's self-signed kubelet.crt is left out, since nothing checks it."""
    paths = glob.glob(f"{root}/etc/kubernetes/pki/**/*.crt", recursive=True)
    texts = {path: files.read(path) or "" for path in paths + glob.glob(f"{root}/var/lib/kubelet/pki/*-current.pem")}
    texts.update({path: in_kubeconfig(files.read(path) or "") for path in glob.glob(f"{root}/etc/kubernetes/*.conf")})
    return {path: _PEM.findall(text)[0] for path, text in sorted(texts.items()) if _PEM.search(text)}
