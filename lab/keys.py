"""Throwaway keys: SSH, a certificate authority, and a key that signs the apt repositories."""

from pathlib import Path

from lab.cache import cached, sh
from lab.network import FILE_HOSTS, REGISTRY_HOSTS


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
    names = ",".join(f"DNS:{host}" for host in FILE_HOSTS + REGISTRY_HOSTS)
    leaf = ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
    signer = ["-CA", "ca.crt", "-CAkey", "ca.key"]
    sh(*request, *leaf, *signer, "-subj", "/CN=hub", "-keyout", "hub.key", "-out", "hub.crt", cwd=out)
    (out / "gnupg").mkdir(mode=0o700)
    _gpg(out, "--passphrase", "", "--quick-generate-key", "provision lab", "ed25519", "sign", "never")
    _gpg(out, "--armor", "--output", out / "Release.key", "--export")


def _gpg(folder: Path, *arguments: str | Path) -> None:
    home = ["--homedir", str(folder / "gnupg")]
    sh("gpg", *home, "--batch", *arguments)
    sh("gpgconf", *home, "--kill", "gpg-agent")


def keys() -> Path:
    return cached("keys", [*FILE_HOSTS, *REGISTRY_HOSTS], _build)


def sign(release: Path, signed: Path) -> None:
    _gpg(keys(), "--clearsign", "--output", signed, release)
