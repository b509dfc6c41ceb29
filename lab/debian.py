"""Packages from a Debian suite, fetched without touching this machine's own apt state."""

import tempfile
from pathlib import Path

from lab.cache import sh

MIRROR = "http://deb.debian.org/debian"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Suite:
    """A private apt state for one suite, in which `status` (a dpkg status file) counts as installed."""

    def __init__(self, name: str, status: Path = Path("/dev/null")) -> None:
        self._state = tempfile.TemporaryDirectory(prefix="lab-apt-")
        state = Path(self._state.name)
        (state / "lists/partial").mkdir(parents=True)
        (state / "sources.list").write_text(f"deb [signed-by={KEYRING}] {MIRROR} {name} main\n")
        self._options = [
            f"-oDir::Etc::sourcelist={state}/sources.list",
            "-oDir::Etc::sourceparts=-",
            f"-oDir::State::lists={state}/lists",
            f"-oDir::State::status={status}",
            f"-oDir::Cache={state}",
            "-oAPT::Sandbox::User=root",
            "-oAcquire::Retries=3",
        ]
        sh("apt-get", *self._options, "update")

    def names(self, prefix: str) -> list[str]:
        return sh("apt-cache", *self._options, "pkgnames", prefix).split()

    def unpack(self, package: str, into: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            sh("apt-get", *self._options, "download", package, cwd=Path(scratch))
            sh("dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), into)

    def download(self, packages: list[str], into: Path) -> None:
        """Fetch the packages with every dependency that is not installed yet."""
        (into / "partial").mkdir(parents=True, exist_ok=True)
        fetch = ["install", "--yes", "--download-only", "--no-install-recommends"]
        sh("apt-get", *self._options, f"-oDir::Cache::archives={into}", *fetch, *packages)
