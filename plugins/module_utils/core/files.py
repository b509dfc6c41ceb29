"""Reads and replaces files on a node, and keeps the records of what is ours."""

from __future__ import annotations

import contextlib
import json
import os
import stat
import tempfile
import time
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence

from . import gaps
from .change import Change, Data, Problem, text_diff
from .consent import REMOVE_SETTINGS

#: Holds our records, and the backups of the files that we have replaced.
STATE = Path("/var/lib/provision")
#: The version of the records' format.
FORMAT = 1
#: The mode of a file that may hold a secret.
PRIVATE = 0o600
BACKUPS_KEPT = 10
HEADER = "# Written by provision, which undoes edits to this file.\n"
#: No settings file comes near this size.
LARGEST = 16 << 20
UNREADABLE = "path-unreadable"
_KINDS = {stat.S_IFDIR: "a folder", stat.S_IFIFO: "a pipe", stat.S_IFSOCK: "a socket"}


class WriteStep(NamedTuple):
    """The `step` of a change to a file that is wholly ours."""

    action: str
    path: str
    #: None removes the file.
    text: str | None
    observed: str | None


class Unreadable(Problem, OSError):
    """Something is at a path, and it cannot be read as a file."""

    def __init__(self, path: str | Path, why: str) -> None:
        fix = f"Look at it with `ls -ld {path}`. Move it away, or put the right file there."
        super().__init__(UNREADABLE, f"{path} {why}.", fix=fix)


def _text(path: str | Path) -> str | None:
    """Read a regular file, and refuse anything else: a pipe would wait for ever, and a device may never end."""
    try:
        status = os.stat(path)
        is_regular = stat.S_ISREG(status.st_mode)
        if is_regular and status.st_size <= LARGEST:
            return Path(path).read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError, ProcessLookupError):
        return None
    except OSError as error:
        raise Unreadable(path, f"cannot be read: {error.strerror}") from error
    if is_regular:
        raise Unreadable(path, f"is too large to be what its name says, at {status.st_size >> 20} MiB")
    # A link to /dev/null is how a unit or a drop-in is masked.
    if os.path.realpath(path) == os.devnull:
        return ""
    kind = _KINDS.get(stat.S_IFMT(status.st_mode), "a device")
    raise Unreadable(path, f"is {kind}, where a file belongs")


def read(path: str | Path) -> str | None:
    """Return a file's text, or None when there is no such file. Writing the text back gives the same bytes.

    A path that cannot be read raises `Unreadable`. While a snapshot is taken it gives None and a note instead, and the
    driver then stops whatever needs the file.
    """
    try:
        return None if gaps.blind() else _text(path)
    except Unreadable as problem:
        if gaps.note({**problem.details, "harmless": False}):
            return None
        raise


def peek(path: str | Path) -> str | None:
    """Read a file on which no change depends. One that cannot be read gives None, and only a warning."""
    try:
        return None if gaps.blind() else _text(path)
    except Unreadable as problem:
        gaps.note({**problem.details, "harmless": True})
        return None


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _replace(path: Path, text: str | None, mode: int) -> None:
    """Replace or remove a file atomically. One that exists keeps its owner, and its mode unless `mode` is private."""
    if text is None:
        with contextlib.suppress(FileNotFoundError):
            path.unlink()
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".provision-") as scratch:
        draft = Path(scratch, "draft")
        try:
            with draft.open("wb") as stream:
                stream.write(text.encode(errors="surrogateescape"))
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        if path.exists():
            earlier = path.stat()
            os.chown(draft, earlier.st_uid, earlier.st_gid)
            if mode != PRIVATE:
                mode = earlier.st_mode
        draft.chmod(mode)
        draft.replace(path)
    # The new name must be on disk before whatever relies on it, such as the change that a record announces.
    _sync_folder(path.parent)


def _back_up(path: str) -> None:
    """Keep a copy of a file, and delete its oldest copies but the first."""
    folder = STATE / "backups" / path.lstrip("/")
    STATE.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    _replace(folder / str(time.time_ns()), read(path), PRIVATE)
    # The first copy is the file as it was before we came, and stays.
    for old in sorted(folder.glob("[0-9]*"))[1:-BACKUPS_KEPT]:
        old.unlink()


def write(path: str, text: str | None, observed: str | None, mode: int = 0o644) -> None:
    """Back up a file and replace it atomically, if its text is still the `observed` one. None removes the file."""
    if read(path) != observed:
        raise changed_meanwhile(path)
    # Links are followed, so /dev/null itself would be replaced.
    if text is not None and os.path.realpath(path) == os.devnull:
        raise Unreadable(path, f"is a link to {os.devnull}, where a file belongs")
    if observed is not None:
        _back_up(path)
    _replace(Path(path), text, mode)


def changed_meanwhile(path: str) -> Problem:
    """Return the problem of a file that someone edited after we had looked at it."""
    return Problem("file-changed-meanwhile", f"{path} changed during this run.", fix="Run the same command again.")


def _put_back(path: str, written: str | None, observed: str | None, mode: int) -> None:
    """Undo a write. What someone else has written since is kept as a backup."""
    if read(path) not in (written, None):
        _back_up(path)
    _replace(Path(path), observed, mode)


@contextlib.contextmanager
def replacing(texts: Mapping[str, tuple[str | None, str | None]]) -> Iterator[None]:
    """Write each path's (observed, new) text, and put the observed ones back if the block fails."""
    with contextlib.ExitStack() as undo:
        for path, (observed, text) in texts.items():
            if text != observed:
                mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o644
                write(path, text, observed)
                undo.callback(_put_back, path, text, observed, mode)
        yield
        undo.pop_all()


def own_file(
    path: str, observed: str | None, text: str | None, purpose: str, fault: str = "", unused: bool = False
) -> list[Change]:
    """Return the change, if any, that brings a file that is wholly ours to `text`.

    Removing the file waits for consent, unless the caller knows it to be `unused`.
    """
    if observed == text:
        return []
    summary = f"Remove the file that held {purpose}" if text is None else f"Write {purpose}"
    consent = [REMOVE_SETTINGS] if text is None and not unused else []
    step = WriteStep("write", path, text, observed)
    return [Change(path, summary, text_diff(observed, text), consent, fault, step)]


def written_by(steps: Iterable[Sequence[Any]]) -> dict[str, tuple[str | None, str | None]]:
    """Pick out the steps that have the form of a `WriteStep`, and return their texts as `replacing` takes them."""
    writes = [WriteStep(*step) for step in steps if step[0] == "write"]
    return {write.path: (write.observed, write.text) for write in writes}


def load_record(name: str) -> Data:
    """Return a record that `save_record` wrote, or an empty one. The caller knows its shape."""
    path = STATE / f"{name}.json"
    try:
        record: Data = json.loads(read(path) or "{}")
        if not isinstance(record, dict) or not isinstance(record.get("format", FORMAT), int):
            raise ValueError("it is not an object with a format number")
    except ValueError as error:
        fix = "Delete it. The settings it lists will then count as yours."
        raise Problem("record-unreadable", f"{path} is damaged.", str(error), fix) from error
    if record.pop("format", FORMAT) > FORMAT:
        raise Problem("record-unreadable", f"A newer provision wrote {path}.", fix="Upgrade provision.")
    return record


def save_record(name: str, record: Mapping[str, object]) -> None:
    """Write a record: a JSON file in which a concern remembers what it has done on this node."""
    STATE.mkdir(mode=0o700, exist_ok=True)
    _replace(STATE / f"{name}.json", json.dumps({"format": FORMAT, **record}, indent=2) + "\n", PRIVATE)
