"""The phases of `provision restore FILE`. They rebuild the first master from the file, and an `apply` does the rest."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from provision import features
from provision.checks.cluster import LEFTOVER
from provision.checks.masters import UNFINISHED
from provision.checks.protections import NOT_STORED
from provision.cluster.plugins.module_utils.core.change import Change, some
from provision.cluster.plugins.module_utils.core.consent import API_MOVE
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.module_utils.lifecycle import restore, set_aside
from provision.engine.acting import act
from provision.engine.asking import keep_consent
from provision.engine.fetching import verify_bundle_for
from provision.engine.phase import Phase, Stop
from provision.engine.playing import run_roles
from provision.engine.predicting import node_steps
from provision.engine.run import Run
from provision.features.kubernetes.kubelet import KUBELET
from provision.features.kubernetes.membership import CONTROL_PLANE
from provision.findings import Finding, UsageError
from provision.model.desired import Node
from provision.model.registries import Repository
from provision.model.snapshot import Running
from provision.model.stages import Stage
from provision.model.steps import Step
from provision.planning.plan import guarded
from provision.planning.precheck import run_checks
from provision.store import backups
from provision.store.backup_facts import Contents

_REFUSED = "restore-refused"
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


@dataclass
class RestoreRun(Run):
    #: The backup's own description, from its backup.json.
    contents: Contents = field(init=False)
    #: The master that is rebuilt from the file.
    founder: Node = field(init=False)

    @property
    def path(self) -> Path:
        return Path(str(self.options.file))


def _settings(run: RestoreRun, archive: Download = restore.ARCHIVE) -> restore.Settings:
    """Return the settings of the module that restores. A plan does not need the archive to be unpacked yet."""
    contents = run.contents
    images = Repository.at(contents["running"]["image_repository"]).images(run.desired.release)
    return {
        **CONTROL_PLANE.of(run.founder),
        "cluster": contents["cluster"],
        "kubelet": contents["kubelet"],
        "created": contents["created"],
        "adopted": contents["adopted"],
        "etcd_image": images["etcd"],
        "archive": archive,
    }


class ReadBackup(Phase[RestoreRun]):
    """Verify the file. From here on, the cluster is taken for the one that it describes."""

    title = "Check the backup"

    def run(self, run: RestoreRun) -> None:
        if not run.path.is_file():
            raise UsageError.of(f"There is no file {run.path}.", "Name one that `provision backup` wrote.")
        run.contents = backups.verify(run.path)
        run.session.assumed = Running(**run.contents["running"])


class CheckMasters(Phase[RestoreRun]):
    """Check that the masters can take the backup. What is wrong with a worker shows afterwards."""

    title = "Check the masters"
    assesses = True

    def run(self, run: RestoreRun) -> None:
        session, masters = run.session, [master.name for master in run.desired.masters]
        errors = [finding for finding in run_checks(run.fleet, run.desired) if finding.severity == "error"]
        session.report(error for error in errors if error.node in (None, *masters) and error.id not in _EXPECTED)
        if silent := [target.alias for target in run.fleet.unseen if target.role == "master"]:
            message = "A master does not answer, and may still run its etcd."
            session.refuse(_REFUSED, message, "Bring it back, or take it out of MASTERS.", some(silent))
        elif not masters:
            session.refuse(_REFUSED, "This machine is not a master.", "Run this on the master, or set MASTERS.")
        for master in run.desired.masters:
            self._check_membership(run, master)
        if run.outcome.has_cluster_error() or run.outcome.has_error_on(*masters) or not run.desired.master:
            raise Stop
        run.founder = run.desired.master

    def _check_membership(self, run: RestoreRun, master: Node) -> None:
        member, authority = master.parts["membership"], run.contents["authority"]
        if master.seen.joined and not (member["static_pods"] or member["signing_key"]):
            run.session.refuse(_REFUSED, "It is a worker.", "Check MASTERS.", node=master.name)
        elif member["authorities"].get("ca.crt", authority) != authority and member["unfinished"] != "restore":
            message = "It holds another cluster than the one in the backup."
            fix = "Check MASTERS and the file. To replace that cluster, give --skip-check restore-other-cluster."
            run.session.report([Finding("restore-other-cluster", "error", master.name, message, fix=fix)])


class PlanRestore(Phase[RestoreRun]):
    """List the steps up to a working first master. One more stands for the `apply`, so that consent is asked once."""

    title = "Plan the restore"
    assesses = True

    def run(self, run: RestoreRun) -> None:
        founder, errors = run.founder, len(run.outcome.errors)
        roles = features.concern_names(lambda stage: stage < Stage.CONTROL_PLANE and stage != Stage.DEVICE_GUARD)
        run.planned = node_steps(run.session, founder, roles)
        verify_bundle_for(run.session, run.planned)
        if len(run.outcome.errors) > errors:
            raise Stop
        setting_aside = [
            Step(master.name, "set_aside", set_aside.diff(master.parts["membership"], {}))
            for master in run.desired.masters
        ]
        restoring = guarded(Step(founder.name, "restore", restore.diff({}, _settings(run))), founder)
        the_rest = Change("cluster", "Join the other masters, and point every node at the API", consent=[API_MOVE])
        steps = [*run.planned, *setting_aside, restoring, Step(None, "apply", [the_rest])]
        run.outcome.steps = [step for step in steps if step.changes]


class PrepareFirstMaster(Phase[RestoreRun]):
    """Install what a master needs, on the one that is to be rebuilt."""

    title = "Prepare the first master"

    def run(self, run: RestoreRun) -> None:
        errors = len(run.outcome.errors)
        # On a member, kubelet's role would wait for an API server that may be gone.
        due = [step for step in run.planned if not (step.role == KUBELET.name and run.founder.seen.joined)]
        run_roles(run, "nodes", due)
        if len(run.outcome.errors) > errors or run.outcome.steps_in("held"):
            raise Stop


class SetAsideControlPlane(Phase[Run]):
    """Stop the control plane on every master, and keep its files."""

    title = "Set the old control plane aside"

    def run(self, run: Run) -> None:
        if not act(run, "restore", [(master, {"set_aside": {}}) for master in run.desired.masters]):
            raise Stop


class RestoreFirstMaster(Phase[RestoreRun]):
    """Rebuild the first master from the file. After this, the cluster is again taken for what it shows."""

    title = "Restore the first master"

    def run(self, run: RestoreRun) -> None:
        with tempfile.TemporaryDirectory(dir=run.session.workspace.folder) as scratch:
            archive = restore.ARCHIVE.copy()
            archive["path"] = str(backups.unpack(run.path, Path(scratch)))
            if not act(run, "restore", [(run.founder, {"restore": _settings(run, archive)})]):
                raise Stop
        run.session.assumed = None
        keep_consent(run.session, run.consent)
