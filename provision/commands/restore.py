"""`provision restore FILE`: the first master is rebuilt from the file, and the rest is an `apply`."""

import tempfile
from pathlib import Path

from provision import features
from provision.checks import run_checks
from provision.checks.cluster import LEFTOVER
from provision.checks.masters import UNFINISHED
from provision.checks.protections import NOT_STORED
from provision.cluster.plugins.module_utils.core.change import Change, Data, some
from provision.cluster.plugins.module_utils.core.consent import API_MOVE
from provision.cluster.plugins.module_utils.lifecycle import restore as on_node
from provision.cluster.plugins.module_utils.lifecycle import set_aside
from provision.commands.converge import converge
from provision.engine.acting import act, consent_for_all, refuse
from provision.engine.asking import keep_consent
from provision.engine.fetching import verify_bundle
from provision.engine.observing import observe
from provision.engine.playing import play
from provision.engine.session import Session
from provision.engine.survey import node_steps
from provision.findings import Finding, UsageError
from provision.model.desired import Desired, Node
from provision.model.registries import Repository
from provision.model.snapshot import Running, Snapshot
from provision.model.stages import Stage
from provision.model.steps import Step
from provision.planning.plan import guarded
from provision.store import backups

#: What a restore is there to cure.
_EXPECTED = (
    LEFTOVER,
    UNFINISHED,
    "control-plane-incomplete",
    "etcd-member-stale",
    "node-not-ready",
    "api-server-down",
    NOT_STORED,
)


def _check(session: Session, fleet: Snapshot, desired: Desired, authority: str) -> bool:
    """Only the masters count. What is wrong with a worker shows afterwards."""
    masters = {node.name for node in desired.masters}
    found = run_checks(fleet, desired)
    session.report(
        [one for one in found if one.severity == "error" and one.node in {None, *masters} and one.id not in _EXPECTED]
    )
    if silent := [target.alias for target in fleet.unseen if target.role == "master"]:
        message, fix = (
            "A master does not answer, and may still run its etcd.",
            "Bring it back, or take it out of MASTERS.",
        )
        refuse(session, "restore-refused", message, fix, some(silent))
    elif not masters:
        refuse(session, "restore-refused", "This machine is not a master.", "Run this on the master, or set MASTERS.")
    for node in desired.masters:
        member = node.parts["membership"]
        if node.seen.joined and not (member["static_pods"] or member["signing_key"]):
            refuse(session, "restore-refused", "It is a worker.", "Check MASTERS.", node=node.name)
        elif member["authorities"].get("ca.crt", authority) != authority and member["unfinished"] != "restore":
            message = "It holds another cluster than the one in the backup."
            fix = "Check MASTERS and the file. To replace that cluster, give --skip-check restore-other-cluster."
            session.report([Finding("restore-other-cluster", "error", node.name, message, fix=fix)])
    return not {one.node for one in session.outcome.errors} & {None, *masters}


def _settings(founder: Node, desired: Desired, contents: Data) -> Data:
    stored = {key: contents[key] for key in ("cluster", "kubelet")}
    etcd = Repository.at(contents["running"]["image_repository"]).images(desired.release)["etcd"]
    own = {"created": contents["created"], "adopted": contents["adopted"], "etcd_image": etcd}
    return founder.settings["control_plane"] | stored | own


def restore(session: Session) -> None:
    path, outcome = Path(str(session.options.file)), session.outcome
    if not path.is_file():
        raise UsageError.of(f"There is no file {path}.", "Name one that `provision backup` wrote.")
    if session.options.limit:
        raise UsageError.of("A restore is of the whole cluster.", "Leave out --limit.")
    contents, earlier = backups.verify(path), len(outcome.findings)
    session.assumed = Running(**contents["running"])
    fleet, desired = observe(session, probe=True)
    if not (_check(session, fleet, desired, contents["authority"]) and (founder := desired.master)):
        return
    errors, want = len(outcome.errors), _settings(founder, desired, contents)
    before_founding = features.concern_names(lambda stage: stage < Stage.CONTROL_PLANE and stage != Stage.DEVICE_GUARD)
    preparing = node_steps(session, founder, before_founding)
    verify_bundle(session, preparing)
    stopping = [Step(node.name, "set_aside", set_aside.diff(node.parts["membership"], {})) for node in desired.masters]
    rest = Change("cluster", "Join the other masters, and point every node at the API", consent=[API_MOVE])
    restoring = guarded(Step(founder.name, "restore", on_node.diff({}, want)), founder)
    steps = [*preparing, *stopping, restoring, Step(None, "apply", [rest])]
    if (
        len(outcome.errors) > errors
        or (consent := consent_for_all(session, [one for one in steps if one.changes])) is None
    ):
        return
    # kubelet's role would wait for an API server that may be gone.
    last = [step for step in preparing if step.role == "kubelet" and founder.seen.joined]
    play(session, desired, "nodes", [step for step in preparing if step not in last], [], consent)
    if len(outcome.errors) > errors or any(step.state == "held" for step in outcome.steps):
        return
    if not act(session, "restore", [(node, {"set_aside": {}}) for node in desired.masters], consent):
        return
    with tempfile.TemporaryDirectory(dir=session.workspace.folder) as scratch:
        want["archive"] = on_node.ARCHIVE | {"path": str(backups.unpack(path, Path(scratch)))}
        if not act(session, "restore", [(founder, {"restore": want})], consent):
            return
    del outcome.findings[earlier:]
    session.assumed = None
    keep_consent(session, consent)
    converge(session)
