"""Finds the lines in other people's sysctl files that would undo our settings, and comments them out.

systemd-sysctl, `sysctl --system` and tuned read the sysctl.d folders in the order of the files' names. The last two
then read /etc/sysctl.conf, and ufw loads a file of its own at each start.
"""

from __future__ import annotations

import functools
import os
import re
from typing import Callable, Iterator, List

from ..core import files
from ..core.change import Change, text_diff
from ..core.typed import TypedDict
from ..linux import systemd, unit_files

#: Of files with one name, only that in the first folder is read.
FOLDERS = ("/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d")
LAST = "/etc/sysctl.conf"
UFW_DEFAULTS = "/etc/default/ufw"
MARK = "#provision# "
FORWARDING = "net.ipv4.ip_forward"
_ALIASES = {f"net.ipv4.conf.{links}.forwarding": FORWARDING for links in ("all", "default", "*")}
_RELEVANT = re.compile(r"forward|bridge-nf-call|inotify|gc_thresh")
#: Says whether a key's value undoes a setting of ours.
Contrary = Callable[[str, str], bool]


class File(TypedDict):
    """Someone else's file that mentions a key of ours."""

    path: str
    #: What it is sorted by. Empty for those that are read last.
    name: str
    text: str
    #: It is under /etc. A package's file, or one in /run, would come back as it was.
    editable: bool


State = List[File]


def path_of(key: str) -> str:
    """Return the path at which the kernel shows a key's value."""
    return "/proc/sys/" + key.replace(".", "/")


def in_force(key: str) -> str:
    """Return a key's value now, or "" where the kernel has no such key."""
    return (files.read(path_of(key)) or "").strip()


@functools.lru_cache(maxsize=1024)
def assignment(line: str) -> tuple[str, str]:
    """Return a line's key, spelt with dots, and its value. Both are empty for a comment."""
    match = re.match(r"\s*-?\s*([\w./*-]+)\s*=\s*(\S+)", line)
    if not match:
        return "", ""
    key = match.group(1).strip("/").replace("/", ".")
    return _ALIASES.get(key, key), match.group(2)


def observe(root: str = "") -> State:
    drop_ins = unit_files.drop_ins(root + folder for folder in reversed(FOLDERS))
    names = {os.path.realpath(path): os.path.basename(path) for path in drop_ins}
    ufws_file = systemd.parse_environment(files.peek(root + UFW_DEFAULTS) or "").get("IPT_SYSCTL")
    # /etc/sysctl.conf is often linked into the first folder too. Its later place is the one that counts.
    names.update({os.path.realpath(root + path): "" for path in (LAST, ufws_file) if path})
    texts = {path: files.peek(path) or "" for path in names}
    return [
        {"path": path, "name": names[path], "text": text, "editable": path.startswith(f"{root}/etc/")}
        for path, text in texts.items()
        if _RELEVANT.search(text) and not text.startswith(files.HEADER)
    ]


def values(other_files: list[File], key: str) -> list[str]:
    """List every value that these files give a key."""
    assignments = [assignment(line) for file in other_files for line in file["text"].split("\n")]
    return [value for name, value in assignments if name == key]


def _is_read_after(file: File, our_path: str) -> bool:
    return not file["name"] or file["name"] > os.path.basename(our_path)


def overriding(file: File, rules: dict[str, Contrary]) -> Iterator[int]:
    """Yield the numbers of a file's lines that undo a setting. `rules` has a test for each file of ours."""
    tests = [is_contrary for our_path, is_contrary in rules.items() if _is_read_after(file, our_path)]
    for number, line in enumerate(file["text"].split("\n"), 1):
        if any(is_contrary(*assignment(line)) for is_contrary in tests):
            yield number


def diff(other_files: list[File], rules: dict[str, Contrary], fault: str) -> list[Change]:
    """Comment out the lines that undo a setting. A check names those in files that are not editable."""
    changes = []
    for file in other_files:
        numbers = list(overriding(file, rules))
        if not (numbers and file["editable"]):
            continue
        path, before = file["path"], file["text"]
        lines = enumerate(before.split("\n"), 1)
        after = "\n".join(MARK + line if number in numbers else line for number, line in lines)
        summary = f"Comment out line {', '.join(map(str, numbers))} of {path}, which a reload would apply over ours"
        step = ("write", path, after, before)
        changes.append(Change(path, summary, text_diff(before, after, 0), fault=fault, step=step))
    return changes


def undo(other_files: list[File]) -> list[Change]:
    """Put back the lines that we commented out."""
    changes = []
    for file in other_files:
        path, before = file["path"], file["text"]
        after = re.sub(f"(?m)^{MARK}", "", before)
        if after != before:
            step = ("write", path, after, before)
            changes.append(Change(path, "Put its lines back", text_diff(before, after, 0), step=step))
    return changes
