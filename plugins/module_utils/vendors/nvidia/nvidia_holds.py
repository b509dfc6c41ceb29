"""Holds the packages of NVIDIA's driver that we installed, and no others.

An unattended upgrade would replace the libraries under the loaded module, and no new program could use the GPUs.
A part that we added to the operator's driver must keep that driver's version, so it is held only if that cannot move.

The record has the packages that we `asked` for, those of them that are the `driver`, and what they `brought` along.
"""

from __future__ import annotations

from typing import Mapping

from ...core import files, installers
from ...core.change import Change, Data, some
from ...linux import package_manager
from . import nvidia_packages

RECORD = "nvidia_packages"


def _record(versions: Mapping[str, str]) -> Data:
    """Earlier releases noted only the driver's own package. While that is there, all of its version came with it."""
    record = files.load_record(RECORD)
    if record:
        return record
    asked = [name for name in installers.last_install("nvidia_driver")["source"].split() if name in versions]
    return {"asked": asked, "driver": asked, "brought": sorted(_of_the_driver(versions, versions)) if asked else []}


def _of_the_driver(versions: Mapping[str, str], driver: Mapping[str, str]) -> set[str]:
    """Those of some packages that have the driver's version. A compiler that came for DKMS has another."""
    version = nvidia_packages.driver_version(driver)
    return {name for name in versions if version and nvidia_packages.upstream(versions[name]) == version}


def _follows_a_free_driver(record: Data, installed: Data, versions: Mapping[str, str]) -> bool:
    """Whether our `installed` packages are only parts of a driver whose packages are the operator's, and not held."""
    if any(name in installed for name in record["driver"]):
        return False
    our_versions = {nvidia_packages.upstream(package["version"]) for package in installed.values()} - {""}
    theirs = [name for name in versions.keys() - installed if nvidia_packages.upstream(versions[name]) in our_versions]
    return bool(theirs) and not any(package["held"] for package in package_manager.installed(theirs).values())


def observe(versions: Mapping[str, str]) -> Data:
    """Which of our packages are `loose`, and which holds are `lifted` in an install. `versions` are NVIDIA's own."""
    record = _record(versions)
    names = sorted({*record["asked"], *record["brought"]})
    installed = package_manager.installed(names) if names else {}
    ours = {*record["asked"], *_of_the_driver({name: one["version"] for name, one in installed.items()}, versions)}
    if _follows_a_free_driver(record, installed, versions):
        ours = set()
    return {
        "record": record,
        "loose": [name for name in names if name in ours and name in installed and not installed[name]["held"]],
        # dnf's hold outlasts its package, and a fabric manager has to follow the driver's version.
        "lifted": [name for name in names if name not in installed or nvidia_packages.is_fabric_manager(name)],
    }


def diff(holds: Data) -> list[Change]:
    loose = holds.get("loose")
    return [Change("packages", f"Hold {some(loose)}", step=("hold",))] if loose else []


def save(holds: Data) -> None:
    files.save_record(RECORD, holds["record"])


def claim(driver: list[str], asked: list[str], effects: Mapping[str, str]) -> None:
    """Record an install before it begins, so that one which is cut short is still known as ours."""
    record = files.load_record(RECORD)
    claimed = {
        "asked": [name for name in asked if name in effects],
        "driver": [name for name in driver if name in effects],
        "brought": [name for name in effects if effects[name] == "add"],
    }
    files.save_record(RECORD, {key: sorted({*record[key], *names}) for key, names in claimed.items()})


def withdraw(earlier: Data) -> None:
    """After an install that failed: what it did not install is not ours, whoever installs it later."""
    record = files.load_record(RECORD)
    present = {*package_manager.current().installed([*record["asked"], *record["brought"]])}
    if not package_manager.half_installed():
        kept = {key: [name for name in record[key] if name in present or name in earlier[key]] for key in earlier}
        files.save_record(RECORD, kept)
