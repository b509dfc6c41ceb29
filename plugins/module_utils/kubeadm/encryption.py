"""Makes and keeps the key with which the API servers encrypt Secrets in etcd.

A running cluster comes to use it in three stages, so that no server ever meets a Secret that it cannot read: every
server first learns to read with the key, then writes with it, and at last the earlier Secrets are rewritten.
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import json
import re

from ..core import files, yaml_text
from ..core.change import Data, Problem, some
from ..core.typed import TypedDict
from ..kube import etcd

FLAG = "encryption-provider-config"
#: Both lie in the folder that kubeadm mounts into the API server, and that backups hold.
CONFIG = "/etc/kubernetes/pki/provision-encryption.yaml"
#: It has the same key, and only reads with it. It stays on a master until the last stage has ended there.
READING_CONFIG = "/etc/kubernetes/pki/provision-encryption-reading.yaml"
SEED = "/etc/kubernetes/pki/sa.key"
READ, WRITE, REWRITE = "read", "write", "rewrite"
KEY_LOST = "encryption-key-lost"
_HEADER = "# Without this key, the Secrets in etcd cannot be read. Every master needs the same file.\n"
#: It matches the start of an encrypted value in etcd, and takes the name of its key.
_STORED = re.compile(rb"k8s:enc:\w+:v\d+:([^:]+):")


class Key(TypedDict):
    name: str
    secret: str


class State(TypedDict):
    #: A fingerprint of the keys in CONFIG, and one of those in READING_CONFIG.
    keys: str
    reading_keys: str


def derive_key(seed: str) -> Key:
    """Make the key from the one that signs service accounts' tokens.

    All masters share that, so they agree with no secret passing between them, and a lost file can be written again.
    Whoever has the seed can read every Secret through the API anyway.
    """
    secret = hmac.digest("".join(seed.split()).encode(), b"provision: Secrets at rest", "sha256")
    return {"name": f"provision-{hashlib.sha256(secret).hexdigest()[:8]}", "secret": base64.b64encode(secret).decode()}


def render(key: Key, writes: bool) -> str:
    """Write the API server's EncryptionConfiguration. Its first provider writes, and all of them read."""
    cipher: Data = {"secretbox": {"keys": [key]}}
    plain: Data = {"identity": {}}
    return _HEADER + yaml_text.dump(
        {
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "EncryptionConfiguration",
            "resources": [{"resources": ["secrets"], "providers": [cipher, plain] if writes else [plain, cipher]}],
        }
    )


def _fingerprint(path: str) -> str:
    """Tell one file's keys from another's without showing them. A missing or damaged file gives an empty string."""
    config = yaml_text.mapping(files.read(path))
    keys = json.dumps(sorted(map(str, yaml_text.find(config, "secret"))))
    return hashlib.sha256(keys.encode()).hexdigest()[:16] if yaml_text.find(config, "providers") else ""


def observe() -> State:
    return {"keys": _fingerprint(CONFIG), "reading_keys": _fingerprint(READING_CONFIG)}


def _own_key() -> Key:
    seed = files.read(SEED)
    if not seed:
        message = f"{SEED} is missing or empty, and the key for Secrets is made from it."
        raise Problem("control-plane-incomplete", message, fix="Copy it from another master, or from a backup.")
    return derive_key(seed)


def _write(path: str, key: Key) -> None:
    files.write(path, render(key, writes=path == CONFIG), files.read(path), 0o600)


def prepare_new_cluster() -> None:
    """Write the key, unless the site or an interrupted run has put one there."""
    if not _fingerprint(CONFIG):
        _write(CONFIG, _own_key())


def _refuse_other_keys(key: Key) -> None:
    """Refuse to go on if etcd holds a Secret that is encrypted with another key.

    A server with the wrong key would start, fail to read every Secret, and write new ones that no other can read.
    """
    matches = (_STORED.match(value) for value in etcd.values("/registry/secrets/"))
    names = {match.group(1).decode(errors="replace") for match in matches if match}
    others = sorted(name for name in names if name != key["name"])
    if others:
        fix = f"Copy {CONFIG} from another master, or from control-plane.tar.gz in a backup."
        raise Problem(KEY_LOST, "Secrets are encrypted with a key that this master lacks.", some(others), fix)


def write_missing(paths: list[str]) -> None:
    """Write these of the two files on a master that runs. One that has keys is never replaced: they may be rotated."""
    key = _own_key()
    if etcd.is_here():
        _refuse_other_keys(key)
    # CONFIG goes last: alone, it would say that the last stage has ended.
    for path in sorted(paths, key=lambda path: path == CONFIG):
        _write(path, key)


def note_plain_secrets() -> None:
    """Make the last stage due on a master whose server has run without the key, and may have stored plain Secrets."""
    if not _fingerprint(READING_CONFIG):
        files.write(READING_CONFIG, files.read(CONFIG), files.read(READING_CONFIG), 0o600)
