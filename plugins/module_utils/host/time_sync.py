"""Keeps a node's clock right with chrony, which runs from a unit and a file of our own.

Our settings only ever slew the clock. A step, which can disturb running jobs, is a change that waits for consent.
The system's own chrony and timesyncd would step it as they start, so a drop-in keeps each from starting.
"""

from __future__ import annotations

import ctypes
import glob
import os
import re
import time
from functools import partial

from ..core import files
from ..core.change import Change, Problem
from ..core.consent import OPERATOR_SETTING
from ..core.system import attempt, output, run, wait_until, which
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal, remove_file
from ..linux import package_manager, systemd

PACKAGE, SERVICE, RECORD = "chrony", "provision-chrony", "time_sync"
#: AppArmor lets chronyd read its settings only below /etc/chrony.
CONFIG = "/etc/chrony/provision.conf"
UNIT = f"/etc/systemd/system/{SERVICE}.service"
#: The kind of consent for a step of the clock.
CLOCK_STEP = "clock-step"
FAULT, SKEW_FAULT = "time-not-synchronised", "clock-skew"
#: A clock that is further off than this many seconds is stepped. Slewing that much takes hours.
MOST_SLEWED = 10
#: A daemon that has run for fewer seconds may still be finding its servers.
SETTLING_SECONDS = 300
_SYNC_SECONDS = 180

#: The daemons that systems come with. Ours can take their place.
_TIMESYNCD = "systemd-timesyncd"
_STOCK = ("chrony", "chronyd", _TIMESYNCD)
_DROP_INS = [f"/etc/systemd/system/{name}.service.d/provision.conf" for name in _STOCK]
#: Installing chrony would uninstall these, so they count even while they are off.
_NTP_DAEMONS = ("ntp", "ntpd", "ntpsec", "openntpd")
_PTP_DAEMONS = ("phc2sys", "timemaster")
#: chrony's reference ids for no source, and for the node's own clock.
_NO_SOURCE = ("00000000", "7F7F0101")


class Daemon(TypedDict):
    name: str
    active: bool
    #: It has only just started.
    settling: bool
    #: Someone has given it settings, or masked it.
    configured: bool


class Tracking(TypedDict):
    has_source: bool
    #: By how many seconds the clock is behind that source.
    offset: float


class State(TypedDict):
    #: The kernel's word on whether anything keeps the clock right.
    synchronised: bool
    #: The text of each of our files, by its path.
    files: dict[str, str | None]
    # The rest is looked at only where the clock is not kept right, or where we keep it.
    installed: NotRequired[bool]
    service: NotRequired[systemd.Service]
    #: Our chrony has started since its settings were written.
    loaded: NotRequired[bool]
    #: It has only just started.
    settling: NotRequired[bool]
    tracking: NotRequired[Tracking]
    stock: NotRequired[list[Daemon]]
    #: The daemons that ours never replaces.
    rivals: NotRequired[list[str]]


class Settings(package_manager.InstallSettings):
    servers: list[str]
    #: Also ask the public pool.
    pool: NotRequired[bool]
    #: The networks that may ask this node. It then serves its own clock while it has no source.
    clients: NotRequired[list[str]]
    #: The clock is known to be far off, so step it as soon as chrony has a source.
    step: NotRequired[bool]


def kernel_is_synchronised() -> bool:
    """Ask as timedatectl does, without starting its service: the clock's error is known to be under 16 seconds."""
    # `struct timex` on a 64-bit system. Its first field, 0, sets nothing, and its fourth is that error in microseconds.
    timex = (ctypes.c_long * 32)()
    if ctypes.CDLL(None, use_errno=True).adjtimex(timex) < 0:
        raise OSError(ctypes.get_errno(), "adjtimex failed")
    return bool(timex[3] < 16_000_000)


def _texts_at(*patterns: str) -> list[str]:
    return [files.read(path) or "" for pattern in patterns for path in glob.glob(pattern)]


def _is_configured(name: str) -> bool:
    if name == _TIMESYNCD:
        texts = _texts_at("/etc/systemd/timesyncd.conf", "/etc/systemd/timesyncd.conf.d/*.conf")
        return any(re.search(r"(?m)^\s*(Fallback)?NTP\s*=\s*\S", text) for text in texts)
    on_rpm_systems = files.read("/etc/chrony.conf")
    if on_rpm_systems:
        return not package_manager.current().as_packaged("/etc/chrony.conf", on_rpm_systems, [PACKAGE])
    # Debian's package keeps its own copy of the file. Ubuntu's also adds its pools.
    is_edited = files.read("/etc/chrony/chrony.conf") != files.read("/usr/share/chrony/chrony.conf")
    added = glob.glob("/etc/chrony/conf.d/*.conf") + glob.glob("/etc/chrony/sources.d/*.sources")
    return is_edited or any("ubuntu-" not in os.path.basename(path) for path in added)


def _is_settling(service: systemd.Service) -> bool:
    return service["active"] and time.time() - service["started"] < SETTLING_SECONDS


def _stock_daemons() -> list[Daemon]:
    services = [systemd.unit(name) for name in _STOCK]
    return [
        {
            "name": service["name"],
            "active": service["active"],
            "settling": _is_settling(service),
            "configured": service["masked"] or _is_configured(service["name"]),
        }
        for service in services
        if service["exists"] or service["masked"]
    ]


def _rivals() -> list[str]:
    ntp = [name for name in _NTP_DAEMONS if systemd.unit(name)["exists"]]
    return ntp + [name for name in _PTP_DAEMONS if systemd.unit(name)["active"]]


def _tracking() -> Tracking:
    """Read `chronyc -c tracking`, whose first field is the reference id and whose fifth is the offset."""
    fields = output("chronyc", "-n", "-c", "tracking").split(",")
    return {"has_source": fields[0] not in _NO_SOURCE, "offset": float(fields[4])}


def is_ours(state: State) -> bool:
    return any(state["files"].values())


def observe() -> State:
    texts = {path: files.read(path) for path in (CONFIG, UNIT, *_DROP_INS)}
    state: State = {"synchronised": kernel_is_synchronised(), "files": texts}
    return _with_daemons(state) if is_ours(state) or not state["synchronised"] else state


def _with_daemons(state: State) -> State:
    with systemd.at_one_moment(SERVICE, *_STOCK, *_NTP_DAEMONS, *_PTP_DAEMONS):
        service, state["stock"], state["rivals"] = systemd.unit(SERVICE), _stock_daemons(), _rivals()
    state["installed"] = bool(which("chronyd")) and PACKAGE not in package_manager.half_installed()
    state["service"], state["settling"] = service, _is_settling(service)
    state["loaded"] = (
        service["active"] and bool(state["files"][CONFIG]) and os.stat(CONFIG).st_mtime < service["started"]
    )
    if service["active"] and state["installed"]:
        state["tracking"] = _tracking()
    return state


def present_servers(state: State) -> list[str]:
    """Return the servers in our settings, as they are now."""
    return re.findall(r"(?m)^server (\S+)", state["files"][CONFIG] or "")


def _take_over(state: State, want: Settings) -> list[Change]:
    """Write our files, then install chrony. In that order, its package cannot start it with its own settings."""
    texts = {CONFIG: want["texts"]["chrony.conf"], UNIT: want["texts"]["provision-chrony.service"]}
    texts.update(dict.fromkeys(_DROP_INS, want["texts"]["stand-aside.conf"]))
    changes = []
    for path, text in texts.items():
        changes += files.own_file(path, state["files"][path], text, "a file of our chrony")
    for daemon in state["stock"]:
        if daemon["active"]:
            summary = "Stop it, since it does not keep the clock right"
            changes.append(Change(f"{daemon['name']}.service", summary, step=("stop", daemon["name"])))
    configured = [daemon["name"] for daemon in state["stock"] if daemon["configured"]]
    if configured and not is_ours(state):
        changes[0].consent = [OPERATOR_SETTING]
        reason = f"This takes the place of {', '.join(configured)}, which someone has set up."
        changes[0].diff = f"{reason}\n{changes[0].diff}"
    if not state["installed"]:
        changes.append(Change(PACKAGE, "Install chrony", step=("install",)))
    if changes or not (state["loaded"] and state["service"]["enabled"]):
        summary = "Start chrony now and at every boot, to slew the clock"
        changes.append(Change(f"{SERVICE}.service", summary, fault="" if is_ours(state) else FAULT, step=("restart",)))
    return changes


def _step(state: State, want: Settings, restarts: bool) -> list[Change]:
    tracking = state.get("tracking")
    if tracking and tracking["has_source"]:
        # An offset that shows just after a start is left to the next run, so that this one has a definite end.
        is_certain = want.get("step") or not (restarts or state["settling"])
        is_due = bool(is_certain) and abs(tracking["offset"]) > MOST_SLEWED
        direction = "forward" if tracking["offset"] > 0 else "back"
        summary = f"Step the clock {direction} by {abs(tracking['offset']):.0f} seconds"
    else:
        is_due, summary = want.get("step", False), "Step the clock to the time of its source"
    return [Change("clock", summary, consent=[CLOCK_STEP], fault=SKEW_FAULT, step=("step",))] if is_due else []


def diff(state: State, want: Settings) -> list[Change]:
    """A clock that something else keeps right is left alone."""
    if state["synchronised"] and not is_ours(state):
        return []
    if state["rivals"]:
        fix = "Make that daemon work. Or uninstall it, and run this again."
        raise Problem(FAULT, f"chrony cannot run beside {', '.join(state['rivals'])}.", fix=fix)
    changes = _take_over(state, want)
    return changes + _step(state, want, restarts=bool(changes))


def _answers() -> bool:
    return attempt("chronyc", "-n", "tracking").returncode == 0


def _step_the_clock(want: Settings) -> None:
    if not wait_until(lambda: _tracking()["has_source"], _SYNC_SECONDS, 1):
        sources = attempt("chronyc", "-n", "sources").stdout
        fix = "See that the node reaches UDP port 123 of its time servers, or name others in NTP_SERVERS."
        raise Problem(FAULT, "No time server answers, so the clock was not stepped.", sources, fix)
    run("chronyc", "makestep")


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    if not is_ours(state):
        running = [daemon["name"] for daemon in state["stock"] if daemon["active"]]
        files.save_record(RECORD, {"ran": running, "was_installed": state["installed"]})
    for action, *arguments in (change.step for change in changes):
        if action == "write":
            files.write(*arguments)
        elif action == "stop":
            run("systemctl", "stop", *arguments)
        elif action == "install":
            package_manager.install({PACKAGE: ""}, want)
        elif action == "restart":
            systemd.enable(SERVICE)
            systemd.restart(SERVICE, _answers)
        else:
            _step_the_clock(want)


def _give_back(paths: list[str]) -> None:
    """Start what ran before. On a node that had no daemon, the package that we brought is not to start at boot."""
    earlier = files.load_record(RECORD)
    attempt("systemctl", "disable", "--no-reload", "--now", SERVICE)
    if not (earlier.get("ran") or earlier.get("was_installed")):
        for name in ("chrony", "chronyd"):
            attempt("systemctl", "disable", "--no-reload", name)
    for path in paths:
        remove_file(path)
    for name in earlier.get("ran", []):
        systemd.reread(name)
        attempt("systemctl", "start", name)
    files.save_record(RECORD, {})


def undo(order: Order) -> list[Removal]:
    paths = [path for path in (*_DROP_INS, UNIT, CONFIG) if os.path.exists(path)]
    shown = "\n".join(f"-{path}" for path in paths)
    changes = [Change(f"{SERVICE}.service", "Stop our chrony, and remove its files", shown)] if paths else []
    return [Removal(changes, partial(_give_back, paths))]
