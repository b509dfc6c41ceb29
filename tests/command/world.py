"""All the simulated machines and clusters of a test."""

from tests.command.node import Node
from tests.command.standins import controllers, kubelet, plain

#: These change with every look, or hold only copies.
_PASSING = ("/proc/", "/var/lib/provision/backups/")


def _node_picture(node):
    files = {path: node.disk.read(path) for path in node.disk.entries}
    return {
        "files": {
            path: text
            for path, text in files.items()
            if text is not None and (path.startswith("/proc/sys/") or not path.startswith(_PASSING))
        },
        "packages": node.packages,
        "services": {
            name: vars(service) for name, service in node.services.items() if service.starts or service.enabled
        },
        "images": {runtime: sorted(names) for runtime, names in node.images.items()},
        "containers": node.docker_containers,
        "driver installs": node.driver_installs,
    }


def _api_picture(cluster):
    def content(item):
        kept = {key: value for key, value in item["metadata"].items() if key in ("uid", "labels", "annotations")}
        return {key: value for key, value in item.items() if key != "status"} | {"metadata": kept}

    kinds = sorted(set(cluster.objects) - {"Lease", "Endpoints"})
    return {f"{kind} {name}": content(item) for kind in kinds for name, item in cluster.stored(kind).items()}


class World:
    def __init__(self):
        #: Nodes by host name, and clusters by their authority's certificate.
        self.nodes, self.clusters = {}, {}
        #: The machine that provision runs on, in local mode.
        self.here = None
        #: What the present command has done, the looks and playbooks that it has run, and the nodes that it locked.
        self.effects, self.playbooks, self.locked = [], [], []

    def add(self, name, address):
        self.nodes[name] = Node(self, name, address)
        return self.nodes[name]

    def at(self, host):
        return next((node for node in self.nodes.values() if host in (node.address, node.name)), None)

    def reach(self, host):
        """The node that answers over SSH there, if any. With no host, the machine that provision runs on."""
        if host is None:
            assert self.here, "For local mode, call `fleet.on_its_own` first."
            return self.here
        node = self.at(host)
        return node if node and node.answers_ssh else None

    def settle(self):
        """Let kubelets and controllers catch up with what has changed."""
        for node in self.nodes.values():
            kubelet.run_static_pods(node)
        for cluster in self.clusters.values():
            controllers.settle(cluster)

    def picture(self):
        """All that a command could change, as plain data to compare."""
        self.settle()
        nodes = {name: _node_picture(node) for name, node in self.nodes.items()}
        return plain({"nodes": nodes, "clusters": [_api_picture(cluster) for cluster in self.clusters.values()]})
