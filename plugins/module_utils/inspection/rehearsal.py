"""Rehearses a node's installs with its own package manager, sources and packages, and changes nothing."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Iterator, Mapping, Optional, cast

from ..core import logins
from ..core.change import Held, Problem, ProblemDetails, PublishedChange, some
from ..core.scrub import scrub
from ..core.typed import NotRequired, Protocol
from ..kubeadm import packages
from ..linux import apt, bundle_packages, distribution, package_manager, package_source
from ..linux.package_manager import BROKEN_FAULT, BUSY_FAULT, DISRUPTED, Transaction
from ..linux.package_types import PackageSource
from ..net import signing_keys
from ..net.web import Web, for_programs
from ..vendors import accelerators
from ..vendors.driver_state import PackageOrder, PackageSelection
from . import apt_rehearsal, dnf_rehearsal, probes

FAULT, UNTOLD = "package-install-refused", "package-rehearsal-incomplete"
SECONDS = 60
#: Container tools that come with the system, and share packages with a runtime or conflict with it.
_NEIGHBOURS = ["podman", "buildah"]
_COLLISION = r"(?i)podman|buildah|(remove|conflicts).*(runc|containers-common)"


class Install(accelerators.PackageOrders):
    """What one role would install."""

    #: Each with its upstream version, or "" for any.
    packages: dict[str, str]
    #: The candidates for the source that the role adds, and the one that the node has chosen.
    sources: NotRequired[list[PackageSource]]
    source: NotRequired[PackageSource | None]


class Forecast(ProblemDetails):
    #: The role that it would stop, or "" if it stops all.
    role: str


class HeldChange(PublishedChange):
    role: str


class State(accelerators.PackageSelections):
    #: By role, the packages that were rehearsed.
    installs: dict[str, dict[str, str]]
    problems: list[Forecast]
    #: The changes that would wait for consent.
    held: list[HeldChange]
    #: By role, the version that its first package would have.
    versions: NotRequired[dict[str, list[int]]]


class Family(Protocol):
    """What a rehearsal needs to know of apt or of dnf, beyond what an install does."""

    #: A pattern for its words when it gives up on all sources, or on its own settings.
    UNREADABLE: str
    #: A real install may remove packages.
    MAY_REMOVE: bool

    def options(self, folder: Path, added: Mapping[str, tuple[PackageSource, str]], trust: str) -> list[str]:
        """Return the options that make it read the node's sources and the `added` ones, and write only in `folder`.

        `added` has each source by its name, with the path of its key.
        """

    def as_on_the_node(self, text: str, folder: Path) -> str:
        """Take the traces of those options out of what it has printed."""

    def obstacles(self) -> list[Problem]:
        """List what stops a real install, and no simulation."""

    def rules(self, names: set[str]) -> list[str]:
        """List the node's holds, pins and exclusions on any of these packages."""

    def undeliverable(
        self, specs: list[str], options: list[str], environment: Mapping[str, str], web: Web, folder: Path
    ) -> str:
        """Say why a file of this install could not be downloaded, or return "" if all can be."""


_FAMILIES: dict[str, Family] = {distribution.DEB: apt_rehearsal, distribution.RPM: dnf_rehearsal}


def _source_of(role: str) -> package_source.Source:
    """Return the source file that a role adds."""
    sources = {
        "kubernetes_packages": packages.SOURCE,
        "docker": package_source.DOCKER,
        "containerd": package_source.DOCKER,
    }
    for vendor in accelerators.VENDORS:
        sources.update(vendor.package_sources)
    return sources[role]


def _source_lines(complaints: str) -> list[str]:
    """List the lines of the node's source files whose repository the package manager complains of."""
    blamed = []
    for place, line in package_manager.numbered_lines(package_manager.current().source_files()):
        urls = re.findall(r"(?:https?|file|cdrom):\S+", line)
        if any(logins.strip(url).rstrip("/").partition("$")[0] in complaints for url in urls):
            blamed.append(f"{place}: {line}")
    return blamed


def _colliding_neighbours(text: str) -> list[str]:
    """List the node's other container tools, if they are what an install collides with."""
    return sorted(package_manager.installed(_NEIGHBOURS)) if re.search(_COLLISION, text) else []


def _explain(problem: Problem, names: list[str], family: Family) -> Problem:
    """Turn an install's failure into a forecast, with the files and lines that bear on it."""
    details = problem.details
    said = f"{details['message']}\n{details['evidence']}"
    neighbours = _colliding_neighbours(said)
    if neighbours:
        message = f"{', '.join(names)} cannot be installed beside {' and '.join(neighbours)}."
        fix = f"If no one uses {' or '.join(neighbours)} there, remove that, and runc with it. We remove no runtime."
        return Problem(DISRUPTED, message, said, fix)
    if details["id"] == DISRUPTED:
        return problem
    # A complaint about a dependency names it alone, and a list of what would be installed does not.
    blamed = re.findall(r"(?:Depends|Breaks|Conflicts): (\S+)|(?:requires|package) ([\w.+-]+?)(?:-\d|[ ,(])", said)
    places = [*family.rules({*names, *(name for pair in blamed for name in pair)}), *_source_lines(said)]
    program = package_manager.current().PROGRAM
    fix = f"Correct what the evidence names, until `{program} install` works on this node. Or use BUNDLE."
    evidence = "\n".join([*filter(None, [details["evidence"] or details["message"]]), *places[:8]])
    return Problem(FAULT, f"{program} would fail to install {', '.join(names)}.", evidence, fix)


class _Rehearsal:
    """Simulates installs, with the package manager's state kept in a folder of our own."""

    def __init__(self, folder: Path, web: Web) -> None:
        self._folder = folder
        self._web = web
        self._manager = package_manager.current()
        self._family = _FAMILIES[distribution.family()]
        self._options: list[str] = []
        self._environment: dict[str, str] = {}
        self._complaints = ""
        #: The specs of the installs that would work.
        self._specs: list[str] = []
        self.held: list[HeldChange] = []
        self.versions: dict[str, list[int]] = {}
        #: By vendor, what the sources offer for its driver.
        self.selections: dict[str, PackageSelection] = {}
        #: By role, the packages that such a selection has put in place of the role's own.
        self.selected: dict[str, dict[str, str]] = {}

    def use_the_bundle(self, index: Mapping[str, str]) -> None:
        bundle_packages.write_index(self._folder, index)
        self._options = package_manager.local_repository(self._folder)

    def use_the_sources(self, installs: Mapping[str, Install]) -> None:
        """Use the node's own sources, and those that the roles will add."""
        added = {}
        for role, install in installs.items():
            source = install.get("source")
            if source and not package_source.listed_by_others(_source_of(role).observe(), source):
                key = signing_keys.fetch(self._web, source)
                path = self._folder / f"{role}{package_source.key_suffix(key)}"
                path.write_bytes(key)
                added[_source_of(role).name] = source, str(path)
        urls = package_manager.listed_urls(self._manager.source_files())
        urls += [source["url"] for source, _key in added.values()]
        self._environment = for_programs(self._web.proxies, urls)
        trust = probes.trust_file(self._web.authorities, self._folder)
        self._options = self._family.options(self._folder, added, trust)

    def as_on_the_node(self, text: str) -> str:
        return self._family.as_on_the_node(text, self._folder)

    def _refresh(self) -> None:
        complaints = self._complaints = self._manager.refresh(self._options, self._environment, SECONDS)
        program = self._manager.PROGRAM
        if re.search("no answer within|No space left", complaints):
            message = f"{program} could not read its sources just now, so no install was tried."
            raise Problem(UNTOLD, message, complaints, f"Nothing, if `{program} install` works on this node.")
        if re.search(self._family.UNREADABLE, complaints):
            evidence = "\n".join([complaints, *_source_lines(complaints)])
            fix = "Correct or remove the file that the evidence names. Of two that list one repository, keep one."
            raise Problem(BROKEN_FAULT, f"{program} cannot read its sources or its settings.", evidence, fix)

    def _choose(self, role: str, install: Install) -> tuple[dict[str, str], list[str]]:
        """Return an install's packages, and the holds that do not count in it.

        A vendor's driver may need further packages, whose names depend on the sources.
        """
        orders = cast(Mapping[str, Optional[PackageOrder]], install)
        for vendor in accelerators.VENDORS:
            order = orders.get(vendor.name)
            if order and vendor.select_packages:
                selection = vendor.select_packages(self._manager, order, self._options, self._environment)
                self.selections[vendor.name] = selection
                self.selected[role] = selection["packages"]
                return selection["packages"], order.get("lifted", [])
        return install["packages"], []

    def _simulate(self, role: str, install: Install) -> None:
        wanted, lifted = self._choose(role, install)
        if not wanted:
            return
        transaction = Transaction(wanted, self._options, self._environment, self._complaints, lifted)
        effects = transaction.run(simulate=True)
        self.versions[role] = transaction.version(next(iter(wanted)))
        try:
            package_manager.guard(effects, [])
        except Held as held:
            self.held.append({"role": role, **held.change.public()})
        removed = [
            name for name, action in effects.items() if action == "remove" and name not in apt.replaced_by(wanted)
        ]
        if removed and not self._family.MAY_REMOVE:
            raise Problem(FAULT, f"It would have to remove {some(removed)}, and we remove no one's packages.")
        self._specs += transaction.specs

    def problems(self, installs: Mapping[str, Install], downloads: bool) -> Iterator[tuple[str, Problem]]:
        """Rehearse, and yield each problem with the role that it stops, or with "" if it stops all."""
        users = package_manager.other_users()
        if users:
            message = "Another program is using the package manager, and an install would wait for it."
            yield "", Problem(BUSY_FAULT, message, users, "Let it finish.")
        for obstacle in self._family.obstacles():
            yield "", obstacle
        try:
            self._refresh()
        except Problem as problem:
            yield "", problem
            return
        for role, install in installs.items():
            try:
                self._simulate(role, install)
            except Problem as problem:
                yield role, _explain(problem, list(install["packages"]), self._family)
        if downloads and self._specs:
            cause = self._family.undeliverable(self._specs, self._options, self._environment, self._web, self._folder)
            if cause:
                message = "A source lists a package that this node needs, and does not deliver it."
                fix = "Correct or remove that source. If the node needs a proxy to reach it, set HTTP_PROXY."
                yield "", Problem(FAULT, message, "\n".join([cause, *_source_lines(cause)]), fix)


def rehearse(installs: Mapping[str, Install], web: Web, index: Mapping[str, str] | None = None) -> State:
    """Find out what each role's install would meet. With a bundle's `index`, they install from that bundle."""
    asked = {role: install["packages"] for role, install in installs.items()}
    # An install of ours that was cut short is finished first, and what follows depends on it.
    if not installs or package_manager.half_installed():
        return {"installs": asked, "problems": [], "held": [], "versions": {}}
    problems: list[Forecast] = []
    with tempfile.TemporaryDirectory(prefix="provision-rehearsal-") as scratch:
        rehearsal = _Rehearsal(Path(scratch), web)
        if index:
            rehearsal.use_the_bundle(index)
        else:
            rehearsal.use_the_sources(installs)
        for role, problem in rehearsal.problems(installs, downloads=not index):
            evidence = scrub(logins.redact(rehearsal.as_on_the_node(problem.details["evidence"])))
            problems.append({**problem.details, "evidence": evidence, "role": role})
    return {
        **cast(accelerators.PackageSelections, rehearsal.selections),
        "installs": {**asked, **rehearsal.selected},
        "problems": problems,
        "held": rehearsal.held,
        "versions": rehearsal.versions,
    }
