"""Finds out, for `doctor`, whether the API server could call each admission webhook."""

from __future__ import annotations

import base64
import socket
import ssl
from functools import partial
from typing import Callable

from ..core.system import run_parallel
from ..core.typed import TypedDict
from .api_objects import Endpoint, Endpoints, Hook, Service


class Trouble(TypedDict, total=False):
    """Why a TLS handshake failed. It is empty if none did."""

    certificate: str
    #: The network's error.
    path: str


class Webhook(Trouble):
    name: str
    service: str
    port: int
    fails_closed: bool
    #: The labels of the pods that serve it, and how many of them are ready.
    backends: dict[str, str]
    endpoints: int


def _handshake(hook: Hook, endpoint: Endpoint) -> Trouble:
    """Connect as the API server would, from its machine. No request is sent."""
    try:
        context = ssl.create_default_context(cadata=base64.b64decode(hook["authority"]).decode() or None)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    except (ValueError, ssl.SSLError) as error:
        return {"certificate": f"its caBundle cannot be read: {error}"}
    namespace, name = hook["service"].split("/")
    host, address, port = f"{name}.{namespace}.svc", endpoint["address"], endpoint["port"]
    try:
        with socket.create_connection((address, port), 5) as link, context.wrap_socket(link, server_hostname=host):
            return {}
    except ssl.SSLCertVerificationError as error:
        return {"certificate": error.verify_message}
    except OSError as error:
        return {"path": f"{address}:{port}: {error}"}


def _handshake_key(hook: Hook) -> str:
    """Return what hooks have in common that can share one handshake."""
    return f"{hook['service']} {hook['port']} {hook['authority']}"


def examine(hooks: list[Hook], services: list[Service], endpoints: list[Endpoints], on_master: bool) -> list[Webhook]:
    """Find each hook's pods. On a master, also try a handshake with the first of them."""
    selectors = {service["key"]: service["selector"] for service in services}
    ports = {service["key"]: service["ports"] for service in services}
    ready = {item["key"]: item["ready"] for item in endpoints}

    def endpoints_of(hook: Hook) -> list[Endpoint]:
        names = [port.get("name", "") for port in ports.get(hook["service"], []) if port["port"] == hook["port"]]
        return [endpoint for endpoint in ready.get(hook["service"], []) if endpoint["name"] in names]

    handshakes: dict[str, Callable[[], Trouble]] = {}
    for hook in hooks:
        if on_master and endpoints_of(hook):
            handshakes[_handshake_key(hook)] = partial(_handshake, hook, endpoints_of(hook)[0])
    troubles = run_parallel(handshakes)
    return [
        {
            **troubles.get(_handshake_key(hook), Trouble()),
            "name": hook["name"],
            "service": hook["service"],
            "port": hook["port"],
            "fails_closed": hook["fails_closed"],
            "backends": selectors.get(hook["service"], {}),
            "endpoints": len(endpoints_of(hook)),
        }
        for hook in hooks
    ]
