"""Our encryption and audit files, and the rewriting of Secrets, on a real API server and etcd."""

import base64
import contextlib
import json
import urllib.error
import urllib.request

import pytest

from lab import apiserver
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import etcd
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.cluster.plugins.module_utils.kubeadm import audit, encryption, plain_secrets
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.api.conftest import Api
from tests.support import eventually

KEY = encryption.derive_key("a stand-in for sa.key")
WORD = "swordfish-4711"


def secret(name, **more):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"word": WORD}, **more}


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A real etcd, which our code reaches without TLS."""
    with apiserver.etcd(tmp_path) as (url, data):

        @contextlib.contextmanager
        def asking(own, body, timeout):
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            try:
                yield direct.open(own.replace(etcd.OWN, url), json.dumps(body).encode(), timeout)
            except urllib.error.HTTPError as error:
                raise etcd._failed(error.read().decode()) from error

        monkeypatch.setattr(etcd, "_asking", asking)
        yield url, data


@pytest.mark.parametrize("minor", ["1.23", "1.34"])
def test_earlier_secrets_end_encrypted_and_the_log_has_no_contents(minor, tmp_path, store, monkeypatch):
    (url, data), log = store, tmp_path / "audit.log"
    monkeypatch.setattr(plain_secrets, "PAGE", 25)
    (tmp_path / "policy.yaml").write_text(audit.policy_in(with_texts({}, "api_server")["texts"]))

    @contextlib.contextmanager
    def server(writes):
        (tmp_path / "key.yaml").write_text(encryption.render(KEY, writes))
        files = {encryption.FLAG: "key.yaml", "audit-policy-file": "policy.yaml", "audit-log-path": log.name}
        flags = audit.FLAGS | {flag: str(tmp_path / name) for flag, name in files.items()}
        with apiserver.api_server_on(url, minor, tmp_path, "127.0.0.1", flags) as kubeconfig:
            yield Api(minor, kubeconfig)

    def database():
        return (data / "member/snap/db").read_bytes()

    def secrets(api):
        items = json.loads(api.kubectl("get", "secrets", "-o", "json", "--show-managed-fields"))["items"]
        return [item | {"metadata": item["metadata"] | {"resourceVersion": ""}} for item in items]

    with server(writes=False) as api:
        eventually(lambda: api.kubectl("get", "namespace", "default", "--ignore-not-found"))
        items = [secret("fixed", immutable=True), secret("gone"), *(secret(f"s{number}") for number in range(55))]
        api.kubectl("apply", "-f", "-", stdin="\n".join(map(json.dumps, items)))
        api.kubectl("delete", "secret", "gone")
        before = secrets(api)
        eventually(lambda: WORD.encode() in database())

    with server(writes=True) as api:
        client, real = Kubectl.given(api.access), Kubectl.listing

        def with_one_deleted_since(*arguments, **named):
            listing = real(client, *arguments, **named)
            listing.summaries.insert(
                0, plain_secrets._reference({"metadata": {"name": "gone", "namespace": "default"}})
            )
            return listing

        monkeypatch.setattr(client, "listing", with_one_deleted_since)
        plain_secrets.rewrite(client)
        etcd.drop_history(str(data))
        etcd.drop_history(str(data))
        assert secrets(api) == before
        api.kubectl("create", "configmap", "note")

    stored = [value.split(b":", 5)[:5] for value in etcd.values("/registry/secrets/")]
    assert stored == [[b"k8s", b"enc", b"secretbox", b"v1", KEY["name"].encode()]] * 56
    assert WORD.encode() not in database()
    encryption._refuse_other_keys(KEY)
    with pytest.raises(Problem, match="a key that this master lacks"):
        encryption._refuse_other_keys(encryption.derive_key("another cluster's"))

    events = [json.loads(line) for line in log.read_text().splitlines()]
    kinds = {(event["verb"], event.get("objectRef", {}).get("resource")) for event in events}
    assert {("list", "secrets"), ("delete", "secrets"), ("create", "configmaps")} <= kinds
    assert {resource for verb, resource in kinds if verb in ("get", "list")} == {"secrets"}
    assert not any(text in log.read_text() for text in (WORD, base64.b64encode(WORD.encode()).decode()))
    assert log.stat().st_mode & 0o077 == 0
