"""Takes the snapshot of the nodes, and settles what is desired of them."""

import dataclasses
import functools
import json
from collections import defaultdict
from collections.abc import Collection, Mapping

from provision import catalogue
from provision.catalogue import Release
from provision.checks.gaps import unknown_members
from provision.cluster.plugins.module_utils.core.change import Problem, pack
from provision.cluster.plugins.module_utils.inspection.snapshot import Parts
from provision.cluster.plugins.plugin_utils.artifacts import parcels
from provision.engine.leaving_alone import set_aside
from provision.engine.results import result_of, with_shared_texts
from provision.engine.run import Run
from provision.engine.scope import aliases
from provision.engine.session import Session
from provision.model.desired import Desired, Node
from provision.model.snapshot import Seen, Snapshot, Target
from provision.model.steps import refusal
from provision.planning import routes
from provision.resolve import identity, releases, resolve
from provision.resolve.request import Further, Probe, snapshot_request
from provision.store.cluster_identity import other_cluster
from provision.supply import proxies
from provision.transport import discovery
from provision.transport.events import Event

#: The further rounds that can be needed to settle a release: for the minor that suits the nodes, for its newest patch
#: that is offered, for all other patches, and for the one chosen.
PATCH_ROUNDS = 4


def _master_addresses(session: Session) -> list[str]:
    if session.options.join is not None:
        return [discovery.parse(session.options.join)["apiServerEndpoint"].rpartition(":")[0]]
    return [
        (master.config.node_ip or master.entry.host) if master.entry else str(session.config.host_ip)
        for master in session.masters
    ]


def _with_role(session: Session, target: Target, parts: Parts) -> Target:
    """Return the target with its role. In local mode, a command that names no role takes it from the machine."""
    if target.entry or target.role == "worker" or session.options.traits.only_role:
        return target
    membership = parts["membership"]
    has_the_masters_address = session.config.host_ip in Seen(target, parts).addresses
    is_worker = not membership["static_pods"] and (membership["joined"] or not has_the_masters_address)
    return dataclasses.replace(target, role="worker") if is_worker else target


def _ask_nodes(session: Session, asked: Mapping[str, Further], release: Release, probe: Probe) -> dict[str, Seen]:
    """Run the snapshot module once on each target in `asked`. Return those that answered, by alias."""
    targets = {target.alias: target for target in session.targets if target.alias in asked}
    masters, patience = _master_addresses(session), session.options.traits.patience_seconds
    # Most nodes need the same index of a bundle's packages.
    index_of = functools.cache(lambda settings: pack(parcels.package_index(json.loads(settings))))
    hosts = {}
    for alias, target in targets.items():
        request = snapshot_request(target, release, masters, probe, asked[alias])
        if patience:
            request["seconds"] = patience
        bundled = request.get("rehearsal", {}).get("bundle")
        index = index_of(json.dumps(bundled)) if bundled else ""
        hosts[alias] = target, {**request, "index": index, "logins": proxies.secrets(target.config)}
    seen: dict[str, Seen] = {}
    started: dict[str, float] = {}

    def listen(event: Event) -> None:
        started.setdefault(event.host, event.time)
        if event.status == "ok":
            parts = with_shared_texts(result_of(event)["snapshot"])
            began_there, ended_there = parts["clock"]
            offset = (ended_there - event.time, began_there - started[event.host] + 1)
            seen[event.host] = Seen(_with_role(session, targets[event.host], parts), parts, offset)

    session.look("snapshot", hosts, listen)
    return seen


def _snapshot(session: Session, seen: Mapping[str, Seen]) -> Snapshot:
    """Put the nodes' answers together, with what a join line shows of its cluster."""
    nodes = [seen[target.alias] for target in session.targets if target.alias in seen]
    unseen = [target for target in session.targets if target.alias not in seen]
    fleet = set_aside(session, Snapshot(nodes, unseen, assumed=session.assumed))
    if session.options.join is None or not nodes:
        return fleet
    name = identity.name_of(nodes[0])
    try:
        return dataclasses.replace(fleet, invitation=discovery.invitation(session.options.join, name, nodes[0].joined))
    except Problem as problem:
        session.outcome.add(refusal(problem, name))
        return fleet


def _recall_the_proxy(session: Session, desired: Desired) -> bool:
    """In local mode, go on with the proxy that this machine has from us. Return whether that changes the settings."""
    config = session.config
    if config.open_proxy_keys and desired.nodes:
        session.config = proxies.recalled(config, desired.nodes[0], desired.service_cidr)
    if session.config is config:
        return False
    node_config = session.config.for_node(session.options.node_name or "")
    session.targets = [dataclasses.replace(target, config=node_config) for target in session.targets]
    return True


def _name_rows(session: Session, desired: Desired) -> None:
    for node in desired.nodes:
        row = session.rows[node.seen.target.alias]
        row.name, row.address, row.role = node.name, node.ip, node.role


def _was_asked_wrongly(node: Node, release: Release) -> bool:
    """Whether a node's own settings call for another request. They go by its name, which we may only now know."""
    unnamed = node.seen.target
    if node.config is unnamed.config:
        return False
    named = dataclasses.replace(unnamed, config=node.config)
    return snapshot_request(unnamed, release, [], "new", {}) != snapshot_request(named, release, [], "new", {})


def _probe_again(
    session: Session, fleet: Snapshot, desired: Desired, nodes: list[Node], images: dict[str, list[str]]
) -> Snapshot:
    """Observe some nodes again, testing more sources.

    A node's new answer replaces its last, so `images` gathers all that each target has been asked about.
    """
    config, release = session.config, desired.release
    configs = {node.seen.target.alias: node.config for node in nodes}
    session.targets = [
        dataclasses.replace(target, config=configs.get(target.alias, target.config)) for target in session.targets
    ]
    patch_is_open = fleet.running is None and releases.is_open(config)
    other_patches = releases.images_to_test(config, release.minor, fleet.nodes) if patch_is_open else []
    asked = {node.seen.target.alias: routes.further(node, desired) for node in nodes}
    for alias, more in asked.items():
        images[alias] += more["images"] + other_patches
        more["images"] = images[alias]
    seen = _ask_nodes(session, asked, release, "always")
    return dataclasses.replace(fleet, nodes=[seen.get(node.target.alias, node) for node in fleet.nodes])


def _settle_sources(
    session: Session, fleet: Snapshot, desired: Desired, asked_about: Release, probe: bool
) -> tuple[Snapshot, Desired]:
    """Observe nodes again until the sources have been tested for the release and the images that are desired."""
    # Accelerators need sources of their own; a member has lost an image; the cluster is not what env.conf says.
    again = [
        node
        for node in desired.nodes
        if probe and (routes.needs_another_look(node, desired) or _was_asked_wrongly(node, desired.release))
    ]
    images: dict[str, list[str]] = defaultdict(list)
    for _ in range(PATCH_ROUNDS):
        if desired.release.version != asked_about.version:
            # What a source has answered holds only for the release that it was asked about.
            again += [node for node in desired.nodes if node.parts["routes"]]
        if not again:
            break
        asked_about = desired.release
        fleet = _probe_again(session, fleet, desired, again, images)
        desired = resolve(session.config, fleet)
        again = []
    return fleet, desired


def _to_change(session: Session, desired: Desired) -> list[Target]:
    """Return the masters, and the workers that the command is about. Only now are all their names known."""
    return session.to_change((node.seen.target, aliases(node)) for node in desired.nodes)


def observe(session: Session, probe: bool) -> tuple[Snapshot, Desired]:
    """Lock the nodes, take their snapshot, and resolve env.conf against it.

    With `probe`, the nodes also test the sources of the packages and images that they lack.
    """
    session.connect()
    session.lock()
    further: Further = {"npu_ports": session.options.traits.observes_npu_ports}
    everyone = {target.alias: further for target in session.targets}
    release = releases.release_for(session.config, session.assumed)
    when: Probe = "new" if probe else "never"
    seen = _ask_nodes(session, everyone, release, when)
    if refused := session.ask_for_sudos_password():
        session.lock()
        seen |= _ask_nodes(session, {alias: everyone[alias] for alias in refused}, release, when)
    fleet = _snapshot(session, seen)
    desired = resolve(session.config, fleet)
    if late := session.lock_the_rest(_to_change(session, desired)):
        # Another run may have changed them between the look and the lock.
        seen |= _ask_nodes(session, {target.alias: further for target in late}, release, when)
        fleet = _snapshot(session, seen)
        desired = resolve(session.config, fleet)
    if _recall_the_proxy(session, desired):
        fleet = _snapshot(session, _ask_nodes(session, everyone, release, when))
        desired = resolve(session.config, fleet)
    _name_rows(session, desired)
    session.workspace.select(fleet.authority)
    session.report(other_cluster(fleet, session.workspace, session.options))
    session.outcome.add(*session.lock_failures(_to_change(session, desired)))
    fleet, desired = _settle_sources(session, fleet, desired, release, probe)
    session.outcome.add(*unknown_members(desired))
    return fleet, desired


def observe_again(run: Run, names: Collection[str]) -> None:
    """Bring the snapshot up to date for some nodes and for the API. One that no longer answers drops out of it."""
    session, fleet = run.session, run.fleet
    asked = {node.seen.target.alias for node in run.desired.nodes if node.name in names or node is run.desired.master}
    further: Further = {}
    seen = _ask_nodes(session, dict.fromkeys(asked, further), run.desired.release, "never")
    lost = asked - set(seen)
    silent = [node.target for node in fleet.nodes if node.target.alias in lost]
    nodes = [seen.get(node.target.alias, node) for node in fleet.nodes if node.target.alias not in lost]
    run.fleet = dataclasses.replace(fleet, nodes=nodes, unseen=[*fleet.unseen, *silent])
    run.desired = resolve(session.config, run.fleet)


def newest_patch(session: Session, minor: str) -> str:
    """Return the newest patch of a minor that the nodes' sources offer, for an upgrade to it."""
    config, release = session.config, catalogue.release(minor)
    assert release
    more: Further = {}
    for _ in range(PATCH_ROUNDS):
        everyone = {target.alias: more for target in session.targets}
        nodes = list(_ask_nodes(session, everyone, release, "always").values())
        asked_about, release = release, releases.newest_offered(config, release.minor, nodes)
        if release.version == asked_about.version:
            break
        more = {"images": releases.images_to_test(config, release.minor, nodes)}
    return release.version
