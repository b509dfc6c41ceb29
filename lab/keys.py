"""Throwaway keys: SSH, a certificate authority, and a key that signs the apt repositories."""

from pathlib import Path

from lab.cache import cached, sh
from lab.network import HOSTS

#: The days on which upstream made its signing key, and on which the copies of its first minors expired.
CREATED, EXPIRED = "20220825T000000", "20241102T000000"


def _build(out: Path) -> None:
    sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", out / "id_ed25519")
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-days",
        "3650",
    ]
    usage = ["-addext", "keyUsage=critical,keyCertSign"]
    sh(*request, *usage, "-subj", "/CN=provision lab", "-keyout", "ca.key", "-out", "ca.crt", cwd=out)
    names = ",".join(f"DNS:{host}" for host in HOSTS)
    leaf = ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
    signer = ["-CA", "ca.crt", "-CAkey", "ca.key"]
    sh(*request, *leaf, *signer, "-subj", "/CN=hub", "-keyout", "hub.key", "-out", "hub.crt", cwd=out)
    signing_key(out)


def signing_key(out: Path) -> None:
    """Make one key, and export it twice: as `Expired.key`, and as `Release.key` after its renewal."""
    (out / "gnupg").mkdir(mode=0o700)
    generate = ["--passphrase", "", "--quick-generate-key", "provision lab", "ed25519", "sign", EXPIRED]
    gpg(out, "--faked-system-time", CREATED, *generate)
    gpg(out, "--armor", "--output", out / "Expired.key", "--export")
    listing = gpg(out, "--with-colons", "--list-keys").splitlines()
    fingerprint = next(line.split(":")[9] for line in listing if line.startswith("fpr:"))
    gpg(out, "--quick-set-expire", fingerprint, "10y")
    gpg(out, "--armor", "--output", out / "Release.key", "--export")


def gpg(folder: Path, *arguments: str | Path) -> str:
    home = ["--homedir", str(folder / "gnupg")]
    printed = sh("gpg", *home, "--batch", *arguments)
    sh("gpgconf", *home, "--kill", "gpg-agent")
    return printed


def keys() -> Path:
    return cached("keys", [*HOSTS, CREATED, EXPIRED], _build)


def sign(release: Path, signed: Path) -> None:
    gpg(keys(), "--clearsign", "--output", signed, release)
