"""`provision certs`, and `certs renew`."""

from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.lifecycle import renewal
from provision.commands.converge import API_SECONDS, hand_over
from provision.commands.reset import is_a_stranger
from provision.engine.acting import act, consent_for_all, refuse
from provision.engine.observing import observe
from provision.engine.playing import on_the_api
from provision.engine.scope import scope
from provision.engine.session import Session
from provision.model import certificates
from provision.model.desired import Desired, Node
from provision.model.steps import Step
from provision.planning.plan import guarded


def _identity(node: Node, desired: Desired) -> Data:
    return {"version": desired.release.version, "name": node.name, "address": node.ip, "runtime": node.runtime}


def _can_sign(session: Session, master: Node | None) -> bool:
    if not (master and master.parts["membership"]["signing_key"]):
        fix = (
            "Run this where a master is reached: set MASTERS and WORKERS. An authority kept elsewhere must sign there."
        )
        refuse(session, "renewal-impossible", "No node here holds the key of the cluster's authority.", fix)
        return False
    listed = certificates.listing([master])
    if ended := [one["path"] for one in listed if one["path"].endswith("ca.crt") and one["days"] < 0]:
        fix = "Replace it as Kubernetes' manual describes, or build a new cluster."
        refuse(session, "renewal-impossible", "The cluster's authority itself has expired.", fix, some(ended))
    return not ended


def _renew(session: Session, desired: Desired, nodes: list[Node]) -> bool:
    """False: nothing was renewed."""
    master, outcome = desired.master, session.outcome
    if not (_can_sign(session, master) and master) or None in {one.node for one in outcome.errors}:
        return False
    for node in [node for node in nodes if is_a_stranger(node, desired)]:
        refuse(
            session, "kubeadm-leftover-state", "It belongs to another cluster.", "Check its address.", node=node.name
        )
    nodes = [node for node in nodes if node.seen.joined and node.name not in {one.node for one in outcome.errors}]
    steps = [guarded(Step(node.name, "renewal", renewal.diff(node.parts["membership"], {})), node) for node in nodes]
    if (consent := consent_for_all(session, steps)) is None:
        return False
    workers = [node for node in nodes if node.role == "worker"]
    for batch in filter(None, [*([node] for node in nodes if node.is_master), workers]):
        orders: dict[str, tuple[Node, Data]] = {master.name: (master, {})}
        for node in batch:
            asked = _identity(master, desired) | {"node": node.name}
            orders[node.name] = node, {"access": asked, "renewal": _identity(node, desired)}
        if not act(session, "renew", list(orders.values()), consent):
            break
    else:
        names = [node.name for node in nodes]
        wait = {"nodes": [], "restarted": names, "workloads": [], "seconds": 2 * API_SECONDS}
        on_the_api(session, desired, {"health": wait}, [])
    hand_over(session, master, desired.endpoint)
    return True


def certs(session: Session) -> None:
    fleet, desired = observe(session, probe=False)
    names = scope(session, fleet, desired)
    if session.options.action == "renew":
        if not _renew(session, desired, [node for node in desired.nodes if node.name in names]):
            return
        desired = observe(session, probe=False)[1]
    listed = certificates.listing(node for node in desired.nodes if node.name in names)
    session.outcome.extra["certificates"] = listed
    session.report(list(certificates.near_their_end(listed)))
