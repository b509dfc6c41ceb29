"""Our own drop-in, which gives the daemon that pulls images its proxy. The daemon's concern restarts it."""

from __future__ import annotations

import os
import re

from ..core import files
from ..core.change import Change, Data, text_diff
from ..core.concern import BaseSettings
from ..core.consent import OPERATOR_SETTING, REMOVE_SETTINGS
from ..core.logins import redact, seal
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal, file_removals
from . import systemd

DAEMONS = ("docker", "containerd")
# Lists the variables that we set, so that a running daemon shows which of ours it was started with.
MARKER = "PROVISION_VARIABLES"
# The hosts that are in NO_PROXY because only a direct connection reached them. A rerun does not ask them again.
DIRECT = "PROVISION_DIRECT"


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
    ours = re.compile(r"(https?|no)_proxy|provision_\w+", re.I)
    return {name: seal(value) for name, value in environment.items() if ours.fullmatch(name)}


def theirs(service: systemd.Service) -> dict[str, str]:
    """The environment that the daemon gets from everyone but us."""
    return systemd.next_start(service, ignoring=drop_in_path(service["name"]))[1]


def _observe(daemon: str) -> DaemonState:
    path = environment_path(daemon)
    text = files.read(path)
    return {
        "drop_in": files.read(drop_in_path(daemon)),
        "environment": text and seal(text),
        "private": text is None or not os.stat(path).st_mode & 0o077,
        "theirs": _sealed(theirs(systemd.unit(daemon))),
    }


def observe(recall: bool = False) -> State:
    """With `recall`, our variables are also given with their logins, for a driver on this very machine."""
    machine = _sealed(systemd.parse_environment(files.read("/etc/environment") or ""))
    found: Data = {"machine": machine, **{daemon: _observe(daemon) for daemon in DAEMONS}}
    if recall:
        found["recalled"] = systemd.parse_environment(
            "".join(files.read(environment_path(one)) or "" for one in DAEMONS)
        )
    return found


def proxies(want: ProxySettings) -> dict[str, str]:
    """The wanted proxy variables, with their logins, which travel apart from the settings."""
    return {**want["proxy"], **{name: url for name, url in (want.get("logins") or {}).items() if name in want["proxy"]}}


def variables(want: Settings) -> dict[str, str]:
    """Programs differ in which case they read, so both are set."""
    wanted = {spelling: value for name, value in proxies(want).items() for spelling in (name, name.lower())}
    if want.get("direct"):
        wanted[DIRECT] = ",".join(want["direct"])
    if want["ca_checksum"]:
        # A daemon reads the trust store once, so a new authority must look like a new environment.
        wanted["PROVISION_CA_BUNDLE"] = want["ca_checksum"]
    return {**wanted, MARKER: ",".join(wanted)} if wanted else {}


def assignments(wanted: dict[str, str]) -> str:
    """As the lines of an EnvironmentFile."""
    quoted = {name: re.sub(r'([\\"$`])', r"\\\1", value) for name, value in wanted.items()}
    return "".join(f'{name}="{value}"\n' for name, value in quoted.items())


def _texts(daemon: str, wanted: dict[str, str]) -> tuple[str | None, str | None]:
    if not wanted:
        return None, None
    # Not Environment=, which anyone may read and in which systemd expands %.
    drop_in = f"{files.HEADER}[Service]\nEnvironmentFile={environment_path(daemon)}\n"
    return drop_in, files.HEADER + assignments(wanted)


def _overridden(state: DaemonState, want: Settings) -> list[str]:
    """The operator's own proxies that ours would hide for the first time."""
    ours = systemd.parse_environment(state["environment"] or "")
    wanted = {name: seal(url).rstrip("/") for name, url in proxies(want).items() if name != "NO_PROXY"}
    return [
        f"-{name}={redact(url)}"
        for name, url in state["theirs"].items()
        if url and name not in ours and url.rstrip("/") != wanted.get(name.upper(), url.rstrip("/"))
    ]


def _takes_away(earlier: str | None, want: Settings) -> bool:
    """Whether the node's pulls would lose a proxy of ours, or their login there. It may move to the other daemon."""
    before, after = systemd.parse_environment(earlier or ""), proxies(want)
    urls = [(before[name], after.get(name, "")) for name in ("HTTP_PROXY", "HTTPS_PROXY") if name in before]
    return any(not new or ("@" in old and "@" not in new) for old, new in urls)


def diff(state: State, want: Settings) -> list[Change]:
    changes = []
    for daemon in DAEMONS:
        found, path = state[daemon], environment_path(daemon)
        drop_in, environment = _texts(daemon, variables(want) if daemon == want["daemon"] else {})
        if found["environment"] != (environment and seal(environment)) or not found["private"]:
            overridden = _overridden(found, want) if environment else []
            shown = [*overridden, redact(text_diff(found["environment"], environment and seal(environment), 0))]
            summary = f"{'Write' if environment else 'Remove'} {daemon}'s proxy settings"
            consent = [OPERATOR_SETTING] if overridden else []
            consent += [REMOVE_SETTINGS] if _takes_away(found["environment"], want) else []
            fault = "runtime-proxy-missing" if "HTTPS_PROXY" in want["proxy"] and not found["environment"] else ""
            changes.append(Change(path, summary, "\n".join(shown), consent, fault, ("secret", path, environment)))
        # It only names the other file, whose change asks for any consent.
        purpose = f"{daemon}'s proxy drop-in"
        changes += files.own_file(drop_in_path(daemon), found["drop_in"], drop_in, purpose, unused=True)
    # A drop-in must never name a file that is not there.
    return sorted(changes, key=lambda change: change.step[0] == "secret" and change.step[2] is None)


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    for action, path, text, *observed in (change.step for change in changes):
        if action == "secret":
            files.write(path, text, files.read(path), mode=0o600)
        else:
            files.write(path, text, *observed)
    # Until systemd has read that a drop-in is gone, the daemon cannot start without the file that it named.
    for daemon in DAEMONS:
        if state[daemon]["drop_in"] and not os.path.exists(drop_in_path(daemon)):
            systemd.reread(daemon)


def put_back(daemon: str, running: dict[str, str]) -> None:
    """Write our files as they were for a daemon that had this environment."""
    names = [*running[MARKER].split(","), MARKER] if MARKER in running else []
    drop_in, environment = _texts(daemon, {name: running[name] for name in names if name in running})
    texts = [(environment_path(daemon), environment, 0o600), (drop_in_path(daemon), drop_in, 0o644)]
    for path, text, mode in texts if environment else reversed(texts):
        files.write(path, text, files.read(path), mode)


def observe_loaded(service: systemd.Service) -> Loaded:
    """For a daemon's concern: our variables on disk, and those in the running process."""
    configured = systemd.parse_environment(files.read(environment_path(service["name"])) or "")
    return {"configured": _sealed(configured), "running": _sealed(systemd.running_environment(service))}


def as_planned(loaded: Loaded, want: Settings) -> Loaded:
    """What `observe_loaded` will return once this concern has run."""
    return {**loaded, "configured": _sealed(variables(want))}


def not_loaded(loaded: Loaded) -> bool:
    expected = loaded["configured"] or {MARKER: None}
    return any(loaded["running"].get(name) != value for name, value in expected.items())


def undo(order: Order) -> list[Removal]:
    # A drop-in goes before the file that it names.
    return file_removals(place(daemon) for daemon in DAEMONS for place in (drop_in_path, environment_path))
