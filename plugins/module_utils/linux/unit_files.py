"""Reads a service's files as systemd does, and keeps the file and line of all that they say."""

from __future__ import annotations

import functools
import glob
import os
import re
import shlex
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Iterable, Iterator, Mapping, NamedTuple

from ..core import files

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\$)")
_COMMAND_PREFIXES = "-@+!:|"
_QUOTED = r"""[ \t]*(?:'([^']*)'|"((?:[^"\\]|\\[\s\S])*)")"""
#: In an environment file, unlike a unit, a value in quotes may go on over several lines.
_ASSIGNMENT = re.compile(rf"(?m)^[ \t]*(?P<name>[^\s#;=][^\n=]*)=(?P<quoted>(?:{_QUOTED})*)(?P<rest>(?:\\\n|.)*)")


class Value(NamedTuple):
    """Something that a file says, and where it says it."""

    text: str
    #: `file:line`, or words that name another origin.
    source: str

    @property
    def file(self) -> str:
        return self.source.rpartition(":")[0]


UNSET = Value("", "")


def assignments(text: str, path: str = "") -> Iterator[tuple[str, Value]]:
    """Yield each key of a unit file with its value. Below a section's heading, a key is named `Section.Key`."""
    section, pending, first_line = "", "", 0
    for number, line in enumerate([*map(str.strip, text.splitlines()), ""], 1):
        if line.startswith(("#", ";")):
            continue
        first_line = first_line if pending else number
        if line.endswith("\\"):
            pending += f"{line[:-1]} "
            continue
        line, pending = pending + line, ""
        key, equals, value = line.partition("=")
        if line.startswith("["):
            section = f"{line.strip('[]')}."
        elif equals:
            yield section + key.strip(), Value(value.strip(), f"{path}:{first_line}")


@functools.lru_cache(maxsize=256)
def _words(text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError:
        return tuple(text.split())


def words(text: str) -> list[str]:
    """Split a value at spaces, minding quotes if they are balanced."""
    return list(_words(text))


def _unquoted(quoted: re.Match[str]) -> str:
    single, double = quoted.groups()
    return single or re.sub(r'\\\n|\\(["\\$`])', r"\1", double or "")


def _variable(assignment: re.Match[str], path: str) -> Value:
    """Return the value of an environment file's assignment.

    Quotes count only at the start of a value. A backslash at a line's end joins the next with no space.
    """
    rest = re.sub(r"\\\n|\\(.)", r"\1", assignment["rest"]).strip()
    line = assignment.string.count("\n", 0, assignment.start()) + 1
    return Value(re.sub(_QUOTED, _unquoted, assignment["quoted"]) + rest, f"{path}:{line}")


@functools.lru_cache(maxsize=64)
def environment_file(text: str, path: str = "") -> Mapping[str, Value]:
    """Parse an EnvironmentFile. A name keeps any word before it, such as `export`, and systemd then ignores it."""
    return MappingProxyType({match["name"].strip(): _variable(match, path) for match in _ASSIGNMENT.finditer(text)})


def variables(lines: Iterable[Value]) -> dict[str, Value]:
    """Return the variables that lines such as `Environment=` set."""
    assigned = {}
    for line in lines:
        for pair in words(line.text):
            name, equals, text = pair.replace("%%", "%").partition("=")
            if equals:
                assigned[name] = Value(text, line.source)
    return assigned


def drop_ins(folders: Iterable[str], planned: Iterable[str] = ()) -> list[str]:
    """List drop-ins in the order that they apply. Of two with one name, that in the later folder hides the other."""
    to_come: dict[str, list[str]] = {}
    for path in planned:
        to_come.setdefault(os.path.dirname(path), []).append(path)
    paths = [path for folder in folders for path in (*glob.glob(f"{folder}/*.conf"), *to_come.get(folder, ()))]
    by_name = {os.path.basename(path): path for path in paths}
    return [by_name[name] for name in sorted(by_name)]


@dataclass
class Settings:
    """What a file and its drop-ins say together."""

    lines: dict[str, list[Value]] = field(default_factory=dict)
    #: Texts that stand in place of the files on disk, by path.
    planned: Mapping[str, str] = field(default_factory=dict)

    def text_of(self, path: str) -> str:
        # A link to /dev/null masks a drop-in.
        on_disk = files.read(path) if os.path.isfile(path) else None
        return self.planned.get(path, on_disk or "")

    def read(self, paths: Iterable[str]) -> Settings:
        """Add what these files say. An empty value clears the earlier ones of its key."""
        for path in paths:
            for key, value in assignments(self.text_of(path), path):
                self.lines[key] = [*self.all(key), value] if value.text else []
        return self

    def all(self, key: str) -> list[Value]:
        return self.lines.get(key, [])

    def last(self, key: str) -> Value | None:
        return self.all(key)[-1] if self.all(key) else None

    def environment(self, inherited: Mapping[str, Value]) -> dict[str, Value]:
        """Return a service's environment: the manager's, `Environment=` and the files, less `UnsetEnvironment=`."""
        merged = {**inherited, **variables(self.all("Service.Environment"))}
        for line in self.all("Service.EnvironmentFile"):
            pattern = line.text.lstrip("-")
            for path in [pattern] if pattern in self.planned else sorted(glob.glob(pattern)):
                listed = environment_file(self.text_of(path), path)
                merged.update({name: value for name, value in listed.items() if name.isidentifier()})
        unset = {word for line in self.all("Service.UnsetEnvironment") for word in words(line.text)}
        return {name: value for name, value in merged.items() if unset.isdisjoint([name, f"{name}={value.text}"])}

    def command(self, environment: Mapping[str, Value]) -> list[Value]:
        """Return the words of `ExecStart=`. One that comes from a variable has that variable's source."""
        line = self.last("Service.ExecStart") or UNSET

        def filled(named: re.Match[str]) -> str:
            return named.group(2) or environment.get(named.group(1), UNSET).text

        command = []
        for word in words(line.text.lstrip(_COMMAND_PREFIXES).replace("%%", "%")):
            if re.fullmatch(r"\$\w+", word):
                variable = environment.get(word[1:], UNSET)
                command += [Value(part, variable.source) for part in words(variable.text)]
            else:
                command.append(Value(_VARIABLE.sub(filled, word), line.source))
        return command

    def needed_paths(self) -> Iterator[Value]:
        """Yield the files and programs without which systemd gives up before it runs the service."""
        for key in ("EnvironmentFile", "WorkingDirectory", "ExecStartPre", "ExecStartPost"):
            for line in self.all(f"Service.{key}"):
                path = line.text.lstrip("@+!:").split(" ")[0]
                if path.startswith("/") and "%" not in path:
                    yield Value(path, line.source)
