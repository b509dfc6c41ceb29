"""Reads the fingerprints and expiry dates of OpenPGP keys (RFC 4880), since a bare node has no gpg.

It verifies nothing: the package manager does that.
"""

from __future__ import annotations

import base64
import hashlib
import math
import re
from dataclasses import dataclass
from typing import Iterator

#: Bits of a packet's first byte.
_IS_PACKET, _NEW_FORMAT = 0x80, 0x40
#: The tags of packets.
_SIGNATURE, _PUBLIC_KEY = 2, 6
_SELF_SIGNATURES = (0x10, 0x11, 0x12, 0x13, 0x1F)
#: The types of subpackets.
_CREATED, _LIFETIME, _ISSUER, _ISSUER_FINGERPRINT = 2, 9, 16, 33
_ARMOUR = re.compile(rb"-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END", re.S)


@dataclass
class Key:
    fingerprint: str
    created: int
    #: In seconds since 1970.
    expires: float = math.inf


def _number(data: bytes) -> int:
    return int.from_bytes(data, "big")


def _unarmoured(block: bytes) -> bytes:
    """Decode an armoured block, leaving out its headers and its checksum."""
    lines = [line.strip() for line in block.splitlines()]
    return base64.b64decode(b"".join(line for line in lines if b":" not in line and not line.startswith(b"=")))


def _binary(data: bytes) -> bytes:
    """Return a key file's packets, whether or not it is armoured."""
    return b"".join(map(_unarmoured, _ARMOUR.findall(data))) or data


def _sized(data: bytes) -> tuple[bytes, bytes]:
    """Split off a body that starts with its own length, as new packets and subpackets do."""
    if data[0] < 192:
        start, length = 1, data[0]
    elif data[0] < 255:
        start, length = 2, ((data[0] - 192) << 8) + data[1] + 192
    else:
        start, length = 5, _number(data[1:5])
    return data[start : start + length], data[start + length :]


def _packets(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the tag and the body of each packet."""
    while data:
        header = data[0]
        if not header & _IS_PACKET:
            raise ValueError("not a packet")
        if header & _NEW_FORMAT:
            body, data = _sized(data[1:])
            yield header & 0x3F, body
        else:
            start = 1 + (1 << (header & 3))
            end = start + _number(data[1:start])
            yield (header >> 2) & 0xF, data[start:end]
            data = data[end:]


def _subpackets(area: bytes) -> dict[int, bytes]:
    """Return the body of each of a signature's subpackets, by its type."""
    fields = {}
    while area:
        body, area = _sized(area)
        fields[body[0] & 0x7F] = body[1:]
    return fields


def _self_signature(body: bytes, key: Key) -> tuple[int, int] | None:
    """Return when the key certified itself, and the lifetime that it gave itself. None for any other signature."""
    if body[0] != 4 or body[1] not in _SELF_SIGNATURES:
        return None
    end = 6 + _number(body[4:6])
    signed = _subpackets(body[6:end])
    unsigned_length = _number(body[end : end + 2])
    unsigned = _subpackets(body[end + 2 : end + 2 + unsigned_length])
    fields = {**unsigned, **signed}
    issuer = fields.get(_ISSUER) or fields.get(_ISSUER_FINGERPRINT, b"")[1:]
    if not issuer or not key.fingerprint.endswith(issuer.hex().upper()):
        return None
    return _number(signed.get(_CREATED, b"")), _number(signed.get(_LIFETIME, b""))


def _keys(data: bytes) -> list[Key]:
    primaries: list[Key] = []
    newest = 0
    for tag, body in _packets(_binary(data)):
        if tag == _PUBLIC_KEY:
            if body[0] != 4:
                raise ValueError("not a version 4 key")
            digest = hashlib.sha1(b"\x99" + len(body).to_bytes(2, "big") + body).hexdigest()
            primaries.append(Key(digest.upper(), _number(body[1:5])))
            newest = 0
        signature = _self_signature(body, primaries[-1]) if tag == _SIGNATURE else None
        if signature and signature[0] >= newest:
            newest, lifetime = signature
            primaries[-1].expires = primaries[-1].created + lifetime if lifetime else math.inf
    return primaries


def keys(data: bytes) -> list[Key]:
    """Return the primary keys in a file, armoured or not. There are none unless the whole file can be read."""
    try:
        return _keys(data)
    except (ValueError, IndexError, OverflowError):
        return []
