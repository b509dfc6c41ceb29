"""Turns the text of one value, or of one entry of a list, into its type. Each parser raises `Invalid`."""

import os.path
import re
import ssl
from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path, PurePosixPath

from provision import catalogue
from provision.cluster.plugins.module_utils.kube import amounts
from provision.cluster.plugins.plugin_utils.reading.user_files import MEGABYTE
from provision.config.files import read_text
from provision.config.mistakes import Invalid

OLDEST_MINOR = min(catalogue.minors())
NEWEST_MINOR = max(catalogue.minors())
MAX_TIME_SERVERS = 16

_NAMES_OF_THE_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")
_CORRECT_THE_PATH = "Correct the path. A relative one starts at env.conf's folder."
_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
DNS_NAME = re.compile(rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*")
_HOST = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}")
_LABEL_PART = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----", re.ASCII)


def matching(pattern: str, problem: str, fix: str = "") -> Callable[[str], str]:
    """Make a parser that takes any text that matches the pattern as a whole."""

    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise Invalid(problem, fix)
        return text

    return parse


def choice(*choices: str, **synonyms: str) -> Callable[[str], str]:
    """Make a parser that takes one of the choices, or a synonym of one, in either case."""

    def parse(text: str) -> str:
        value = synonyms.get(text.lower(), text.lower())
        if value not in choices:
            raise Invalid("is not one of its choices", f"Write {', '.join(choices[:-1])} or {choices[-1]}.")
        return value

    return parse


def number(what: str, low: int, high: int) -> Callable[[str], int]:
    """Make a parser for a whole number between two limits. `what` names it in the refusal."""

    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text) or not low <= int(text) <= high:
            raise Invalid(f"needs {what} from {low} to {high}")
        return int(text)

    return parse


port = number("a port", 1, 65535)
user = matching(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,127}", "needs a user name of letters, digits and . _ - @")
image = matching(r"[a-z0-9][A-Za-z0-9_./:@-]*", "is not the reference of an image")
preflight_check = matching(r"[A-Za-z0-9][A-Za-z0-9_./-]*", "is not the name of a kubeadm check")


def cpus(text: str) -> str:
    """Parse a number of CPUs, and spell it as kubelet will get it."""
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,3})?|[0-9]{1,7}m", text):
        raise Invalid("is not a number of CPUs", "Write it like 2, 1.5 or 500m.")
    return amounts.spelt(amounts.CPU, amounts.parse(amounts.CPU, text))


def memory(text: str) -> str:
    """Parse an amount of memory. It needs its unit, since kubelet would take 16 for bytes."""
    if not re.fullmatch(r"0|[0-9]{1,7}(\.[0-9]{1,3})?[MGT]i?", text):
        raise Invalid("is not an amount of memory with its unit", "Write it like 512Mi or 16Gi, or 0 for none.")
    return text


def is_placeholder(text: str) -> bool:
    """Tell whether this is an address as samples write it, with xx or xxx for an octet."""
    return bool(re.fullmatch(r"(?:[0-9x]{1,3}\.){3}[0-9x]{1,3}", text.lower())) and "xx" in text.lower()


def ipv4(text: str) -> IPv4Address:
    if is_placeholder(text):
        raise Invalid("is still the sample's placeholder", "Write the server's own address; `ip -4 addr` shows it.")
    try:
        return IPv4Address(text)
    except ValueError:
        raise Invalid("is not an IPv4 address", "Write four numbers from 0 to 255, such as 198.51.100.10.") from None


def node_address(text: str) -> str:
    """Parse an IPv4 address that other nodes can reach."""
    address = ipv4(text)
    if address.is_loopback or address.is_unspecified or address.is_multicast or address.is_reserved:
        raise Invalid("is not an address that other nodes can reach", "Write one that `ip -4 addr` shows on a NIC.")
    return str(address)


def host(text: str) -> str:
    """Parse a host name or an IPv4 address. What looks like an address must be a valid one."""
    if is_placeholder(text) or re.fullmatch(r"[0-9.]+|(?:[0-9]+\.){3}[^.]*", text):
        return str(ipv4(text))
    if not _HOST.fullmatch(text) or ".." in text:
        raise Invalid("needs a host name or an IPv4 address")
    return text


def split_port(text: str) -> tuple[str, int | None]:
    """Split `host[:port]`, and check only the port."""
    if text.count(":") > 1:
        raise Invalid("has more than one colon; IPv6 addresses are not supported")
    name, colon, digits = text.partition(":")
    return name, port(digits) if colon else None


def host_and_port(text: str) -> str:
    name, port_number = split_port(text)
    return host(name) + (f":{port_number}" if port_number else "")


def time_server(text: str) -> str:
    """Parse the host of an NTP server, which takes no port."""
    if ":" in text:
        raise Invalid("has a colon", "Write only a host name or an IPv4 address, with no port and no scheme.")
    return host(text)


def kubernetes_version(text: str) -> str:
    """Parse a supported version, in full or as a minor, and drop a leading `v`."""
    match = re.fullmatch(r"[vV]?(1\.([1-9][0-9]{0,2})(?:\.(?:0|[1-9][0-9]{0,2}))?)", text)
    if not match:
        raise Invalid("is not a Kubernetes version")
    minor = int(match[2])
    choose = f"Choose a version from 1.{OLDEST_MINOR} to 1.{NEWEST_MINOR}"
    if minor < OLDEST_MINOR:
        raise Invalid("is not supported", f"{choose}.")
    if minor > NEWEST_MINOR:
        raise Invalid(f"is not supported: it {catalogue.why_unknown(minor)}", f"{choose}, or upgrade provision.")
    return match[1]


def network(shortest: int, longest: int) -> Callable[[str], str]:
    """Make a parser for an IPv4 network whose prefix length is between two limits."""

    def parse(text: str) -> str:
        address, _, prefix = text.partition("/")
        try:
            parsed = IPv4Network(text, strict=False)
        except ValueError:
            raise Invalid("is not an IPv4 network") from None
        if not prefix or not shortest <= parsed.prefixlen <= longest:
            raise Invalid(f"needs a prefix length from /{shortest} to /{longest}, as kubeadm does")
        if str(parsed.network_address) != address:
            raise Invalid("is an address inside a network, not the network", f"Write {parsed}.")
        if parsed.is_loopback or parsed.is_multicast or parsed.is_link_local or address.startswith("0."):
            raise Invalid("is a range that cannot be routed")
        return str(parsed)

    return parse


def registry_host(text: str) -> str:
    """Parse a registry's `host[:port]`."""
    if "://" in text:
        raise Invalid("starts with a scheme", "Leave out http:// or https://.")
    if "@" in text:
        raise Invalid("holds a login, which is not supported here", "Put the login in REGISTRY_LOGINS.")
    if "/" in text.rstrip("/"):
        raise Invalid("has a path", "Write host or host:port.")
    return host_and_port(text.rstrip("/"))


def image_registry(text: str) -> str:
    """Parse `host[:port][/path]`, which the names of images will start with."""
    # With a scheme, the first slash does not start the path. `registry_host` then refuses the whole text.
    server, _, path = (text, "", "") if "://" in text else text.rstrip("/").partition("/")
    server = registry_host(server)
    if "." not in server and ":" not in server and server != "localhost":
        raise Invalid("would be read as an account on Docker Hub", "Write the host's full name, or add its port.")
    if path and not all(re.fullmatch(r"[a-z0-9]+(?:[._-]+[a-z0-9]+)*", part) for part in path.split("/")):
        raise Invalid("needs a path of lower-case letters, digits and . _ - /")
    return f"{server}/{path}" if path else server


def url(text: str, variable: str = "") -> str:
    """Parse an http or https URL that has no login. `variable` is a placeholder that its path may hold."""
    scheme, _, rest = text.partition("://")
    if scheme.lower() not in ("http", "https"):
        raise Invalid("needs to start with http:// or https://")
    if "@" in rest:
        raise Invalid("holds a login, which is not supported here", "Use a mirror that needs no login.")
    server, slash, path = rest.rstrip("/").partition("/")
    if not re.fullmatch(r"[A-Za-z0-9._~:/%+=-]*", path.replace(variable, "") if variable else path):
        raise Invalid("needs a plain path, with no spaces, query or fragment")
    return f"{scheme.lower()}://{host_and_port(server)}{slash}{path}"


def mirror(text: str) -> str:
    """Parse a mirror, written as `[registry=]URL`. One of Docker Hub is kept as its URL alone."""
    name, address = split_mirror(text)
    name = registry_host(name).lower()
    if name in _NAMES_OF_THE_HUB:
        return url(address)
    if "." not in name and ":" not in name and name != "localhost":
        raise Invalid("does not start with a registry's name", "Write it as images do, such as nvcr.io=https://….")
    return f"{name}={url(address)}"


def split_mirror(text: str) -> tuple[str, str]:
    """Return a mirror's registry and its URL, whose path may hold an equals sign too."""
    named = re.fullmatch(r"([^=/]*)=(.*)", text) or re.fullmatch(r"([^=]*)=(https?://.*)", text, re.I)
    return (named[1], named[2]) if named else (_NAMES_OF_THE_HUB[0], text)


def sha256(text: str) -> str:
    digest = text.lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise Invalid("is not a SHA-256", "Write the 64 digits that `sha256sum FILE` prints, without the file's name.")
    return digest


def package_mirror(text: str) -> str:
    return url(text, variable="{minor}")


def node_path(text: str) -> str:
    """Parse a path on the nodes. It ends up in unit files and command lines, so it must need no quoting."""
    if not re.fullmatch(r"/[A-Za-z0-9._/+-]*", text) or ".." in text.split("/") or not text.strip("/."):
        raise Invalid("needs an absolute path below /, of letters, digits and . _ - + /")
    return str(PurePosixPath("/" + text.lstrip("/")))


def label(text: str) -> tuple[str, str]:
    """Parse a Kubernetes label, written as `key=value`."""
    key, equals, value = text.partition("=")
    prefix, slash, name = key.rpartition("/")
    if not equals:
        raise Invalid("is not key=value")
    has_valid_prefix = not slash or (len(prefix) <= 253 and DNS_NAME.fullmatch(prefix))
    if not (has_valid_prefix and _LABEL_PART.fullmatch(name)):
        raise Invalid(
            "does not have a valid label key",
            "Use up to 63 letters, digits and . _ -, with a letter or digit at each end, after an optional domain/.",
        )
    if value and not _LABEL_PART.fullmatch(value):
        raise Invalid(
            "does not have a valid label value",
            "Use up to 63 letters, digits and . _ -, with a letter or digit at each end.",
        )
    return key, value


def local_path(text: str) -> Path:
    """Parse a path on this machine that need not exist yet."""
    if "://" in text:
        raise Invalid("is a URL", "Download the file, and give its path.")
    return Path(text)


def existing_file(text: str) -> Path:
    if not os.path.isfile(text):
        raise Invalid("is not a file on this machine", _CORRECT_THE_PATH)
    if not os.access(text, os.R_OK):
        raise Invalid("cannot be read", "Give this user permission to read it.")
    return Path(text)


def existing_folder(text: str) -> Path:
    if not os.path.isdir(text):
        raise Invalid("is not a folder on this machine", _CORRECT_THE_PATH)
    if not os.access(text, os.R_OK | os.X_OK):
        raise Invalid("cannot be read", "Give this user permission to read it.")
    return Path(text)


def file_or_folder(text: str) -> Path:
    if not os.path.exists(local_path(text)):
        raise Invalid("is no file or folder on this machine", _CORRECT_THE_PATH)
    return existing_folder(text) if os.path.isdir(text) else existing_file(text)


def nfs_share(text: str) -> str:
    """Parse the folder that an NFS server exports. Unlike a path on the nodes, it may be `/`."""
    return text if text == "/" else node_path(text)


def ca_bundle(text: str) -> Path:
    """Parse the path of a PEM file that holds sound certificates and no private key."""
    path = existing_file(text)
    convert = "Give a PEM file; `openssl x509 -inform der -in ca.cer -out ca.pem` converts a binary one."
    try:
        content = read_text(path, limit=4 * MEGABYTE)
    except Invalid as invalid:
        raise Invalid(invalid.problem, convert) from None
    if "PRIVATE KEY-----" in content:
        raise Invalid("holds a private key", "Give a file with certificates only: it is copied to every node.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata="\n".join(_CERTIFICATE.findall(content)))
    except (ssl.SSLError, ValueError):
        raise Invalid("holds no certificate, or a damaged one", convert) from None
    return path
