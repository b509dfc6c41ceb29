"""Brings a lab master's certificates near their end with no change of clock, and watches their renewal."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from tests.support import on, put

PKI = "/etc/kubernetes/pki"
_AUTHORITY_OF = {"apiserver": "ca", "etcd/server": "etcd/ca"}
#: The lab's etcd has its version in its name.
_PIDS = "pgrep '^(etcd|kube-apiserver|kube-controller|kube-scheduler)'"


def _certificate(node, name):
    return x509.load_pem_x509_certificate(on(node, f"cat {PKI}/{name}.crt").encode())


def end_in(node, days):
    """Sign the API server's and etcd's certificates anew, the same but for their end."""
    end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=days)
    for name, authority in _AUTHORITY_OF.items():
        old = _certificate(node, name)
        key = serialization.load_pem_private_key(on(node, f"cat {PKI}/{authority}.key").encode(), None)
        new = x509.CertificateBuilder(
            old.issuer, old.subject, old.public_key(), x509.random_serial_number(), old.not_valid_before_utc, end
        )
        for extension in old.extensions:
            new = new.add_extension(extension.value, extension.critical)
        put(node, f"{PKI}/{name}.new", new.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode())
        on(node, f"mv {PKI}/{name}.new {PKI}/{name}.crt")


def days_left(node):
    end = min(_certificate(node, name).not_valid_after_utc for name in _AUTHORITY_OF)
    return (end - datetime.datetime.now(datetime.UTC)).days


def renewal_state(node):
    return on(node, "systemctl show --value -p ActiveState provision-renew.service")


def control_plane_pids(node):
    return set(on(node, _PIDS).split())


def last_renewal(node):
    """When the API server's certificate was written, and when the API server that now runs was started."""
    script = f"stat -c %Y {PKI}/apiserver.crt; echo $(($(date +%s) - $(ps -o etimes= -p $(pgrep -x kube-apiserver))))"
    written, started = map(int, on(node, script).split())
    assert written <= started + 1, "it was restarted on the new certificate"
    return written, started
