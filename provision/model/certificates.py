"""Tells when the certificates that a node has shown run out."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from cryptography import x509

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.kube.certificates import in_kubeconfig
from provision.findings import Finding
from provision.model.desired import Node

FINDING = "certificates-expired"
WARNING_DAYS = 30
DAY = 86400


class Ending(TypedDict):
    """One certificate's end, as `--json` prints it."""

    node: str
    path: str
    #: In seconds since 1970.
    expires: int
    #: The whole days that are left by the node's own clock. Negative once it has expired.
    days: int


def _end_of(pem: str) -> int | None:
    """Return a certificate's end in seconds since 1970, or None if it does not parse."""
    with contextlib.suppress(ValueError):
        return int(x509.load_pem_x509_certificate(pem.encode()).not_valid_after_utc.timestamp())
    return None


def expiry(certificates: Mapping[str, str]) -> dict[str, int]:
    """Return each certificate's end by its path. One that does not parse is left out."""
    return {path: end for path, pem in certificates.items() if (end := _end_of(pem)) is not None}


def listing(nodes: Iterable[Node]) -> list[Ending]:
    return [
        {"node": node.name, "path": path, "expires": end, "days": int((end - node.parts["clock"][0]) // DAY)}
        for node in nodes
        for path, end in expiry(node.parts["certificates"]).items()
    ]


def near_their_end(endings: list[Ending]) -> Iterator[Finding]:
    """Yield one finding for each node whose certificates have expired, or soon will."""
    soon_by_node: dict[str, list[Ending]] = {}
    for ending in endings:
        if ending["days"] < WARNING_DAYS:
            soon_by_node.setdefault(ending["node"], []).append(ending)
    for name, soon in soon_by_node.items():
        paths = [ending["path"] for ending in soon]
        evidence, fix = some(paths, 6), "Run `provision certs renew`."
        if any(path.endswith("ca.crt") for path in paths):
            fix += " That does not renew an authority: replace it as Kubernetes' manual describes."
        if any(ending["days"] < 0 for ending in soon):
            yield Finding(FINDING, "error", name, "Certificates have expired.", evidence, fix)
        else:
            yield Finding(FINDING, "warning", name, f"Certificates expire within {WARNING_DAYS} days.", evidence, fix)


def stale_kubeconfig(path: Path) -> list[Finding]:
    """Warn of a kubeconfig on this machine that is near its end. A master's own renewal cannot reach that copy."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    end = _end_of(in_kubeconfig(text))
    if end is None or end > time.time() + WARNING_DAYS * DAY:
        return []
    message = f"The certificate in {path} is valid only until {time.strftime('%Y-%m-%d', time.gmtime(end))}."
    fix = "`provision apply` fetches the master's, and replaces ~/.kube/config too if that is a copy."
    return [Finding("kubeconfig-expiring", "warning", None, message, "", fix, "auto")]
