"""Writes an inventory as YAML in which no value is a template.

PyYAML's writer takes 7 ms for each node, which is more than all the checks do. This one knows only what JSON holds.
"""

import functools
import json
import re
from collections.abc import Mapping

import yaml

_PLAIN_KEY = re.compile(r"\w[\w./-]*", re.ASCII)
#: JSON leaves these as they are. YAML would refuse them, or take them for the end of a line.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
#: The indent of a host's variables: all, children, the group, hosts, the host.
_OF_A_HOST = "  " * 5


def _looks_like_another_type(text: str) -> bool:
    """Tell whether YAML would read this text as a number, a boolean or the like if it had no quotes."""
    return any(pattern.match(text) for _, pattern in yaml.SafeLoader.yaml_implicit_resolvers.get(text[:1], []))


def _quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _scalar(value: object) -> str:
    """Tag a text !unsafe, so that Ansible never takes it for a template."""
    if not isinstance(value, str):
        return yaml.safe_dump(value).partition("\n")[0]
    # Under that tag Ansible would read "3" or "true" as another type. Such text holds no template.
    return _quoted(value) if _looks_like_another_type(value) else f"!unsafe {_quoted(value)}"


def _key(key: object) -> str:
    if not isinstance(key, str):
        return _scalar(key)
    return key if _PLAIN_KEY.fullmatch(key) and not _looks_like_another_type(key) else _quoted(key)


class _Writer:
    def __init__(self, with_aliases: bool) -> None:
        self._with_aliases = with_aliases
        self._scalar, self._key = (functools.lru_cache(maxsize=None, typed=True)(write) for write in (_scalar, _key))
        #: What to write for a value that an earlier host had, by its indent and its `repr`.
        self._written: dict[tuple[str, str], str] = {}

    def value(self, value: object, indent: str) -> str:
        """Return what follows a colon or a dash. Any lines below it get `indent`."""
        write, deeper = self._shared if indent.startswith(_OF_A_HOST) else self.value, f"{indent}  "
        if isinstance(value, Mapping):
            return "".join(f"\n{indent}{self._key(key)}:{write(item, deeper)}" for key, item in value.items()) or " {}"
        if isinstance(value, list | tuple):
            return "".join(f"\n{indent}- {write(item, deeper).lstrip()}" for item in value) or " []"
        return f" {self._scalar(value)}"

    def _shared(self, value: object, indent: str) -> str:
        """Do as `value` does, for a part of a host's variables. Most hosts have the same, so it is worked out once."""
        content = indent, repr(value)
        if content in self._written:
            return self._written[content]
        text = self._written[content] = self.value(value, indent)
        if not self._with_aliases:
            return text
        self._written[content] = f" *v{len(self._written)}"
        return f" &v{len(self._written)}{text}"


def dump(inventory: Mapping[str, object], with_aliases: bool = False) -> str:
    """Write an inventory as YAML in which no value is a template.

    `with_aliases` is for a file that only Ansible reads: a value that hosts have in common is then written only once.
    """
    return f"{_Writer(with_aliases).value(inventory, '').lstrip()}\n"
