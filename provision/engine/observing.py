"""Takes the snapshot of the nodes, and settles what is desired of them."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Mapping

from provision import catalogue
from provision.catalogue import Release
from provision.checks.gaps import unknown_members
from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.engine.session import Session
from provision.model.desired import Desired, Node
from provision.model.snapshot import Seen, Snapshot, Target
from provision.model.steps import refusal
from provision.planning import routes
from provision.resolve import identity, releases, resolve
from provision.resolve.request import Probe, snapshot_request
from provision.store.cluster_identity import other_cluster
from provision.supply import proxies
from provision.transport import discovery
from provision.transport.runner import Event

#: How long `doctor` waits for a node's daemons and tools. A run that would change things is more patient.
DOCTOR_SECONDS = 24
#: Further looks that can be needed to settle a release: at the minor that suits the nodes, at its newest patch that is
#: offered, at all others, and at the one chosen.
PATCH_LOOKS = 4


def _master_addresses(session: Session) -> list[str]:
    if session.options.join is not None:
        return [discovery.parse(session.options.join)["apiServerEndpoint"].rpartition(":")[0]]
    return [
        one.config.node_ip or one.entry.host if one.entry else str(session.config.host_ip) for one in session.masters
    ]


def _look(session: Session, asked: Mapping[str, Data], release: Release, probe: Probe) -> dict[str, Seen]:
    """One module call on each target in `asked`, which also gives what more to look at there."""
    hosts = {
        target.alias: (
            target,
            {
                "provision_request": snapshot_request(
                    target, release, _master_addresses(session), probe, asked[target.alias]
                )
                | ({"seconds": DOCTOR_SECONDS} if session.options.command == "doctor" else {})
            },
        )
        for target in session.targets
        if target.alias in asked
    }
    secrets = {alias: {"provision_logins": proxies.secrets(target.config)} for alias, (target, _) in hosts.items()}
    seen: dict[str, Seen] = {}
    started: dict[str, float] = {}

    def listen(event: Event) -> None:
        started.setdefault(event.host, event.time)
        if event.status == "ok":
            parts = event.result["snapshot"]
            offset = (parts["clock"][1] - event.time, parts["clock"][0] - started[event.host] + 1)
            seen[event.host] = Seen(_with_role(session, hosts[event.host][0], parts), parts, offset)

    session.play("observe", hosts, secrets, listen)
    return seen


def _with_role(session: Session, target: Target, parts: Data) -> Target:
    """In local mode, a command that names no role takes it from the machine."""
    if target.entry or target.role == "worker" or session.options.command == "master":
        return target
    membership = parts["membership"]
    worker = membership["joined"] or session.config.host_ip not in Seen(target, parts).addresses
    return dataclasses.replace(target, role="worker") if worker and not membership["static_pods"] else target


def _snapshot(session: Session, seen: Mapping[str, Seen]) -> Snapshot:
    nodes = [seen[target.alias] for target in session.targets if target.alias in seen]
    fleet = Snapshot(nodes, [target for target in session.targets if target.alias not in seen])
    fleet = dataclasses.replace(fleet, assumed=session.assumed)
    if session.options.join is None or not nodes:
        return fleet
    name = identity.name_of(nodes[0])
    try:
        return dataclasses.replace(fleet, invitation=discovery.invitation(session.options.join, name, nodes[0].joined))
    except Problem as problem:
        session.outcome.findings.append(refusal(problem, name))
        return fleet


def _recall_the_proxy(session: Session, desired: Desired) -> bool:
    """In local mode, go on with the proxy that this machine has from us. False when that changes nothing."""
    config = session.config
    if config.open_proxy_keys and desired.nodes:
        session.config = proxies.recalled(config, desired.nodes[0], desired.service_cidr)
    if session.config is config:
        return False
    own = session.config.for_node(session.options.node_name or "")
    session.targets = [dataclasses.replace(target, config=own) for target in session.targets]
    return True


def observe(session: Session, probe: bool) -> tuple[Snapshot, Desired]:
    session.connect()
    session.lock()
    everyone = {target.alias: {"npu_ports": session.options.command == "verify"} for target in session.targets}
    release = releases.release_for(session.config, session.assumed)
    look = functools.partial(_look, session, release=release, probe="new" if probe else "never")
    seen = look(everyone)
    if refused := session.ask_for_sudos_password():
        session.lock()
        seen |= look({alias: everyone[alias] for alias in refused})
    fleet = _snapshot(session, seen)
    desired = resolve(session.config, fleet)
    if _recall_the_proxy(session, desired):
        fleet = _snapshot(session, look(everyone))
        desired = resolve(session.config, fleet)
    _name_rows(session, desired)
    session.workspace.select(fleet.authority)
    session.report(other_cluster(fleet, session.workspace, session.options))
    session.outcome.findings += session.unlocked(desired.nodes)
    # Accelerators need sources of their own; a member has lost an image; the cluster is not what env.conf says.
    again = [node for node in desired.nodes if probe and routes.needs_another_look(node, desired)]
    # A node's own settings are found by its name, which we may only just have learnt.
    again += [node for node in desired.nodes if probe and _asked_wrongly(node, desired.release)]
    images: dict[str, list[str]] = defaultdict(list)
    for _ in range(PATCH_LOOKS):
        # What a source has answered holds only for the release that it was asked about.
        again += [node for node in desired.nodes if node.parts["routes"] and desired.release.version != release.version]
        if not again:
            break
        release, fleet = desired.release, _look_again(session, fleet, desired, again, images)
        again, desired = [], resolve(session.config, fleet)
    session.outcome.findings += unknown_members(desired)
    return fleet, desired


def _look_again(
    session: Session, fleet: Snapshot, desired: Desired, nodes: list[Node], images: dict[str, list[str]]
) -> Snapshot:
    """A look replaces the last, so `images` gathers all that each target has been asked about."""
    config, release = session.config, desired.release
    configs = {node.seen.target.alias: node.config for node in nodes}
    session.targets = [dataclasses.replace(one, config=configs.get(one.alias, one.config)) for one in session.targets]
    is_open = fleet.running is None and releases.is_open(config)
    other_patches = releases.images_to_test(config, release.minor, fleet.nodes) if is_open else []
    asked = {node.seen.target.alias: routes.further(node, desired) for node in nodes}
    for alias, more in asked.items():
        images[alias] += more["images"] + other_patches
        more["images"] = images[alias]
    seen = _look(session, asked, release, "always")
    return dataclasses.replace(fleet, nodes=[seen.get(node.target.alias, node) for node in fleet.nodes])


def newest_patch(session: Session, minor: str) -> str:
    """The newest patch of a minor that the nodes' sources offer, for an upgrade to it."""
    config, release = session.config, catalogue.release(minor)
    assert release
    more: Data = {}
    for _ in range(PATCH_LOOKS):
        seen = _look(session, {target.alias: more for target in session.targets}, release, "always")
        asked, nodes = release, list(seen.values())
        release = releases.newest_offered(config, release.minor, nodes)
        if release.version == asked.version:
            break
        more = {"images": releases.images_to_test(config, release.minor, nodes)}
    return release.version


def _asked_wrongly(node: Node, release: Release) -> bool:
    first, named = node.seen.target, dataclasses.replace(node.seen.target, config=node.config)
    return snapshot_request(first, release, [], "new", {}) != snapshot_request(named, release, [], "new", {})


def _name_rows(session: Session, desired: Desired) -> None:
    for node in desired.nodes:
        row = session.rows[node.seen.target.alias]
        row.name, row.address, row.role = node.name, node.ip, node.role
