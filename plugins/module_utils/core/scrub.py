"""Takes passwords, tokens and keys out of free text, such as a log, before it leaves the place where it was read.

Lines are cut first, and only the search for the end of a private key passes the next line. So the time is linear.
"""

from __future__ import annotations

import functools
import re

from .logins import redact
from .secret_names import CHINESE, LIKELY, secrecy

LONGEST_LINE = 600
MASK = "***"

_CURLY_QUOTED = "\u201c[^\u201d\n]*\u201d?"
# A quote may be escaped, as in JSON within JSON, and the end of the line may have been cut off.
_QUOTED = rf"""\\+"(?:[^\\\n]|\\+[^"\\\n])*\\*"?|"(?:\\.|[^"\\\n])*"?|'(?:''|\\.|[^'\\\n])*'?|{_CURLY_QUOTED}"""
_BRACKETED = r"\[[^\]\n]*\]?|\{[^}\n]*\}?"
# A comma, semicolon or ampersand is part of a value, unless a space or the next name follows it.
_WORD = r"""(?:[^\s,;&，；。]|[,;&](?![\s"']|$|[\w.-]+[=:]))"""
_SCHEME = r"(?i:bearer|basic|token|digest|negotiate|apikey) +"
_YAML_BLOCK = r"[|>][+-]?\n.*"
_VALUE = rf"(?:{_SCHEME})?(?:{_YAML_BLOCK}|b?(?:{_QUOTED})|(?:{_BRACKETED}){_WORD}*|{_WORD}+)"
_VALUE_IN_ASCII = rf"{_QUOTED}|[!-~]+"
_ONE_VALUE = re.compile(_VALUE)

#: Each way to give a name its value, which starts where the match ends.
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]+)(?:\\*["']\]?)?[ \t]*(?P<sign>=>|:=|[=:：＝]|%3[Dd])[ \t]*""",
)
_OPTION = re.compile(r"""(?<![\w.-])--?(?P<name>[\w.-]+)(?P<sign>[ \t]+|\\*["'], *)(?!\\*["']?--)""")
_VARIABLE = re.compile(
    r"""(?i)\bname\\*"?: *\\*"?(?P<name>[\w.-]+)\\*"?,?\n?[ +-]*\\*"?value\\*"?(?P<sign>:) *""",
)
_ELEMENT = re.compile(r"<(?P<name>[\w.-]+)(?P<sign>>)(?=[^<\n]+</)")

_NO_SECRET = re.compile(r"(?i)(?:true|false|yes|no|null|nil|none|\*\*\*)(?=[\s,)}\]]|$)")
#: How a cause begins, as in "failed to fetch token: unexpected status".
_COMPLAINT = re.compile(
    r"(?:failed|unable|cannot|unexpected|invalid|error|not?|open|dial|context|connection|permission|Get|Post) \S"
)
_MORE_WORDS = re.compile(r"[A-Za-z]+ +[A-Za-z]")

_SHAPES = (
    r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\Z))",
    # PEM in base64, as in a kubeconfig; a JWT; a bootstrap token; some services' prefixed tokens.
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]+",
    r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*",
    r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b",
    r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|dckr_pat_|sk-|nvapi-|AKIA|ASIA|LTAI|AKID|AIza)[\w-]{16,}",
    r"\b(?:xox[abposr]-|[rs]k_live_|npm_(?!config)|pypi-Ag|gl(?:dt|rt|cbt)-|SG\.)[\w.-]{20,}",
    r"(?<=hooks\.slack\.com/services/)[\w/]+",
    # A line of a key whose beginning is out of view.
    r"(?m:^[A-Za-z0-9+/]{40,}={0,2}$)",
)
#: What stands before a secret, and the secret.
_PLACES = (
    (r"(?i:\bbearer +(?!token\b)|\bidentified by +)", _VALUE),
    (r"(?i:\bpassword is +(?!(?:required|incorrect|invalid|empty|expired)\b))", _VALUE),
    # Names of several words, as a cloud's console prints them.
    (r"""(?i:\b(?:access|secret|api|app|license) key(?: id)?["']? *[:=：] *)""", _VALUE),
    (r"""(?i:\bpassw(?:or)?d for [\w.@'"-]+ *: *)""", _VALUE),
    # Settings with only a space before their value: .netrc, a Dockerfile, Redis and keepalived.
    (r"\blogin \S+ +password +|\bENV \w*(?:PASS|PASSWORD|SECRET|TOKEN|KEY) +|\b(?:requirepass|auth_pass) +", _VALUE),
    (rf"(?:{CHINESE})(?:[（(][^)）\n]{{0,30}}[)）] *[:：] *|【)", _VALUE_IN_ASCII),
    (r"(?i:\bcookie: *)", r"""[^"'\n]+"""),
    (rf"(?:{CHINESE}) *[是为 ][:：= ]*", _VALUE_IN_ASCII),
    # `curl -u user:password`, but not `docker run -u 1000:1000`.
    (
        r"""(?<![\w-])(?:-[a-zA-Z]{0,4}[uU]|--(?:proxy-)?user)[ =,"']*(?!\d+:\d+\b)[\w.@$\\+-]*:(?!//)""",
        rf"""{_QUOTED}|[^"'\n]+(?=["'](?:[\s,\]]|$))|\S+""",
    ),
    (r"\b(?:sshpass|(?:docker|podman|nerdctl|skopeo|helm registry) login)(?: \S+){0,6}? -p *", _VALUE),
    (r"\b(?:mysql\w*|mariadb)(?: \S+){0,8}? -p", _VALUE),
    (r"\bipmitool(?: \S+){0,10}? -P *", _VALUE),
    (r"\bmongo\w*(?: \S+){0,8}? -p +", _VALUE),
    (r"""\becho ["']?[\w.-]+:""", r"[^|\n]+(?=\| *(?:sudo )?chpasswd)"),
    (r"\bredis-cli(?: \S+){0,8}? -a +", _VALUE),
    # The signatures of URLs whose names mean something else elsewhere.
    (r"(?i:[?&](?:key|sign|verify|code)=)", r"""[^\s&"']+"""),
)


@functools.lru_cache(maxsize=None)
def _rules() -> list[tuple[re.Pattern[str], str]]:
    """Return each pattern with what replaces it. They take long to compile, and most runs scrub nothing."""
    shapes = [(re.compile(shape), MASK) for shape in _SHAPES]
    return shapes + [(re.compile(f"({before})(?:{secret})"), rf"\1{MASK}") for before, secret in _PLACES]


def _holds_a_secret(named: re.Match[str]) -> bool:
    """Tell whether the text after a name and its sign is a secret."""
    text, start, level = named.string, named.end(), secrecy(named["name"])
    if not level or _NO_SECRET.match(text, start):
        return False
    if named["sign"] != ":":
        return True
    # A colon also follows a path or a clause, in a complaint.
    is_path = text[named.start() - 1 : named.start()] == "/"
    is_clause = _COMPLAINT.match(text, start) or (level == LIKELY and _MORE_WORDS.match(text, start))
    return not (is_path or is_clause)


def _without_named_values(text: str, naming: re.Pattern[str]) -> str:
    """Mask the value of each secret name that `naming` finds."""
    kept, done = [], 0
    for named in naming.finditer(text):
        value = named.end() > done and _holds_a_secret(named) and _ONE_VALUE.match(text, named.end())
        if value:
            kept += [text[done : value.start()], MASK]
            done = value.end()
    return "".join([*kept, text[done:]])


def _shortened(line: str) -> str:
    """Cut a long line, with any host at its new end: the cut may take away the @ by which a login is known."""
    return line if len(line) <= LONGEST_LINE else re.sub(r"(?<=://)[^/\s]*$", "", line[:LONGEST_LINE])


def scrub(text: str | None) -> str:
    """Mask the secrets in a text. One with neither a name beside it nor a known shape cannot be told from the rest."""
    uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", text or "")
    text = redact("\n".join(map(_shortened, uncoloured.splitlines())))
    for pattern, mask in _rules():
        text = pattern.sub(mask, text)
    for naming in (_VARIABLE, _ELEMENT, _OPTION, _ASSIGNMENT):
        text = _without_named_values(text, naming)
    return text


def decisive(log: str, count: int = 4) -> str:
    """Pick from a log its last few different complaints, or else its last lines."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    complaints = [line for line in lines if re.search(r"(?i:error|fatal|fail|unable|panic|denied)|^[EF]\d{4}", line)]
    # Lines that differ only in their numbers, such as the time, count as one.
    different = {re.sub(r"\d+", "", line): line for line in complaints or lines}
    return "\n".join(list(different.values())[-count:])
