"""Takes the looks that the driver asks for, over one SSH session.

The driver runs this file on a node as a program. It then sends the rest of the node code, which stays in memory, and a
line for each look. It imports nothing of ours, because it is sent alone.
"""

from __future__ import annotations

import gc
import importlib
import json
import marshal
import os
import select
import sys
import tempfile
import threading
import traceback
import zlib
from importlib.machinery import ModuleSpec
from importlib.util import MAGIC_NUMBER
from types import CodeType, ModuleType

MARK = "provision-look "
PACKAGE = "provision_looks"
ENTRY = f"{PACKAGE}.inspection.asked_looks"
#: The answer to the code, and to an empty line.
READY = '{"ready": true}'
#: It ends after so long with no request, in case the driver's link is cut.
IDLE_SECONDS = 600


class Code:
    """Lets Python import the modules that the driver has sent, each as text or compiled."""

    def __init__(self, modules: dict[str, str | CodeType]) -> None:
        self._modules = modules
        self._packages = {name.rpartition(".")[0] for name in modules}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        spec = ModuleSpec(name, self, origin=f"{name}.py", is_package=name in self._packages)  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Have Python make an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        code = self._modules[module.__name__]
        if isinstance(code, str):
            code = compile(code, str(module.__file__), "exec", dont_inherit=True)
        exec(code, vars(module))

    def get_source(self, name: str) -> str | None:
        code = self._modules[name]
        return code if isinstance(code, str) else None


def _say(text: str) -> None:
    sys.stdout.write(f"\n{MARK}{text}\n")
    sys.stdout.flush()


def _take(looks: ModuleType, line: bytes) -> str:
    try:
        # Where this fails, none of Ansible's steps could start.
        tempfile.gettempdir()
        return str(looks.answer(*json.loads(line)))
    except Exception:
        return json.dumps({"msg": traceback.format_exc()})


def _forget() -> None:
    """Empty every cache, so that nothing which one look has read reaches the next."""
    tempfile.tempdir = None
    for module in [module for name, module in sys.modules.items() if name.startswith(PACKAGE)]:
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


def serve() -> None:
    os.chdir("/")
    os.umask(0o022)
    _say(json.dumps({"python": sys.version_info[:2], "bytecode": MAGIC_NUMBER.hex()}))
    requests = sys.stdin.buffer
    packed = requests.read(int(requests.readline()))
    sys.meta_path.insert(0, Code(marshal.loads(zlib.decompress(packed))))
    # Importing makes many objects and no garbage.
    gc.disable()
    looks = importlib.import_module(ENTRY)
    gc.freeze()
    gc.enable()
    # A warning must not break into an answer.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    _say(READY)
    # An observer that still hangs has a thread. The next look then gets a new program.
    while threading.active_count() == 1 and select.select([requests], [], [], IDLE_SECONDS)[0]:
        line = requests.readline()
        if not line:
            return
        _say(_take(looks, line) if line.strip() else READY)
        _forget()


if __name__ == "__main__":
    serve()
