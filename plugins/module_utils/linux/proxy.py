"""Gives the daemon that pulls images its proxy, in a drop-in of our own. The daemon's concern restarts it."""

from __future__ import annotations

import os
import re

from ..core import files
from ..core.change import Change, text_diff
from ..core.concern import BaseSettings
from ..core.consent import OPERATOR_SETTING, REMOVE_SETTINGS
from ..core.logins import redact, seal
from ..core.typed import Final, NotRequired, TypedDict
from ..core.undo import Order, Removal, file_removals
from . import systemd

DAEMONS: Final = ("docker", "containerd")
# Lists the variables that we set, so that a running daemon shows which of ours it was started with.
MARKER = "PROVISION_VARIABLES"
# The hosts that are in NO_PROXY because only a direct connection reached them. A rerun does not ask them again.
DIRECT = "PROVISION_DIRECT"
_RELEVANT = re.compile(r"(https?|no)_proxy|provision_\w+", re.I)
_WRITE_SECRET = "secret"


class ProxySettings(TypedDict):
    """The part of any role's settings that names a proxy."""

    #: HTTP_PROXY, HTTPS_PROXY and NO_PROXY, without logins.
    proxy: dict[str, str]
    #: Whole URLs with their logins, by proxy variable or registry. They travel apart, to stay out of logs.
    logins: NotRequired[dict[str, str]]


class Settings(ProxySettings, BaseSettings):
    #: The daemon that pulls images: "docker" or "containerd".
    daemon: str
    #: Changes when the site's authorities do.
    ca_checksum: str
    #: The hosts that NO_PROXY lists because the proxy did not reach them.
    direct: NotRequired[list[str]]


class DaemonState(TypedDict):
    """One daemon's proxy on disk. Each login is replaced by its hash."""

    #: The texts of our two files.
    drop_in: str | None
    environment: str | None
    #: Only root can read the environment file.
    private: bool
    #: The proxy variables that the daemon gets from everyone but us.
    theirs: dict[str, str]


class State(TypedDict):
    #: The proxy variables of /etc/environment.
    machine: dict[str, str]
    docker: DaemonState
    containerd: DaemonState
    #: Our variables with their logins. Only a driver on this very machine asks for them.
    recalled: NotRequired[dict[str, str]]


class Loaded(TypedDict):
    """A daemon's proxy variables: ours on disk, and those of its running process."""

    configured: dict[str, str]
    running: dict[str, str]


def drop_in_path(daemon: str) -> str:
    return f"/etc/systemd/system/{daemon}.service.d/zz-provision-proxy.conf"


def environment_path(daemon: str) -> str:
    return f"/etc/provision/{daemon}.env"


def _sealed(environment: dict[str, str]) -> dict[str, str]:
    """Return the proxy variables and our markers in an environment, with each login replaced by its hash."""
    return {name: seal(value) for name, value in environment.items() if _RELEVANT.fullmatch(name)}


def operators_environment(service: systemd.Service) -> dict[str, str]:
    """Return the environment that a daemon gets from everyone but us."""
    return systemd.next_start(service, ignoring=drop_in_path(service["name"]))[1]


def _observe(daemon: str) -> DaemonState:
    path = environment_path(daemon)
    text = files.read(path)
    return {
        "drop_in": files.read(drop_in_path(daemon)),
        "environment": text and seal(text),
        "private": text is None or not os.stat(path).st_mode & 0o077,
        "theirs": _sealed(operators_environment(systemd.unit(daemon))),
    }


def observe(recall: bool = False) -> State:
    """Look at both daemons' proxies. `recall` adds our variables with their logins, for a driver on this machine."""
    state: State = {
        "machine": _sealed(systemd.parse_environment(files.read("/etc/environment") or "")),
        "docker": _observe("docker"),
        "containerd": _observe("containerd"),
    }
    if recall:
        texts = [files.read(environment_path(daemon)) or "" for daemon in DAEMONS]
        state["recalled"] = systemd.parse_environment("".join(texts))
    return state


def proxies(want: ProxySettings) -> dict[str, str]:
    """Return the wanted proxy variables, with their logins put back in."""
    with_logins = want.get("logins") or {}
    return {name: with_logins.get(name, url) for name, url in want["proxy"].items()}


def variables(want: Settings) -> dict[str, str]:
    """Return the daemon's variables of ours. Programs differ in which case they read, so both are set."""
    wanted = {spelling: value for name, value in proxies(want).items() for spelling in (name, name.lower())}
    if want.get("direct"):
        wanted[DIRECT] = ",".join(want["direct"])
    if want["ca_checksum"]:
        # A daemon reads the trust store once, so a new authority must look like a new environment.
        wanted["PROVISION_CA_BUNDLE"] = want["ca_checksum"]
    return {**wanted, MARKER: ",".join(wanted)} if wanted else {}


def assignments(wanted: dict[str, str]) -> str:
    """Write variables as the lines of an EnvironmentFile."""
    quoted = {name: re.sub(r'([\\"$`])', r"\\\1", value) for name, value in wanted.items()}
    return "".join(f'{name}="{value}"\n' for name, value in quoted.items())


def _texts(daemon: str, wanted: dict[str, str]) -> tuple[str | None, str | None]:
    """Return the texts of the drop-in and of the environment file, or None for each if nothing is wanted.

    Neither is a template. The second holds logins, and `put_back` writes both inside another role's module.
    """
    if not wanted:
        return None, None
    # Not Environment=, which anyone may read and in which systemd expands %.
    drop_in = f"{files.HEADER}[Service]\nEnvironmentFile={environment_path(daemon)}\n"
    return drop_in, files.HEADER + assignments(wanted)


def _overridden(state: DaemonState, want: Settings) -> list[str]:
    """Return, as lines of a diff, the operator's own proxies that ours would hide for the first time."""
    already_hidden = systemd.parse_environment(state["environment"] or "")
    wanted = {name: seal(url).rstrip("/") for name, url in proxies(want).items() if name != "NO_PROXY"}
    lines = []
    for name, url in state["theirs"].items():
        differs = name.upper() in wanted and url.rstrip("/") != wanted[name.upper()]
        if url and differs and name not in already_hidden:
            lines.append(f"-{name}={redact(url)}")
    return lines


def _takes_away(earlier: str | None, want: Settings) -> bool:
    """Tell whether the node's pulls would lose a proxy of ours, or its login. It may move to the other daemon."""
    before, after = systemd.parse_environment(earlier or ""), proxies(want)
    urls = [(before[name], after.get(name, "")) for name in ("HTTP_PROXY", "HTTPS_PROXY") if name in before]
    return any(not new or ("@" in old and "@" not in new) for old, new in urls)


def _environment_change(daemon: str, state: DaemonState, text: str | None, want: Settings) -> list[Change]:
    """Return the change, if any, that brings a daemon's environment file to `text` and keeps it private."""
    sealed = text and seal(text)
    if state["environment"] == sealed and state["private"]:
        return []
    overridden = _overridden(state, want) if text else []
    consent = [OPERATOR_SETTING] if overridden else []
    if _takes_away(state["environment"], want):
        consent.append(REMOVE_SETTINGS)
    path = environment_path(daemon)
    summary = f"{'Write' if text else 'Remove'} {daemon}'s proxy settings"
    shown = [*overridden, redact(text_diff(state["environment"], sealed, 0))]
    fault = "runtime-proxy-missing" if "HTTPS_PROXY" in want["proxy"] and not state["environment"] else ""
    # The observed text has no logins, so it cannot be compared with the file.
    step = files.WriteStep(_WRITE_SECRET, path, text, observed=None)
    return [Change(path, summary, "\n".join(shown), consent, fault, step)]


def _removes_an_environment_file(change: Change) -> bool:
    step: files.WriteStep = change.step
    return step.action == _WRITE_SECRET and step.text is None


def diff(state: State, want: Settings) -> list[Change]:
    changes = []
    for daemon in DAEMONS:
        drop_in, environment = _texts(daemon, variables(want) if daemon == want["daemon"] else {})
        changes += _environment_change(daemon, state[daemon], environment, want)
        # The drop-in only names the other file, whose change asks for any consent.
        purpose = f"{daemon}'s proxy drop-in"
        changes += files.own_file(drop_in_path(daemon), state[daemon]["drop_in"], drop_in, purpose, unused=True)
    # Those removals go last, since a drop-in must never name a file that is not there.
    return sorted(changes, key=_removes_an_environment_file)


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    for change in changes:
        step: files.WriteStep = change.step
        if step.action == _WRITE_SECRET:
            files.write(step.path, step.text, files.read(step.path), mode=files.PRIVATE)
        else:
            files.write(step.path, step.text, step.observed)
    # Until systemd has read that a drop-in is gone, the daemon cannot start without the file that it named.
    for daemon in DAEMONS:
        if state[daemon]["drop_in"] and not os.path.exists(drop_in_path(daemon)):
            systemd.reread(daemon)


def put_back(daemon: str, running: dict[str, str]) -> None:
    """Write our files as they were for a daemon that had this environment."""
    names = [*running[MARKER].split(","), MARKER] if MARKER in running else []
    drop_in, environment = _texts(daemon, {name: running[name] for name in names if name in running})
    writes = [(environment_path(daemon), environment, files.PRIVATE), (drop_in_path(daemon), drop_in, 0o644)]
    if not environment:
        # A drop-in goes before the file that it names.
        writes.reverse()
    for path, text, mode in writes:
        files.write(path, text, files.read(path), mode)


def observe_loaded(service: systemd.Service) -> Loaded:
    """Read our variables on disk and those in the running process, for a daemon's own concern."""
    configured = systemd.parse_environment(files.read(environment_path(service["name"])) or "")
    return {"configured": _sealed(configured), "running": _sealed(systemd.running_environment(service))}


def as_planned(loaded: Loaded, want: Settings) -> Loaded:
    """Return what `observe_loaded` will, once this concern has run."""
    return {**loaded, "configured": _sealed(variables(want))}


def not_loaded(loaded: Loaded) -> bool:
    """Tell whether a daemon runs without our variables on disk, or with ones that we have removed."""
    if not loaded["configured"]:
        return MARKER in loaded["running"]
    return any(loaded["running"].get(name) != value for name, value in loaded["configured"].items())


def undo(order: Order) -> list[Removal]:
    # A drop-in goes before the file that it names.
    return file_removals(place(daemon) for daemon in DAEMONS for place in (drop_in_path, environment_path))
