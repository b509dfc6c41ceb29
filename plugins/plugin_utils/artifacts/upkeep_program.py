"""Packs the node code that a master's timers need into one program, a zip that Python runs as it is."""

import ast
import functools
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

_SOURCES = Path(__file__).parents[2] / "module_utils"
_ENTRY, _PACKAGE = "lifecycle.upkeep_jobs", "provision_upkeep"
_MAIN = f"import sys\n\nfrom {_PACKAGE}.{_ENTRY} import main\n\nsys.exit(main(sys.argv[1:]))\n"
#: Parsing the whole of each file would cost every run a tenth of a second.
_RELATIVE_IMPORT = re.compile(r"^ *(from \.[\w.]* import (?:\([^)]*\)|.*))", re.MULTILINE)


def _imported(path: Path) -> Iterator[Path]:
    """Yield the files of node code that one such file imports."""
    for node in ast.parse("\n".join(_RELATIVE_IMPORT.findall(path.read_text(encoding="utf-8")))).body:
        if isinstance(node, ast.ImportFrom):
            origin = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            modules = [origin / alias.name for alias in node.names] if origin.is_dir() else [origin]
            yield from (module.with_suffix(".py") for module in modules)


def _sources() -> dict[str, str]:
    """Return the text of each file that the program needs, by its path below `module_utils`."""
    needed: set[Path] = set()
    waiting = [_SOURCES / f"{_ENTRY.replace('.', '/')}.py"]
    while waiting:
        if (path := waiting.pop()) not in needed:
            needed.add(path)
            waiting += [*_imported(path), path.with_name("__init__.py")]
    return {str(path.relative_to(_SOURCES)): path.read_text(encoding="utf-8") for path in needed}


@functools.cache
def text() -> str:
    """Return the zip as `files.read` would give it. With no dates or compression, every controller packs the same."""
    members = {f"{_PACKAGE}/{name}": source for name, source in sorted(_sources().items())}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, source in {"__main__.py": _MAIN, f"{_PACKAGE}/__init__.py": "", **members}.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return stream.getvalue().decode(errors="surrogateescape")
