"""Rehearses a node's installs with its own package manager, sources and packages, and changes nothing.

`installs` has, by role, the `packages` with their versions, and the `source` that the role will add, if any.
"""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any, Iterator, Mapping

from ..core import logins
from ..core.change import Data, Held, Problem, some
from ..core.scrub import scrub
from ..kubeadm import packages
from ..linux import bundle_packages, distribution, package_manager, package_source
from ..linux.package_manager import BROKEN_FAULT, BUSY_FAULT, DISRUPTED, Transaction
from ..net import signing_keys
from ..net.web import Web, for_programs
from ..vendors.nvidia import nvidia_packages, nvidia_toolkit
from . import apt_rehearsal, dnf_rehearsal, probes

FAULT, UNTOLD = "package-install-refused", "package-rehearsal-incomplete"
SECONDS = 60
_MANAGERS: Data = {distribution.DEB: apt_rehearsal, distribution.RPM: dnf_rehearsal}
_SOURCES = {
    "kubernetes_packages": packages.SOURCE,
    "nvidia_toolkit": nvidia_toolkit.SOURCE,
    "docker": package_source.DOCKER,
    "containerd": package_source.DOCKER,
}
#: Container tools that come with the system, and share packages with a runtime or conflict with it.
_NEIGHBOURS = ["podman", "buildah"]
_COLLISION = r"(?i)podman|buildah|(remove|conflicts).*(runc|containers-common)"


def _source_lines(complaints: str) -> list[str]:
    """The lines of the node's source files whose repository the package manager complains of."""
    lines = package_manager.numbered_lines(package_manager.current().source_files())
    urls = {(place, line): re.findall(r"(?:https?|file|cdrom):\S+", line) for place, line in lines}
    return [
        f"{place}: {line}"
        for (place, line), named in urls.items()
        if any(logins.strip(url).rstrip("/").partition("$")[0] in complaints for url in named)
    ]


def _neighbours(text: str) -> list[str]:
    """Those that the node has, if they are what an install collides with."""
    return sorted(package_manager.installed(_NEIGHBOURS)) if re.search(_COLLISION, text) else []


def _explained(problem: Problem, names: list[str], own: Any) -> Problem:
    """Turn an install's failure into a forecast, with the files and lines that bear on it."""
    details = problem.details
    said = f"{details['message']}\n{details['evidence']}"
    neighbours = _neighbours(said)
    if neighbours:
        message = f"{', '.join(names)} cannot be installed beside {' and '.join(neighbours)}."
        fix = f"If no one uses {' or '.join(neighbours)} there, remove that, and runc with it. We remove no runtime."
        return Problem(DISRUPTED, message, said, fix)
    if details["id"] == DISRUPTED:
        return problem
    # A complaint about a dependency names it alone, and a list of what would be installed does not.
    blamed = re.findall(r"(?:Depends|Breaks|Conflicts): (\S+)|(?:requires|package) ([\w.+-]+?)(?:-\d|[ ,(])", said)
    places = [*own.rules({*names, *(name for pair in blamed for name in pair)}), *_source_lines(said)]
    program = package_manager.current().PROGRAM
    fix = f"Correct what the evidence names, until `{program} install` works on this node. Or use BUNDLE."
    evidence = "\n".join([*filter(None, [details["evidence"] or details["message"]]), *places[:8]])
    return Problem(FAULT, f"{program} would fail to install {', '.join(names)}.", evidence, fix)


class _Rehearsal:
    def __init__(self, folder: Path, web: Web) -> None:
        self._folder, self._web = folder, web
        self._manager, self._own = package_manager.current(), _MANAGERS[distribution.family()]
        self._options: list[str] = []
        self._environment: dict[str, str] = {}
        self._complaints = ""
        #: The specs of the installs that would work.
        self._specs: list[str] = []
        #: The changes that would wait for consent.
        self.held: list[Data] = []
        #: What the sources offer for NVIDIA's driver, once they have been asked.
        self.nvidia: Data | None = None
        #: By role, the version that its first package would have.
        self.versions: dict[str, list[int]] = {}

    def use_the_bundle(self, index: Mapping[str, str]) -> None:
        bundle_packages.write_index(self._folder, index)
        self._options = package_manager.local_repository(self._folder)

    def use_the_sources(self, installs: Data) -> None:
        """The node's own, and those that the roles will add."""
        added = {}
        for role, install in installs.items():
            source = install.get("source")
            if source and not package_source.listed_by_others(_SOURCES[role].observe(), source):
                key = signing_keys.fetch(self._web, source)
                path = self._folder / f"{role}{package_source.key_suffix(key)}"
                path.write_bytes(key)
                added[_SOURCES[role].name] = {**source, "key": str(path)}
        urls = [*package_manager.listed_urls(self._manager.source_files()), *(one["url"] for one in added.values())]
        self._environment = for_programs(self._web.proxies, urls)
        self._options = self._own.options(self._folder, added, probes.trust_file(self._web.authorities, self._folder))

    def as_on_the_node(self, text: str) -> str:
        return str(self._own.as_on_the_node(text, self._folder))

    def refresh(self) -> None:
        complaints = self._complaints = self._manager.refresh(self._options, self._environment, SECONDS)
        program = self._manager.PROGRAM
        if re.search("no answer within|No space left", complaints):
            fix = f"Nothing, if `{program} install` works on this node."
            raise Problem(
                UNTOLD, f"{program} could not read its sources just now, so no install was tried.", complaints, fix
            )
        if re.search(self._own.UNREADABLE, complaints):
            evidence = "\n".join([complaints, *_source_lines(complaints)])
            fix = "Correct or remove the file that the evidence names. Of two that list one repository, keep one."
            raise Problem(BROKEN_FAULT, f"{program} cannot read its sources or its settings.", evidence, fix)

    def install(self, role: str, wanted: Mapping[str, str], lifted: list[str]) -> None:
        transaction = Transaction(wanted, self._options, self._environment, self._complaints, lifted)
        effects = transaction.run(simulate=True)
        self.versions[role] = transaction.version(next(iter(wanted), ""))
        try:
            package_manager.guard(effects, [])
        except Held as held:
            self.held.append({"role": role, **held.change.public()})
        removed = [name for name, action in effects.items() if action == "remove"]
        if removed and not self._own.MAY_REMOVE:
            raise Problem(FAULT, f"It would have to remove {some(removed)}, and we remove no one's packages.")
        self._specs += transaction.specs

    def choose(self, install: Data) -> Mapping[str, str]:
        """An install's packages. NVIDIA's driver needs further ones, whose names depend on the sources."""
        if not install.get("nvidia"):
            return dict(install["packages"])
        self.nvidia = nvidia_packages.select(self._manager, install["nvidia"], self._options, self._environment)
        return dict(self.nvidia["packages"])

    def problems(self, installs: Data, downloads: bool) -> Iterator[tuple[str, Problem]]:
        """Each with the role that it stops, or with "" if it stops all."""
        users = package_manager.other_users()
        if users:
            message = "Another program is using the package manager, and an install would wait for it."
            yield "", Problem(BUSY_FAULT, message, users, "Let it finish.")
        yield from (("", problem) for problem in self._own.obstacles())
        try:
            self.refresh()
        except Problem as problem:
            yield "", problem
            return
        for role, install in installs.items():
            try:
                wanted = self.choose(install)
                if wanted:
                    self.install(role, wanted, (install.get("nvidia") or {}).get("lifted", []))
            except Problem as problem:
                yield role, _explained(problem, list(install["packages"]), self._own)
        if downloads and self._specs:
            cause = self._own.undeliverable(self._specs, self._options, self._environment, self._web, self._folder)
            if cause:
                message = "A source lists a package that this node needs, and does not deliver it."
                fix = "Correct or remove that source. If the node needs a proxy to reach it, set HTTP_PROXY."
                yield "", Problem(FAULT, message, "\n".join([cause, *_source_lines(cause)]), fix)


def rehearse(installs: Data, web: Web, index: Mapping[str, str] | None = None) -> Data:
    """The `problems` that these installs would meet, and the changes that would be `held`. `index` is a bundle's."""
    asked = {role: install["packages"] for role, install in installs.items()}
    found: Data = {"installs": asked, "problems": [], "held": [], "versions": {}}
    # An install of ours that was cut short is finished first, and what follows depends on it.
    if not installs or package_manager.half_installed():
        return found
    with tempfile.TemporaryDirectory(prefix="provision-rehearsal-") as scratch:
        rehearsal = _Rehearsal(Path(scratch), web)
        if index:
            rehearsal.use_the_bundle(index)
        else:
            rehearsal.use_the_sources(installs)
        for role, problem in rehearsal.problems(installs, downloads=not index):
            evidence = scrub(logins.redact(rehearsal.as_on_the_node(problem.details["evidence"])))
            found["problems"].append({**problem.details, "evidence": evidence, "role": role})
    if rehearsal.nvidia:
        found["nvidia"], found["installs"]["nvidia_driver"] = rehearsal.nvidia, rehearsal.nvidia["packages"]
    return {**found, "held": rehearsal.held, "versions": rehearsal.versions}
