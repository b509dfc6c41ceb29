"""Which sources a node must still be asked about, and the table of what all were found to do."""

from collections import defaultdict

from provision.checks.sources import host_of
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.inspection.probes import DIRECT, PROXY
from provision.features.kubernetes.packages import KUBERNETES_PACKAGES
from provision.features.runtime.images import elsewhere, pulls
from provision.features.runtime.proxy import PROXY as PROXY_CONCERN
from provision.model.desired import Desired, Node
from provision.resolve import rehearsals, supply
from provision.supply import sources

WORKS = "ok"


def _in_doubt(node: Node) -> list[str]:
    """The images that it lacks, and is not yet known to be able to pull."""
    tested = node.parts["probes"]
    return [name for name, reference in pulls(node).items() if tested.get(reference, True)]


def needs_another_look(node: Node, desired: Desired) -> bool:
    images = [one for name in _in_doubt(node) for one in (name, *elsewhere(node, name, desired.originals))]
    urls = [source["url"] for source in supply.repositories(node).values()]
    kubernetes = KUBERNETES_PACKAGES.of(node)["source"]
    urls += [kubernetes["url"]] if sources.has_expired_key(node.seen, kubernetes) else []
    return any(name not in node.parts["probes"] for name in images + urls) or rehearsals.is_owed(node)


def further(node: Node, desired: Desired) -> Data:
    """All that could matter to the choice, so that a second look is the last."""
    doubtful = _in_doubt(node)
    images = [one for name in doubtful for one in (name, *elsewhere(node, name, desired.originals))]
    for candidates in desired.candidates.values():
        needed = {short for names in candidates for short, name in names.items() if name in doubtful}
        images += [names[short] for names in candidates for short in sorted(needed)]
    candidates_by_role = supply.candidate_repositories(node, desired.release)
    # Every look tests those of Kubernetes.
    candidates_by_role.pop(KUBERNETES_PACKAGES.name, None)
    repositories = [source for candidates in candidates_by_role.values() for source in candidates]
    return {"images": images, "package_sources": repositories, "rehearsal": rehearsals.request(node, desired)}


def _taken(node: Node, routes: Data) -> str:
    """A host that an earlier run put in NO_PROXY is asked directly, although the proxy may reach it by now."""
    hosts = set(routes[DIRECT]["hosts"])
    bypassed = hosts and hosts <= set(PROXY_CONCERN.of(node)["direct"])
    return PROXY if PROXY in routes and not routes[PROXY]["failure"] and not bypassed else DIRECT


def table(desired: Desired) -> list[Data]:
    """A row for each source, route and result, with the nodes that got it. A registry's images share their rows."""
    rows: dict[tuple[str, str, str], Data] = defaultdict(lambda: {"nodes": [], "used": False, "evidence": ""})
    for node in desired.nodes:
        used = set(supply.in_use(node))
        for name, routes in node.parts["routes"].items():
            for route, found in routes.items():
                failure = found["failure"] or {"cause": WORKS, "evidence": ""}
                row = rows[name if "://" in name else host_of(name), route, failure["cause"]]
                row["nodes"] += [node.name] if node.name not in row["nodes"][-1:] else []
                row["used"] |= name in used and route == _taken(node, routes) and not found["failure"]
                row["evidence"] = row["evidence"] or failure["evidence"]
    return [dict(zip(("source", "route", "result"), key, strict=True)) | rows[key] for key in sorted(rows)]
