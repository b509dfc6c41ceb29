"""Reads a cluster through a join line, as kubeadm will, so that a worker knows what it joins before it changes."""

import base64
import email.utils
import hashlib
import http.client
import json
import re
import ssl
import time

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.cluster.plugins.module_utils.kube import cluster, membership
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.findings import UsageError
from provision.model.snapshot import Invitation, Running

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\r\n]+-----END CERTIFICATE-----")
_NEW_LINE = "Run `provision master` on the master, and use the line that it prints."


def parse(line: str) -> Data:
    parts = kubeadm.parse_join_line(line)
    hashes = parts["caCertHashes"]
    if not (
        re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9.-]*):[0-9]{1,5}", parts["apiServerEndpoint"])
        and 0 < int(parts["apiServerEndpoint"].rpartition(":")[2]) < 1 << 16
        and re.fullmatch(r"[a-z0-9]{6}\.[a-z0-9]{16}", parts["token"])
        and hashes
        and all(re.fullmatch(r"sha256:[0-9a-f]{64}", value) for value in hashes)
        and "--control-plane" not in line
    ):
        message = "--join needs a worker's whole `kubeadm join` line in quotes, with its address, token and CA hash."
        raise UsageError.of(message, _NEW_LINE)
    return parts


def _get(endpoint: str, path: str, context: ssl.SSLContext, token: str = "") -> tuple[Data, float]:
    """The object, empty if we may not have it, and how far our clock is ahead of the server's."""
    connection = http.client.HTTPSConnection(endpoint, context=context, timeout=15)
    try:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {})
        answer = connection.getresponse()
        offset = time.time() - email.utils.parsedate_to_datetime(answer.headers["Date"]).timestamp()
        return json.load(answer) if answer.status == 200 else {}, offset
    except (OSError, ValueError, http.client.HTTPException) as error:
        fix = "Check that the master is up, and that no firewall closes that port."
        raise Problem("api-server-down", f"No API server answers at {endpoint}.", str(error), fix) from error
    finally:
        connection.close()


def _key_hash(authority: str) -> str:
    key = x509.load_pem_x509_certificate(authority.encode()).public_key()
    encoded = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return f"sha256:{hashlib.sha256(encoded).hexdigest()}"


def invitation(line: str, name: str, joined: bool) -> Invitation:
    parts = parse(line)
    endpoint, token = parts["apiServerEndpoint"], parts["token"]
    # Nothing is trusted or sent on this first connection: it only fetches the CA, which the line's hash then proves.
    anonymous = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anonymous.check_hostname, anonymous.verify_mode = False, ssl.CERT_NONE
    info, offset = _get(endpoint, "/api/v1/namespaces/kube-public/configmaps/cluster-info", anonymous)
    try:
        kubeconfig = yaml.safe_load(info["data"]["kubeconfig"])
        authority = base64.b64decode(kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"]).decode()
        # Whoever answers can put a CA of their own beside the real one, so only those with the hash are trusted.
        proven = "\n".join(one for one in _CERTIFICATE.findall(authority) if _key_hash(one) in parts["caCertHashes"])
    except (LookupError, TypeError, ValueError, yaml.YAMLError):
        proven = ""
    if not proven:
        raise Problem(
            "join-line-mismatch", f"The cluster at {endpoint} is not the one in the join line.", fix=_NEW_LINE
        )
    if joined or abs(offset) > 60:
        return Invitation(None, membership.fingerprint(authority), None, offset)

    trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusted.load_verify_locations(cadata=proven)
    config = _get(endpoint, cluster.KUBEADM_CONFIG, trusted, token)[0]
    if not config:
        raise Problem("join-token-expired", "The cluster does not accept the join line's token.", fix=_NEW_LINE)
    holder = _get(endpoint, f"/api/v1/nodes/{name}", trusted, token)[0]
    running = Running.from_kubeadm_config(config["data"]["ClusterConfiguration"])
    address = (cluster.node(holder)["address"] or "an unknown address") if holder else None
    return Invitation(running, membership.fingerprint(authority), address, offset)
