"""What to tell the user for each way in which a source of packages or images can fail."""

from typing import NamedTuple

from provision.cluster.plugins.module_utils.net import web_faults


class Advice(NamedTuple):
    #: The start of the message. The source's name follows.
    opening: str
    #: `{key}` stands for the key of env.conf that names another source.
    fix: str
    #: The finding's id, where it is not that of its check.
    id: str = ""


_OTHER_ROUTE = "set HTTPS_PROXY, MIRROR or {key}. With no route out, use BUNDLE."
#: By cause, what can go wrong on the way to any source.
ON_THE_WAY = {
    web_faults.DNS: Advice("Its name servers do not know the host of", f"Correct the node's DNS, or {_OTHER_ROUTE}"),
    web_faults.REFUSED: Advice("The connection is refused for", f"Check the host and port, or {_OTHER_ROUTE}"),
    web_faults.TIMEOUT: Advice("Nothing answers in time for", f"Open the firewall, or {_OTHER_ROUTE}"),
    web_faults.UNREACHABLE: Advice("It cannot reach", f"Check this node's route, or {_OTHER_ROUTE}"),
    web_faults.PROXY_LOGIN: Advice(
        "The proxy wants a login, or refuses the given one, for",
        "Write it as HTTP_PROXY='http://user:password@host:port', in single quotes.",
        id="proxy-login-refused",
    ),
    web_faults.CERTIFICATE: Advice(
        "It does not accept the certificate for",
        "If you trust that issuer, as with a proxy that re-signs TLS, name its certificate in CA_BUNDLE.",
        id="certificate-untrusted",
    ),
}
OF_REGISTRIES = ON_THE_WAY | {
    web_faults.MISSING: Advice(
        "The registry lacks",
        "Copy them there under exactly these names, or change IMAGE_REGISTRY or MIRROR.",
        id="mirror-path-mismatch",
    ),
    web_faults.PLAIN_HTTP: Advice(
        "The registry speaks only plain HTTP, for",
        "If you trust the network, add it to INSECURE_REGISTRIES.",
        id="registry-plain-http",
    ),
    web_faults.LOGIN: Advice(
        "The registry wants a login, or refuses the given one, for",
        "Give it in REGISTRY_LOGINS.",
        id="registry-login-needed",
    ),
    web_faults.WRONG_ARCHITECTURE: Advice(
        "The registry has only another CPU's build of",
        "Copy every architecture there, as `provision bundle push` does.",
        id="image-wrong-architecture",
    ),
}
OF_REPOSITORIES = ON_THE_WAY | {
    web_faults.EXPIRED_KEY: Advice("The signing key has expired, and no renewed copy was found, for", "{renew_key}"),
    web_faults.UNVERIFIED: Advice(
        "The signing key has neither a known checksum nor verified TLS, for",
        "Run sha256sum on a copy of that key which you trust, and add the result to CHECKSUMS. Or set {key} to an "
        "https address, with CA_BUNDLE for your own authority. Or use BUNDLE.",
        id=web_faults.UNVERIFIED_FAULT,
    ),
    web_faults.OLD_SIGNATURE: Advice(
        "This system's apt refuses, whatever the key, the outdated kind of signature of",
        "Debian 13 refuses those of old releases. Choose a release that is still maintained, or install this one "
        "on Debian 12 or Ubuntu 24.04, or from a BUNDLE made there.",
    ),
}
#: For any other failure of a repository.
NO_PACKAGE = Advice(
    "There is no validly signed package in", "Set {key} to a source that has it, or change the version."
)
