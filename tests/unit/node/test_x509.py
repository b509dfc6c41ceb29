"""Decoding certificates on a node, against what `cryptography` has put into them."""

import datetime
import ipaddress
import os
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from provision.cluster.plugins.module_utils.kube import certificates
from tests.unit.node.states import refusal

KEYS = {"rsa": rsa.generate_private_key(65537, 2048), "ec": ec.generate_private_key(ec.SECP256R1())}


def issued(key="ec", is_authority=False, years=(2025, 2026), names=()):
    start, end = (datetime.datetime(year, 3, 4, 5, 6, 7, tzinfo=datetime.UTC) for year in years)
    issuer, subject = map(x509.Name.from_rfc4514_string, ("CN=m1-ca@17", "CN=system:node:m1,O=system:nodes"))
    builder = x509.CertificateBuilder(issuer, subject, KEYS[key].public_key(), 1, start, end)
    builder = builder.add_extension(x509.BasicConstraints(is_authority, None), critical=True)
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    pem = builder.sign(KEYS[key], hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
    return pem, (start.timestamp(), end.timestamp())


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("is_authority", [True, False])
@pytest.mark.parametrize("years", [(1999, 2001), (2025, 2049), (2025, 2050), (2051, 9999)])
def test_names_and_dates_are_read(key, is_authority, years):
    pem, dates = issued(key, is_authority, years)
    assert certificates.decode(pem) == ("system:node:m1", "m1-ca@17", [], *dates)
    assert certificates.validity(pem) == dates


def test_alternative_names_are_host_names_and_addresses():
    hosts, addresses = [f"master-{number}.example" for number in range(300)], ["10.96.0.1", "fd00::1"]
    names = [*map(x509.DNSName, hosts), *(x509.IPAddress(ipaddress.ip_address(address)) for address in addresses)]
    pem = issued(names=[*names, x509.RFC822Name("root@example.com")])[0]
    assert certificates.decode(pem).names == hosts + addresses


def test_the_first_certificate_of_a_file_is_read():
    pem, dates = issued()
    assert certificates.validity(f"# A comment\r\n{pem}{issued(years=(2030, 2031))[0]}") == dates


WHOLE = issued()[0]
ENCODED = certificates.der(WHOLE)


@pytest.mark.parametrize(
    "text",
    [
        "",
        WHOLE[:200],
        ssl.DER_cert_to_PEM_cert(ENCODED[:-20]),
        ssl.DER_cert_to_PEM_cert(b"no certificate"),
        ssl.DER_cert_to_PEM_cert(ENCODED.replace(b"260304", b"269904")),
        ssl.DER_cert_to_PEM_cert(bytes(1 << 20)),
    ],
    ids=["empty", "file cut short", "content cut short", "other content", "no such month", "larger than a pipe"],
)
def test_a_damaged_certificate_is_refused_and_leaves_no_file_open(text):
    open_files = len(os.listdir("/proc/self/fd"))
    assert certificates.decode(text) is None
    assert refusal(lambda: certificates.validity(text))["id"] == "renewal-impossible"
    assert len(os.listdir("/proc/self/fd")) == open_files
