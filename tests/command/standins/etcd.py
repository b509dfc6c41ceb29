"""A stand-in for etcd's JSON gateway. Its database is the simulated API's objects."""

import base64
import contextlib
import hashlib
import io
import json
from urllib.parse import urlsplit

from provision.cluster.plugins.module_utils.core import gaps
from provision.cluster.plugins.module_utils.kube import etcd
from tests.command.standins import guard, not_simulated


def _answer(node, path, body):
    cluster = node.cluster
    match path:
        case "/health":
            return {"health": json.dumps(cluster.has_quorum)}
        case "/v3/cluster/member/list":
            return {"members": cluster.etcd_members}
        case "/v3/cluster/member/remove":
            cluster.etcd_members = [member for member in cluster.etcd_members if member["ID"] != body["ID"]]
            return {}
        case "/v3/maintenance/status":
            own = next((member["ID"] for member in cluster.etcd_members if member["name"] == node.node_name), "0")
            return {"header": {"member_id": own, "revision": 1000}, "dbSize": 4 << 20}
        case "/v3/kv/range":
            return {"kvs": [{"value": base64.b64encode(value).decode()} for value in cluster.raw_secrets]}
        case "/v3/kv/compaction" | "/v3/maintenance/defragment":
            cluster.etcd_upkeep.append((node.name, path.rpartition("/")[2]))
            return {}
        case "/v3/maintenance/snapshot":
            database = cluster.dump().encode()
            return {"result": {"blob": base64.b64encode(database + hashlib.sha256(database).digest()).decode()}}
    return not_simulated(f"etcd's {path}")


@contextlib.contextmanager
def asking(url, body, timeout):
    """In place of `etcd._asking`."""
    here, place = guard.current(), urlsplit(url)
    node = here if url.startswith(etcd.OWN) else here.world.at(place.hostname)
    if gaps.blind() or not (node and node.runs_pod("etcd")):
        raise etcd._failed("[Errno 111] Connection refused")
    yield io.BytesIO(json.dumps(_answer(node, place.path, body)).encode())
