"""Opens and lists a user's files within limits, so that a wrong path ends in a quick refusal."""

import itertools
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

MEGABYTE = 1 << 20
# These four hold for all the files of one key together.
MAX_ENTRIES = 20_000
MAX_TOTAL_SIZE = 32 * MEGABYTE
MAX_TOTAL_VALUES = 500_000
#: The values that YAML's aliases stand for.
MAX_REPEATED = 100_000

MAX_FOLDER_DEPTH = 32
WRONG_FILE = "Check that this is the file you meant."


class BadFile(Exception):
    """Why a file is refused, worded to follow "it". It never quotes a value, which may be a secret."""

    def __init__(self, path: object, problem: str, fix: str, line: int = 0) -> None:
        super().__init__(f"line {line}: it {problem}" if line else f"it {problem}")
        self.path, self.problem, self.fix, self.line = path, problem, fix, line


@dataclass
class Budget:
    """What the files of one key may still take."""

    entries: int = MAX_ENTRIES
    size: int = MAX_TOTAL_SIZE
    values: int = MAX_TOTAL_VALUES
    repeated: int = MAX_REPEATED

    def is_spent(self) -> bool:
        return min(self.entries, self.size, self.values, self.repeated) < 0


def _unreadable(path: Path, error: OSError) -> BadFile:
    if isinstance(error, FileNotFoundError) and path.is_symlink():
        return BadFile(path, f"is a link to {path.readlink()}, which is not there", "Correct the link, or remove it.")
    return BadFile(path, f"cannot be read ({error.strerror})", "Check the path, and that this user may read it.")


def _status(path: Path) -> os.stat_result:
    try:
        return path.stat()
    except OSError as error:
        raise _unreadable(path, error) from error


def open_regular(path: Path) -> BinaryIO:
    """Open a regular file. A pipe could keep the run waiting for ever, and a device may have no end."""
    mode = _status(path).st_mode
    if not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a pipe, socket or device"
        raise BadFile(path, f"is {kind}, not a regular file", WRONG_FILE)
    try:
        return path.open("rb")
    except OSError as error:
        raise _unreadable(path, error) from error


def first_bytes(path: Path, count: int) -> bytes:
    """Read at most `count` bytes of a regular file."""
    with open_regular(path) as stream:
        try:
            return stream.read(count)
        except OSError as error:
            raise _unreadable(path, error) from error


def entries(folder: Path, budget: Budget) -> list[Path]:
    """List a folder in the order of the names, less the hidden ones."""
    try:
        with os.scandir(folder) as listing:
            names = [entry.name for entry in itertools.islice(listing, budget.entries + 1)]
    except OSError as error:
        raise _unreadable(folder, error) from error
    budget.entries -= len(names)
    if budget.entries < 0:
        problem = f"takes the count of files and folders past {MAX_ENTRIES:,}"
        raise BadFile(folder, problem, "Name a folder that holds only the files that you mean.")
    return [folder / name for name in sorted(names) if not name.startswith(".")]


def files_under(paths: list[Path], suffixes: tuple[str, ...], budget: Budget) -> list[Path]:
    """List the files among `paths`, and those with a suffix in their folders. Links are followed, to each place once.

    An entry that cannot be examined is an error whatever its name, since it may stand for a folder of files.
    """
    seen: set[tuple[int, int]] = set()

    def walk(path: Path, above: tuple[tuple[int, int], ...]) -> Iterator[Path]:
        """Yield the files at or below a path. `above` has the device and inode of each folder that led here."""
        status = _status(path)
        place, is_folder = (status.st_dev, status.st_ino), stat.S_ISDIR(status.st_mode)
        if place in above[:-1]:
            problem = f"closes a loop of links: it leads back to {path.resolve()}"
            raise BadFile(path, problem, "Remove a link of that loop.")
        is_wanted = not above or is_folder or path.suffix.lower() in suffixes
        if place in seen or not is_wanted:
            return
        seen.add(place)
        if not is_folder:
            yield path
        elif len(above) > MAX_FOLDER_DEPTH:
            raise BadFile(path, f"lies more than {MAX_FOLDER_DEPTH} folders deep", "Move its files further up.")
        else:
            for entry in entries(path, budget):
                yield from walk(entry, (*above, place))

    return [file for path in paths for file in walk(path, ())]
