"""Stands in for the registries' token servers, and for SWR's front: `python -m lab.tokens KEYS REGISTRY`.

Debian's real registry checks the tokens. Anyone may pull, but a token grants only what was asked for.
SWR's challenge names no action, so a client that merely repeats it gets a token that is good for nothing.
"""

import base64
import http.client
import json
import shutil
import ssl
import sys
import time
import uuid
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from lab.fileserver import Server
from lab.network import HUB_TOKENS

PATH, SWR_PATH = "/token", "/swr/auth/v2/registry/auth/"
ISSUER, LIFETIME = "provision lab", 3600


def settings(realm: str, service: str, keys: Path) -> dict[str, str]:
    """The `auth.token` section of a registry that trusts these tokens."""
    return {"realm": realm, "service": service, "issuer": ISSUER, "rootcertbundle": str(keys / "ca.crt")}


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _granted(scopes: list[str]) -> list[dict[str, object]]:
    asked = [scope.split(":") for scope in " ".join(scopes).split()]
    pulled = [scope[1] for scope in asked if len(scope) == 3 and "pull" in scope[2].split(",")]
    return [{"type": "repository", "name": name, "actions": ["pull"]} for name in pulled]


def token(keys: Path, service: str, scopes: list[str]) -> str:
    """A JWT, signed with the hub's key."""
    key = serialization.load_pem_private_key((keys / "hub.key").read_bytes(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    certificate = base64.b64encode(ssl.PEM_cert_to_DER_cert((keys / "hub.crt").read_text())).decode()
    now = int(time.time())
    header = {"typ": "JWT", "alg": "ES256", "x5c": [certificate]}
    claims = {"iss": ISSUER, "sub": "", "aud": service, "jti": uuid.uuid4().hex, "access": _granted(scopes)}
    times = {"iat": now, "nbf": now, "exp": now + LIFETIME}
    signed = ".".join(_encoded(json.dumps(part).encode()) for part in (header, claims | times))
    numbers = utils.decode_dss_signature(key.sign(signed.encode(), ec.ECDSA(hashes.SHA256())))
    return f"{signed}.{_encoded(b''.join(number.to_bytes(32, 'big') for number in numbers))}"


class Handler(BaseHTTPRequestHandler):
    def __init__(self, *arguments: Any, keys: Path, registry: str) -> None:
        self._keys, self._registry = keys, registry
        super().__init__(*arguments)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path in (PATH, SWR_PATH):
            self._grant(parse_qs(url.query))
        else:
            self._forward()

    def do_HEAD(self) -> None:
        self._forward()

    def do_POST(self) -> None:
        """Refuse OAuth. A client then asks with GET."""
        self.send_error(404)

    def _grant(self, query: dict[str, list[str]]) -> None:
        granted = token(self._keys, query.get("service", [""])[0], query.get("scope", []))
        body = json.dumps({"token": granted, "expires_in": LIFETIME}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _forward(self) -> None:
        """Pass on the registry's answer, less the action in its challenge."""
        connection = http.client.HTTPConnection(self._registry)
        connection.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            connection.putheader(name, value)
        connection.endheaders()
        with connection.getresponse() as answer:
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value.replace(':pull"', ':"'))
            self.end_headers()
            shutil.copyfileobj(answer, self.wfile, 1 << 20)
        connection.close()


def server(address: tuple[str, int], keys: Path, registry: str) -> Server:
    secure = Server(address, partial(Handler, keys=keys, registry=registry))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "hub.crt", keys / "hub.key")
    secure.socket = context.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
    return secure


if __name__ == "__main__":
    server((HUB_TOKENS, 443), Path(sys.argv[1]), sys.argv[2]).serve_forever()
