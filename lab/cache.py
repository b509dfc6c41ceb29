"""Build products, kept outside the checkout and keyed by their inputs."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

LAB = Path(__file__).resolve().parent
CHECKOUT = LAB.parent
# Nodes run without root, so the cache cannot sit under root's home.
CACHE = Path(os.environ.get("PROVISION_LAB_CACHE", "/var/cache/provision-lab"))


class LabError(Exception):
    """A failure that the lab can explain without a traceback."""


def say(message: str) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)


def sh(*command: str | Path, cwd: Path | None = None, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """Run a command and return its output, or fail with the end of what it printed."""
    argv = [str(word) for word in command]
    done = subprocess.run(
        argv, cwd=cwd, input=stdin, env=os.environ | (env or {}), capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise LabError(f"{' '.join(argv)} exited {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout


def digest(inputs: Iterable[str | Path]) -> str:
    """Hash strings as they are, and paths by the content of every file under them."""
    total = hashlib.sha256()
    for item in inputs:
        if isinstance(item, str):
            total.update(item.encode())
            continue
        for file in sorted(item.rglob("*")) if item.is_dir() else [item]:
            if file.is_file() and "__pycache__" not in file.parts:
                total.update(file.name.encode() + file.read_bytes())
    return total.hexdigest()[:12]


def cached(name: str, inputs: Iterable[str | Path], build: Callable[[Path], None]) -> Path:
    """Return the folder that `build` fills, building it only when the inputs are new."""
    folder = CACHE / "built" / name / digest(inputs)
    complete = folder / ".complete"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            say(f"building {name}")
            started = time.monotonic()
            for outdated in filter(Path.is_dir, folder.parent.iterdir()):
                shutil.rmtree(outdated)
            folder.mkdir()
            build(folder)
            complete.touch()
            say(f"built {name} in {time.monotonic() - started:.0f} s")
    return folder
