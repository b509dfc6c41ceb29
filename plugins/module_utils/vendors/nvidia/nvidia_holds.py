"""Holds the packages of NVIDIA's driver that we installed, and no others.

An unattended upgrade would replace the libraries under the loaded module, and no new program could use the GPUs.
A part that we added to the operator's driver must keep that driver's version, so it is held only if that cannot move.
"""

from __future__ import annotations

from typing import Mapping, cast

from ...core import files, installers
from ...core.change import Change, some
from ...core.typed import TypedDict
from ...linux import package_manager
from . import nvidia_packages

RECORD = "nvidia_packages"


class Record(TypedDict):
    #: The packages that we asked for.
    asked: list[str]
    #: Those of them that are the driver.
    driver: list[str]
    #: What they brought along.
    brought: list[str]


class State(TypedDict):
    record: Record
    #: Our packages that should be held, and are not.
    loose: list[str]
    #: The holds that do not count in an install.
    lifted: list[str]


def _load() -> Record:
    return cast(Record, files.load_record(RECORD))


def _with_drivers_version(packages: Mapping[str, str], drivers_packages: Mapping[str, str]) -> set[str]:
    """Keep those packages that have the driver's version. A compiler that came for DKMS has another."""
    wanted = nvidia_packages.driver_version(drivers_packages)
    return {name for name, version in packages.items() if wanted and nvidia_packages.upstream(version) == wanted}


def _load_or_infer(versions: Mapping[str, str]) -> Record:
    """Return the record, or work it out where an earlier release noted only the driver's own package.

    While that package is there, all that have its version came with it.
    """
    record = _load()
    if record:
        return record
    asked = [name for name in installers.last_install("nvidia_driver")["source"].split() if name in versions]
    brought = sorted(_with_drivers_version(versions, versions)) if asked else []
    return {"asked": asked, "driver": asked, "brought": brought}


def _follows_a_free_driver(record: Record, recorded: Mapping[str, str], versions: Mapping[str, str]) -> bool:
    """Tell whether our `recorded` packages are only parts of an operator's driver that is not held."""
    if any(name in recorded for name in record["driver"]):
        return False
    our_versions = set(filter(None, map(nvidia_packages.upstream, recorded.values())))
    operators = [
        name
        for name, version in versions.items()
        if name not in recorded and nvidia_packages.upstream(version) in our_versions
    ]
    return bool(operators) and not any(package["held"] for package in package_manager.installed(operators).values())


def observe(versions: Mapping[str, str]) -> State:
    """Look at the holds. `versions` has those of NVIDIA's installed packages."""
    record = _load_or_infer(versions)
    names = sorted({*record["asked"], *record["brought"]})
    installed = package_manager.installed(names) if names else {}
    recorded = {name: package["version"] for name, package in installed.items()}
    to_hold = {*record["asked"], *_with_drivers_version(recorded, versions)}
    if _follows_a_free_driver(record, recorded, versions):
        to_hold = set()
    return {
        "record": record,
        "loose": [name for name in names if name in to_hold and name in installed and not installed[name]["held"]],
        # dnf's hold outlasts its package, and a fabric manager has to follow the driver's version.
        "lifted": [name for name in names if name not in installed or nvidia_packages.is_fabric_manager(name)],
    }


def diff(state: State) -> list[Change]:
    return [Change("packages", f"Hold {some(state['loose'])}", step=("hold",))] if state["loose"] else []


def save(state: State) -> None:
    files.save_record(RECORD, state["record"])


def claim(driver: list[str], asked: list[str], effects: Mapping[str, str]) -> None:
    """Record an install before it begins, so that one which is cut short is still known as ours."""
    record = _load()
    record["asked"] = sorted({*record["asked"], *(name for name in asked if name in effects)})
    record["driver"] = sorted({*record["driver"], *(name for name in driver if name in effects)})
    record["brought"] = sorted({*record["brought"], *(name for name in effects if effects[name] == "add")})
    files.save_record(RECORD, record)


def withdraw(earlier: Record) -> None:
    """Take back a failed install's claim to what it did not install. That is not ours, whoever installs it later."""
    if package_manager.half_installed():
        return
    record = _load()
    present = package_manager.current().installed([*record["asked"], *record["brought"]])
    for key in ("asked", "driver", "brought"):
        record[key] = [name for name in record[key] if name in present or name in earlier[key]]
    files.save_record(RECORD, record)
