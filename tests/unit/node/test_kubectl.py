"""Requests that go to the API server without kubectl."""

import contextlib
import types

import pytest

from provision.cluster.plugins.module_utils.core import system
from provision.cluster.plugins.module_utils.kube import kubectl
from provision.cluster.plugins.module_utils.net import mutual_tls
from tests.command.standins.waiting import Clock
from tests.unit.node.states import refusal


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """Gives the result of a GET, from a stand-in for a server that answers with these statuses in turn."""

    def get(*statuses):
        bodies = {200: b'{"items": []}', 429: b'{"message": "storage is (re)initializing"}', 500: b"broken"}
        answers = (types.SimpleNamespace(status=one, reason=one, read=lambda one=one: bodies[one]) for one in statuses)
        monkeypatch.setattr(mutual_tls, "connect", lambda *_: contextlib.nullcontext())
        monkeypatch.setattr(mutual_tls, "ask", lambda *_: next(answers))
        monkeypatch.setattr(system, "time", Clock())
        client = kubectl.Kubectl(str(tmp_path / "kubeconfig"))
        client.tls = object()
        return client.get("/apis/crd.projectcalico.org/v1/ippools")

    return get


def test_a_server_that_has_just_started_is_asked_again(asked):
    assert asked(429, 200) == {"items": []}


def test_one_that_stays_busy_is_quoted(asked):
    assert "(re)initializing" in refusal(lambda: asked(*[429] * 40))["evidence"]


def test_another_failure_is_not_tried_again(asked):
    assert "broken" in refusal(lambda: asked(500, 200))["evidence"]
