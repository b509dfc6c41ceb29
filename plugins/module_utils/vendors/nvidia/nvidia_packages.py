"""Chooses the packages that NVIDIA's driver needs beside it, from what the package manager offers.

Each maker names and splits them in its own way, and all but the subnet manager must have the driver's exact version.

An order says what a node needs:

- `packages`: names to install as they are, such as the driver's.
- `installed`: the version of each of NVIDIA's packages that the node has.
- `driver`: the version that runs, or "" where none does.
- `parts`: those of `NAMES` that the node must end up with.
- `lifted`, if any: packages whose hold is ours, and must not keep them from being installed.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, Iterable, Mapping

from ...core.change import Data, Problem
from ...core.system import last_lines
from ...linux import package_manager

FAULT = "nvidia-package-unavailable"
TOOL, CUDA, FABRIC = "nvidia-smi", "CUDA's library", "the fabric manager"
SUBNET, DIAGNOSTICS = "the NVLink subnet manager", "InfiniBand's diagnostics"
#: The names that each part goes by, in order of preference.
NAMES = {
    TOOL: (
        "nvidia-utils-{branch}{server}",
        "nvidia-driver-cuda",
        "nvidia{tesla}-smi",
        "xorg-x11-drv-nvidia-cuda",
    ),
    CUDA: (
        "libnvidia-compute-{branch}{server}",
        "libnvidia-compute",
        "libnvidia{tesla}-cuda1",
        "libcuda1",
        "nvidia-driver-cuda-libs",
        "xorg-x11-drv-nvidia-cuda-libs",
    ),
    FABRIC: ("nvidia-fabricmanager-{branch}", "nvidia-fabricmanager", "nvidia-fabric-manager"),
    SUBNET: ("nvlsm",),
    DIAGNOSTICS: ("infiniband-diags",),
}
#: What to ask the package manager for, to find every installed package that matters here.
PATTERNS = ["*nvidia*", "cuda-drivers*", "libcuda1", "nvlsm", "infiniband-diags"]
_ANY_VERSION = (SUBNET, DIAGNOSTICS)
#: A maker that has no package for these has put them in the driver's own.
_MAY_BE_INSIDE = (TOOL, CUDA)
_DRIVER_VERSION = re.compile(r"(?:\d+:)?(\d{3}\.\d+(?:\.\d+)?)(?![\d.])")
_SIMULATED = (r"^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+)", r"^---> Package (\S+)\.\w+ (\S+) will be (?:installed|an? )")


def upstream(version: str) -> str:
    """NVIDIA's own version within a package's. Empty for a package that is not numbered as the driver is."""
    found = _DRIVER_VERSION.match(version)
    return found.group(1) if found else ""


def driver_version(packages: Mapping[str, str]) -> str:
    """The version that most of a driver's packages have. A transitional package keeps an older one."""
    own = [name for name in packages if re.search("nvidia|cuda", name) and not is_fabric_manager(name)]
    counted = Counter(filter(None, (upstream(packages[name]) for name in own)))
    return max(counted, key=lambda version: (counted[version], version), default="")


def is_fabric_manager(name: str) -> bool:
    return bool(re.fullmatch(r"nvidia-fabric-?manager(-\d+)?", name))


def names_of(part: str, version: str, packages: Iterable[str]) -> list[str]:
    """The names to ask for, beside a driver that is made of these packages."""
    listed = " ".join(sorted(packages))
    tesla = re.search(r"nvidia(-tesla(?:-\d+)?)-kernel", listed)
    branch = version.partition(".")[0]
    server = "-server" if f"-{branch}-server" in listed else ""
    return [name.format(branch=branch, server=server, tesla=tesla.group(1) if tesla else "") for name in NAMES[part]]


def _fits(part: str, offered: str, version: str) -> bool:
    return part in _ANY_VERSION or (bool(version) and upstream(offered) == version)


def has(part: str, version: str, packages: Mapping[str, str]) -> bool:
    return any(name in packages and _fits(part, packages[name], version) for name in names_of(part, version, packages))


def _brought(
    manager: Any, names: list[str], options: list[str], environment: Mapping[str, str], lifted: list[str]
) -> dict[str, str]:
    """The version of each package that installing these would bring."""
    if not names:
        return {}
    done = manager.install(names, options, environment, lifted, simulate=True)
    if done.returncode:
        raise package_manager.failed(done, names, "")
    return {name: version for pattern in _SIMULATED for name, version in re.findall(pattern, done.stdout, re.M)}


def _harm(
    manager: Any, name: str, version: str, options: list[str], environment: Mapping[str, str], lifted: list[str]
) -> str:
    """Why a package cannot go beside the driver that is there. Empty when it can."""
    done = manager.install(package_manager.specs(manager, {name: version}, options), options, environment, lifted, True)
    if done.returncode:
        return f"cannot be installed: {last_lines(done.stdout + done.stderr, 2)}"
    effects = manager.transaction(done.stdout)
    hit = [one for one in effects if effects[one] != "add" and "nvidia" in one and not is_fabric_manager(one)]
    return f"would replace {', '.join(hit)}" if hit else ""


def select(manager: Any, order: Data, options: list[str], environment: Mapping[str, str]) -> Data:
    """Work out an order's packages, from an index that is fresh. It changes nothing.

    `packages` has each one's upstream version, or "" for any. `lacking` has, for each part that nothing fits, what is
    offered in its place.
    """
    # A fabric manager that is asked for by name would come in its newest version.
    named = [name for name in order["packages"] if not is_fabric_manager(name)]
    parts = [part for part in NAMES if part in order["parts"] or (part == FABRIC and named != order["packages"])]
    lifted = order.get("lifted", [])
    brought = _brought(manager, named, options, environment, lifted)
    coming = {**order["installed"], **brought}
    version = order["driver"] or driver_version(brought) or driver_version(coming)
    candidates = {part: names_of(part, version, coming) for part in parts if not has(part, version, coming)}
    asked = [name for names in candidates.values() for name in names]
    offered = manager.offered(asked, options) if asked else {}

    packages, lacking = dict.fromkeys(named, ""), {}
    for part, names in candidates.items():
        offers = [(name, offer) for name in names for offer in offered[name]]
        pin = "" if part in _ANY_VERSION else version
        fitting = list(dict.fromkeys(name for name, offer in offers if _fits(part, offer, version)))
        harms = {name: "" if named else _harm(manager, name, pin, options, environment, lifted) for name in fitting}
        harmless = [name for name in fitting if not harms[name]]
        if harmless:
            packages[harmless[0]] = pin
        elif fitting:
            lacking[part] = "; ".join(f"{name}, which {harm}" for name, harm in harms.items())
        elif not (named and part in _MAY_BE_INSIDE):
            lacking[part] = ", ".join(f"{name} {offer}" for name, offer in offers[:6]) or f"no {', '.join(names)}"
    return {"version": version, "packages": packages, "lacking": lacking}


def unavailable(selection: Data) -> Problem:
    lacking, version = selection["lacking"], selection["version"] or "of unknown version"
    return Problem(
        FAULT,
        f"No package source offers {' or '.join(lacking)} for driver {version}.",
        "\n".join(f"For {part}, the sources have {offers}" for part, offers in lacking.items()),
        "Add NVIDIA's CUDA repository for this system to the node's sources, or use a driver whose version they match.",
    )
