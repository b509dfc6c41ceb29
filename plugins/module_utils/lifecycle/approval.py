"""Approves kubelets' requests for serving certificates, on a master. Kubernetes signs them, but approves none.

A kubelet writes its Node's addresses itself, so they prove nothing. The master therefore calls each address that a
request names. The node holds that address only if the kubelet there shows a certificate with the node's name.
"""

from __future__ import annotations

import json
import socket
import ssl
import time
from functools import partial

from ..core import files
from ..core.change import Data, Problem, some
from ..core.system import run_parallel
from ..kube import certificates, kinds, signing_requests, timestamps
from ..kube.client.connections import Request
from ..kube.kubectl import Kubectl, ignoring
from ..kube.labels import MASTER_TAINTS
from ..kubeadm import kubeadm

REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
SIGNER = "kubernetes.io/kubelet-serving"
#: This record has the Node that each address was last proven to be of.
PROVEN = "kubelet_addresses"
#: A kubelet waits 15 minutes for an answer. It then throws that key away, and asks anew.
STALE_SECONDS = 20 * 60
AT_ONCE, CALL_SECONDS = 32, 5
#: Each address takes a call, and one node must not use up the time of the others.
MOST_ADDRESSES = 16
_USER = "system:node:"
#: Before 1.27 kubelet also asks for "key encipherment".
_USAGES = ({"digital signature", "server auth"}, {"digital signature", "server auth", "key encipherment"})
_APPROVED = {"type": "Approved", "status": "True", "reason": "Provision", "message": "The node holds these addresses."}


class Refusal(Exception):
    """Says why a request is not provably its node's own."""


def waiting(requests: list[Data], now: float) -> dict[str, Data]:
    """Return the request that each kubelet is waiting on, by its Node's name. Nobody else's is ours to judge."""
    newest = {}
    for request in sorted(requests, key=lambda request: str(request["metadata"]["creationTimestamp"])):
        spec, made = request["spec"], timestamps.seconds(request["metadata"]["creationTimestamp"])
        is_a_kubelets = spec["username"].startswith(_USER) and "system:nodes" in spec.get("groups", [])
        if is_a_kubelets and spec["signerName"] == SIGNER and now - made < STALE_SECONDS:
            newest[spec["username"][len(_USER) :]] = request
    return {name: request for name, request in newest.items() if not request.get("status", {}).get("conditions")}


def _reported(node: Data) -> set[str]:
    return {entry["address"] for entry in node.get("status", {}).get("addresses", [])}


def _cut_down(node: Data) -> tuple[str, Data]:
    addresses = node.get("status", {}).get("addresses", [])
    return node["metadata"]["name"], {"metadata": {"labels": kinds.labels_of(node)}, "status": {"addresses": addresses}}


def by_address(nodes: dict[str, Data]) -> dict[str, list[str]]:
    """Name the Nodes that report each address."""
    reporters: dict[str, list[str]] = {}
    for name, node in nodes.items():
        for address in _reported(node):
            reporters.setdefault(address, []).append(name)
    return reporters


def addresses_to_prove(name: str, spec: Data, nodes: dict[str, Data], api_names: list[str]) -> list[str]:
    """Return the addresses in a node's request. Raise a Refusal if it asks for anything that cannot be its own.

    `api_names` are those in the API server's certificate. Only a master, which no kubelet can call itself, gets one.
    """
    try:
        request = signing_requests.decode(spec["request"])
    except ValueError as error:
        raise Refusal(f"its request is unlike a kubelet's: {error}") from error
    if name not in nodes:
        raise Refusal("it has no Node")
    if request.subject != [f"CN={_USER}{name}", "O=system:nodes"] or set(spec["usages"]) not in _USAGES:
        raise Refusal("its request has another subject or other usages than a kubelet's")
    unfounded = {*request.host_names} - {name} | {*request.addresses} - _reported(nodes[name])
    if unfounded:
        raise Refusal(f"it asks for {some(sorted(map(ascii, unfounded)), 3)}, beyond its Node's name and addresses")
    if len(request.addresses) > MOST_ADDRESSES:
        raise Refusal(f"it asks for more than {MOST_ADDRESSES} addresses")
    is_master = any(role in kinds.labels_of(nodes[name]) for role in MASTER_TAINTS)
    taken = sorted({*request.host_names, *request.addresses} & {known.lower() for known in api_names})
    if taken and not is_master:
        raise Refusal(f"{some(taken)} belongs to the API server")
    return request.addresses


def names_at(address: str) -> list[str] | None:
    """Return the names in the certificate of the kubelet at an address. None: one answers, but has no certificate.

    The port is never the Node's word: another, such as a NodePort, may lead from any address to that node's own pod.
    """
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Nothing is sent. What counts is who answers there, and not who has signed for them.
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    try:
        plain = socket.create_connection((address, kubeadm.KUBELET_PORT), CALL_SECONDS)
        with plain, tls.wrap_socket(plain) as connection:
            encoded = connection.getpeercert(binary_form=True)
    except OSError as error:
        if "ALERT_INTERNAL_ERROR" in str(error):
            return None
        raise Refusal(f"no kubelet answers at {address}, port {kubeadm.KUBELET_PORT}: {error}") from error
    certificate = certificates.decode(ssl.DER_cert_to_PEM_cert(encoded or b""))
    return certificate.names if certificate else []


def prove(name: str, address: str, reporters: dict[str, list[str]], earlier: dict[str, str]) -> None:
    """Raise a Refusal unless a node holds an address.

    An earlier proof makes up for one of two flaws: another Node reports the address too, as any kubelet can, or this
    kubelet's certificate ran out while it was off, so that it has none to show.
    """
    rival = next((other for other in reporters.get(address, []) if other != name), "")
    was_proven = earlier.get(address) == name
    if rival and not was_proven:
        raise Refusal(f"the Node {rival} has the same address")
    names = names_at(address)
    if names is None and (rival or not was_proven):
        raise Refusal(f"the kubelet at {address} has no certificate that says whose it is")
    if names is not None and name not in names:
        raise Refusal(f"another machine answers at {address}")


def _approve(kubectl: Kubectl, request: Data) -> None:
    """Approve the very version of a request that was judged. Another master may have been quicker."""
    approved = {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", **request}
    approved["status"] = {"conditions": [_APPROVED]}
    path = f"{REQUESTS}/{request['metadata']['name']}/approval"
    with ignoring("Conflict", "NotFound"):
        kubectl.send(Request("PUT", path, json.dumps(approved)))


def _judge_all(kubectl: Kubectl, requests: dict[str, Data]) -> list[str]:
    """Approve those of the requests that can be proven, and say why each of the others was not."""
    nodes = dict(kubectl.summaries("/api/v1/nodes", _cut_down))
    reporters = by_address(nodes)
    api_server = certificates.decode(files.read(f"{kubeadm.PKI}/apiserver.crt"))
    if not api_server:
        raise Problem("upkeep-failed", "The API server's certificate cannot be read, so its names are not known.")
    earlier = files.load_record(PROVEN).get("nodes", {})
    proven = {address: name for address, name in earlier.items() if name in nodes}

    def judge(name: str) -> str:
        try:
            addresses = addresses_to_prove(name, requests[name]["spec"], nodes, api_server.names)
            for address in addresses:
                prove(name, address, reporters, earlier)
            _approve(kubectl, requests[name])
        except Refusal as refusal:
            return f"{name}: {refusal}."
        except Problem as problem:
            return f"{name}: {problem.details['evidence']}"
        proven.update(dict.fromkeys(addresses, name))
        return ""

    names, refusals = sorted(requests), []
    for start in range(0, len(names), AT_ONCE):
        verdicts = run_parallel({name: partial(judge, name) for name in names[start : start + AT_ONCE]})
        refusals += [verdict for verdict in verdicts.values() if verdict]
    if proven != earlier:
        files.save_record(PROVEN, {"nodes": proven})
    return sorted(refusals)


def approve(kubectl: Kubectl) -> str:
    """Approve what can be proven, and say what was done. The rest stays pending, for the operator or their approver."""
    if kubectl.complaint(15):
        return "The API server is not ready."
    requests = waiting(kubectl.items(f"{REQUESTS}?fieldSelector=spec.signerName={SIGNER}"), time.time())
    if not requests:
        return "No kubelet is waiting."
    refusals = _judge_all(kubectl, requests)
    if refusals:
        raise Problem("upkeep-failed", "Some requests were not approved.", "\n".join(refusals[:20]))
    return f"Approved the requests of {some(sorted(requests))}."
