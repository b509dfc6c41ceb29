"""The node's YAML reader against PyYAML, and kubeadm's files as people leave them."""

import base64
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from provision.cluster.plugins.module_utils.core import yaml_text
from provision.cluster.plugins.module_utils.kube import kubeconfigs, membership, static_pods
from provision.cluster.plugins.module_utils.kubeadm import api_address
from provision.model import kubelet_facts
from tests.unit.node.states import seeded

WORDS = st.text("ab1 :#-'\"\\,[]{}*&!|>=/\n\té", max_size=30)
KEYS = st.text("ab-./ :#", min_size=1, max_size=8)
VALUES = st.recursive(
    WORDS | st.none(), lambda child: st.lists(child, max_size=3) | st.dictionaries(KEYS, child, max_size=3)
)
EDITED = """\
# Moved to our registry.
---
apiVersion: v1
kind: Pod
spec:
  containers:
    - name: kube-apiserver
      # image: old.example/kube-apiserver:v1.20.0
      "image": "registry.example/kube-apiserver:v1.34.3"  # was upstream's
      command:
        - kube-apiserver
        - "--service-cluster-ip-range=10.96.0.0/12"
        - '--advertise-address=198.51.100.11'
        # - --secure-port=8443
      args: [--audit-log-path, /var/log/audit]
      env: [{name: "https_proxy", value: "http://me:hunter2@proxy.example"}, {name: NO_PROXY}]
"""


@seeded
@given(st.dictionaries(KEYS, VALUES), st.sampled_from([None, '"', "'", "|"]), st.sampled_from([None, True, False]))
def test_it_reads_what_pyyaml_writes_and_writes_it_back(document, quotes, flow):
    text = yaml.safe_dump(document, default_style=quotes, default_flow_style=flow, width=20)
    if "!!null" not in text:
        assert yaml_text.load(text) == document
        assert yaml.safe_load(yaml_text.dump(yaml_text.load(text))) == document
    assert yaml_text.load(json.dumps(document)) == document


@pytest.mark.parametrize(
    "text",
    [
        EDITED,
        "a: &x\n  b: 1\n  c: true\nd:\n  <<: *x\n  b: '1'\n",
        "a: >-\n  one\n  two\nb: |\n  # kept\nc:\r\n- 0s\r\n",
    ],
)
def test_types_anchors_and_blocks_survive_a_rewrite(text):
    assert yaml.safe_load(yaml_text.dump(yaml_text.load(text))) == yaml.safe_load(text)


@pytest.mark.parametrize("text", ['key: "hunter2', "a: [hunter2", "a: hunter2: c", "a:\n    b: hunter2\n  c: d\n"])
def test_a_damaged_file_has_no_keys_and_is_not_quoted(text):
    assert yaml_text.mapping(text) == {}
    with pytest.raises(ValueError, match=r"^line \d is not valid YAML$"):
        yaml_text.load(text)


@pytest.mark.parametrize("text", [EDITED, json.dumps(yaml.safe_load(EDITED))])
def test_an_edited_static_pod(text):
    assert static_pods.summary(text) == {
        "image": "registry.example/kube-apiserver:v1.34.3",
        "flags": {
            "service-cluster-ip-range": "10.96.0.0/12",
            "advertise-address": "198.51.100.11",
            "audit-log-path": "/var/log/audit",
        },
        "proxy_variables": ["https_proxy"],
    }


def test_an_edited_kubeconfig(tmp_path):
    authority = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    (tmp_path / "the key").write_text("key")
    text = f"""\
clusters:
- cluster:
    # server: https://203.0.113.9:6443
    server: "https://198.51.100.11:6443"
    certificate-authority-data: '{base64.b64encode(authority.encode()).decode()}'
users:
- user: {{client-key: "{tmp_path}/the key"}}
"""
    assert kubeconfigs.endpoint(text) == "198.51.100.11:6443"
    assert kubeconfigs.is_plain(text)
    assert kubeconfigs.pem(text, "client-key") == "key"
    assert membership._authority(text) == membership.fingerprint(authority) != ""
    assert kubeconfigs.pointed_at(text, "api.example:443") == text.replace("198.51.100.11:6443", "api.example:443")


def test_kubeadms_and_kubelets_settings_in_another_style():
    assert api_address._endpoint_in("kubeadm-config", '{"controlPlaneEndpoint": "api.example"}') == "api.example:6443"
    kubelet = {"config": '{"resolvConf": "/etc/pod resolv.conf"}', "next_flags": {}}
    assert kubelet_facts.kubelet_setting(kubelet, "resolv-conf", "resolvConf") == "/etc/pod resolv.conf"
    assert kubelet_facts.kubelet_setting(kubelet | {"config": "a: ["}, "resolv-conf", "resolvConf") == ""


def test_a_change_to_a_document_does_not_reach_the_next_reader_of_its_text():
    text = "spec:\n  ports: [80]\n"
    yaml_text.load(text)["spec"]["ports"].append("443")
    assert yaml_text.dump(yaml_text.load(text)) == "spec:\n  ports:\n  - 80\n"
