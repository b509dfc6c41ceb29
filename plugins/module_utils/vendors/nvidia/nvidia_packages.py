"""Chooses the packages that NVIDIA's driver needs beside it, from what the package manager offers.

Each maker names and splits them in its own way, and all but the subnet manager must have the driver's exact version.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import Iterable, Mapping

from ...core.change import Problem
from ...core.system import last_lines
from ...linux import package_manager
from ...linux.package_types import Manager
from ..driver_state import PackageOrder, PackageSelection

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
    """Return NVIDIA's own version within a package's, or "" for a package that is not numbered as the driver is."""
    match = _DRIVER_VERSION.match(version)
    return match.group(1) if match else ""


def driver_version(packages: Mapping[str, str]) -> str:
    """Return the version that most of a driver's packages have. A transitional package keeps an older one."""
    names = [name for name in packages if re.search("nvidia|cuda", name) and not is_fabric_manager(name)]
    counts = Counter(filter(None, (upstream(packages[name]) for name in names)))
    return max(counts, key=lambda version: (counts[version], version), default="")


def is_fabric_manager(name: str) -> bool:
    return bool(re.fullmatch(r"nvidia-fabric-?manager(-\d+)?", name))


def names_of(part: str, version: str, packages: Iterable[str]) -> list[str]:
    """List the names that a part may have, beside a driver that is made of these packages."""
    listed = " ".join(sorted(packages))
    tesla = re.search(r"nvidia(-tesla(?:-\d+)?)-kernel", listed)
    branch = version.partition(".")[0]
    server = "-server" if f"-{branch}-server" in listed else ""
    return [name.format(branch=branch, server=server, tesla=tesla.group(1) if tesla else "") for name in NAMES[part]]


def _fits(part: str, offered: str, version: str) -> bool:
    """Tell whether the `offered` version of a part works with that version of the driver."""
    return part in _ANY_VERSION or (bool(version) and upstream(offered) == version)


def has(part: str, version: str, packages: Mapping[str, str]) -> bool:
    """Tell whether one of these packages is that part, for that version of the driver."""
    return any(name in packages and _fits(part, packages[name], version) for name in names_of(part, version, packages))


@dataclass(frozen=True)
class _Simulator:
    """Asks the package manager what an install would do."""

    manager: Manager
    options: list[str]
    environment: Mapping[str, str]
    lifted: list[str]

    def _simulate(self, specs: list[str]) -> CompletedProcess[str]:
        return self.manager.install(specs, self.options, self.environment, self.lifted, simulate=True)

    def brought_by(self, packages: Mapping[str, str]) -> dict[str, str]:
        """Return the version of each package that installing these would bring. Each may have a version."""
        if not packages:
            return {}
        done = self._simulate(package_manager.specs(self.manager, packages, self.options))
        if done.returncode:
            raise package_manager.failed(done, list(packages), "")
        return {name: version for pattern in _SIMULATED for name, version in re.findall(pattern, done.stdout, re.M)}

    def harm_of(self, name: str, version: str) -> str:
        """Say why a package cannot go beside the driver that is there, or return "" when it can."""
        done = self._simulate(package_manager.specs(self.manager, {name: version}, self.options))
        if done.returncode:
            return f"cannot be installed: {last_lines(done.stdout + done.stderr, 2)}"
        touched = [package for package, effect in self.manager.transaction(done.stdout).items() if effect != "add"]
        replaced = [package for package in touched if "nvidia" in package and not is_fabric_manager(package)]
        return f"would replace {', '.join(replaced)}" if replaced else ""


def select(
    manager: Manager, order: PackageOrder, options: list[str], environment: Mapping[str, str]
) -> PackageSelection:
    """Work out an order's packages, from an index that is fresh. It changes nothing."""
    simulator = _Simulator(manager, options, environment, order.get("lifted", []))
    # A fabric manager that is asked for by name would come in its newest version, so it is chosen as a part.
    new_driver = [name for name in order["packages"] if not is_fabric_manager(name)]
    names_fabric_manager = new_driver != order["packages"]
    parts = [part for part in NAMES if part in order["parts"] or (part == FABRIC and names_fabric_manager)]

    packages = dict.fromkeys(new_driver, order.get("version", ""))
    brought = simulator.brought_by(packages)
    coming = {**order["installed"], **brought}
    version = order["driver"] or driver_version(brought) or driver_version(coming)
    candidates = {part: names_of(part, version, coming) for part in parts if not has(part, version, coming)}
    asked = [name for names in candidates.values() for name in names]
    offered = manager.offered(asked, options) if asked else {}

    lacking = {}
    for part, names in candidates.items():
        offers = [(name, offer) for name in names for offer in offered[name]]
        pin = "" if part in _ANY_VERSION else version
        fitting = list(dict.fromkeys(name for name, offer in offers if _fits(part, offer, version)))
        harms = {name: "" if new_driver else simulator.harm_of(name, pin) for name in fitting}
        harmless = [name for name in fitting if not harms[name]]
        if harmless:
            packages[harmless[0]] = pin
        elif fitting:
            lacking[part] = "; ".join(f"{name}, which {harm}" for name, harm in harms.items())
        elif not (new_driver and part in _MAY_BE_INSIDE):
            lacking[part] = ", ".join(f"{name} {offer}" for name, offer in offers[:6]) or f"no {', '.join(names)}"
    return {"version": version, "packages": packages, "lacking": lacking}


def unavailable(selection: PackageSelection) -> Problem:
    """Describe the parts that no source offers."""
    lacking, version = selection["lacking"], selection["version"] or "of unknown version"
    return Problem(
        FAULT,
        f"No package source offers {' or '.join(lacking)} for driver {version}.",
        "\n".join(f"For {part}, the sources have {offers}" for part, offers in lacking.items()),
        "Add NVIDIA's CUDA repository for this system to the node's sources, or use a driver whose version they match.",
    )


def select_or_refuse(order: PackageOrder, options: list[str], environment: Mapping[str, str]) -> PackageSelection:
    """Work out an order's packages with this node's package manager, and raise if its sources lack a part."""
    selection = select(package_manager.current(), order, options, environment)
    if selection["lacking"]:
        raise unavailable(selection)
    return selection
