"""Takes the looks that the driver asks for, over one SSH session.

The driver runs this file on a node as a program. It then sends the rest of the node code, which stays in memory, and a
line for each look. It imports nothing of ours, because it is sent alone.
"""

from __future__ import annotations

import importlib
import json
import marshal
import os
import select
import sys
import tempfile
import traceback
import zlib
from importlib.machinery import ModuleSpec
from importlib.util import MAGIC_NUMBER
from types import ModuleType

MARK = "provision-look "
PACKAGE = "provision_looks"
ENTRY = f"{PACKAGE}.inspection.asked_looks"
#: The answer to the code, and to an empty line.
READY = '{"ready": true}'
#: It ends after so long with no request, in case the driver's link is cut.
IDLE_SECONDS = 600


class Code:
    """Lets Python import the modules that the driver has sent: by name, each one's text or bytecode, or both."""

    def __init__(self, modules: dict[str, tuple[str, bytes]]) -> None:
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
        text, bytecode = self._modules[module.__name__]
        code = marshal.loads(bytecode) if bytecode else compile(text, str(module.__file__), "exec", dont_inherit=True)
        exec(code, vars(module))

    def get_source(self, name: str) -> str:
        return self._modules[name][0]


def _say(text: str) -> None:
    sys.stdout.write(f"\n{MARK}{text}\n")
    sys.stdout.flush()


def _take(looks: ModuleType, line: bytes) -> None:
    """Take one look in a process of its own, so that nothing which it finds or leaves hanging reaches the next."""
    child = os.fork()
    if child == 0:
        try:
            # Where this fails, none of Ansible's steps could start.
            tempfile.gettempdir()
            _say(looks.answer(*json.loads(line)))
        except Exception:
            _say(json.dumps({"msg": traceback.format_exc()}))
        sys.exit(0)
    status = os.waitpid(child, 0)[1]
    if status:
        _say(json.dumps({"msg": f"Error: the look's process ended with the wait status {status}."}))


def serve() -> None:
    os.chdir("/")
    os.umask(0o022)
    _say(json.dumps({"python": sys.version_info[:2], "magic": MAGIC_NUMBER.hex()}))
    requests = sys.stdin.buffer
    packed = requests.read(int(requests.readline()))
    sys.meta_path.insert(0, Code(marshal.loads(zlib.decompress(packed))))
    looks = importlib.import_module(ENTRY)
    # A warning must not break into an answer.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    _say(READY)
    while select.select([requests], [], [], IDLE_SECONDS)[0]:
        line = requests.readline()
        if not line:
            return
        if line.strip():
            _take(looks, line)
        else:
            _say(READY)


if __name__ == "__main__":
    serve()
