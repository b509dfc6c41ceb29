"""What we know about releases, mirrors, systems and hardware. The knowledge is in the files beside this one."""

import datetime
import functools
from dataclasses import dataclass
from pathlib import Path

import yaml

from provision.cluster.plugins.module_utils.change import Data


@functools.cache
def table(name: str) -> Data:
    loaded: Data = yaml.safe_load(Path(__file__).with_name(f"{name}.yml").read_bytes())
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
    )


@dataclass(frozen=True)
class System:
    name: str
    tested: bool
    packages: dict[str, list[str]]


def system(os_release: dict[str, str]) -> System | None:
    own, version = os_release.get("ID", ""), os_release.get("VERSION_ID", "")
    for name in [own, *os_release.get("ID_LIKE", "").split()]:
        if entry := table("systems")["systems"].get(name):
            packages = entry["packages"] | entry.get("overrides", {}).get(version, {})
            return System(name, name == own and version in entry["versions"], packages)
    return None


def chips() -> dict[str, Data]:
    found: dict[str, Data] = table("accelerators")["chips"]
    return found
