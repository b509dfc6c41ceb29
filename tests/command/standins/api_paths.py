"""A stand-in for the API server's answers to GET: discovery, objects, lists in pages, and watches."""

import json
import re
from urllib.parse import parse_qs, unquote, urlsplit

from tests.command.standins import not_simulated, plain, trials
from tests.command.standins.api import Refusal, name_of

_PATH = re.compile(r"/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+)(?=/))?(?:/([^/]+))?(?:/([^/]+))?")
_NO_SUCH_PATH = "the server could not find the requested resource"
#: The fields that a selector may name, beside an object's name and namespace.
_SELECTABLE = {
    "Pod": ("spec.nodeName", "status.phase"),
    "Event": ("type", "involvedObject.name"),
    "CertificateSigningRequest": ("spec.signerName",),
}


def _holds(term, look_up):
    key, operator, value = re.fullmatch(r"([^=!<]+)(!=|==?|<|)(.*)", term).groups()
    found = look_up(key)
    if operator == "<":
        return found is not None and int(found) < int(value)
    return found is not None if not operator else (found == value) != (operator == "!=")


def _field(item, path):
    for key in path.split("."):
        item = (item or {}).get(key)
    return item


def select(cluster, kind, namespace=None, labels="", fields=""):
    return [
        item
        for _, item in sorted(cluster.stored(kind).items())
        if not namespace or item["metadata"].get("namespace", namespace) == namespace
        if all(_holds(term, item["metadata"].get("labels", {}).get) for term in filter(None, labels.split(",")))
        if all(_holds(term, lambda path, item=item: _field(item, path)) for term in filter(None, fields.split(",")))
    ]


def _groups(cluster):
    groups = {}
    services = [item["spec"] for item in cluster.stored("APIService").values()]
    aggregated = [f"{spec['group']}/{spec['version']}" for spec in services]
    for version in (version for version in [*cluster.kinds(), *aggregated] if "/" in version):
        groups.setdefault(version.partition("/")[0], []).append({"groupVersion": version})
    return {"groups": [{"name": name, "versions": versions} for name, versions in groups.items()]}


def _is_compacted(cluster):
    is_compacted, cluster.compactions = cluster.compactions > 0, max(0, cluster.compactions - 1)
    return is_compacted


def _page(cluster, items, version, limit):
    """The later pages show the objects as they were when the first was asked for."""
    size, metadata = min(limit, cluster.most_per_page) if limit else len(items), {"resourceVersion": version}
    if items[size:]:
        metadata["continue"] = f"token+{cluster.serial()}="
        cluster.further_pages[metadata["continue"]] = items[size:], version
    return {"metadata": metadata, "items": items[:size]}


def _further_page(cluster, query):
    if query.get("resourceVersion", "0") != "0":
        raise Refusal("BadRequest", "specifying resource version is not allowed when using continue")
    if query["continue"] not in cluster.further_pages:
        raise Refusal("BadRequest", "invalid continue token: continue key is not valid")
    items, version = cluster.further_pages.pop(query["continue"])
    if _is_compacted(cluster):
        raise Refusal("Expired", "The provided continue parameter is too old to display a consistent list result.")
    return _page(cluster, items, version, int(query.get("limit", 0)))


def _events(cluster, items, asked, earlier, latest):
    """The lines of a watch. The controllers here keep no history, so only a list's last version can be watched from."""
    (known, before), (version, now) = earlier, latest
    if asked != known or _is_compacted(cluster):
        events = [("ERROR", {"reason": "Expired", "code": 410, "message": f"too old resource version: {asked}"})]
    else:
        changed = [item for item in items if now[name_of(item)] != before.get(name_of(item))]
        events = [("MODIFIED" if name_of(item) in before else "ADDED", item) for item in changed]
        events += [("DELETED", {"metadata": {"name": name.rpartition("/")[2]}}) for name in before if name not in now]
        events += [("BOOKMARK", {"metadata": {}})]
        events = [(what, item | {"metadata": item["metadata"] | {"resourceVersion": version}}) for what, item in events]
    return "".join(json.dumps({"type": what, "object": item}) + "\n" for what, item in events)


def _list(cluster, kind, namespace, query):
    selectors = query.get("labelSelector", ""), query.get("fieldSelector", "")
    for field in re.findall(r"([^,=!]+)!?=[^,]*", selectors[1]):
        if field not in ("metadata.name", "metadata.namespace", *_SELECTABLE.get(kind, ())):
            raise Refusal("BadRequest", f"field label not supported: {field}")
    if "continue" in query:
        return _further_page(cluster, query)
    items, key = select(cluster, kind, namespace, *selectors), (kind, namespace, *selectors)
    earlier = cluster.last_listed.get(key, (None, {}))
    latest = str(cluster.serial()), {name_of(item): hash(json.dumps(item)) for item in items}
    cluster.last_listed[key] = latest
    if "watch" in query:
        return _events(cluster, items, query["resourceVersion"], earlier, latest)
    # A list from the server's cache is never cut into pages.
    limit = 0 if query.get("resourceVersion") == "0" else int(query.get("limit", 0))
    return _page(cluster, plain(items), latest[0], limit)


def get(cluster, url):
    path, query = urlsplit(url).path, {key: values[0] for key, values in parse_qs(urlsplit(url).query).items()}
    if path in ("/readyz", "/metrics"):
        return "ok"
    if path == "/version":
        return {"gitVersion": cluster.config["kubernetesVersion"]}
    if path == "/apis":
        return _groups(cluster)
    if of_a_pod := re.fullmatch(r"/api/v1/namespaces/kube-system/pods/([^/]+)/log", path):
        return trials.log(cluster, of_a_pod[1])
    if of_a_node := re.fullmatch(r"/api/v1/nodes/([^/]+)/proxy/stats/summary", path):
        return trials.summary(cluster, of_a_node[1])
    core, group, namespace, resource, name = (_PATH.fullmatch(path) or not_simulated(f"GET {url}")).groups()
    served = cluster.kinds().get(core or group)
    if served and not resource:
        return {"resources": [{"kind": kind, **about} for kind, about in served.items()]}
    kind = next((kind for kind, about in (served or {}).items() if about["name"] == resource), None)
    if kind is None:
        raise Refusal("NotFound", _NO_SUCH_PATH)
    if name:
        return cluster.existing(kind, "/".join(filter(None, [namespace, unquote(name)])))
    if kind == "Lease":
        # Time passes between two looks at the heartbeats.
        cluster.world.settle()
    return _list(cluster, kind, namespace, query)
