"""`provision backup FILE`."""

import secrets
import tempfile
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Change, Data, some
from provision.cluster.plugins.module_utils.lifecycle.restore import ARCHIVE
from provision.engine.acting import refuse
from provision.engine.observing import observe
from provision.engine.session import Session
from provision.engine.survey import api_down
from provision.findings import Finding, UsageError
from provision.model.desired import Desired
from provision.model.steps import Step
from provision.store import backups, site_files
from provision.store.output_files import FileKind
from provision.transport.runner import Event


def _starts_as_a_backup(head: bytes) -> bool:
    """A zip has the name of its first member at byte 30."""
    return head.startswith(b"PK") and head[30:].startswith((ARCHIVE["name"].encode(), b"backup.json"))


_FILE = FileKind("a backup", _starts_as_a_backup)


def _gaps(flags: Data, stored: str) -> list[Finding]:
    """Without its key, no restored Secret can be read."""
    path = flags.get("encryption-provider-config")
    if not path or (path.startswith("/etc/kubernetes/") and path in stored):
        return []
    message = "Secrets are encrypted by a file that is outside /etc/kubernetes, or that kubeadm's settings do not name."
    fix = "Move it there, and give the flag in the ConfigMap kubeadm-config. Until then, keep a copy yourself."
    return [Finding("backup-incomplete", "warning", None, message, path, fix)]


def _left_out(settings: site_files.Selection) -> list[Finding]:
    if not settings.left_out:
        return []
    message, evidence = "The backup lacks some of the files that env.conf names.", some(settings.left_out, 6)
    return [Finding("backup-incomplete", "warning", None, message, evidence, "Keep a copy of them beside the backup.")]


def take(session: Session, desired: Desired, target: Path) -> bool:
    master, facts = desired.master, {}
    assert master

    def listen(event: Event) -> None:
        facts.update(event.result.get("backup", {}))

    settings = site_files.select(session.config, target)
    with tempfile.TemporaryDirectory(dir=session.workspace.folder) as scratch:
        archive, errors = Path(scratch, ARCHIVE["name"]), len(session.outcome.errors)
        variables = {"provision_backup": {"name": f"backup-{secrets.token_hex(4)}", "destination": str(archive)}}
        session.play("backup", {master.name: (master.seen.target, variables)}, {}, listen)
        if len(session.outcome.errors) > errors:
            return False
        backups.write(target, facts, {archive.name: archive, **settings.members})
    flags = master.parts["membership"]["static_pods"]["kube-apiserver"]["flags"]
    session.report([*_gaps(flags, facts["cluster"]), *_left_out(settings)])
    session.outcome.steps.append(Step(None, "backup", [Change(str(target), "Write a backup")], "done"))
    session.outcome.extra["backup"] = {"path": str(target), "bytes": target.stat().st_size, "created": facts["created"]}
    key = ", and your SSH key" if "SSH_KEY" in dict(session.config.named_paths) else ""
    session.outcome.next.append(f"{target} holds every secret of the cluster{key}. Keep it on another machine.")
    return True


def backup(session: Session) -> None:
    target = Path(str(session.options.file)).absolute()
    if target.is_dir() or (target.exists() and not session.options.yes):
        raise UsageError.of(f"{target} exists already, and is left as it is.", "Name a new file, or give --yes.")
    if not target.parent.is_dir():
        raise UsageError.of(f"There is no folder {target.parent}.", "Make it, or name another file.")
    _FILE.check(target)
    session.only_masters()
    fleet, desired = observe(session, probe=False)
    if "error" in fleet.api:
        session.outcome.findings.append(api_down(fleet))
    elif not (desired.master and fleet.api and fleet.running):
        fix = "In local mode, run this on the master."
        refuse(session, "control-plane-missing", "No master that answers has a cluster.", fix)
    else:
        session.tolerate(fleet.unseen)
        take(session, desired, target)
