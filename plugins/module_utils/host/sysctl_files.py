"""Other people's sysctl files: finds the lines that would undo our settings, and comments them out.

systemd-sysctl, `sysctl --system` and tuned read the sysctl.d folders in the order of the files' names. The last two
then read /etc/sysctl.conf, and ufw loads a file of its own at each start.
"""

from __future__ import annotations

import os
import re
from typing import Callable, Iterator

from ..core import files
from ..core.change import Change, Data, text_diff
from ..linux import systemd, unit_files

#: Of files with one name, only that in the first folder is read.
FOLDERS = ("/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d")
LAST = "/etc/sysctl.conf"
UFW_DEFAULTS = "/etc/default/ufw"
MARK = "#provision# "
FORWARDING = "net.ipv4.ip_forward"
_ALIASES = {f"net.ipv4.conf.{links}.forwarding": FORWARDING for links in ("all", "default", "*")}
_RELEVANT = re.compile(r"forward|bridge-nf-call|inotify")
#: Says whether a key's value undoes a setting of ours.
Contrary = Callable[[str, str], bool]


def path_of(key: str) -> str:
    """Where the kernel shows a key's value."""
    return "/proc/sys/" + key.replace(".", "/")


def in_force(key: str) -> str:
    """A key's value now. Empty where the kernel has no such key."""
    return (files.read(path_of(key)) or "").strip()


def assignment(line: str) -> tuple[str, str]:
    """A line's key, spelt with dots, and its value. Both are empty for a comment."""
    found = re.match(r"\s*-?\s*([\w./*-]+)\s*=\s*(\S+)", line)
    key = found.group(1).strip("/").replace("/", ".") if found else ""
    return _ALIASES.get(key, key), found.group(2) if found else ""


def observe(root: str = "") -> list[Data]:
    """The files that mention a key of ours. `name` is what a file is sorted by, and is empty for those read last."""
    first = [(os.path.basename(path), path) for path in unit_files.drop_ins(root + one for one in reversed(FOLDERS))]
    ufw = systemd.parse_environment(files.peek(root + UFW_DEFAULTS) or "").get("IPT_SYSCTL")
    last = [("", root + path) for path in (LAST, ufw) if path]
    # /etc/sysctl.conf is often linked into the first folder too. Its later place is the one that counts.
    names = {os.path.realpath(path): name for name, path in [*first, *last]}
    texts = {path: files.peek(path) or "" for path in names}
    return [
        {"path": path, "name": names[path], "text": text, "editable": path.startswith(f"{root}/etc/")}
        for path, text in texts.items()
        if _RELEVANT.search(text) and not text.startswith(files.HEADER)
    ]


def values(found: list[Data], key: str) -> list[str]:
    """Every value that these files give a key."""
    return [value for file in found for name, value in map(assignment, file["text"].split("\n")) if name == key]


def overriding(file: Data, rules: dict[str, Contrary]) -> Iterator[int]:
    """The numbers of a file's lines that undo a setting. `rules` has a test for each file of ours."""
    earlier = [rule for ours, rule in rules.items() if not file["name"] or file["name"] > os.path.basename(ours)]
    for number, line in enumerate(file["text"].split("\n"), 1):
        if any(is_contrary(*assignment(line)) for is_contrary in earlier):
            yield number


def diff(found: list[Data], rules: dict[str, Contrary], fault: str) -> list[Change]:
    """A package's file, or one in /run, would come back as it was. A check names those."""
    changes = []
    for file in found:
        numbers, path, before = list(overriding(file, rules)), file["path"], file["text"]
        if numbers and file["editable"]:
            lines = enumerate(before.split("\n"), 1)
            after = "\n".join(MARK + line if number in numbers else line for number, line in lines)
            summary = f"Comment out line {', '.join(map(str, numbers))} of {path}, which a reload would apply over ours"
            step = ("write", path, after, before)
            changes.append(Change(path, summary, text_diff(before, after, 0), fault=fault, step=step))
    return changes


def undo(found: list[Data]) -> list[Change]:
    changes = []
    for file in found:
        path, before = file["path"], file["text"]
        after = re.sub(f"(?m)^{MARK}", "", before)
        if after != before:
            step = ("write", path, after, before)
            changes.append(Change(path, "Put its lines back", text_diff(before, after, 0), step=step))
    return changes
