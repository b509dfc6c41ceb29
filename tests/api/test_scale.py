"""Pages, watches and changes to many Nodes, on real API servers with more Nodes than fit on a page."""

import contextlib
import json
import select
import socket
import socketserver
import threading
import urllib.request

import pytest

from lab import programs
from lab.apiserver import api_server_on, etcd
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import cluster, health, kubeconfigs, labels, marks
from provision.cluster.plugins.module_utils.kube.addons import objects
from provision.cluster.plugins.module_utils.kube.client import node_edits, watches
from provision.cluster.plugins.module_utils.kube.client.connections import Request
from provision.cluster.plugins.module_utils.kube.kubectl import PAGE, Failure, Kubectl
from provision.cluster.plugins.module_utils.net import mutual_tls
from tests.api.conftest import Api
from tests.support import eventually

NAMES = [f"n{number:04}" for number in range(PAGE + 10)]
#: The server keeps these out of its cache, so that a compaction of etcd shows at once.
SETTINGS = "/api/v1/namespaces/default/configmaps"


def create(client, path, kind, name):
    metadata = {"name": name, "labels": {"made": "here"}}
    client.send(Request("POST", path, json.dumps({"apiVersion": "v1", "kind": kind, "metadata": metadata})))


@pytest.fixture(scope="module", params=programs.RELEASES)
def server(request, tmp_path_factory):
    """A server of its own, and the URL of its etcd."""
    folder, flags = tmp_path_factory.mktemp("api"), {"watch-cache-sizes": "configmaps#0"}
    with etcd(folder) as (store, _), api_server_on(store, request.param, folder, "127.0.0.1", flags) as kubeconfig:
        client = Kubectl(str(kubeconfig))
        for name in NAMES:
            create(client, "/api/v1/nodes", "Node", name)
        eventually(lambda: client.get("/api/v1/namespaces/default"))
        for name in "abc":
            create(client, SETTINGS, "ConfigMap", name)
        yield Api(request.param, kubeconfig), store


class Relay(socketserver.ThreadingTCPServer):
    """Stands between the product and the server, where it counts connections and can cut them."""

    daemon_threads = True

    def __init__(self, address):
        super().__init__(("127.0.0.1", 0), None)
        self._port, self.links, self.is_up = int(address.rpartition(":")[2]), [], True

    def finish_request(self, link, _):
        self.links.append(link)
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as onward:
            other = {link: onward, onward: link}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.is_up and (data := (source := select.select(other, [], [])[0][0]).recv(1 << 16)):
                other[source].sendall(data)

    def cut(self):
        for link in self.links:
            with contextlib.suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)


class Site:
    """`api` and `client` go through the relay. `others` is someone else's client, which does not."""

    def __init__(self, server, relay, folder):
        api, self._store = server
        self.others, self.relay, self.requests = Kubectl.given(api.access), relay, []
        with open(api.access["kubeconfig"]) as direct:
            self._text = kubeconfigs.pointed_at(direct.read(), f"127.0.0.1:{relay.server_address[1]}")
        self._kubeconfig = folder / "kubeconfig"
        self._kubeconfig.write_text(self._text)
        self.api = Api(api.minor, self._kubeconfig)

    @property
    def client(self):
        return Kubectl.given(self.api.access)

    def take_route(self, route):
        if route == "kubectl":
            self._kubeconfig.write_text(
                self._text.replace("    server:", "    tls-server-name: 127.0.0.1\n    server:")
            )
        assert self.client.is_direct == (route == "https")

    def compact(self):
        """Have etcd forget every version up to the present one."""
        for _ in range(2):
            self.merge(
                f"{SETTINGS}/a", {"data": {"after": self.others.get(f"{SETTINGS}/a")["metadata"]["resourceVersion"]}}
            )
        revision = self.others.get(f"{SETTINGS}/a")["metadata"]["resourceVersion"]
        body = json.dumps({"revision": revision}).encode()
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{self._store}/v3/kv/compaction", body
        ).close()

    def merge(self, path, patch):
        self.others.send(Request("PATCH", path, json.dumps(patch), "application/merge-patch+json"))

    def report_ready(self, name):
        self.merge(f"/api/v1/nodes/{name}/status", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})

    def sent(self, words):
        return sum(words in request for request in self.requests)


@pytest.fixture
def site(server, tmp_path, monkeypatch):
    with open(server[0].access["kubeconfig"]) as direct, Relay(kubeconfigs.endpoint(direct.read())) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        site, real = Site(server, relay, tmp_path), mutual_tls.ask

        def ask(connection, method, path, *more):
            if connection.port == relay.server_address[1]:
                site.requests.append(f"{method} {path}")
            return real(connection, method, path, *more)

        monkeypatch.setattr(mutual_tls, "ask", ask)
        monkeypatch.setattr(watches, "PAUSE_SECONDS", 0.05)
        yield site
        relay.shutdown()
        relay.cut()


both_routes = pytest.mark.parametrize("route", ["https", "kubectl"])


def test_every_node_is_read_in_pages_and_labelled_over_one_connection(site):
    assert len(site.api.converge(labels, nodes={name: {"labels": {"rack": name}} for name in NAMES})) == len(NAMES)
    assert (len(site.relay.links), site.sent("PATCH"), site.sent("&continue=")) == (1, len(NAMES), 2)
    managers = site.others.get(f"/api/v1/nodes/{NAMES[-1]}")["metadata"]["managedFields"]
    assert [entry["manager"] for entry in managers if "f:rack" in json.dumps(entry)] == ["kubectl-patch"]


@both_routes
def test_a_list_whose_version_is_compacted_away_begins_anew(site, route):
    site.take_route(route)
    seen = []

    def name(item):
        seen.append(item["metadata"]["name"])
        if len(seen) == 1:
            site.compact()
        return seen[-1]

    assert site.client.listing(SETTINGS, name, size=2).summaries == ["a", "b", "c"]
    assert seen == ["a", "b", "a", "b", "c"]


def test_a_list_outlasts_a_closed_connection_and_fails_without_the_server(site):
    assert len(site.client.listing(SETTINGS, lambda item: site.relay.cut() or item, size=2).summaries) == 3

    def go_down(item):
        site.relay.is_up = False
        site.relay.cut()

    with pytest.raises(Failure):
        site.client.listing(SETTINGS, go_down, size=2)


@both_routes
def test_a_taint_that_someone_sets_meanwhile_stays(site, route, monkeypatch):
    site.take_route(route)
    name, real = NAMES[route == "https"], node_edits.tainted
    theirs = {"key": "theirs", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}

    def tainted(present, steps):
        site.merge(f"/api/v1/nodes/{name}", {"spec": {"taints": [theirs]}})
        return real(present, steps)

    monkeypatch.setattr(node_edits, "tainted", tainted)
    site.api.converge(
        marks, nodes={name: {"key": marks.MAINTENANCE, "summary": "Close", "note": "fan", "closed": True}}
    )
    ours = {"key": marks.MAINTENANCE, "effect": "NoSchedule"}
    assert site.others.get(f"/api/v1/nodes/{name}")["spec"]["taints"] == [theirs, ours]


def test_one_kubectl_patches_several_nodes(site):
    site.take_route("kubectl")
    node_edits.patch_all(site.client, NAMES[:3], {"metadata": {"annotations": {"shared": "yes"}}})
    assert [node["annotations"]["shared"] for node in cluster.nodes(site.others, NAMES[:3]).values()] == ["yes"] * 3


@both_routes
def test_a_watch_goes_on_from_its_last_version_and_lists_again_when_that_has_expired(site, route):
    site.take_route(route)
    mirror, listed = watches.Mirror(site.client, SETTINGS, lambda item: listed.append(item) or True), []
    mirror.refresh(1)
    site.merge(f"{SETTINGS}/b", {"data": {"route": route}})
    mirror.refresh(1)
    assert [item["metadata"]["name"] for item in listed] == ["a", "b", "c", "b"]
    site.compact()
    mirror.refresh(5)
    assert ([item["metadata"]["name"] for item in listed[4:]], mirror.failures) == (["a", "b", "c"], [])


@pytest.mark.parametrize("breaks", [False, True])
def test_the_wait_for_health_lists_once_unless_the_server_goes_away(site, breaks):
    names = NAMES[12:14] if breaks else NAMES[10:12]

    def await_requests(words, count):
        while site.sent(words) < count and not done.wait(0.01):
            pass

    def recover():
        await_requests("watch=1", 4)
        if breaks:
            site.relay.is_up = False
            site.relay.cut()
            await_requests("/nodes?limit", 4)
        for name in names:
            site.report_ready(name)
        site.relay.is_up = True

    done = threading.Event()
    threading.Thread(target=recover).start()
    try:
        health.wait(site.api.access | {"nodes": names, "workloads": [], "seconds": 60})
    finally:
        done.set()
    assert (site.sent("/nodes?limit") == 2) != breaks


def test_a_wait_that_runs_out_says_what_was_not_ready(site):
    with pytest.raises(Problem) as failed:
        health.wait(site.api.access | {"nodes": ["absent"], "workloads": [], "seconds": 1})
    assert (failed.value.details["evidence"], site.sent("&continue=")) == ("absent: not registered", 0)


def test_addons_are_compared_over_one_connection_with_one_discovery(site):
    def addon(name):
        item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "default"}}
        return site.api.access | {"name": name, "objects": [item]}

    states = objects.observe_each({name: addon(name) for name in "bc"})
    assert [list(states[name]["predicted"]) for name in "bc"] == [["ConfigMap default/b"], ["ConfigMap default/c"]]
    assert (len(site.relay.links), site.requests.count("GET /api/v1"), site.sent("/readyz")) == (1, 1, 1)
