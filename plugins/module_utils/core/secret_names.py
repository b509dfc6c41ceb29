"""Tells whether a name, such as DB_PASS or secretKey, says that its value is a secret."""

from __future__ import annotations

import re

#: CERTAIN names a secret wherever it stands. LIKELY is also a word of ordinary sentences.
CERTAIN, LIKELY = "certain", "likely"
CHINESE = "密码|密碼|口令|密钥|密鑰|秘钥|私钥|令牌|凭证|凭据"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
#: These may end a longer word, as in PGPASSWORD.
_SECRET = re.compile(
    r"(?:passw(?:or)?ds?|passphrase|passcode|pwd|secret|token|credentials?|authorization|cookie|dockerconfigjson"
    r"|(?:api|access|secret|private|app|auth|account|license|master|encryption|signing|session)key(?:id)?"
    r"|(?<=..)(?<!by)(?<!com)(?<!sur)(?<!low)(?<!high)pass)$"
)
#: These name a secret only as the last word.
_SHORT = {"pass", "pw", "psw", "psk", "auth", "creds", "ak", "sk", "sig", "signature", "hmac", "jwt", "sessionid"}
#: After one of these, `key` is the key of a map, or a public one.
_OTHER_KEYS = re.compile("topology|label|taint|toleration|annotation|map|cache|sort|partition|object|public|pub|host")
#: A name that ends in one of these tells about a secret, and holds none.
_ABOUT = re.compile(
    "names?|namespace|file|path|dir|ref|url|type|mode|ttl|timeout|expiry|expiration|length|size|count|usage|policy"
)
_CHINESE_END = re.compile(f"(?:{CHINESE})$")


def secrecy(name: str) -> str:
    """Return how surely a name is that of a secret: CERTAIN, LIKELY, or empty for not at all."""
    if _CHINESE_END.search(name):
        return CERTAIN
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or _ABOUT.fullmatch(words[-1]) or words[-2:] == ["cert", "hash"]:
        return ""
    if any(_SECRET.search(word) for word in words):
        return CERTAIN
    if any(word == "key" and not _OTHER_KEYS.fullmatch(before) for before, word in zip(words, words[1:])):
        return CERTAIN
    # As in DB_PASS_PROD, but not in num_pass_total.
    if name.isupper() and "pass" in words[1:]:
        return CERTAIN
    if words[-1] in _SHORT:
        return CERTAIN if len(words) > 1 else LIKELY
    return ""
