import base64
import hashlib

import pytest

from provision.cluster.plugins.module_utils.kube import membership
from tests.command.standins import pki


def pem(body):
    return f"-----BEGIN CERTIFICATE-----\n{base64.encodebytes(body).decode()}-----END CERTIFICATE-----\n"


@pytest.mark.parametrize("size", [100, 103, 106])
def test_a_kubeconfig_and_its_authoritys_file_have_one_fingerprint(size):
    body = bytes(range(size))
    kubeconfig = f"    certificate-authority-data: {base64.b64encode(pem(body).encode()).decode()}\n    server: x\n"
    assert (
        membership._authority(kubeconfig) == membership.fingerprint(pem(body)) == hashlib.sha256(body).hexdigest()[:16]
    )


@pytest.mark.parametrize("text", [None, "text", "-----BEGIN CERTIFICATE-----\nA\n-----END CERTIFICATE-----"])
def test_damaged_certificates_have_none(text):
    assert membership.fingerprint(text) == ""


@pytest.mark.parametrize(("user", "name"), [("system:node:npu-03", "npu-03"), ("kubernetes-admin", "")])
def test_the_name_is_read_from_kubelets_certificate(monkeypatch, user, name):
    key = pki.new_key()
    monkeypatch.setattr(membership.files, "read", lambda path: pki.issue(key, user) + key)
    assert membership.node_name() == name
