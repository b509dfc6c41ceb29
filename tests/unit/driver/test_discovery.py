import base64
import datetime
import hashlib
import http.server
import ipaddress
import json
import socket
import ssl
import threading
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import cluster
from provision.findings import UsageError
from provision.model.snapshot import Running
from provision.transport import discovery

TOKEN, ANY_HASH = "abcdef.0123456789abcdef", "sha256:" + "0" * 64
SETTINGS = """\
kubernetesVersion: v1.34.3
imageRepository: registry.k8s.io
networking: {podSubnet: "10.8.0.0/16,fd00::/48", serviceSubnet: 10.9.0.0/16}
"""
OBJECTS = {
    cluster.KUBEADM_CONFIG: {"data": {"ClusterConfiguration": SETTINGS}},
    "/api/v1/nodes/taken": {
        "metadata": {},
        "status": {"addresses": [{"type": "InternalIP", "address": "198.51.100.7"}]},
    },
}


class Authority:
    """A self-signed certificate for loopback, which is both a cluster's CA and its server's."""

    def __init__(self, title):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.timezone.utc)
        name, day = x509.Name.from_rfc4514_string(f"CN={title}"), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        certificate = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
        self.certificate = certificate.public_bytes(Encoding.PEM)
        self.key = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        public = key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.hash = f"sha256:{hashlib.sha256(public).hexdigest()}"
        self.fingerprint = certificate.fingerprint(hashes.SHA256()).hex()[:16]


OWN, OTHER = Authority("own"), Authority("other")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        login = self.headers["Authorization"]
        self.server.logins += filter(None, [login])
        if self.path.endswith("/cluster-info"):
            published = {"certificate-authority-data": base64.b64encode(self.server.published).decode()}
            body = {"data": {"kubeconfig": json.dumps({"clusters": [{"cluster": published}]})}}
        else:
            body = OBJECTS.get(self.path) if login == f"Bearer {TOKEN}" else None
        self.send_response(200 if body else 403)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def date_time_string(self, timestamp=None):
        return super().date_time_string(time.time() - self.server.behind)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def api(tmp_path):
    (tmp_path / "server.pem").write_bytes(OWN.certificate + OWN.key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.published, server.logins, server.behind = OWN.certificate, [], 0
        server.endpoint = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def line(endpoint="198.51.100.11:6443", token=TOKEN, hash=OWN.hash):
    return f"kubeadm join {endpoint} --token {token} \\\n\t--discovery-token-ca-cert-hash {hash}"


def refusal(text):
    with pytest.raises(Problem) as raised:
        discovery.invitation(text, "w1", joined=False)
    return raised.value.details["id"]


def test_a_line_is_read_as_kubeadm_prints_it():
    parts = {"apiServerEndpoint": "198.51.100.11:6443", "token": TOKEN, "caCertHashes": [OWN.hash]}
    assert discovery.parse(line()) == parts


@pytest.mark.parametrize(
    "text",
    [
        "kubeadm",
        line("198.51.100.11"),
        line("198.51.100.11:99999"),
        line("$(id):6443"),
        line(token="short"),
        line(hash="sha256:12", token=TOKEN),
        line(hash=ANY_HASH) + " --control-plane",
    ],
    ids=["unquoted", "no-port", "bad-port", "bad-host", "bad-token", "cut-short", "for-a-master"],
)
def test_a_bad_line_is_bad_usage_and_is_not_repeated(text):
    with pytest.raises(UsageError) as raised:
        discovery.parse(text)
    assert TOKEN not in str(raised.value.findings)


@pytest.mark.parametrize(("name", "holder"), [("w1", None), ("taken", "198.51.100.7")])
def test_a_line_shows_its_cluster_and_who_has_our_name(api, name, holder):
    invitation = discovery.invitation(line(api.endpoint), name, joined=False)
    assert invitation.running == Running("1.34.3", "10.8.0.0/16", "10.9.0.0/16", "registry.k8s.io")
    assert (invitation.authority, invitation.name_holder) == (OWN.fingerprint, holder)


def test_another_cluster_never_gets_the_token(api):
    assert (refusal(line(api.endpoint, hash=OTHER.hash)), api.logins) == ("join-line-mismatch", [])


def test_a_server_that_publishes_the_right_ca_beside_its_own_never_gets_the_token(api):
    api.published = OTHER.certificate + OWN.certificate
    assert (refusal(line(api.endpoint, hash=OTHER.hash)), api.logins) == ("api-server-down", [])


def test_an_expired_token_stops_only_a_newcomer(api):
    expired = line(api.endpoint, token="zzzzzz.0123456789abcdef")
    assert refusal(expired) == "join-token-expired"
    assert discovery.invitation(expired, "w1", joined=True).authority == OWN.fingerprint


def test_the_servers_clock_is_read(api):
    api.behind = 3600
    assert round(discovery.invitation(line(api.endpoint), "w1", joined=False).clock_offset / 3600) == 1


def test_a_closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert refusal(line(f"127.0.0.1:{unheard.getsockname()[1]}")) == "api-server-down"
