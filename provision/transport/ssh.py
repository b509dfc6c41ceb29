"""Makes the first contact over SSH, with paramiko. OpenSSH is asked for its own settings, so that the two agree."""

import base64
import contextlib
import hashlib
import os
import pwd
import re
import shlex
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

import paramiko

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.transport import ssh_config

SECONDS = 15
#: Adds the public key on its input to authorized_keys, unless it is there, and restores SELinux's labels.
_INSTALL = (
    "umask 077; mkdir -p .ssh && touch .ssh/authorized_keys && read -r kind key rest && "
    '{ grep -qF -- "$key" .ssh/authorized_keys || { [ -z "$(tail -c1 .ssh/authorized_keys)" ] || echo; '
    'echo "$kind $key $rest"; } >> .ssh/authorized_keys; } && { restorecon -R .ssh 2>/dev/null; true; }'
)


def _openssh(*command: str) -> str:
    """Run one of OpenSSH's programs, and return what it prints. One that fails prints nothing."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace").stdout


@dataclass(frozen=True)
class Login:
    """Where and as whom OpenSSH would log in."""

    host: str
    port: int
    user: str
    #: The name that its host key is recorded under, in any of `records`.
    known_as: str
    records: tuple[Path, ...]
    identities: tuple[Path, ...]
    #: The jump hosts before it, if OpenSSH's own settings name any.
    jumps: str
    #: Or the program that they connect through.
    command: str
    #: Whether the user has forbidden recording its host key unseen.
    is_strict: bool

    @classmethod
    def of(cls, host: str, user: str | None, port: int | None, key: Path | None) -> "Login":
        """Ask OpenSSH how it would reach a host, given what env.conf says of it."""
        lines = ssh_config.settings(host, user, port)
        settings = dict(lines)
        if "hostname" not in settings:
            fix = f"`ssh -G {host}` shows what is wrong."
            raise Problem("node-unreachable", "OpenSSH rejects its own settings on this machine.", fix=fix)
        hostname = settings["hostname"]
        usual_name = hostname if settings["port"] == "22" else f"[{hostname}]:{settings['port']}"
        records = f"{settings['userknownhostsfile']} {settings['globalknownhostsfile']}".split()
        identities = [key] if key else [_expanded(value) for name, value in lines if name == "identityfile"]
        tokens = {"h": hostname, "p": settings["port"], "r": settings["user"], "n": host, "%": "%"}
        return cls(
            host=hostname,
            port=int(settings["port"]),
            user=settings["user"],
            known_as=settings.get("hostkeyalias", usual_name),
            records=tuple(map(_expanded, records)),
            identities=tuple(identities),
            jumps=settings.get("proxyjump", "").replace("ssh://", ""),
            command=re.sub("%([hprn%])", lambda token: tokens[token[1]], settings.get("proxycommand", "")),
            is_strict=ssh_config.is_strict(host, user, port),
        )

    def recorded(self) -> list[list[str]]:
        """Return the host's lines in known_hosts, each as its words.

        They are a marker such as @revoked, or else the host's name; and then the key's kind and the key.
        """
        printed = "".join(_openssh("ssh-keygen", "-F", self.known_as, "-f", str(file)) for file in self.records)
        return [line.split() for line in printed.splitlines() if not line.startswith("#")]

    def record(self, key: paramiko.PKey) -> None:
        """Add a host key to the user's known_hosts."""
        file = self.records[0]
        file.parent.mkdir(mode=0o700, exist_ok=True)
        lacks_line_end = file.exists() and file.read_bytes()[-1:] not in (b"", b"\n")
        with file.open("a") as stream:
            if lacks_line_end:
                stream.write("\n")
            stream.write(f"{self.known_as} {key.get_name()} {key.get_base64()}\n")

    def key_pair(self) -> Path:
        """Return the private key that OpenSSH offers. If there is none, make one."""
        if existing := [path for path in self.identities if path.exists()]:
            return existing[0]
        path = next((path for path in self.identities if path.name == "id_ed25519"), self.identities[0])
        path.parent.mkdir(mode=0o700, exist_ok=True)
        _openssh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(path))
        return path


def _expanded(path: str) -> Path:
    """Expand `~/` as OpenSSH does: from the account, not from $HOME."""
    return Path(pwd.getpwuid(os.getuid()).pw_dir + path[1:] if path.startswith("~/") else path)


def public_key(private: Path) -> str:
    """Return a private key's line for authorized_keys."""
    beside = private.with_name(f"{private.name}.pub")
    line = beside.read_text() if beside.exists() else _openssh("ssh-keygen", "-y", "-P", "", "-f", str(private))
    if not line.strip():
        fix = f"Write it with `ssh-keygen -y -f {private} > {beside}`."
        raise Problem("ssh-key-refused", f"The public half of {private} cannot be read.", fix=fix)
    return line.strip().splitlines()[0]


def fingerprint(key: paramiko.PKey) -> str:
    """Return a key's fingerprint as OpenSSH shows it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(key.asbytes()).digest()).decode().rstrip("=")


def _link(login: Login, through: "Connection | None") -> paramiko.Channel | paramiko.ProxyCommand | socket.socket:
    """Open the byte stream to a host's sshd: through a jump host, through a ProxyCommand, or directly."""
    address = login.host, login.port
    if through:
        return through.transport.open_channel("direct-tcpip", address, ("127.0.0.1", 0), timeout=SECONDS)
    if login.command:
        return paramiko.ProxyCommand(shlex.join(["sh", "-c", login.command]))
    return socket.create_connection(address, SECONDS)


def usable_key(private: Path) -> paramiko.PKey | None:
    """Load a private key, or find it in the agent if it has a passphrase. None when neither works."""
    with contextlib.suppress(paramiko.SSHException, TypeError, ValueError):
        return paramiko.PKey.from_path(private)
    wanted = public_key(private).split()[1]
    return next((key for key in paramiko.Agent().get_keys() if key.get_base64() == wanted), None)


class Connection:
    """An SSH connection. Its host key is compared as it opens, before anything is sent."""

    def __init__(self, login: Login, through: "Connection | None", shown: paramiko.PKey | None = None) -> None:
        """Connect, directly or through a jump host. `shown` is the key that the user has accepted a moment ago."""
        self.login = login
        lines = login.recorded()
        if shown:
            expected = [(shown.get_name(), shown.get_base64())]
        else:
            expected = [(words[1], words[2]) for words in lines if not words[0].startswith("@")]
        try:
            self.transport: paramiko.Transport = paramiko.Transport(_link(login, through))
            self._prefer_kinds({kind for kind, _ in expected})
            self.transport.start_client(timeout=SECONDS)
            self.key = self.transport.get_remote_server_key()
        except (OSError, EOFError, paramiko.SSHException) as error:
            fix = f"Check that it is on, and that sshd listens on port {login.port}."
            raise Problem("node-unreachable", "It does not answer over SSH.", str(error), fix) from error
        #: No host key is on record for it.
        self.is_new = not expected
        is_revoked = any(words[0] == "@revoked" and self.key.get_base64() in words for words in lines)
        has_changed = bool(expected) and (self.key.get_name(), self.key.get_base64()) not in expected
        if is_revoked or has_changed:
            self.transport.close()
            fault = "revoked" if is_revoked else "not the one on record"
            message = f"Its SSH host key is {fault}, so no password was sent."
            fix = f"If it was reinstalled, run `ssh-keygen -R '{login.known_as}'`. If not, find out who answers there."
            raise Problem("ssh-host-key-changed", message, f"it shows {fingerprint(self.key)}", fix)

    def _prefer_kinds(self, kinds: set[str]) -> None:
        """Ask first for the kinds of host key that are on record. A server has several, and shows only one."""
        options = self.transport.get_security_options()
        options.key_types = sorted(
            options.key_types, key=lambda kind: re.sub("rsa-sha2-.*", "ssh-rsa", kind) not in kinds
        )

    def try_key(self, key: paramiko.PKey) -> bool:
        """Try to log in with a key, and tell whether that worked."""
        with contextlib.suppress(paramiko.SSHException):
            self.transport.auth_publickey(self.login.user, key)
        return bool(self.transport.is_authenticated())

    def install_key(self, private: Path, password: str) -> None:
        """Log in with a password, and add the public half of a key to authorized_keys."""
        try:
            self.transport.auth_password(self.login.user, password)
            channel = self.transport.open_session(timeout=SECONDS)
            channel.settimeout(SECONDS)
            channel.set_combine_stderr(True)
            channel.exec_command(shlex.join(["sh", "-c", _INSTALL]))
            channel.sendall(f"{public_key(private)}\n".encode())
            channel.shutdown_write()
            printed = channel.makefile().read(2000).decode(errors="replace")
            status = channel.recv_exit_status()
        except paramiko.AuthenticationException as error:
            fix = "Check the password and SSH_USER, and that sshd lets that user log in with a password."
            raise Problem(
                "ssh-password-refused", f"It refused {self.login.user}'s password.", str(error), fix
            ) from error
        except (OSError, EOFError, paramiko.SSHException) as error:
            raise Problem("node-unreachable", "The connection broke off.", str(error), "Run this again.") from error
        if status:
            fix = "Log in once by hand: the password may have expired, or the home folder be full."
            raise Problem("ssh-key-refused", "The key could not be added to authorized_keys.", printed.strip(), fix)
