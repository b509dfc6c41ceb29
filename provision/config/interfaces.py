"""Parses IP_AUTODETECTION_IFACE, which Calico splits on commas and compiles as Go regular expressions."""

import re

from provision.config.mistakes import Invalid

_MAX_LENGTH = 1000
_MAX_REPEAT = 1000
_FIX = 'Write a Go regular expression such as "^enp.*" or "^(eth0|bond0)$"; `ip route` shows the interface.'

_TOKEN = re.compile(
    r"""(?P<escape>\\x[0-9A-Fa-f]{2}|\\.)
      | \[(?P<set>\^?\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*)\]
      | (?P<group>\(\?(?:P?<\w+>|i?:)?)
      | (?P<repeat>(?:[*+?]|\{(?P<count>[0-9]+)\})\??)
      | .""",
    re.VERBOSE,
)
_IN_SET = re.compile(r"\[:[a-z]+:\]|\\x[0-9A-Fa-f]{2}|\\.|[\[&|~]|(?<=-)-")
_POSIX_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:word:]": r"\w",
    "[:xdigit:]": "0-9A-Fa-f",
}


def interface_regex(text: str) -> str:
    """Check the value, and return it without the spaces around its commas."""
    if re.fullmatch(r"x{2,3}\.\*", text):
        raise Invalid("is still the sample's placeholder", f"{_FIX} Or delete the line.")
    interface_patterns(text)
    return ",".join(part.strip() for part in text.split(","))


def interface_patterns(text: str) -> tuple[re.Pattern[str], ...]:
    """Return Python patterns whose `search` selects the interfaces that Calico would."""
    if len(text) > _MAX_LENGTH:
        raise Invalid(f"is longer than {_MAX_LENGTH:,} characters", _FIX)
    if re.search(r"\{[0-9]*,[0-9]*\}", text):
        raise Invalid("has a comma inside { }, where Calico would split it", "Use ?, + or | in place of {1,2}.")
    return tuple(_compile(part.strip()) for part in text.split(","))


def _compile(part: str) -> re.Pattern[str]:
    """Translate one of Go's expressions into Python's, and refuse what the two would read differently."""
    if not part or part.startswith("|") or (part.endswith("|") and not part.endswith(r"\|")):
        raise Invalid("has an empty alternative, which would select every interface", "Remove the spare , or |.")
    if not re.fullmatch(r"[!-~]+", part) or re.search("['\"]", part):
        raise Invalid("holds a space, a quote or another character that no interface's name has", _FIX)
    if part.startswith("interface="):
        raise Invalid("starts with interface=, which provision adds itself", "Leave out interface=.")
    flags = re.ASCII | re.IGNORECASE if part.startswith("(?i)") else re.ASCII
    pieces = []
    after_repeat = False
    for token in _TOKEN.finditer(part.removeprefix("(?i)")):
        if token["repeat"] and (after_repeat or int(token["count"] or 0) > _MAX_REPEAT):
            raise Invalid("has a repetition that Go refuses", _FIX)
        after_repeat = bool(token["repeat"])
        pieces.append(_translate(token))
    try:
        return re.compile("".join(pieces), flags)
    except (re.error, RecursionError) as error:
        reason = error.msg if isinstance(error, re.error) else "too deeply nested"
        raise Invalid(f"is not a regular expression ({reason})", _FIX) from None


def _translate(token: re.Match[str]) -> str:
    """Return Python's spelling of one token."""
    if token["escape"]:
        return {r"\z": r"\Z", r"\A": r"\A", r"\b": r"\b", r"\B": r"\B"}.get(token[0]) or _escape(token[0])
    if token["set"] is not None:
        return f"[{_IN_SET.sub(_set_member, token['set'])}]"
    if token["group"] == "(?":
        raise Invalid("uses look-around or another (?...) form that Calico or provision lacks", _FIX)
    if token["group"]:
        return "(?i:" if token[0] == "(?i:" else "(?:"
    if token[0] in "{}[":
        raise Invalid(f"has a stray {token[0]}", _FIX)
    return token[0]


def _set_member(member: re.Match[str]) -> str:
    """Return Python's spelling of an escape, a POSIX class or a special character inside `[...]`."""
    if member[0].startswith("\\"):
        return _escape(member[0])
    if len(member[0]) == 1:
        return "\\" + member[0]
    if member[0] not in _POSIX_CLASSES:
        raise Invalid("uses an unknown [:class:]", _FIX)
    return _POSIX_CLASSES[member[0]]


def _escape(escape: str) -> str:
    """Pass an escape that means the same in Go and Python, and refuse any other."""
    if escape[1].isdigit():
        raise Invalid("uses a back-reference, which Go lacks", _FIX)
    if escape[1].isalpha() and escape[1] not in "dDsSwWx":
        raise Invalid(f"uses {escape}, which Calico or provision lacks", _FIX)
    return escape
