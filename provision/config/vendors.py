"""The values that name the vendors' releases, files and ports."""

import re
from collections import Counter
from ipaddress import IPv4Interface

from provision import catalogue
from provision.config import values
from provision.config.mistakes import Invalid

package = values.matching(r"[a-z0-9][a-z0-9.+-]*[a-z0-9]", "is not the name of a package")


def mindcluster_version(text: str) -> str:
    known = catalogue.table("mindcluster")["releases"]
    return values.choice(
        *known, **{f"{v}{short}": one for one in known for short in (one, one[:-2]) for v in ("", "v")}
    )(text)


def chip(text: str) -> str:
    return values.choice(*catalogue.chips(), **{name.lower(): name for name in catalogue.chips()})(text)


def server_type(text: str) -> str:
    if "=" in text:
        raise Invalid("needs only the label's value")
    return values.label(f"accelerator-type={text}")[1]


def installer(text: str) -> str:
    if text.endswith(".zip"):
        raise Invalid("is a zip", "Unpack it, and name the .run file inside.")
    if not re.search(r"/[A-Za-z0-9][\w.+-]*\.run$", text, re.ASCII):
        raise Invalid("needs to end in the name that the vendor gave its .run file")
    return values.url(text) if "://" in text else str(values.existing_file(text))


def port_addresses(text: str) -> list[str]:
    parts = re.fullmatch(r"([^/-]+)(?:-([0-9]{1,3}))?/([0-9]{1,2})", text)
    if not parts or not 1 <= int(parts[3]) <= 31:
        raise Invalid("needs an address and its prefix length")
    stem, _, first = values.node_address(parts[1]).rpartition(".")
    if not int(first) <= int(parts[2] or first) <= 255:
        raise Invalid("has a range that runs backwards or past 255")
    return [
        str(IPv4Interface(f"{stem}.{last}/{int(parts[3])}")) for last in range(int(first), int(parts[2] or first) + 1)
    ]


def distinct_addresses(ranges: list[list[str]]) -> tuple[str, ...]:
    addresses = tuple(address for listed in ranges for address in listed)
    ((address, count),) = Counter(address.partition("/")[0] for address in addresses).most_common(1)
    if count > 1:
        raise Invalid(f"has {address} twice", "Give each port its own address.")
    return addresses
