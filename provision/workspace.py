"""`.provision/` beside env.conf, and the invoking user's kubeconfig."""

import contextlib
import datetime
import hashlib
import os
import pwd
from pathlib import Path

LOG_FORMAT = 1
LOGS_KEPT = 50


def _invoker() -> tuple[Path, tuple[int, int] | None]:
    """The home of the person at the keyboard, and their ids if they came through sudo."""
    with contextlib.suppress(KeyError):
        if os.geteuid() == 0:
            account = pwd.getpwnam(os.environ["SUDO_USER"])
            return Path(account.pw_dir), (account.pw_uid, account.pw_gid)
    return Path.home(), None


def hand_over(path: Path) -> None:
    if owner := _invoker()[1]:
        os.chown(path, *owner, follow_symlinks=False)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700)
        hand_over(folder)


def write_private(path: Path, text: str) -> None:
    """Create a file that only the invoking user can read. It must not exist."""
    with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(text)
    hand_over(path)


class Workspace:
    def __init__(self, config_file: Path, command: str) -> None:
        self.folder = config_file.parent / ".provision"
        self.kubeconfig = self.folder / "kubeconfig"
        for folder in (self.folder, self.folder / "logs"):
            _make_folder(folder)
        if self.folder.stat().st_mode & 0o077:
            self.folder.chmod(0o700)
        for old in sorted(self.folder.glob("logs/*.log"))[: 1 - LOGS_KEPT]:
            old.unlink(missing_ok=True)
        self._log = self.folder / f"logs/{datetime.datetime.now():%Y%m%d-%H%M%S.%f}-{command}.log"
        write_private(self._log, f"# provision log, format {LOG_FORMAT}\n")

    def log(self, line: str) -> None:
        with self._log.open("a", encoding="utf-8", errors="replace") as stream:
            stream.write(f"{datetime.datetime.now():%H:%M:%S} {line}\n")

    def store(self, name: str, text: str) -> None:
        draft = self.folder / f".{name}.{os.getpid()}"
        draft.unlink(missing_ok=True)
        write_private(draft, text)
        draft.replace(self.folder / name)

    def replace_kubeconfig(self, text: str | None) -> None:
        """The user's copy follows, if it is still a copy of ours. No text removes both."""
        default = _invoker()[0] / ".kube/config"
        with contextlib.suppress(OSError):
            if not default.is_symlink() and default.read_bytes() == self.kubeconfig.read_bytes():
                default.unlink()
        if text is None:
            self.kubeconfig.unlink(missing_ok=True)
        else:
            self.store("kubeconfig", text)

    def has_kubeconfig(self, checksum: str) -> bool:
        return self.kubeconfig.exists() and hashlib.sha256(self.kubeconfig.read_bytes()).hexdigest() == checksum

    def offer_kubeconfig(self) -> Path:
        """Copy ours to ~/.kube/config unless a file is there. Return the path that works."""
        default, text = _invoker()[0] / ".kube/config", self.kubeconfig.read_text(encoding="utf-8")
        with contextlib.suppress(OSError):
            if not os.path.lexists(default):
                _make_folder(default.parent)
                write_private(default, text)
            if default.read_bytes() == text.encode():
                return default
        return self.kubeconfig
