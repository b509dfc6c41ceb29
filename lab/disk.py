"""A bare Debian 12 server: no container runtime, no Kubernetes, and swap on."""

import os
import shutil
import tempfile
from pathlib import Path

from lab.cache import LAB, cached, sh
from lab.debian import MIRROR
from lab.kernel import kernel
from lab.keys import keys
from lab.network import HUB

PACKAGES = "systemd,systemd-sysv,dbus,openssh-server,python3,iproute2,kmod,procps,sudo,ca-certificates,curl"
MASKED = (
    "getty.target",
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
    "dpkg-db-backup.timer",
    "e2scrub_all.timer",
    "e2scrub_reap.service",
    "fstrim.timer",
    "systemd-logind.service",
)


def _bootstrap(out: Path) -> None:
    slim = [f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "man", "locale")]
    sh("mmdebstrap", "--variant=apt", f"--include={PACKAGES}", *slim, "bookworm", out / "debian.tar", MIRROR)
    sh("tar", "-xf", "debian.tar", "--strip-components=4", "./var/lib/dpkg/status", cwd=out)


def base() -> Path:
    """Debian as it is installed (`debian.tar`), and its dpkg `status`."""
    return cached("debian", [PACKAGES], _bootstrap)


def _customise(root: Path) -> None:
    sh("cp", "-r", f"{LAB}/node/.", root)
    (root / "root/.ssh").mkdir(mode=0o700, exist_ok=True)
    shutil.copy(keys() / "id_ed25519.pub", root / "root/.ssh/authorized_keys")
    shutil.copy(keys() / "Release.key", root / "etc/apt/trusted.gpg.d/lab.asc")
    shutil.copy(keys() / "ca.crt", root / "usr/local/share/ca-certificates/lab.crt")
    sh("env", "-i", "PATH=/usr/sbin:/usr/bin", "chroot", root, "update-ca-certificates")
    (root / "etc/apt/sources.list").write_text(f"deb http://{HUB}/debian/ ./\n")
    (root / "etc/resolv.conf").write_text(f"nameserver {HUB}\n")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (root / "etc/machine-id").write_text("")
    for inherited in ("etc/hostname", "var/lib/dbus/machine-id"):
        (root / inherited).unlink(missing_ok=True)
    sh("systemctl", f"--root={root}", "enable", "lab-boot.service")
    sh("systemctl", f"--root={root}", "mask", *MASKED)
    sh("cp", "-r", kernel() / "lib/modules", root / "usr/lib")


def _build(out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="lab-root-") as scratch:
        root = Path(scratch)
        sh("tar", "-xpf", base() / "debian.tar", "--exclude=./dev/*", cwd=root)
        _customise(root)
        sh("tar", "-cf", out / "root.tar", ".", cwd=root)
        # Zeros would become holes in the image, and a swap file may have none.
        (root / "swapfile").write_bytes(os.urandom(16 << 20))
        (root / "swapfile").chmod(0o600)
        sh("mkswap", root / "swapfile")
        (root / "etc/fstab").write_text("/dev/ubda / ext4 defaults,noatime 0 0\n/swapfile none swap sw 0 0\n")
        eager = ["-E", "lazy_itable_init=0,lazy_journal_init=0"]
        sh("mke2fs", "-q", "-t", "ext4", *eager, "-d", root, out / "disk.img", "20G")


def disk() -> Path:
    """The server as `disk.img` for nodes, and as `root.tar` for containers inside them."""
    return cached("disk", [str(base()), str(keys()), str(kernel()), LAB / "node", Path(__file__)], _build)
