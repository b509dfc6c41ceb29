"""Packs the node code that a master's timers need into one program, a zip that Python runs as it is."""

import ast
import functools
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

_SOURCES = Path(__file__).parents[1] / "module_utils"
_ENTRY, _PACKAGE = "upkeep_jobs", "provision_upkeep"
_MAIN = f"import sys\n\nfrom {_PACKAGE}.{_ENTRY} import main\n\nsys.exit(main(sys.argv[1:]))\n"


def _imported(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            yield from [node.module] if node.module else (alias.name for alias in node.names)


def _sources() -> dict[str, str]:
    found, waiting = {}, [_ENTRY]
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = (_SOURCES / f"{name}.py").read_text(encoding="utf-8")
            waiting += _imported(found[name])
    return found


@functools.cache
def text() -> str:
    """The zip, as `files.read` would give it. With no date and no compression, every controller packs the same."""
    members = {f"{_PACKAGE}/{name}.py": source for name, source in sorted(_sources().items())}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, source in {"__main__.py": _MAIN, f"{_PACKAGE}/__init__.py": "", **members}.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return stream.getvalue().decode(errors="surrogateescape")
