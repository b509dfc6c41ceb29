"""Which requests of kubelets a master would go on to prove. tests/api has the proof, and the signature."""

import base64
import contextlib
import ipaddress
import ssl
import time

import pytest
from cryptography import x509

from provision.cluster.plugins.module_utils.kube import signing_requests, timestamps
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.lifecycle import approval
from tests.signing_requests import spec

M1, W1, W2, FLOATING = "198.51.100.11", "198.51.100.21", "198.51.100.22", "198.51.100.10"
API_NAMES = ["kubernetes", "API.example", "m1", M1, FLOATING]


def node(*addresses, labels=None):
    return {"metadata": {"labels": labels}, "status": {"addresses": [{"address": one} for one in addresses]}}


def to_prove(name, request, reports=W1):
    nodes = {"m1": node(M1, labels={CONTROL_PLANE: ""}), "w2": node(W2)}
    return approval.addresses_to_prove(name, request, {name: node(reports), **nodes}, API_NAMES)


@pytest.mark.parametrize("usages", [[], ["key encipherment"]])
@pytest.mark.parametrize(("name", "address"), [("w1", W1), ("m1", M1), ("w1", "2001:db8::21")])
def test_a_nodes_own_request_leaves_its_address_to_prove(name, address, usages):
    request = spec(name, address, usages=["digital signature", "server auth", *usages])
    assert to_prove(name, request, address) == [address]


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"subject": "CN=system:node:w2,O=system:nodes"}, "another subject"),
        ({"subject": "CN=system:node:w1,O=system:masters"}, "another subject"),
        ({"subject": "CN=system:node:w1,O=system:nodes,O=system:masters"}, "another subject"),
        ({"subject": "CN=system:node:w1,CN=admin,O=system:nodes"}, "another subject"),
        ({"subject": "CN=system:node:w1,OU=a,O=system:nodes"}, "more than a name"),
        ({"usages": ["digital signature", "server auth", "client auth"]}, "other usages"),
        ({"names": [x509.DNSName("w2")]}, "asks for 'w2'"),
        ({"names": [x509.DNSName("*.example")]}, r"asks for '\*.example'"),
        ({"names": [x509.IPAddress(ipaddress.ip_address(W2))]}, f"asks for '{W2}'"),
        ({"names": [x509.UniformResourceIdentifier("spiffe://example/a")]}, "neither a host's"),
        ({"extension": x509.BasicConstraints(ca=True, path_length=None)}, "other parts"),
        ({"request": "bm90IFBFTQ=="}, "not one block"),
    ],
)
def test_a_request_for_more_than_a_kubelets_is_refused(fields, why):
    with pytest.raises(approval.Refusal, match=why):
        to_prove("w1", spec("w1", W1, **fields))


@pytest.mark.parametrize(
    ("name", "address", "why"),
    [
        ("w1", M1, "belongs to the API server"),
        ("w1", str(ipaddress.ip_address(f"::ffff:{FLOATING}")), "an IPv4 address as an IPv6 one"),
        ("w1", FLOATING, "belongs to the API server"),
        ("kubernetes", W1, "belongs to the API server"),
        ("api.example", W1, "belongs to the API server"),
    ],
)
def test_what_is_anothers_is_refused_although_the_node_reports_it(name, address, why):
    with pytest.raises(approval.Refusal, match=why):
        to_prove(name, spec(name, address), address)


@pytest.mark.parametrize(
    ("earlier", "shown", "why"),
    [
        ({W1: "w1"}, ["w1"], ""),
        ({}, ["w1"], "w2 has the same address"),
        ({W1: "w2"}, ["w1"], "w2 has the same address"),
        ({W1: "w1"}, ["w2"], "another machine"),
        ({W1: "w1"}, None, "no certificate"),
    ],
)
def test_a_node_that_reports_anothers_address_neither_gets_it_nor_stops_its_renewal(earlier, shown, why, monkeypatch):
    monkeypatch.setattr(approval, "names_at", lambda address: shown)
    with pytest.raises(approval.Refusal, match=why) if why else contextlib.nullcontext():
        approval.prove("w1", W1, approval.by_address({"w1": node(W1), "w2": node(W2, W1)}), earlier)


def test_one_node_cannot_keep_the_master_calling():
    many = [ipaddress.ip_address(f"203.0.113.{end}") for end in range(approval.MOST_ADDRESSES)]
    request = spec("w1", W1, names=map(x509.IPAddress, many))
    with pytest.raises(approval.Refusal, match="more than 16 addresses"):
        approval.addresses_to_prove("w1", request, {"w1": node(W1, *map(str, many))}, API_NAMES)


def test_a_kubelet_whose_node_was_deleted_is_refused():
    with pytest.raises(approval.Refusal, match="no Node"):
        approval.addresses_to_prove("w1", spec("w1", W1), {}, API_NAMES)


def test_damaged_requests_are_refused_or_read_and_raise_nothing_else():
    pem = base64.b64decode(spec("w1", W1)["request"]).decode()
    der = base64.b64decode("".join(pem.splitlines()[1:-1]))

    def is_read(damaged):
        text = ssl.DER_cert_to_PEM_cert(damaged).replace("CERTIFICATE", "CERTIFICATE REQUEST")
        try:
            return bool(signing_requests.decode(base64.b64encode(text.encode()).decode()))
        except ValueError:
            return False

    assert is_read(der) and not is_read(der + der)
    assert not any(is_read(der[:length]) for length in range(len(der)))
    flipped = [is_read(der[:at] + bytes([der[at] ^ 0x80]) + der[at + 1 :]) for at in range(len(der))]
    assert not all(flipped)


def test_only_the_request_that_a_kubelet_still_waits_on_is_judged():
    def request(name, minutes_ago, user="system:node:w1", signer=approval.SIGNER, answer=None):
        made = time.strftime(timestamps.FORMAT, time.gmtime(time.time() - minutes_ago * 60))
        return {
            "metadata": {"name": name, "creationTimestamp": f"{made}Z"},
            "spec": {"username": user, "groups": ["system:nodes"], "signerName": signer},
            "status": {"conditions": [{"type": answer}]} if answer else {},
        }

    requests = [
        request("newest", 1),
        request("given up", 16),
        request("for a client", 0, signer="kubernetes.io/kube-apiserver-client"),
        request("a user's", 0, user="someone"),
        request("of a node that is off", 30, user="system:node:w2"),
        request("denied by the operator", 1, user="system:node:w3", answer="Denied"),
        request("before that", 2, user="system:node:w3"),
    ]
    assert approval.waiting(requests, time.time()) == {"w1": requests[0]}
