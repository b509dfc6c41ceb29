"""The timers by which a master backs itself up and renews its certificates, and the program that they run."""

from __future__ import annotations

import hashlib
import os
import sys
import time
from functools import partial

from ..core import files
from ..core.change import Change, Data
from ..core.system import attempt, run, version_of
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal
from ..kube import membership
from ..linux import systemd
from . import kept_backups, renewal_lease, self_renewal, upkeep_jobs
from .upkeep_jobs import BACKUP, RENEW

PROGRAM = f"{files.STATE}/upkeep.pyz"
SYSTEM_PYTHON = "/usr/bin/python3"
_FOLDER = systemd.UNIT_FOLDERS[-1]
PURPOSES = {BACKUP: "daily backup of the control plane", RENEW: "renewal of the control plane's certificates"}
#: A timer starts at boot too, so each job also catches up on a master that was off.
_SCHEDULES = {
    BACKUP: "OnActiveSec=1h\nOnCalendar=daily\nRandomizedDelaySec=30min",
    RENEW: "OnActiveSec=1min\nOnCalendar=hourly\nRandomizedDelaySec=2min",
}
_RECORDS = (*map(upkeep_jobs.record_of, PURPOSES), self_renewal.NOTE)


class Job(TypedDict):
    armed: bool
    failure: str


class State(TypedDict):
    python: str
    program: str
    units: dict[str, str | None]
    jobs: dict[str, Job]
    backups: list[kept_backups.Backup]


class Settings(TypedDict):
    python: NotRequired[str]
    program: NotRequired[str]
    texts: NotRequired[dict[str, str]]
    consent: NotRequired[list[str]]


def unit(job: str, kind: str) -> str:
    return f"provision-{job}.{kind}"


def checksum(text: str | None) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest() if text else ""


def _python() -> str:
    """The system's, if it is new enough. In local mode ours lies in a virtual environment, which may be deleted."""
    is_new_enough = version_of(os.path.basename(os.path.realpath(SYSTEM_PYTHON))) >= (3, 7)
    return SYSTEM_PYTHON if is_new_enough else os.path.realpath(sys.executable)


def _observe_job(job: str, is_installed: bool) -> Data:
    timer = systemd.show(unit(job, "timer"), "ActiveState,UnitFileState") if is_installed else {}
    service = systemd.show(unit(job, "service"), "ActiveState") if is_installed else {}
    is_linked = os.path.lexists(f"{_FOLDER}/timers.target.wants/{unit(job, 'timer')}")
    failure = files.load_record(upkeep_jobs.record_of(job)).get("failure", "")
    if service.get("ActiveState") == "failed" and not failure:
        failure = systemd.complaint(f"provision-{job}") or "Its program did not start."
    return {
        "armed": timer.get("ActiveState") == "active" and (is_linked or timer.get("UnitFileState") == "enabled"),
        "failure": failure,
    }


def observe() -> Data:
    paths = [f"{_FOLDER}/{unit(job, kind)}" for job in PURPOSES for kind in ("service", "timer")]
    texts = {path: files.read(path) for path in paths}
    return {
        "python": _python(),
        "program": checksum(files.read(PROGRAM)),
        "units": texts,
        "jobs": {job: _observe_job(job, any(texts.values())) for job in PURPOSES},
        "backups": kept_backups.daily(),
    }


def is_installed(state: Data) -> bool:
    return any(state["units"].values())


def unit_texts(python: str) -> dict[str, str]:
    word = python.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    texts = {}
    for job, purpose in PURPOSES.items():
        head = f"{files.HEADER}[Unit]\nDescription=provision's {purpose}\n"
        texts[f"{_FOLDER}/{unit(job, 'service')}"] = (
            f"{head}After=time-sync.target kubelet.service\n\n"
            f'[Service]\nType=oneshot\nExecStart="{word}" -IS {PROGRAM} {job}\n'
            f"TimeoutStartSec={renewal_lease.SECONDS}\n"
        )
        texts[f"{_FOLDER}/{unit(job, 'timer')}"] = (
            f"{head}\n[Timer]\n{_SCHEDULES[job]}\n\n[Install]\nWantedBy=timers.target\n"
        )
    return texts


def diff(state: Data, want: Data) -> list[Change]:
    changes = []
    if state["program"] != checksum(want["program"]):
        changes.append(Change(PROGRAM, "Write the program that backs up and renews certificates", step=("program",)))
    for path, text in unit_texts(want.get("python") or state["python"]).items():
        changes += files.own_file(path, state["units"][path], text, f"the unit {os.path.basename(path)}")
    for job in [job for job in PURPOSES if not state["jobs"][job]["armed"]]:
        changes.append(Change(unit(job, "timer"), f"Schedule the {PURPOSES[job]}", step=("arm",)))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    steps, timers = [change.step for change in changes], [unit(job, "timer") for job in PURPOSES]
    if ("program",) in steps:
        files.write(PROGRAM, want["program"], files.read(PROGRAM), 0o600)
    written = files.written_by(steps)
    for path, (observed, text) in written.items():
        files.write(path, text, observed)
    if ("arm",) in steps:
        run("systemctl", "enable", "--no-reload", *timers)
    if written:
        run("systemctl", "daemon-reload")
    run("systemctl", "start", *timers)
    if not kept_backups.newest(state["backups"], membership.observe()["authorities"].get("ca.crt", ""), time.time()):
        # A failure is `doctor`'s to tell, as the timer's would be. The cluster is sound without it.
        upkeep_jobs.noting(BACKUP, upkeep_jobs.back_up)


def _present(state: Data) -> list[str]:
    return [path for path, text in {**state["units"], PROGRAM: state["program"] or None}.items() if text is not None]


def removal(state: Data) -> list[Change]:
    shown = "\n".join(f"-{path}" for path in _present(state))
    return [Change("timers", "Stop the daily backups and the renewal of certificates", shown)] if shown else []


def take_off(state: Data) -> None:
    for job in PURPOSES:
        attempt("systemctl", "disable", "--no-reload", "--now", unit(job, "timer"))
        attempt("systemctl", "stop", unit(job, "service"))
        attempt("systemctl", "reset-failed", unit(job, "service"))
    for path in [*(f"{files.STATE}/{name}.json" for name in _RECORDS), *_present(state)]:
        files.write(path, None, files.read(path))
    run("systemctl", "daemon-reload")


def undo(order: Order) -> list[Removal]:
    state = observe()
    return [Removal(removal(state), partial(take_off, state))]
