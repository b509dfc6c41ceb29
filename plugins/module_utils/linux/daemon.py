"""Does what the daemons' concerns share: brings a daemon up, and rolls a bad restart back."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from typing import Any, Callable, Generic, Iterator, Mapping, TypeVar, cast

from ..core import files, owned
from ..core.change import Change, Problem
from ..core.system import output, version_of, which
from ..core.typed import NotRequired, TypedDict, TypeGuard
from . import containers, package_manager, package_source, proxy, systemd

#: Matches Docker Hub's own address among mirrors, where it would leave those after it as mere fallbacks.
DOCKER_HUB = r"(https?://)?((registry-1|index)\.)?docker\.io(:443)?(/.*)?"


#: What the record lists as ours: the entries of one file for Docker, and those of each file by path for containerd.
OwnedT = TypeVar("OwnedT")


class Record(TypedDict, Generic[OwnedT]):
    """What we have noted about a daemon's settings file."""

    owned: NotRequired[OwnedT]
    #: The checksum of the text that we last wrote and the daemon loaded.
    written: NotRequired[str]
    #: The checksum of the text that we were about to write.
    writing: NotRequired[str]


class ServiceState(TypedDict):
    """The part of a concern's state that `rolling_back` needs."""

    service: systemd.Service


class State(ServiceState, Generic[OwnedT]):
    """The part of their state that Docker and containerd share."""

    #: Its settings file.
    path: str
    text: str | None
    record: Record[OwnedT]
    #: That file has changed since the daemon started.
    newer_than_daemon: bool
    #: That change was not ours.
    edited_by_others: bool
    #: The containers that we stopped, and have yet to start again.
    owed: NotRequired[list[str]]
    environment: proxy.Loaded


class VersionedState(State[OwnedT]):
    #: Empty while the daemon is not installed.
    version: list[int]


class VendorRuntime(TypedDict, total=False):
    """The runtime that gives containers their accelerators. It has no keys on a node without any."""

    name: str
    path: str
    #: The id of the fault of not making it the default.
    fault: str
    #: The device guard stands in front of it.
    guard: bool


class Settings(package_manager.InstallSettings):
    """The part of their settings that Docker and containerd share."""

    packages: list[str]
    accelerator: NotRequired[VendorRuntime]


def checksum(text: str | None) -> str:
    """Return the SHA-256 of a file's text, or an empty string for a file that is absent."""
    return "" if text is None else hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def observe(name: str, service: systemd.Service, path: str) -> State[Any]:
    """Look at a daemon's settings file at `path`, and at whether the running daemon has loaded it."""
    text = files.read(path)
    record = cast("Record[Any]", files.load_record(name))
    newer = text is not None and service["active"] and os.stat(path).st_ctime > service["started"]
    return {
        "service": service,
        "path": path,
        "text": text,
        "record": record,
        "newer_than_daemon": newer,
        "edited_by_others": newer and checksum(text) not in (record.get("written"), record.get("writing")),
        "owed": containers.owed(),
        "environment": proxy.observe_loaded(service),
    }


def program(name: str, command: list[str]) -> str:
    """Return the daemon that a unit's command starts, which need not be the first of its name on the path."""
    return command[0] if command and os.path.basename(command[0]) == name and which(command[0]) else name


def shim_program(runtime_type: str) -> str:
    """Return the program that containerd starts for a type such as io.containerd.runc.v2."""
    if "/" in runtime_type or "." not in runtime_type:
        return runtime_type
    return "-".join(["containerd-shim", *runtime_type.split(".")[-2:]])


def version(program: str, packages: str) -> list[int]:
    """Return a daemon's version.

    It is empty while the daemon is absent, or while a package that matches the pattern `packages` is half installed.
    """
    is_half_installed = any(re.search(packages, name) for name in package_manager.half_installed())
    return list(version_of(output(program, "--version"))) if which(program) and not is_half_installed else []


def announce(state: State[OwnedT], entries: OwnedT, text: str | None) -> None:
    """Record an edit before the file is written, so that a run which is cut short still knows it as ours."""
    writing = "" if state["edited_by_others"] else checksum(text)
    files.save_record(state["service"]["name"], {**state["record"], "owned": entries, "writing": writing})


def vendor_runtime(want: Settings) -> VendorRuntime:
    """Return the accelerator's runtime, which is empty when the node is to have none."""
    return want.get("accelerator") or {}


def definitions(record: list[owned.Entry], last_key: str, but: str) -> list[owned.Setting]:
    """Return the settings that keep defined the vendors' runtimes that we once added, `but` the one named.

    They stay, since containers made with one cannot start without it.
    """
    kept = [entry for entry in record if entry["path"][-1] == last_key and but not in entry["path"]]
    return [{"path": entry["path"], "value": entry["value"]} for entry in kept]


def same_program(present: object, wanted: str) -> bool:
    """Tell whether two paths name one runtime. Vendors' tools name it without its folder, or in another."""
    return os.path.basename(str(present)) == os.path.basename(wanted)


def bring_up(state: VersionedState[OwnedT], want: Settings) -> list[Change]:
    """Return the changes that a daemon needs if it is absent, stopped, or not started at boot."""
    service = state["service"]
    name = service["name"]
    if not state["version"]:
        source = want.get("source")
        shown = f"+{source['url']}" if source else ""
        return [Change(name, f"Install {', '.join(want['packages'])}", shown, step="install")]
    if not service["exists"]:
        fix = f"Give it a systemd unit named {name}.service, or remove it."
        raise Problem("runtime-unmanaged", f"{name} is installed, but systemd does not run it.", fix=fix)
    start = [] if service["active"] else [Change(f"{name}.service", f"Start {name}", step="restart")]
    return [*systemd.at_boot(service), *start, *containers.diff(state.get("owed", []))]


def install(name: str, want: Settings, answers: Callable[[], object]) -> None:
    """Install a daemon and start it. Its settings are in place already, so the package starts it with them."""
    package_source.DOCKER.apply(package_source.DOCKER.observe(), want)
    package_manager.install(dict.fromkeys(want["packages"], ""), want)
    systemd.enable(name)
    if not systemd.unit(name)["active"] or not answers():
        systemd.restart(name, answers)


def _has_a_proxy(state: ServiceState) -> TypeGuard[State[Any]]:
    """Tell Docker and containerd from the other daemons, to which we give no proxy."""
    return "environment" in state


def _environment_to_restore(state: ServiceState) -> dict[str, str] | None:
    """Return the running daemon's environment if a restart would change its proxy, and otherwise None."""
    if _has_a_proxy(state) and state["service"]["active"] and proxy.not_loaded(state["environment"]):
        return systemd.running_environment(state["service"])
    return None


@contextlib.contextmanager
def rolling_back(state: ServiceState, texts: Mapping[str, tuple[str | None, str | None]]) -> Iterator[None]:
    """Write each path's (observed, new) text, for a block that restarts the daemon.

    If the block fails, put the old files and the old proxy back, and see that a daemon which ran still runs.
    """
    service = state["service"]
    earlier_environment = _environment_to_restore(state)
    try:
        with files.replacing(texts):
            yield
    except Problem as problem:
        if earlier_environment is not None:
            proxy.put_back(service["name"], earlier_environment)
        if earlier_environment is not None or any(before != after for before, after in texts.values()):
            problem.details["message"] += " Its earlier settings are back in place."
            # Its being active proves nothing: containerd stays so when only its CRI plugin rejects the file.
            if service["active"] and systemd.unit(service["name"])["pid"] != service["pid"]:
                with contextlib.suppress(Problem):
                    systemd.restart(service["name"])
        raise
