"""Installs packages with the node's own manager, after a simulation shows that no runtime is hurt."""

from __future__ import annotations

import glob
import os
import re
import shutil
from pathlib import Path
from subprocess import CompletedProcess
from typing import Callable, List, Mapping, Sequence

from ..core import files, logins, unfinished
from ..core.change import Change, Data, Held, Problem
from ..core.concern import BaseSettings
from ..core.consent import RUNTIME_RESTART, UNOWNED_CONTAINERS
from ..core.system import output, version_of, wait_until
from ..core.typed import NotRequired
from ..net import web
from . import apt, containers, distribution, dnf, proxy, systemd
from .package_types import Installed, Manager, PackageSource

#: Gives further packages with their versions, by the options and environment of a fresh index.
Choice = Callable[[List[str], Mapping[str, str]], Mapping[str, str]]
#: Is told, before anything is installed, the packages that were asked for and the effect on each that is touched.
Announcement = Callable[[List[str], Mapping[str, str]], None]
MANAGERS: dict[str, Manager] = {distribution.DEB: apt, distribution.RPM: dnf}
FAULT, DISRUPTED = "package-repo-unusable", "existing-runtime-disrupted"
BUSY_FAULT, BROKEN_FAULT = "package-manager-busy", "package-manager-broken"
#: Where a bundle's packages wait until they are installed.
BUNDLED = files.STATE / "packages"
NOTE, BUSY_SECONDS = "installing", 600
_DAEMONS = r"docker(-ce|\.io|-engine)?|moby(-engine)?|containerd(\.io)?|cri-o|iSulad"
_RUNTIMES = rf"{_DAEMONS}|podman|runc|crun|cri-dockerd"
_WRITTEN = ("/etc", "/usr", "/opt", "/var/lib", "/var/cache")
_DISABLED = re.compile(r"(?mi)^enabled[ \t]*[=:][ \t]*(0|no|false|off)\b")


class InstallSettings(proxy.ProxySettings, BaseSettings):
    """The settings that every role which installs packages has."""

    #: The packages come from a bundle, by way of the `bundle_packages` role.
    offline: NotRequired[bool]
    #: A repository to add. There is none with a bundle, or where the system's own repositories will do.
    source: NotRequired[PackageSource | None]


def current() -> Manager:
    return MANAGERS[distribution.family()]


def half_installed() -> set[str]:
    """What we were installing when we were cut short. It counts as absent, whichever of its files are there."""
    return set(files.load_record(NOTE).get("packages", []))


def cache_is_suspect() -> bool:
    """Whether a power cut ended an install of ours. The manager takes a file that it has emptied for a current one."""
    return unfinished.lost_power(files.load_record(NOTE))


def installed(names: list[str]) -> dict[str, Installed]:
    half = half_installed()
    return {name: found for name, found in current().installed(names).items() if name not in half}


def other_users() -> str:
    """The processes that are using the package manager now."""
    return ", ".join(f"{pid}: {files.read(f'/proc/{pid}/comm') or ''}".strip() for pid in current().busy())


def _await_idle() -> None:
    """Automatic updates often run just after a boot."""
    if not wait_until(lambda: not current().busy(), BUSY_SECONDS, 1):
        message = f"Another program has used the package manager for {BUSY_SECONDS // 60} minutes."
        fix = "Let it finish, then run the same command again."
        raise Problem(BUSY_FAULT, message, other_users(), fix)


def hold(names: list[str]) -> None:
    _await_idle()
    current().hold(names)


def release(names: list[str]) -> None:
    _await_idle()
    current().release(names)


def _entries(path: str) -> list[str]:
    return re.split(r"\n(?=\[)" if path.endswith(".repo") else r"\n\s*\n", files.read(path) or "")


def listed_urls(paths: list[str]) -> list[str]:
    """The repositories that some source files name and do not switch off. The result leaves the node: no logins."""
    entries = [entry for path in paths for entry in _entries(path) if not _DISABLED.search(entry)]
    lines = [line.strip() for entry in entries for line in entry.splitlines()]
    named = [line for line in lines if not line.startswith(("#", "gpgkey"))]
    return [logins.strip(url).rstrip("/") for line in named for url in re.findall(r"https?://\S+", line)]


def numbered_lines(paths: list[str]) -> list[tuple[str, str]]:
    """Each line of these files that is no comment, after its `file:number`."""
    texts = {path: files.peek(path) or "" for path in paths if os.path.isfile(path)}
    lines = [(f"{path}:{n}", line.strip()) for path in texts for n, line in enumerate(texts[path].splitlines(), 1)]
    return [(place, line) for place, line in lines if line and not line.startswith("#")]


def upstream_of(version: str) -> str:
    """Less its epoch and its revision."""
    return version.rpartition(":")[2].split("-")[0]


def pick(versions: list[str], upstream: str) -> str | None:
    """The newest revision of an upstream version. Revisions differ between repositories."""
    return next((version for version in versions if upstream_of(version) == upstream), None)


def failed(done: CompletedProcess[str], names: list[str], warnings: str) -> Problem:
    program = current().PROGRAM
    return Problem(
        "package-install-failed",
        f"{program} could not install {', '.join(names)}.",
        f"{warnings}\n{current().complaint(done)}".strip(),
        f"Make `{program} install` work on this node, then run the same command again.",
    )


def _stopped_with(replaced: list[str]) -> list[containers.Container]:
    """Docker's containers that stop when these packages restart their daemons."""
    if not systemd.unit("docker")["active"]:
        return []
    of_docker = any(re.match("docker|moby", name) for name in replaced)
    of_containerd = any(name.startswith("containerd") for name in replaced)
    if not (of_docker or (of_containerd and "docker.service" in systemd.unit("containerd")["dependents"])):
        return []
    live_restore = output("docker", "info", "--format", "{{.LiveRestoreEnabled}}").strip() == "true"
    return [] if live_restore else containers.running()


def guard(transaction: Mapping[str, str], consent: list[str]) -> None:
    """A runtime is never uninstalled, and a new version of its daemon, which restarts it, waits for consent."""
    removed = [name for name, action in transaction.items() if action == "remove" and re.fullmatch(_RUNTIMES, name)]
    if removed:
        fix = "Set CONTAINER_RUNTIME to the runtime that is there. If nothing uses it, remove it yourself."
        raise Problem(DISRUPTED, f"Installing our packages would remove {', '.join(removed)}.", fix=fix)
    replaced = [name for name, action in transaction.items() if action == "replace" and re.fullmatch(_DAEMONS, name)]
    if not replaced:
        return
    lost = containers.lost(_stopped_with(replaced))
    needed = [RUNTIME_RESTART, UNOWNED_CONTAINERS] if lost else [RUNTIME_RESTART]
    if not set(needed) <= set(consent):
        summary = f"Replace {', '.join(replaced)}, which restarts it, because our packages need another version"
        shown = f"Containers that will not come back: {', '.join(lost)}" if lost else ""
        raise Held(Change("packages", summary, shown, needed))


def local_repository(folder: Path) -> list[str]:
    manager = current()
    options: list[str] = manager.private(folder / "state", manager.source_text("bundle", {"url": f"file:{folder}"}, ""))
    return options


def specs(manager: Manager, packages: Mapping[str, str], options: list[str], warnings: str = "") -> list[str]:
    """`packages` maps each name to its upstream version, or to "" for whichever the sources offer."""
    found, pinned = [name for name in packages if not packages[name]], [name for name in packages if packages[name]]
    for name, versions in manager.offered(pinned, options).items() if pinned else ():
        version = pick(versions, packages[name])
        if not version:
            fix = "Run `provision precheck`, which tests the package sources."
            raise Problem(FAULT, f"No package source offers {name} {packages[name]}.", warnings, fix)
        found.append(manager.pinned(name, version))
    return found


class Transaction:
    """An install from an index that is fresh. `warnings` are the complaints of its refresh.

    The hold on a package does not count if it is pinned here, or among the `lifted`.
    """

    def __init__(
        self,
        packages: Mapping[str, str],
        options: list[str],
        environment: Mapping[str, str],
        warnings: str,
        lifted: Sequence[str] = (),
    ) -> None:
        self._manager, self._options, self._environment, self._warnings = current(), options, environment, warnings
        self._names, self._lifted = list(packages), [*(name for name in packages if packages[name]), *lifted]
        self._printed = ""
        self.specs = specs(self._manager, packages, options, warnings)

    def add_if_offered(self, name: str) -> None:
        self.specs += [name] if self._manager.knows(name, self._options) else []

    def run(self, simulate: bool = False) -> dict[str, str]:
        """A simulation gives what would happen to each package: add, replace or remove."""
        done = self._manager.install(self.specs, self._options, self._environment, self._lifted, simulate)
        if done.returncode:
            raise failed(done, self._names, self._warnings)
        self._printed = done.stdout
        return dict(self._manager.transaction(done.stdout))

    def version(self, name: str) -> list[int]:
        """Of a package that the last run installed or simulated. Empty for any other."""
        line = rf"(?m)^(?:Inst|---> Package) {re.escape(name)}(?:[.:]\w+)? \(?(?:\d+:)?(\S+)"
        found = re.search(line, self._printed)
        return list(version_of(found[1])) if found else []


def _drop_what_was_fetched(note: Data) -> None:
    """Delete the indexes and packages that came after that install began."""
    for path in (path for pattern in current().FETCHED for path in glob.glob(pattern)):
        if os.path.isfile(path) and os.stat(path).st_ctime >= note["since"] - 1 and not path.endswith("/lock"):
            os.unlink(path)


def _finish(note: Data, options: list[str], environment: Mapping[str, str]) -> None:
    """Our own interrupted transaction, which has passed the guard."""
    current().refresh(options, environment)
    done = current().finish(note["effects"], options, environment)
    if done.returncode:
        raise failed(done, note["packages"], "")


def install(
    packages: Mapping[str, str],
    want: InstallSettings,
    if_offered: str = "",
    choose: Choice | None = None,
    lifted: Sequence[str] = (),
    announce: Announcement | None = None,
) -> None:
    """By a role's `proxy`, or when it is `offline` from what `bundle_packages` has brought."""
    manager, offline = current(), want.get("offline")
    environment = web.for_programs(proxy.proxies(want), listed_urls(manager.source_files()))
    _await_idle()
    note = files.load_record(NOTE)
    if unfinished.lost_power(note):
        _drop_what_was_fetched(note)
        shutil.rmtree(BUNDLED / "state", ignore_errors=True)
    options = local_repository(BUNDLED) if offline else []
    if note.get("effects"):
        _finish(note, options, environment)
    unfinished.begin(NOTE)
    warnings = manager.refresh(options, environment)
    packages = {**packages, **(choose(options, environment) if choose else {})}
    transaction = Transaction(packages, options, environment, warnings, lifted)
    if if_offered:
        transaction.add_if_offered(if_offered)
    effects = transaction.run(simulate=True)
    guard(effects, want["consent"])
    if announce:
        announce(list(packages), effects)
    files.save_record(NOTE, {**files.load_record(NOTE), "packages": list(packages), "effects": list(effects)})
    try:
        transaction.run()
    except Problem:
        if manager.is_consistent():
            unfinished.end(NOTE, *_WRITTEN)
        raise
    unfinished.end(NOTE, *_WRITTEN)
    if offline:
        shutil.rmtree(BUNDLED / "state")
        for file in BUNDLED.glob(f"*.{distribution.family()}"):
            if manager.name_of(file.name) in effects:
                file.unlink()
