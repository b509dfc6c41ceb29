"""Chooses the files of this machine that go into a backup: env.conf, host_vars, and whatever those name."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from provision.cluster.plugins.module_utils.lifecycle.backup_file import CONTENTS, CONTROL_PLANE
from provision.config import Config

#: For all the files together.
MAX_BYTES, MAX_FILES = 1 << 30, 10_000
#: Holds, by their whole paths, the files that are not below env.conf's folder.
ELSEWHERE = "elsewhere"


@dataclass
class Selection:
    #: By their names in the backup.
    members: dict[str, Path] = field(default_factory=dict)
    #: Each as "path (why)".
    left_out: list[str] = field(default_factory=list)


def _walk(path: Path, seen: set[str], left_out: list[str]) -> Iterator[Path]:
    """The files at or below a path, less hidden ones such as `.git`. Links are followed, to each folder once."""
    waiting = [path]
    while waiting:
        path = waiting.pop()
        if not os.path.isdir(path):
            yield path
        elif (place := os.path.realpath(path)) not in seen:
            seen.add(place)
            try:
                waiting += sorted((one for one in path.iterdir() if not one.name.startswith(".")), reverse=True)
            except OSError as error:
                left_out.append(f"{path} ({error.strerror})")


def _name(path: Path, config: Config) -> str:
    """Files keep their place relative to env.conf, so that an unzipped backup works as the folder did."""
    path, folder = Path(os.path.abspath(path)), config.path.parent
    name = str(path.relative_to(folder)) if path.is_relative_to(folder) else ""
    if path == config.path:
        return "env.conf"
    if name.partition("/")[0] in ("", "env.conf", CONTENTS, CONTROL_PLANE, ELSEWHERE):
        name = f"{ELSEWHERE}{path}"
    # A zip's names are UTF-8, and a file's may be in any encoding.
    return os.fsencode(name).decode(errors="backslashreplace")


def _candidates(config: Config, left_out: list[str]) -> dict[str, Path]:
    found, host_vars = {"env.conf": config.path}, config.path.parent / "host_vars"
    roots = dict.fromkeys([*([host_vars] if host_vars.is_dir() else []), *(path for _, path in config.named_paths)])
    for root in roots:
        files = list(itertools.islice(_walk(root, set(), left_out), MAX_FILES + 1))
        found |= {_name(path, config): path for path in files[:MAX_FILES]}
        if len(files) > MAX_FILES:
            left_out.append(f"the rest of {root} (more than {MAX_FILES:,} files)")
        if root == config.kubeadm_patches:
            found = {f"kubeadm-patches/{path.name}": path for path in files if path.parent == root} | found
    return found


def select(config: Config, backup: Path) -> Selection:
    """The smallest files go first, so that a large bundle cannot crowd out a setting."""
    chosen, sizes = Selection(), {}
    candidates = _candidates(config, chosen.left_out)
    for name, path in candidates.items():
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            chosen.left_out.append(f"{path} (no file that can be read)")
        elif path.resolve() != backup.resolve():
            sizes[name] = path.stat().st_size
    total = 0
    for name in sorted(sizes, key=lambda name: (name != "env.conf", sizes[name])):
        total += sizes[name]
        if total > MAX_BYTES or len(chosen.members) == MAX_FILES:
            chosen.left_out.append(f"{candidates[name]} (past {MAX_BYTES >> 30} GiB or {MAX_FILES:,} files in all)")
        else:
            chosen.members[name] = candidates[name]
    return chosen
