"""The certificates that a cluster stops without: kubeadm's, those in its kubeconfigs, and kubelet's."""

from __future__ import annotations

import base64
import contextlib
import glob
import re

from . import files

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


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
