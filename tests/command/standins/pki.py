"""Real certificates for simulated clusters, since the product reads names, dates and fingerprints from them."""

import datetime
import hashlib
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM


def _name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _alternative(name):
    is_address = name.replace(".", "").isdigit()
    return x509.IPAddress(ipaddress.ip_address(name)) if is_address else x509.DNSName(name)


def issue(key_text, subject, names=(), days=365):
    """A certificate that ends in some `days`. Nothing checks signatures, so each carries the authority's own key."""
    key, now = serialization.load_pem_private_key(key_text.encode(), None), datetime.datetime.now(datetime.UTC)
    dates = now + datetime.timedelta(days=min(days, 0), hours=-1), now + datetime.timedelta(days=days)
    builder = x509.CertificateBuilder(
        _name("kubernetes"), _name(subject), key.public_key(), x509.random_serial_number(), *dates
    )
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(list(map(_alternative, names))), critical=False)
    return builder.sign(key, hashes.SHA256()).public_bytes(_PEM).decode()


def new_key():
    key = ec.generate_private_key(ec.SECP256R1())
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()


def key_hash(certificate):
    key = x509.load_pem_x509_certificate(certificate.encode()).public_key()
    encoded = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return f"sha256:{hashlib.sha256(encoded).hexdigest()}"
