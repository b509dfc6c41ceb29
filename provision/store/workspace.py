"""Keeps the folder `.provision/` beside env.conf, and the invoking user's copy of the kubeconfig."""

import contextlib
import datetime
import fcntl
import hashlib
import json
import os
import pwd
import time
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import kubeconfigs, membership

FORMAT = 1
LOG_FORMAT = 1
LOGS_KEPT = 50
_IGNORE_ALL = "# Written by provision. This folder holds the keys to a cluster.\n*\n"


def _sudo_account() -> pwd.struct_passwd | None:
    """Return the account of the person at the keyboard, if they came through sudo."""
    with contextlib.suppress(KeyError):
        if os.geteuid() == 0:
            return pwd.getpwnam(os.environ["SUDO_USER"])
    return None


def _users_kubeconfig() -> Path:
    """Return the path of ~/.kube/config for the person at the keyboard."""
    account = _sudo_account()
    home = Path(account.pw_dir) if account else Path.home()
    return home / ".kube/config"


def hand_over(path: Path) -> None:
    """Give a file to the person who ran provision through sudo. Without sudo it is theirs already."""
    if account := _sudo_account():
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)


def open_private(name: str, flags: int) -> int:
    """Open a file so that, if it is new, only its owner can read it. This is an `opener` for `open`."""
    return os.open(name, flags, 0o600)


def _make_folder(folder: Path) -> None:
    """Make a folder that only the invoking user can enter, unless it exists."""
    if not folder.is_dir():
        # A run that started at the same moment may have made it since.
        folder.mkdir(mode=0o700, exist_ok=True)
        hand_over(folder)


def write_private(path: Path, text: str) -> None:
    """Create a file that only the invoking user can read. It must not exist."""
    with open(path, "x", encoding="utf-8", opener=open_private) as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    hand_over(path)


def store(path: Path, text: str) -> None:
    """Replace a private file in one step, and make up to two folders above it."""
    for folder in (path.parent.parent, path.parent):
        _make_folder(folder)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.unlink(missing_ok=True)
    write_private(draft, text)
    draft.replace(path)


def _hide_from_git(folder: Path) -> None:
    """Make git ignore the folder. env.conf often lies in a repository, where `git add .` would take the keys."""
    rules = folder / ".gitignore"
    if not (rules.is_file() and rules.read_bytes() == _IGNORE_ALL.encode()):
        store(rules, _IGNORE_ALL)


def _authority(kubeconfig: str) -> str:
    """Return the fingerprint of the CA in a kubeconfig's text."""
    return membership.fingerprint(kubeconfigs.embedded(kubeconfig, "certificate-authority"))


def _cluster_of(kubeconfig: Path) -> str:
    """Return the fingerprint of the cluster that a kubeconfig leads to, or "" if there is no such file."""
    return _authority(kubeconfig.read_text(encoding="utf-8", errors="replace")) if kubeconfig.exists() else ""


def _noted_cluster(note: Path) -> str:
    """Return the fingerprint in an env file's note."""
    try:
        return str(json.loads(note.read_bytes())["authority"])
    except (ValueError, LookupError, TypeError) as error:
        fix = "Check MASTERS in the env file of that name, then delete the note. The next `apply` writes it anew."
        raise Problem("record-unreadable", f"{note} is damaged.", str(error), fix) from error


class Workspace:
    """The folder `.provision/`, which every env file beside it shares.

    A cluster is known by the fingerprint of its CA. The first cluster's kubeconfig and inventory lie at the top, and
    any other's in `clusters/FINGERPRINT`. `known/FILE.json` says which cluster an env file was last applied to.
    """

    def __init__(self, config_file: Path, command: str) -> None:
        """Make the folder if need be, and start this command's log."""
        self.folder = config_file.parent / ".provision"
        #: The folder of the selected cluster.
        self._home = self.folder
        self._note = self.folder / f"known/{config_file.name}.json"
        for folder in (self.folder, self.folder / "logs"):
            _make_folder(folder)
        if self.folder.stat().st_mode & 0o077:
            self.folder.chmod(0o700)
        _hide_from_git(self.folder)
        for old in sorted(self.folder.glob("logs/*.log"))[: 1 - LOGS_KEPT]:
            old.unlink(missing_ok=True)
        log = self.folder / f"logs/{datetime.datetime.now():%Y%m%d-%H%M%S.%f}-{command}.log"
        write_private(log, f"# provision log, format {LOG_FORMAT}\n")
        self._log = os.open(log, os.O_WRONLY | os.O_APPEND)
        self.log(f"settings: {config_file.name}")
        #: Every run holds a shared lock on the folder, so that `is_alone` can tell.
        self._presence = os.open(self.folder, os.O_RDONLY)
        fcntl.flock(self._presence, fcntl.LOCK_SH)

    def is_alone(self) -> bool:
        """Tell whether no other run is using the folder. If so, none starts until `close`."""
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(self._presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def close(self) -> None:
        os.close(self._log)
        os.close(self._presence)

    def log(self, line: str) -> None:
        os.write(self._log, f"{time.strftime('%H:%M:%S')} {line}\n".encode(errors="replace"))

    def _known(self) -> dict[Path, str]:
        """Return the path of each env file's note, with the cluster that it names."""
        return {note: _noted_cluster(note) for note in self.folder.glob("known/*.json")}

    @property
    def known_cluster(self) -> str:
        """The cluster that this env file was last applied to. Empty if there is none."""
        return self._known().get(self._note, "")

    @property
    def unclaimed_cluster(self) -> str:
        """The cluster of the top kubeconfig, in a folder that has no note of any env file yet. Empty otherwise."""
        return "" if self._known() else _cluster_of(self.folder / "kubeconfig")

    def select(self, cluster: str) -> None:
        """Use this cluster's kubeconfig and inventory from now on. Empty stands for one that is yet to be founded."""
        top_cluster = _cluster_of(self.folder / "kubeconfig")
        subfolder = self.folder / "clusters" / (cluster or self._note.stem)
        claims_on_top = [note for note, known in self._known().items() if known == top_cluster]
        # An env file that alone stands for the top cluster takes the top along to its next cluster.
        top_is_free = not top_cluster or claims_on_top == [self._note]
        uses_top = cluster == top_cluster or (top_is_free and not (subfolder / "kubeconfig").exists())
        self._home = self.folder if uses_top else subfolder

    @property
    def kubeconfig(self) -> Path:
        return self._home / "kubeconfig"

    def remember_cluster(self) -> None:
        """Note that this env file stands for the cluster of the selected kubeconfig."""
        if (cluster := _cluster_of(self.kubeconfig)) != self.known_cluster:
            store(self._note, json.dumps({"format": FORMAT, "authority": cluster}) + "\n")

    def forget_cluster(self, cluster: str = "", for_every_file: bool = True) -> None:
        """Forget a cluster, by default this env file's. Its kubeconfig goes with the last file that stands for it."""
        cluster = cluster or self.known_cluster
        for note, known in self._known().items():
            if known == cluster and (for_every_file or note == self._note):
                note.unlink()
        self.select(cluster)
        if cluster and cluster == _cluster_of(self.kubeconfig) and cluster not in self._known().values():
            self._remove_the_users_copy()
            self.kubeconfig.unlink()

    def keep_inventory(self, text: str) -> None:
        """Store the selected cluster's inventory."""
        store(self._home / "inventory.yml", text)

    def _remove_the_users_copy(self) -> None:
        """Delete ~/.kube/config if it is still a plain copy of the selected kubeconfig."""
        default = _users_kubeconfig()
        with contextlib.suppress(OSError):
            if not default.is_symlink() and default.read_bytes() == self.kubeconfig.read_bytes():
                default.unlink()

    def replace_kubeconfig(self, text: str) -> None:
        """Keep a cluster's kubeconfig, and select that cluster. The user's copy follows, if it is still a copy."""
        self.select(_authority(text))
        self._remove_the_users_copy()
        store(self.kubeconfig, text)

    def has_kubeconfig(self, checksum: str) -> bool:
        """Tell whether the selected kubeconfig has this SHA-256."""
        return self.kubeconfig.exists() and hashlib.sha256(self.kubeconfig.read_bytes()).hexdigest() == checksum

    def offer_kubeconfig(self) -> Path:
        """Copy ours to ~/.kube/config unless a file is there. Return the path that works."""
        default = _users_kubeconfig()
        text = self.kubeconfig.read_text(encoding="utf-8")
        with contextlib.suppress(OSError):
            if not os.path.lexists(default):
                _make_folder(default.parent)
                write_private(default, text)
            if default.read_bytes() == text.encode():
                return default
        return self.kubeconfig
