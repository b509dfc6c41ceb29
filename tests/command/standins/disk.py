"""A stand-in for a node's files: a tree in memory, with no links and no mounts."""

import errno
import fnmatch
import functools
import os
import stat
import time
from posixpath import dirname, join, normpath, split
from typing import NamedTuple

MONTH = 30 * 86400


class Entry(NamedTuple):
    #: None for a folder.
    content: bytes | None
    mode: int
    changed: float
    owner: int = 0


def _error(number, path):
    return OSError(number, os.strerror(number), path)


@functools.cache
def _fixed_folder(pattern):
    """The folder that a pattern names before its first wildcard."""
    return dirname(pattern.split("*")[0].split("[")[0].split("?")[0])


class Disk:
    def __init__(self):
        self.clock = time.time() - MONTH
        self.entries = {"/": Entry(None, 0o755, self.clock)}
        #: By folder, the names in it.
        self._names = {}

    def _put(self, path, entry):
        folder, name = split(path)
        self._names.setdefault(folder, set()).add(name)
        self.entries[path] = entry

    def tick(self):
        """The time of the next event. Events are far enough apart for their order to show."""
        self.clock += 10
        return self.clock

    def __contains__(self, path):
        return normpath(path) in self.entries

    def entry(self, path):
        if found := self.entries.get(normpath(path)):
            return found
        raise _error(errno.ENOENT, path)

    def read(self, path):
        """A file's text, or None."""
        found = self.entries.get(normpath(path))
        return None if found is None or found.content is None else found.content.decode(errors="surrogateescape")

    def write(self, path, content, mode=0o644):
        path = normpath(path)
        self.make_folder(dirname(path))
        content = content.encode(errors="surrogateescape") if isinstance(content, str) else content
        self._put(path, Entry(content, mode, self.tick()))

    def make_folder(self, path, mode=0o755):
        path = normpath(path)
        if path not in self.entries:
            self.make_folder(dirname(path))
            self._put(path, Entry(None, mode, self.clock))

    def change(self, path, **fields):
        self.entries[normpath(path)] = self.entry(path)._replace(**fields)

    def tree(self, path):
        """A path, and all that is under it."""
        path = normpath(path)
        below = [found for name in sorted(self._names.get(path, ())) for found in self.tree(join(path, name))]
        return [path, *below] if path in self.entries else []

    def remove(self, path):
        for found in self.tree(path):
            folder, name = split(found)
            self._names[folder].remove(name)
            del self.entries[found]

    def copy(self, source, target):
        self.entry(source)
        source, target = normpath(source), normpath(target)
        self.make_folder(dirname(target))
        for name in self.tree(source):
            self._put(target + name[len(source) :], self.entries[name])

    def move(self, source, target):
        self.copy(source, target)
        self.remove(source)

    def unlink(self, path):
        if self.entry(path).content is None:
            raise _error(errno.EISDIR, path)
        self.remove(path)

    def remove_folder(self, path):
        if self.names(path):
            raise _error(errno.ENOTEMPTY, path)
        self.remove(path)

    def names(self, folder):
        if self.entry(folder).content is not None:
            raise _error(errno.ENOTDIR, folder)
        return sorted(self._names.get(normpath(folder), ()))

    def stat(self, path):
        found = self.entry(path)
        kind = stat.S_IFDIR if found.content is None else stat.S_IFREG
        numbers = (kind | found.mode, 0, 0, 1, found.owner, found.owner, len(found.content or b""))
        return os.stat_result((*numbers, *[found.changed] * 3), {"st_rdev": 0})

    def _is_folder(self, path):
        return path in self and self.entry(path).content is None

    def walk(self, top):
        for folder in filter(self._is_folder, self.tree(top)):
            folders = [name for name in self.names(folder) if self._is_folder(f"{folder}/{name}")]
            yield folder, folders, [name for name in self.names(folder) if name not in folders]

    def glob(self, pattern):
        """As `glob.glob` with `recursive`, for an absolute pattern."""
        pattern = os.fspath(pattern)
        folder = _fixed_folder(pattern)
        if not pattern.startswith("/") or folder not in self:
            return []
        found = [folder.rstrip("/")]
        for part in filter(None, pattern[len(folder) :].split("/")):
            folders = [path for path in found if self._is_folder(path or "/")]
            if part == "**":
                found = [path for folder in folders for path in self.tree(folder)]
            else:
                found = [f"{one}/{name}" for one in folders for name in fnmatch.filter(self.names(one or "/"), part)]
        return [f"{path}/" for path in found if self._is_folder(path)] if pattern.endswith("/") else found
