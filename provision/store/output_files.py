"""Writes the files that a user names on the command line, over nothing but an earlier file of the same kind."""

import os
import secrets
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from provision.findings import UsageError
from provision.store.workspace import hand_over, open_private

#: How much of a file is read to tell its kind.
HEAD_BYTES = 4096


@dataclass(frozen=True)
class FileKind:
    """A kind of file that provision writes, and how to know one."""

    #: As in "it is not a support file".
    name: str
    #: Whether a file that starts with these bytes is of this kind.
    recognises: Callable[[bytes], bool]
    mode: int = 0o600

    def _obstacle(self, path: Path) -> str:
        """Say why what is at `path` must stay, or return "". An empty file, as from mktemp, has nothing to lose."""
        if not os.path.lexists(path):
            return ""
        mode = path.lstat().st_mode
        if not stat.S_ISREG(mode):
            return "is a symbolic link" if stat.S_ISLNK(mode) else "is not a regular file"
        with path.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
        return "" if not head or self.recognises(head) else f"is not {self.name}"

    def check(self, path: Path) -> None:
        """Refuse a path that `write` would refuse. Commands call this before their long work."""
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK | os.X_OK)):
            raise UsageError.of(f"{path} cannot be written.", "Name a file in a folder that you can write to.")
        if obstacle := self._obstacle(path):
            raise UsageError.of(f"{path} {obstacle}, and is left as it is.", "Name another file, or remove that one.")

    def write(self, path: Path, content: bytes) -> None:
        """Replace the file in one step, so that it takes neither the mode nor the open readers of the old one."""
        self.check(path)
        draft = path.with_name(f".provision-{secrets.token_hex(8)}")
        try:
            with open(draft, "xb", opener=open_private) as stream:
                os.fchmod(stream.fileno(), self.mode)
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            # After sudo, the user could not read a private file of root's.
            if not self.mode & stat.S_IROTH:
                hand_over(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
