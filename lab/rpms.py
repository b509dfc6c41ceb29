"""Signed rpm repositories: the Kubernetes programs wrapped as packages, and empty stand-ins for a system's own."""

import shutil
import tempfile
from pathlib import Path

from lab import programs
from lab.cache import cached, sh
from lab.keys import keys

MINOR = "1.34"


def _package(
    out: Path, name: str, version: str, header: str = "", program: Path | None = None, command: str = ""
) -> None:
    """Build one package. Its `program` is installed as `command`, or else under the package's name."""
    path = f"/usr/bin/{command or name}"
    files = f"%install\ninstall -D {program} %{{buildroot}}{path}\n%files\n{path}" if program else "%files"
    with tempfile.TemporaryDirectory(prefix="lab-rpm-") as scratch:
        Path(scratch, "spec").write_text(
            f"Name: {name}\nVersion: {version}\nRelease: 150500.1.1\nSummary: For the lab\nLicense: none\n"
            f"AutoReqProv: no\n{header}\n%description\n{name}, packaged for the lab\n{files}\n"
        )
        macros = {"_topdir": scratch, "_rpmdir": out, "_binary_payload": "w0.ufdio", "__os_install_post": "%{nil}"}
        macros |= {"_build_id_links": "none", "_dbpath": scratch}
        sh("rpmbuild", "-bb", *(f"--define={name} {value}" for name, value in macros.items()), f"{scratch}/spec")


def _index(folder: Path) -> None:
    macros = {"_gpg_name": "provision lab", "_gpg_path": keys() / "gnupg", "__gpg": shutil.which("gpg")}
    sh("rpmsign", *(f"--define={name} {value}" for name, value in macros.items()), "--addsign", *folder.rglob("*.rpm"))
    sh("gpgconf", "--homedir", keys() / "gnupg", "--kill", "gpg-agent")
    sh("createrepo_c", "--no-database", folder)
    shutil.copy(keys() / "Release.key", folder / "repodata/repomd.xml.key")


def _build(out: Path) -> None:
    version = programs.RELEASES[MINOR]
    # Upstream's does not ask for containerd. This one does, so that an install has a runtime to replace.
    needs = {"kubelet": "Requires: iptables >= 1.4.21, kubernetes-cni >= 1.2.0, util-linux, containerd >= 1.6"}
    for name in programs.TOOLS:
        _package(out / "kubernetes", name, version, needs.get(name, ""), programs.kubernetes(MINOR) / name)
        _package(out / "system", name, f"{MINOR}.99")
    _package(out / "kubernetes", "cri-tools", version, program=programs.standin(), command="crictl")
    _package(out / "kubernetes", "kubernetes-cni", "1.7.1")
    tools = (("conntrack-tools", "1.4.7"), ("iptables", "1.8.9"), ("util-linux", "2.39.1"), ("chrony", "4.3"))
    for name, own in (*tools, ("containerd", "1.2.0"), ("containerd", "1.6.22")):
        _package(out / "system", name, own)
    for folder in ("kubernetes", "system"):
        _index(out / folder)


def repositories() -> Path:
    """In `system`, the Kubernetes packages are newer, so that a hold has something to hold back."""
    built = (programs.kubernetes(MINOR), programs.standin(), keys())
    return cached("rpm", [*map(str, built), Path(__file__)], _build)
