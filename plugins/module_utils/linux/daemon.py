"""What the daemons' concerns share: bringing one up, and a way back from a bad restart."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from typing import Any, Callable, Generic, Iterator, Mapping, TypeVar

from ..core import files, owned
from ..core.change import Change, Problem
from ..core.system import output, version_of, which
from ..core.typed import NotRequired, TypedDict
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
    return "" if text is None else hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def observe(name: str, service: systemd.Service, path: str) -> State[Any]:
    text, record = files.read(path), files.load_record(name)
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
    """The daemon that its unit starts, which need not be the first of its name on the path."""
    return command[0] if command and os.path.basename(command[0]) == name and which(command[0]) else name


def shim_program(runtime_type: str) -> str:
    """The program that containerd starts for a type such as io.containerd.runc.v2."""
    if "/" in runtime_type or "." not in runtime_type:
        return runtime_type
    return "-".join(["containerd-shim", *runtime_type.split(".")[-2:]])


def version(program: str, packages: str) -> list[int]:
    """Empty while it is not installed, or one of the packages that match only in part."""
    half = any(re.search(packages, name) for name in package_manager.half_installed())
    return list(version_of(output(program, "--version"))) if which(program) and not half else []


def announce(state: State[OwnedT], entries: OwnedT, text: str | None) -> None:
    """Before the file is written, so that a run which is cut short still knows its own edit."""
    writing = "" if state["edited_by_others"] else checksum(text)
    files.save_record(state["service"]["name"], {**state["record"], "owned": entries, "writing": writing})


def vendor_runtime(want: Settings) -> VendorRuntime:
    """The `name` and `path` of the accelerator's runtime, and the `fault` of not selecting it. Empty for none."""
    return want.get("accelerator") or {}


def definitions(record: list[owned.Entry], last_key: str, but: str) -> list[owned.Setting]:
    """The vendors' runtimes that we once defined. They stay, since containers made with one cannot start without it."""
    kept = [entry for entry in record if entry["path"][-1] == last_key and but not in entry["path"]]
    return [{"path": entry["path"], "value": entry["value"]} for entry in kept]


def same_program(one: object, other: str) -> bool:
    """Vendors' tools also name their runtime without its folder, or in another."""
    return os.path.basename(str(one)) == os.path.basename(other)


def bring_up(state: VersionedState[OwnedT], want: Settings) -> list[Change]:
    """The changes for a daemon that is absent or stopped."""
    service = state["service"]
    name = service["name"]
    if not state["version"]:
        shown = f"+{want['source']['url']}" if want.get("source") else ""
        return [Change(name, f"Install {', '.join(want['packages'])}", shown, step="install")]
    if not service["exists"]:
        fix = f"Give it a systemd unit named {name}.service, or remove it."
        raise Problem("runtime-unmanaged", f"{name} is installed, but systemd does not run it.", fix=fix)
    start = [] if service["active"] else [Change(f"{name}.service", f"Start {name}", step="restart")]
    return [*systemd.at_boot(service), *start, *containers.diff(state.get("owed", []))]


def install(name: str, want: Settings, answers: Callable[[], object]) -> None:
    """Its settings are in place already, so the package starts it with them."""
    package_source.DOCKER.apply(package_source.DOCKER.observe(), want)
    package_manager.install(dict.fromkeys(want["packages"], ""), want)
    systemd.enable(name)
    if not systemd.unit(name)["active"] or not answers():
        systemd.restart(name, answers)


@contextlib.contextmanager
def rolling_back(state: ServiceState, texts: Mapping[str, tuple[str | None, str | None]]) -> Iterator[None]:
    """Write the files. If the block fails, put the old ones back and see that a daemon which ran still runs."""
    name = state["service"]["name"]
    new_proxy = "environment" in state and state["service"]["active"] and proxy.not_loaded(state["environment"])
    earlier = systemd.running_environment(state["service"]) if new_proxy else None
    try:
        with files.replacing(texts):
            yield
    except Problem as problem:
        if earlier is not None:
            proxy.put_back(name, earlier)
        if new_proxy or any(before != after for before, after in texts.values()):
            problem.details["message"] += " Its earlier settings are back in place."
            # containerd stays active when only its CRI plugin rejects the file.
            if state["service"]["active"] and systemd.unit(name)["pid"] != state["service"]["pid"]:
                with contextlib.suppress(Problem):
                    systemd.restart(name)
        raise
