"""Packs the node code for the program that takes looks."""

import functools
import marshal
import zlib
from importlib.machinery import SourceFileLoader
from pathlib import Path

from provision.cluster.plugins import module_utils
from provision.cluster.plugins.module_utils.inspection.look_server import PACKAGE

_SOURCES = Path(module_utils.__file__).parent
#: The files whose text is itself installed on nodes, and compared with what is there.
_READ_AS_TEXT = "*_program.py"
#: The version of marshal's format that every Python from 3.4 on reads.
_FORMAT = 4


def _module(path: Path, as_bytecode: bool) -> tuple[str, bytes]:
    if not as_bytecode or path.match(_READ_AS_TEXT):
        return path.read_text(encoding="utf-8"), b""
    return "", marshal.dumps(SourceFileLoader(path.stem, str(path)).get_code(path.stem))


@functools.cache
def packed(as_bytecode: bool) -> bytes:
    """Return all node code, after a line that gives its length.

    Compiling takes longer than a look does, so a node with our own version of Python gets bytecode.
    """
    modules = {}
    for path in _SOURCES.rglob("*.py"):
        name = ".".join([PACKAGE, *path.relative_to(_SOURCES).with_suffix("").parts]).removesuffix(".__init__")
        modules[name] = _module(path, as_bytecode)
    content = zlib.compress(marshal.dumps(modules, _FORMAT), 1)
    return f"{len(content)}\n".encode() + content
