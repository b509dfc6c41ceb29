"""When the certificates that a node has shown run out."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from cryptography import x509

from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.kube.certificates import in_kubeconfig
from provision.findings import Finding
from provision.model.desired import Node

FINDING = "certificates-expired"
WARNING_DAYS = 30


def expiry(certificates: Mapping[str, str]) -> dict[str, int]:
    """By path, in seconds since 1970. One that does not parse is left out."""
    found = {}
    for path, text in certificates.items():
        with contextlib.suppress(ValueError):
            found[path] = int(x509.load_pem_x509_certificate(text.encode()).not_valid_after_utc.timestamp())
    return found


def listing(nodes: Iterable[Node]) -> list[Data]:
    return [
        {"node": node.name, "path": path, "expires": end, "days": int((end - node.parts["clock"][0]) // 86400)}
        for node in nodes
        for path, end in expiry(node.parts["certificates"]).items()
    ]


def near_their_end(listed: list[Data]) -> Iterator[Finding]:
    """One finding for each node of a `listing` that has any."""
    for name in dict.fromkeys(one["node"] for one in listed):
        days = {one["path"]: one["days"] for one in listed if one["node"] == name and one["days"] < WARNING_DAYS}
        evidence, fix = some(list(days), 6), "Run `provision certs renew`."
        if any(path.endswith("ca.crt") for path in days):
            fix += " That does not renew an authority: replace it as Kubernetes' manual describes."
        if days and min(days.values()) < 0:
            yield Finding(FINDING, "error", name, "Certificates have expired.", evidence, fix)
        elif days:
            yield Finding(FINDING, "warning", name, f"Certificates expire within {WARNING_DAYS} days.", evidence, fix)


def stale_kubeconfig(path: Path) -> list[Finding]:
    """A master that has renewed its certificates cannot reach the copy on this machine."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    end = expiry({"": in_kubeconfig(text)}).get("")
    if end is None or end > time.time() + WARNING_DAYS * 86400:
        return []
    message = f"The certificate in {path} is valid only until {time.strftime('%Y-%m-%d', time.gmtime(end))}."
    fix = "`provision apply` fetches the master's, and replaces ~/.kube/config too if that is a copy."
    return [Finding("kubeconfig-expiring", "warning", None, message, "", fix, "auto")]
