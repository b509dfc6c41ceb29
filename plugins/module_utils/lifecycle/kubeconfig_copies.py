"""Brings the accounts' copies of admin.conf on a master along when that is renewed."""

from __future__ import annotations

import contextlib
import glob
import os
import stat

from ..kube import kubeconfigs

HOMES = ("/root", "/home/*")


def _rewrite(path: str, successors: dict[bytes, bytes]) -> None:
    """Replace the contents of an account's own file, if `successors` has others for them.

    The account could swap the path for a link at any moment, so one descriptor is checked, read and written.
    """
    home = os.path.dirname(os.path.dirname(path))
    with open(os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK), "r+b", buffering=0) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_uid != os.stat(home).st_uid:
            return
        renewed = successors.get(file.read(1 << 20) or b"")
        if renewed:
            file.seek(0)
            file.write(renewed)
            file.truncate()
            os.fsync(file.fileno())


def follow(earlier: str, renewed: str) -> None:
    """Replace each exact copy of the earlier admin.conf. Only the owner of such a copy held the same rights before."""
    if not earlier:
        return
    pairs = [(earlier, renewed), (kubeconfigs.portable(earlier), kubeconfigs.portable(renewed))]
    successors = {old.encode(errors="surrogateescape"): new.encode(errors="surrogateescape") for old, new in pairs}
    for path in [path for home in HOMES for path in glob.glob(f"{home}/.kube/config")]:
        with contextlib.suppress(OSError):
            _rewrite(path, successors)
