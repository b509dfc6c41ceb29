"""Keeps a node's clock right with chrony, which runs from a unit and a file of our own.

Our settings only ever slew the clock. A step, which can disturb running jobs, is a change that waits for consent.
The system's own chrony and timesyncd would step it as they start, so a drop-in keeps each from starting.
"""

from __future__ import annotations

import ctypes
import glob
import hashlib
import os
import re
import time
from functools import partial

from ..core import files
from ..core.change import Change, Held, Problem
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
#: How long to wait for a source: when a step is known to be due, and when a node is about to get certificates.
_SYNC_SECONDS, _FIRST_SYNC_SECONDS = 180, 12
#: The variable in chronyd's environment that holds the checksum of the settings that it was started with.
_LOADED = "PROVISION_SETTINGS"
_CERTIFICATES = ("/etc/kubernetes/pki/*.crt", "/var/lib/kubelet/pki/*")

#: The daemons that systems come with. Ours can take their place.
_TIMESYNCD = "systemd-timesyncd"
_STOCK = ("chrony", "chronyd", _TIMESYNCD)
_DROP_INS = [f"/etc/systemd/system/{name}.service.d/provision.conf" for name in _STOCK]
#: Installing chrony would uninstall these, so they count even while they are off.
_NTP_DAEMONS = ("ntp", "ntpd", "ntpsec", "openntpd")
#: These go by their processes, since their units have other names on each system.
_PTP_PROGRAMS = ("phc2sys", "ptp4l", "ptpd", "sfptpd")
#: Where a DHCP client leaves the time servers that it was given.
_FROM_DHCP = ("/run/chrony-dhcp/*", "/var/lib/dhclient/chrony.servers.*", "/var/lib/dhcp/chrony.servers.*")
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
    #: The checksum of the settings that our running chrony has read.
    loaded: NotRequired[str | None]
    #: For how many seconds the newest of the node's certificates has been valid. None where it has none.
    certificates_age: NotRequired[float | None]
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
    #: The stratum at which it does so. Of several such nodes, the others follow the one with the lowest.
    stratum: NotRequired[int]
    #: The node is about to get certificates, so find out now whether its clock is far off.
    joining: NotRequired[bool]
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
    """Whether a daemon has servers of the site's, from a file or from the network's settings."""
    if name == _TIMESYNCD:
        files_of_it = [f"/{top}/systemd/timesyncd.conf{rest}" for top in ("etc", "run") for rest in ("", ".d/*.conf")]
        texts = _texts_at(*files_of_it, "/run/systemd/netif/state")
        return any(re.search(r"(?m)^[ \t]*(Fallback)?NTP[ \t]*=[ \t]*\S", text) for text in texts)
    if any(text.strip() for text in _texts_at(*_FROM_DHCP)):
        return True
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
    running = {(files.peek(path) or "").strip() for path in glob.glob("/proc/[0-9]*/comm")}
    return ntp + [name for name in _PTP_PROGRAMS if name in running]


def _certificates_age() -> float | None:
    written = [os.lstat(path).st_mtime for pattern in _CERTIFICATES for path in glob.glob(pattern)]
    return time.time() - max(written) if written else None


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
    with systemd.at_one_moment(SERVICE, *_STOCK, *_NTP_DAEMONS):
        service, state["stock"], state["rivals"] = systemd.unit(SERVICE), _stock_daemons(), _rivals()
    state["installed"] = bool(which("chronyd")) and PACKAGE not in package_manager.half_installed()
    state["service"], state["settling"] = service, _is_settling(service)
    state["loaded"] = systemd.running_environment(service).get(_LOADED)
    state["certificates_age"] = _certificates_age()
    if service["active"] and state["installed"]:
        state["tracking"] = _tracking()
    return state


def likely_packages(state: State) -> list[str]:
    """Return chrony for a node that lacks it, where nothing keeps the clock right or has been set up to."""
    if state["synchronised"] or state["installed"] or state["rivals"]:
        return []
    return [] if any(daemon["settling"] or daemon["configured"] for daemon in state["stock"]) else [PACKAGE]


def present_servers(state: State) -> list[str]:
    """Return the servers in our settings, as they are now."""
    return re.findall(r"(?m)^server (\S+)", state["files"][CONFIG] or "")


def _take_over(state: State, want: Settings) -> list[Change]:
    """Write our files, then install chrony. In that order, its package cannot start it with its own settings."""
    config = want["texts"]["chrony.conf"]
    checksum = hashlib.sha256(config.encode()).hexdigest()
    texts = {CONFIG: config, UNIT: want["texts"]["provision-chrony.service"].replace("@SETTINGS_CHECKSUM@", checksum)}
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
    if changes or not (state["loaded"] == checksum and state["service"]["enabled"]):
        summary = "Start chrony now and at every boot, to slew the clock"
        changes.append(Change(f"{SERVICE}.service", summary, fault="" if is_ours(state) else FAULT, step=("restart",)))
    return changes


def would_outdate_certificates(state: State) -> bool:
    """Whether a step back would put the clock before the time at which the node's certificates begin."""
    age = state.get("certificates_age")
    return "tracking" in state and age is not None and state["tracking"]["offset"] < -max(age, MOST_SLEWED)


def _step_by(offset: float) -> Change:
    summary = f"Step the clock {'forward' if offset > 0 else 'back'} by {abs(offset):.0f} seconds"
    return Change("clock", summary, consent=[CLOCK_STEP], fault=SKEW_FAULT, step=("step",))


def is_far_off(tracking: Tracking) -> bool:
    return tracking["has_source"] and abs(tracking["offset"]) > MOST_SLEWED


def _step(state: State, want: Settings, restarts: bool) -> list[Change]:
    tracking = state.get("tracking")
    if not (tracking and tracking["has_source"]):
        summary = "Step the clock to the time of its source"
        unmeasured = Change("clock", summary, consent=[CLOCK_STEP], fault=SKEW_FAULT, step=("step",))
        return [unmeasured] if want.get("step") and state["certificates_age"] is None else []
    # On a member, an offset that shows just after a start is left to the next run, so that this one has an end.
    is_settled = want.get("step") or want.get("joining") or not (restarts or state["settling"])
    is_due = is_settled and is_far_off(tracking) and not would_outdate_certificates(state)
    return [_step_by(tracking["offset"])] if is_due else []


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


def _step_the_clock() -> None:
    if not wait_until(lambda: _tracking()["has_source"], _SYNC_SECONDS, 1):
        sources = attempt("chronyc", "-n", "sources").stdout
        fix = "See that the node reaches UDP port 123 of its time servers, or name others in NTP_SERVERS."
        raise Problem(FAULT, "No time server answers, so the clock was not stepped.", sources, fix)
    run("chronyc", "makestep")


def _correct_before_joining(want: Settings) -> None:
    """Step a clock that turns out to be far off, before certificates are issued by it."""
    has_servers = bool(want["servers"] or want.get("pool"))
    if not (has_servers and wait_until(lambda: _tracking()["has_source"], _FIRST_SYNC_SECONDS, 1)):
        return
    for change in _step(observe(), want, restarts=False):
        if CLOCK_STEP not in want["consent"]:
            raise Held(change)
        _step_the_clock()


def _start(state: State) -> None:
    for daemon in state["stock"]:
        # systemd must know their drop-ins before anyone starts one of them.
        systemd.reread(daemon["name"])
    systemd.enable(SERVICE)
    systemd.restart(SERVICE, _answers)


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    if not is_ours(state):
        had_a_daemon = state["installed"] or any(daemon["active"] for daemon in state["stock"])
        files.save_record(RECORD, {"had_a_daemon": had_a_daemon})
    for action, *arguments in (change.step for change in changes):
        if action == "write":
            files.write(*arguments)
        elif action == "stop":
            run("systemctl", "stop", *arguments)
        elif action == "install":
            package_manager.install({PACKAGE: ""}, want)
        elif action == "restart":
            _start(state)
        else:
            _step_the_clock()
    if want.get("joining"):
        _correct_before_joining(want)


def _give_back(paths: list[str]) -> None:
    """Leave any daemon of the system's to start at the next boot. Started now, it would step the clock."""
    attempt("systemctl", "disable", "--no-reload", "--now", SERVICE)
    if not files.load_record(RECORD).get("had_a_daemon"):
        for name in ("chrony", "chronyd"):
            attempt("systemctl", "disable", "--no-reload", name)
    for path in paths:
        remove_file(path)
    files.save_record(RECORD, {})


def undo(order: Order) -> list[Removal]:
    paths = [path for path in (*_DROP_INS, UNIT, CONFIG) if os.path.exists(path)]
    summary = "Stop our chrony and remove its files. Any time daemon of the system's starts at the next boot"
    changes = [Change(f"{SERVICE}.service", summary, "\n".join(f"-{path}" for path in paths))] if paths else []
    return [Removal(changes, partial(_give_back, paths))]
