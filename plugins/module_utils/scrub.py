"""Takes passwords, tokens and keys out of free text, such as a log, before it leaves the place where it was read."""

from __future__ import annotations

import re

from .logins import redact

_WORDS = "passw(?:or)?d|passphrase|pwd|secret|token|credentials?|authorization|cookie|[_.-]key|apikey"
_NAME = rf"[\w.-]*(?:{_WORDS})(?:[_-]\w+)?"
_VALUE = r"""(?:(?:bearer|basic) +)?(?:"[^"\n]*"|'[^'\n]*'|[^\s,;]+)"""
_RULES = (
    (re.compile(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"), "***"),
    (re.compile(rf"""(?i)(?<![\w.-])({_NAME}\\?["']? *[=:] *){_VALUE}"""), r"\1***"),
    (re.compile(rf"(?i)(?<![\w.-])(--{_NAME} +|bearer +|password is +){_VALUE}"), r"\1***"),
    # A JWT, a bootstrap token, some services' prefixed tokens, and a line of a key whose beginning is out of view.
    (re.compile(r"\beyJ[\w-]+\.[\w-]+\.[\w-]*|\b[a-z0-9]{6}\.[a-z0-9]{16}\b"), "***"),
    (re.compile(r"\b(?:hf_|gh[pousr]_|glpat-|sk-|nvapi-|AKIA)[\w-]{16,}"), "***"),
    (re.compile(r"(?m)^[A-Za-z0-9+/]{40,}={0,2}\r?$"), "***"),
)
LONGEST_LINE = 600


def scrub(text: str | None) -> str:
    """A secret with neither a name beside it nor a known shape cannot be told from other text."""
    text = "\n".join(line[:LONGEST_LINE] for line in (text or "").splitlines())
    for pattern, mask in _RULES:
        text = pattern.sub(mask, text)
    return redact(text)


def decisive(log: str, count: int = 4) -> str:
    """The last few different complaints, or else the last lines."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    complaints = [line for line in lines if re.search(r"(?i:error|fatal|fail|unable|panic|denied)|^[EF]\d{4}", line)]
    different = {re.sub(r"\d+", "", line): line for line in complaints or lines}
    return "\n".join(list(different.values())[-count:])
