"""What we know about releases, mirrors, systems and hardware. The knowledge is in the files beside this one."""

import datetime
import functools
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from provision.catalogue.os_release import identify
from provision.catalogue.tables import Chip
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.linux import distribution
from provision.cluster.plugins.plugin_utils.reading.user_yaml import LOADER


@functools.cache
def table(name: str) -> Data:
    loaded: Data = yaml.load(Path(__file__).with_name(f"{name}.yml").read_bytes(), LOADER)
    return loaded


@dataclass(frozen=True)
class Release:
    version: str
    minor: int
    pause: str
    etcd: str
    coredns: str
    calico: str
    end_of_life: datetime.date
    kernel: str
    needs_cgroup_v2: bool
    needs_containerd_2: bool
    #: The tag of etcd that kubeadm must be told. Empty where `etcd` is its own choice.
    etcd_pin: str = ""

    def on_sound_etcd(self) -> "Release":
        """The same, with a sound etcd in place of one that can corrupt its data."""
        sound = table("kubernetes")["sound_etcd"]
        return self if is_sound_etcd(self.etcd) else replace(self, etcd=sound, etcd_pin=sound)


def is_sound_etcd(tag: str) -> bool:
    return not (3, 5) <= version_of(tag) < version_of(table("kubernetes")["sound_etcd"])


def minors() -> list[int]:
    """Those that can be installed, oldest first."""
    return sorted(version_of(name)[1] for name in table("kubernetes")["minors"])


def why_unknown(minor: int) -> str:
    """Why a minor that is newer than ours is refused, as the end of a sentence about it."""
    if f"1.{minor}" in table("kubernetes")["later"]:
        return "is released, but this provision does not know its images, or a Calico that supports it"
    return "is newer than any release that this provision knows of, so its images and its Calico are unknown"


def release(version: str) -> Release | None:
    """A release by its full version or its minor; None for a minor that we do not know."""
    _, minor, *rest = version.split(".")
    entry = table("kubernetes")["minors"].get(f"1.{minor}")
    if entry is None:
        return None
    patch = int(rest[0]) if rest else entry["newest"]
    etcd, coredns = (entry[name][max(first for first in entry[name] if first <= patch)] for name in ("etcd", "coredns"))
    return Release(
        version=f"1.{minor}.{patch}",
        minor=int(minor),
        pause=entry["pause"],
        etcd=etcd,
        coredns=coredns,
        calico=entry["calico"],
        end_of_life=entry["end_of_life"],
        kernel=entry.get("kernel", "3.10"),
        needs_cgroup_v2=entry.get("cgroup_v2", False),
        needs_containerd_2=entry.get("containerd_2", False),
    )


@dataclass(frozen=True)
class System:
    name: str
    version: str
    #: False for a relative, or another version, that is only treated as this one.
    tested: bool = True

    @property
    def entry(self) -> Data:
        whole = table("systems")["systems"][self.name]
        return dict(whole | whole["versions"][self.version])

    @property
    def family(self) -> str:
        """`deb` or `rpm`."""
        return str(self.entry["family"])

    @property
    def packages(self) -> dict[str, list[str]]:
        """The names of the packages of each program that we may install."""
        return dict(self.entry["packages"])


def system(os_release: dict[str, str]) -> System | None:
    found = identify(os_release, table("systems"))
    return System(*found) if found else None


def architecture(machine: str) -> str:
    """As images and Debian name it."""
    return str(table("systems")["architectures"].get(machine, {}).get("name", machine))


@dataclass(frozen=True)
class Platform:
    system: System
    machine: str

    @property
    def architecture(self) -> str:
        return architecture(self.machine)

    def __str__(self) -> str:
        return f"{self.system.name}-{self.system.version}/{self.architecture}"


def platforms() -> dict[str, Platform]:
    known = table("systems")
    found = [
        Platform(System(name, version), machine)
        for name, entry in known["systems"].items()
        for version in entry["versions"]
        for machine in known["architectures"]
    ]
    return {str(platform): platform for platform in found}


def platform(facts: Data) -> Platform:
    """A node's. One that we do not know gets a system of its family, and a check refuses it."""
    fallback = (
        System("debian", "12") if distribution.family_of(facts["os"]) == distribution.DEB else System("rocky", "9")
    )
    return Platform(system(facts["os"]) or fallback, facts["machine"])


def chips() -> dict[str, Chip]:
    found: dict[str, Chip] = table("accelerators")["chips"]
    return found
