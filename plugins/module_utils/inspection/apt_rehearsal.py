"""Provides what a rehearsal needs of apt and dpkg. `rehearsal.Family` describes the public names."""

from __future__ import annotations

import contextlib
import fnmatch
import glob
import grp
import os
import pwd
import re
import shutil
import urllib.error
import urllib.parse
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Mapping, NamedTuple

from ..core import files, logins
from ..core.change import Problem, some
from ..core.system import TIMED_OUT, attempt, last_lines, output, run_parallel
from ..linux import apt, package_manager
from ..linux.package_manager import BROKEN_FAULT
from ..linux.package_types import PackageSource
from ..net.web import Web

#: One broken source is enough for apt to give up on all.
UNREADABLE = "could not be read|Syntax error|Conflicting values"
#: A real install is told to remove nothing.
MAY_REMOVE = False
_UNFINISHED = ("half-installed", "unpacked", "half-configured")
_HOOK = re.compile(r'^(DPkg::(?:Pre-Invoke|Post-Invoke|Pre-Install-Pkgs)):: "(/[^\s";|&]+)[^;|&]*";$', re.M | re.I)
_ASKERS, _SECONDS = 4, 10


class _Status(NamedTuple):
    """A package's line in dpkg's database."""

    name: str
    wanted: str
    error_flag: str
    state: str


def _copy_lists(folder: Path) -> None:
    """Start from the node's own indexes, so that only what has changed is downloaded."""
    (folder / "partial").mkdir(parents=True)
    if package_manager.cache_is_suspect():
        return
    for pattern in ("*Release", "*Release.gpg", "*_Packages*"):
        for path in glob.glob(f"{apt.LISTS}/{pattern}"):
            with contextlib.suppress(FileNotFoundError):
                shutil.copy2(path, folder)


def options(folder: Path, added: Mapping[str, tuple[PackageSource, str]], trust: str) -> list[str]:
    parts = folder / os.path.basename(f"{apt.SOURCES}.d")
    parts.mkdir()
    for name, (source, key) in added.items():
        (parts / os.path.basename(apt.SOURCE_FILE.format(name))).write_text(apt.source_text(name, source, key))
    for path in map(Path, apt.source_files()[1:]):
        if not (parts / path.name).exists():
            (parts / path.name).symlink_to(path)
    _copy_lists(folder / "lists")
    unused = ["DEP-11", "DEP-11-icons-small", "DEP-11-icons", "DEP-11-icons-hidpi", "CNF", "Contents-deb"]
    architectures = attempt("apt-config", "dump", "--format=%v%n", "APT::Architectures").stdout.split()
    settings = [
        # Otherwise each of the programs that apt starts asks dpkg for them, which is a sixth of an update's time.
        f"APT::Architectures={','.join(architectures)}",
        f"Dir::Etc::sourceparts={parts}",
        f"Dir::State::lists={folder}/lists",
        *(f"Acquire::IndexTargets::deb::{target}::DefaultEnabled=false" for target in unused),
        "Acquire::IndexTargets::deb-src::Sources::DefaultEnabled=false",
        "Acquire::Languages=none",
        "Acquire::Retries=1",
        f"Acquire::http::Timeout={_SECONDS}",
    ]
    return [*apt.confined(folder, trust), *(f"-o{setting}" for setting in settings)]


def as_on_the_node(text: str, folder: Path) -> str:
    return text.replace(f"{folder}/{os.path.basename(apt.SOURCES)}.d/", f"{apt.SOURCES}.d/")


def _statuses() -> list[_Status]:
    rows = map(str.split, output("dpkg-query", "--show", "--showformat=${Package} ${Status}\n").splitlines())
    return [_Status(*row) for row in rows if len(row) == 4]


def _unfinished_work() -> Iterator[Problem]:
    """Find an install that was left half done. apt would refuse to start, or would run its scripts as part of ours."""
    journal = glob.glob(f"{apt.DPKG}/updates/[0-9]*")
    broken = [status for status in _statuses() if status.state in _UNFINISHED or status.error_flag != "ok"]
    half = [f"{status.name} is {status.state}" for status in broken]
    if journal or half:
        evidence = some(half) or f"dpkg was interrupted: {journal[0]} is left"
        fix = "Finish it with `dpkg --configure -a` and `apt-get install --fix-broken`, or remove those packages."
        yield Problem(BROKEN_FAULT, "An earlier install on this node was left half done.", evidence, fix)


def _exists(account: str, find: Callable[[str], object]) -> bool:
    try:
        find(account)
    except KeyError:
        return False
    return True


def _unknown_owners() -> Iterator[Problem]:
    """Find the accounts that dpkg's overrides name and that do not exist."""
    path = f"{apt.DPKG}/statoverride"
    for number, line in enumerate((files.read(path) or "").splitlines(), 1):
        for name, find in zip(line.split(), (pwd.getpwnam, grp.getgrnam)):
            if not name.startswith("#") and not _exists(name, find):
                message = f"dpkg installs nothing while it has an override for {name}, who does not exist."
                fix = "Delete that line, or add the account."
                yield Problem(BROKEN_FAULT, message, f"{path}:{number}: {line}", fix)


def _missing_hooks() -> Iterator[Problem]:
    """Find apt's hooks whose program is gone. A simulation runs no hook, and a real install stops at such a one."""
    for hook, program in _HOOK.findall(attempt("apt-config", "dump").stdout):
        if not os.access(program, os.X_OK):
            settings = f"{os.path.dirname(apt.SOURCES)}/apt.conf"
            lines = package_manager.numbered_lines([settings, *sorted(glob.glob(f"{settings}.d/*"))])
            evidence = "\n".join(f"{place}: {line}" for place, line in lines if program in line)
            message = f"apt runs {program} at every install ({hook}), and there is no such program."
            yield Problem(BROKEN_FAULT, message, evidence, "Remove that setting, or install the program again.")


def obstacles() -> list[Problem]:
    # While another program installs, its work is rightly half done.
    unfinished = [] if apt.busy() else list(_unfinished_work())
    return [*unfinished, *_unknown_owners(), *_missing_hooks()]


def rules(names: set[str]) -> list[str]:
    held = [status.name for status in _statuses() if status.wanted == "hold"]
    lines = [f"{name} is held: see `apt-mark showhold`" for name in held if name in names]
    for place, line in package_manager.numbered_lines([apt.PREFERENCES, *sorted(glob.glob(f"{apt.PREFERENCES}.d/*"))]):
        patterns = line.split()[1:] if line.lower().startswith("package:") else []
        if any(fnmatch.filter(names, pattern) for pattern in patterns):
            lines.append(f"{place}: {line}")
    return lines


def _is_cached(name: str, size: int) -> bool:
    path = f"{apt.ARCHIVES}/{name}"
    return os.path.isfile(path) and os.path.getsize(path) == size


def _doubts(urls: list[str], web: Web) -> dict[tuple[str, int], str]:
    """Ask for each URL's head, and return the first that fails for each server and HTTP status. 0 is for no answer."""
    doubts: dict[tuple[str, int], str] = {}
    for url in urls:
        server = "/".join(url.split("/")[:3])
        if (server, 0) in doubts:
            continue
        # urllib would take a login for a part of the host's name, and tell it to the resolver or the proxy.
        plain = logins.strip(url)
        login = {} if plain == url else {"Authorization": f"Basic {logins.basic(url)}"}
        try:
            with web.answer(plain, login, method="HEAD"):
                pass
        except OSError as error:
            doubts.setdefault((server, error.code if isinstance(error, urllib.error.HTTPError) else 0), url)
    return doubts


def undeliverable(specs: list[str], options: list[str], environment: Mapping[str, str], web: Web, folder: Path) -> str:
    """Ask for each file's head. apt may have a proxy or a login of its own, so it has the last word on a failure."""
    smallest_first = sorted(apt.downloads(specs, options), key=lambda download: download[2])
    lacking = {url: name for url, name, size in smallest_first if not _is_cached(name, size)}
    urls = [url for url in lacking if url.startswith(("http:", "https:", "cdrom:"))]
    jobs = {str(share): partial(_doubts, urls[share::_ASKERS], web) for share in range(_ASKERS)}
    ended = run_parallel(jobs, 2 * _SECONDS)
    doubts = {kind: url for share in sorted(ended, reverse=True) for kind, url in ended[share].items()}
    for url in doubts.values():
        # By name, since the URL may hold a login, which a command line would show to every user.
        package, version, architecture = map(urllib.parse.unquote, os.path.splitext(lacking[url])[0].split("_"))
        spec = f"{package}:{architecture}={version}"
        done = attempt("apt-get", *options, "download", spec, timeout=25, env=environment, cwd=folder)
        if done.returncode not in (0, TIMED_OUT) and "Failed to fetch" in done.stderr:
            return last_lines(done.stderr)
    return ""
