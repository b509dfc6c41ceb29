"""When the certificates that a node has shown run out."""

import contextlib
from collections.abc import Iterable, Mapping

from cryptography import x509

from provision.cluster.plugins.module_utils.change import Data
from provision.desired import Node


def expiry(certificates: Mapping[str, str]) -> dict[str, int]:
    """By path, in seconds since 1970. One that does not parse is left out."""
    found = {}
    for path, text in certificates.items():
        with contextlib.suppress(ValueError):
            found[path] = int(x509.load_pem_x509_certificate(text.encode()).not_valid_after_utc.timestamp())
    return found


def listing(nodes: Iterable[Node]) -> list[Data]:
    return [
        {"node": node.name, "path": path, "expires": end, "days": int((end - node.seen.parts["clock"][0]) // 86400)}
        for node in nodes
        for path, end in expiry(node.seen["certificates"]).items()
    ]
