"""Turns Python's access to files and programs towards a simulated node, while node code runs.

`guard.py` stops whatever gets past these.
"""

import builtins
import contextlib
import errno
import glob
import io
import os
import shutil
import subprocess
import tarfile
import tempfile
import types
from pathlib import Path

from tests.command.standins import guard, programs


class _Written(io.BytesIO):
    """An open file, whose content reaches the disk at each flush."""

    def __init__(self, disk, path):
        super().__init__()
        self._disk, self.name = disk, os.fspath(path)
        self.flush()

    def write(self, data):
        count = super().write(data)
        self.flush()
        return count

    def flush(self):
        self._disk.write(self.name, self.getvalue())

    def close(self):
        """The content is on the disk already, and the file may have been removed since."""


def _open(disk, path, mode="r", buffering=-1, encoding=None, errors=None, newline=None):
    stream = _Written(disk, path) if "w" in mode else io.BytesIO(disk.entry(path).content)
    return stream if "b" in mode else io.TextIOWrapper(stream, "utf-8", errors, write_through=True)


class _Scratch:
    """`tempfile.TemporaryDirectory`. It is on the disk only inside its `with`."""

    def __init__(self, disk, dir="/tmp", prefix="tmp"):
        self._disk, self.name = disk, f"{dir}/{prefix}{len(disk.entries)}"

    def __enter__(self):
        self._disk.make_folder(self.name)
        return self.name

    def __exit__(self, *_):
        self._disk.remove(self.name)


@contextlib.contextmanager
def _scratch_file(disk, mode="wb", **where):
    with _Scratch(disk, where.get("dir", "/tmp")) as folder:
        yield _open(disk, f"{folder}/file", mode)


def _make_folder(disk, path, mode=0o755):
    if path in disk:
        raise FileExistsError(errno.EEXIST, "File exists", path)
    disk.make_folder(path, mode & 0o755)


def _read_link(node, path):
    """The only links are those to the programs that run."""
    for service in node.services.values():
        if path == f"/proc/{service.pid}/exe" and service.pid:
            return service.program + " (deleted)" * (node.disk.entry(service.program).changed > service.started)
    raise OSError(errno.EINVAL if path in node.disk else errno.ENOENT, "No link", path)


def _or_pythons_own(real, stand_in):
    """Tracebacks and late imports read Python's own files."""
    return lambda path, *more, **named: (real if guard.is_python(path) else stand_in)(path, *more, **named)


def _replacements(node):
    disk, root = node.disk, node.parts["disks"]["/"]
    stat = _or_pythons_own(os.stat, lambda path, **_: disk.stat(path))
    opener = _or_pythons_own(io.open, lambda *arguments, **named: _open(disk, *arguments, **named))
    return {
        os: {
            "stat": stat,
            "lstat": stat,
            "access": lambda path, mode: path in disk and (mode != os.X_OK or bool(disk.entry(path).mode & 0o100)),
            "listdir": disk.names,
            "walk": disk.walk,
            "readlink": lambda path: _read_link(node, path),
            "mkdir": lambda *arguments: _make_folder(disk, *arguments),
            "rmdir": disk.remove_folder,
            "unlink": disk.unlink,
            "remove": disk.unlink,
            "replace": disk.move,
            # The disk has no links, so a copy stands for one.
            "symlink": disk.copy,
            "chmod": lambda path, mode, **_: disk.change(path, mode=mode),
            "umask": lambda mask: 0o022,
        },
        glob: {"glob": lambda pattern, recursive=False: disk.glob(pattern)},
        Path: {"glob": lambda folder, pattern: map(Path, disk.glob(folder / pattern))},
        io: {"open": opener},
        builtins: {"open": opener},
        tarfile: {"bltn_open": opener},
        shutil: {
            "copytree": lambda source, target, **_: disk.copy(source, target),
            "copy": lambda source, folder: disk.copy(source, f"{folder}/{os.path.basename(source)}"),
            "move": disk.move,
            "disk_usage": lambda path: types.SimpleNamespace(total=root["size"], free=root["free"]),
            "rmtree": lambda path, **_: disk.remove(path),
        },
        tempfile: {
            "TemporaryDirectory": lambda **where: _Scratch(disk, **where),
            "NamedTemporaryFile": lambda *mode, **where: _scratch_file(disk, *mode, **where),
        },
        subprocess: {"run": lambda command, **options: programs.run(node, command, options.get("input", ""))},
    }


@contextlib.contextmanager
def on(node):
    """Inside this block, code runs on `node`."""
    replaced = [(module, name, one) for module, own in _replacements(node).items() for name, one in own.items()]
    originals = [(module, name, getattr(module, name)) for module, name, _ in replaced]
    try:
        for replacement in replaced:
            setattr(*replacement)
        with guard.on(node):
            yield
    finally:
        for original in originals:
            setattr(*original)
