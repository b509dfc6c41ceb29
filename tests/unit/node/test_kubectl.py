"""Which requests go to the API server without kubectl, and how."""

import base64
import types
from functools import partial

import pytest
import yaml

from provision.cluster.plugins.module_utils.core import system
from provision.cluster.plugins.module_utils.kube import kubectl
from provision.cluster.plugins.module_utils.net import mutual_tls
from tests.command.standins import pki
from tests.command.standins.waiting import Clock
from tests.unit.node.states import refusal

KEY = pki.new_key()
CERTIFICATE = pki.issue(KEY, "admin")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def client(folder, cluster=None, user=None):
    """A client with a kubeconfig like kubeadm's, but for these fields. None takes a field out."""
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority-data": encoded(CERTIFICATE)} | (cluster or {})
    user = {"client-certificate-data": encoded(CERTIFICATE), "client-key-data": encoded(KEY)} | (user or {})
    (folder / "kubeconfig").write_text(yaml.safe_dump({"clusters": [{"cluster": cluster}], "users": [{"user": user}]}))
    return kubectl.Kubectl(str(folder / "kubeconfig"))


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """Gives the result of a GET, from a stand-in for a server that answers with these statuses in turn."""

    def get(*statuses):
        bodies = {200: b'{"items": []}', 429: b'{"message": "storage is (re)initializing"}', 500: b"broken"}
        answers = (types.SimpleNamespace(status=code, reason=code, read=partial(bodies.get, code)) for code in statuses)
        monkeypatch.setattr(mutual_tls, "ask", lambda *_: next(answers))
        monkeypatch.setattr(system, "time", Clock())
        return client(tmp_path).get("/apis/crd.projectcalico.org/v1/ippools")

    return get


def test_a_server_that_has_just_started_is_asked_again(asked):
    assert asked(429, 200) == {"items": []}


def test_one_that_stays_busy_is_quoted(asked):
    assert "(re)initializing" in refusal(lambda: asked(*[429] * 40))["evidence"]


def test_another_failure_is_not_tried_again(asked):
    assert "broken" in refusal(lambda: asked(500, 200))["evidence"]


@pytest.mark.parametrize(
    ("fields", "directly"),
    [
        ({}, True),
        ({"user": {"client-key-data": None, "client-key": "/var/lib/kubelet/pki/current.pem"}}, True),
        ({"user": {"client-key-data": None, "client-key": "beside/admin.key"}}, False),
        ({"user": {"token": "abc"}}, False),
        ({"cluster": {"proxy-url": "http://127.0.0.1:3128"}}, False),
        ({"cluster": {"certificate-authority-data": None, "insecure-skip-tls-verify": True}}, False),
    ],
)
def test_the_kubeconfigs_text_decides_who_reads(tmp_path, fields, directly):
    assert client(tmp_path, **fields).is_direct == directly


def test_damaged_credentials_are_reported_and_kubectl_is_not_tried(tmp_path, monkeypatch):
    monkeypatch.setattr(kubectl.Kubectl, "attempt", lambda *_, **__: pytest.fail("kubectl ran"))
    damaged = client(tmp_path, user={"client-key-data": encoded(KEY[:100])})
    assert f"{tmp_path}/kubeconfig cannot be loaded" in refusal(lambda: damaged.get("/version"))["evidence"]
