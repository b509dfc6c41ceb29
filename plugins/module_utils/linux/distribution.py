"""Tells which family of systems a node belongs to."""

from __future__ import annotations

from typing import Mapping

from ..core import files
from . import systemd

DEB, RPM = "deb", "rpm"


def release() -> dict[str, str]:
    """Return the variables of /etc/os-release."""
    return systemd.parse_environment(files.read("/etc/os-release") or "")


def family_of(os_release: Mapping[str, str]) -> str:
    """Return DEB or RPM. The programs that a system has would not tell: each family packages the other's."""
    names = {os_release.get("ID", ""), *os_release.get("ID_LIKE", "").split()}
    return DEB if names & {"debian", "ubuntu"} else RPM


def family() -> str:
    return family_of(release())
