"""The phases of `provision backup FILE`."""

import secrets
import tempfile
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Change, some
from provision.cluster.plugins.module_utils.lifecycle.backup_file import Facts
from provision.cluster.plugins.module_utils.lifecycle.restore import ARCHIVE
from provision.engine.phase import Phase
from provision.engine.predicting import answering_master
from provision.engine.results import result_of
from provision.engine.run import Run
from provision.findings import Finding, UsageError
from provision.model.desired import Node
from provision.model.steps import Step
from provision.store import backups, site_files
from provision.store.output_files import FileKind
from provision.transport.events import Event

_INCOMPLETE = "backup-incomplete"


def _starts_as_a_backup(head: bytes) -> bool:
    """Whether a file begins as our backups do. A zip has the name of its first member at byte 30."""
    return head.startswith(b"PK") and head[30:].startswith((ARCHIVE["name"].encode(), b"backup.json"))


_FILE = FileKind("a backup", _starts_as_a_backup)


def _missing_encryption_key(master: Node, kubeadm_config: str) -> list[Finding]:
    """Warn when the backup lacks the file that encrypts Secrets. Without it, no restored Secret can be read."""
    flags = master.parts["membership"]["static_pods"]["kube-apiserver"]["flags"]
    path = flags.get("encryption-provider-config")
    if not path or (path.startswith("/etc/kubernetes/") and path in kubeadm_config):
        return []
    message = "Secrets are encrypted by a file that is outside /etc/kubernetes, or that kubeadm's settings do not name."
    fix = "Move it there, and give the flag in the ConfigMap kubeadm-config. Until then, keep a copy yourself."
    return [Finding(_INCOMPLETE, "warning", None, message, path, fix)]


def _missing_site_files(selection: site_files.Selection) -> list[Finding]:
    if not selection.left_out:
        return []
    message, evidence = "The backup lacks some of the files that env.conf names.", some(selection.left_out, 6)
    return [Finding(_INCOMPLETE, "warning", None, message, evidence, "Keep a copy of them beside the backup.")]


def take(run: Run, master: Node, target: Path) -> bool:
    """Write a backup of the master's control plane and of the site's files. Return whether that worked."""
    session, outcome = run.session, run.outcome
    reported: list[Facts] = []

    def listen(event: Event) -> None:
        if facts := result_of(event).get("backup"):
            reported.append(facts)

    selection = site_files.select(session.config, target)
    with tempfile.TemporaryDirectory(dir=session.workspace.folder) as scratch:
        archive, errors = Path(scratch, ARCHIVE["name"]), len(outcome.errors)
        variables = {"provision_backup": {"name": f"backup-{secrets.token_hex(4)}", "destination": str(archive)}}
        session.play("backup", {master.name: (master.seen.target, variables)}, {}, listen)
        if len(outcome.errors) > errors:
            return False
        facts = reported[-1]
        backups.write(target, facts, {archive.name: archive, **selection.members})
    session.report([*_missing_encryption_key(master, facts["cluster"]), *_missing_site_files(selection)])
    outcome.steps.append(Step(None, "backup", [Change(str(target), "Write a backup")], "done"))
    outcome.extra["backup"] = {"path": str(target), "bytes": target.stat().st_size, "created": facts["created"]}
    return True


def warning_about(run: Run, target: Path) -> str:
    """Return the line that says how to treat a backup."""
    key = ", and your SSH key" if "SSH_KEY" in dict(run.session.config.named_paths) else ""
    return f"{target} holds every secret of the cluster{key}. Keep it on another machine."


def _target(run: Run) -> Path:
    return Path(str(run.options.file)).absolute()


class PrepareBackup(Phase[Run]):
    """Refuse a file that cannot or must not be written. The later phases need only the masters."""

    title = "Check the file to write"

    def run(self, run: Run) -> None:
        target = _target(run)
        if target.is_dir() or (target.exists() and not run.options.yes):
            raise UsageError.of(f"{target} exists already, and is left as it is.", "Name a new file, or give --yes.")
        if not target.parent.is_dir():
            raise UsageError.of(f"There is no folder {target.parent}.", "Make it, or name another file.")
        _FILE.check(target)
        run.session.leave_out_workers()


class BackUp(Phase[Run]):
    """Write the backup. One master that answers is enough for it."""

    title = "Back up the control plane"

    def run(self, run: Run) -> None:
        master = answering_master(run)
        if master and take(run, master, _target(run)):
            run.outcome.next.append(warning_about(run, _target(run)))
