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

_CLUSTER_INFO = "/api/v1/namespaces/kube-public/configmaps/cluster-info"
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\r\n]+-----END CERTIFICATE-----")
_GET_A_NEW_LINE = "Run `provision master` on the master, and use the line that it prints."
#: With clocks further apart than this, a sound certificate may seem not to be valid yet.
_MOST_SKEW_SECONDS = 60


def parse(line: str) -> kubeadm.Discovery:
    """Return the address, token and CA hashes of a worker's join line. Any other text is a usage error."""
    parts = kubeadm.parse_join_line(line)
    endpoint = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*:(?P<port>[0-9]{1,5})", parts["apiServerEndpoint"])
    hashes = parts["caCertHashes"]
    has_endpoint = endpoint and 1 <= int(endpoint["port"]) <= 65535
    has_token = re.fullmatch(r"[a-z0-9]{6}\.[a-z0-9]{16}", parts["token"])
    has_hashes = hashes and all(re.fullmatch(r"sha256:[0-9a-f]{64}", value) for value in hashes)
    if not (has_endpoint and has_token and has_hashes) or "--control-plane" in line:
        message = "--join needs a worker's whole `kubeadm join` line in quotes, with its address, token and CA hash."
        raise UsageError.of(message, _GET_A_NEW_LINE)
    return parts


def invitation(line: str, name: str, joined: bool) -> Invitation:
    """Ask the cluster of a join line for its settings, and for any Node that has this worker's name already."""
    parts = parse(line)
    endpoint, token = parts["apiServerEndpoint"], parts["token"]
    # Nothing is trusted or sent on this first connection: it only fetches the CA, which the line's hash then proves.
    anonymous = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anonymous.check_hostname = False
    anonymous.verify_mode = ssl.CERT_NONE
    cluster_info, clock_offset = _get(endpoint, _CLUSTER_INFO, anonymous)
    offered, proven = _authorities(cluster_info, parts["caCertHashes"])
    if not proven:
        message = f"The cluster at {endpoint} is not the one in the join line."
        raise Problem("join-line-mismatch", message, fix=_GET_A_NEW_LINE)
    if joined or abs(clock_offset) > _MOST_SKEW_SECONDS:
        return Invitation(None, membership.fingerprint(offered), None, clock_offset)

    trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusted.load_verify_locations(cadata=proven)
    config_map, _ = _get(endpoint, cluster.KUBEADM_CONFIG, trusted, token)
    if not config_map:
        raise Problem("join-token-expired", "The cluster does not accept the join line's token.", fix=_GET_A_NEW_LINE)
    namesake, _ = _get(endpoint, f"/api/v1/nodes/{name}", trusted, token)
    running = Running.from_kubeadm_config(config_map["data"]["ClusterConfiguration"])
    address = (cluster.node(namesake)["address"] or "an unknown address") if namesake else None
    return Invitation(running, membership.fingerprint(offered), address, clock_offset)


def _authorities(cluster_info: Data, hashes: list[str]) -> tuple[str, str]:
    """Return the PEM of all the CAs that a cluster offers, and of those among them that have one of these hashes.

    Whoever answers can put a CA of their own beside the real one, so only the second may be trusted.
    """
    try:
        kubeconfig = yaml.safe_load(cluster_info["data"]["kubeconfig"])
        offered = base64.b64decode(kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"]).decode()
        proven = [certificate for certificate in _CERTIFICATE.findall(offered) if _key_hash(certificate) in hashes]
    except (LookupError, TypeError, ValueError, yaml.YAMLError):
        return "", ""
    return offered, "\n".join(proven)


def _key_hash(certificate: str) -> str:
    """Hash a certificate's public key, as kubeadm does for --discovery-token-ca-cert-hash."""
    key = x509.load_pem_x509_certificate(certificate.encode()).public_key()
    encoded = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return f"sha256:{hashlib.sha256(encoded).hexdigest()}"


def _get(endpoint: str, path: str, context: ssl.SSLContext, token: str = "") -> tuple[Data, float]:
    """Return an API object, empty if we may not have it, and the seconds that our clock is ahead of the server's."""
    connection = http.client.HTTPSConnection(endpoint, context=context, timeout=15)
    try:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {})
        answer = connection.getresponse()
        clock_offset = time.time() - email.utils.parsedate_to_datetime(answer.headers["Date"]).timestamp()
        return json.load(answer) if answer.status == 200 else {}, clock_offset
    except (OSError, ValueError, http.client.HTTPException) as error:
        fix = "Check that the master is up, and that no firewall closes that port."
        raise Problem("api-server-down", f"No API server answers at {endpoint}.", str(error), fix) from error
    finally:
        connection.close()
