"""First contact over SSH, with paramiko. OpenSSH is asked for its own settings, so that both end up agreeing."""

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
from typing import Any

import paramiko

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.transport import ssh_config

SECONDS = 15
_INSTALL = (
    "umask 077; mkdir -p .ssh && touch .ssh/authorized_keys && read -r kind key rest && "
    '{ grep -qF -- "$key" .ssh/authorized_keys || { [ -z "$(tail -c1 .ssh/authorized_keys)" ] || echo; '
    'echo "$kind $key $rest"; } >> .ssh/authorized_keys; } && { restorecon -R .ssh 2>/dev/null; true; }'
)


def _openssh(*command: str) -> str:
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
        lines = ssh_config.settings(host, user, port)
        found = dict(lines)
        if "hostname" not in found:
            fix = f"`ssh -G {host}` shows what is wrong."
            raise Problem("node-unreachable", "OpenSSH rejects its own settings on this machine.", fix=fix)
        name = found["hostname"] if found["port"] == "22" else f"[{found['hostname']}]:{found['port']}"
        records = f"{found['userknownhostsfile']} {found['globalknownhostsfile']}".split()
        identities = [key] if key else [_expanded(value) for name, value in lines if name == "identityfile"]
        where = found["hostname"], int(found["port"]), found["user"], found.get("hostkeyalias", name)
        tokens = {"h": found["hostname"], "p": found["port"], "r": found["user"], "n": host, "%": "%"}
        command = re.sub("%([hprn%])", lambda token: tokens[token[1]], found.get("proxycommand", ""))
        jumps = found.get("proxyjump", "").replace("ssh://", "")
        is_strict = ssh_config.is_strict(host, user, port)
        return cls(*where, tuple(map(_expanded, records)), tuple(identities), jumps, command, is_strict)

    def recorded(self) -> list[list[str]]:
        """The words of each line about it: a marker such as @revoked, or else its name; and then kind and key."""
        found = "".join(_openssh("ssh-keygen", "-F", self.known_as, "-f", str(file)) for file in self.records)
        return [line.split() for line in found.splitlines() if line[:1] != "#"]

    def record(self, key: paramiko.PKey) -> None:
        file = self.records[0]
        file.parent.mkdir(mode=0o700, exist_ok=True)
        unended = file.exists() and file.read_bytes()[-1:] not in (b"", b"\n")
        with file.open("a") as stream:
            stream.write("\n" * unended + f"{self.known_as} {key.get_name()} {key.get_base64()}\n")

    def key_pair(self) -> Path:
        """The private key that OpenSSH offers. If there is none, one is made."""
        if existing := [path for path in self.identities if path.exists()]:
            return existing[0]
        path = next((path for path in self.identities if path.name == "id_ed25519"), self.identities[0])
        path.parent.mkdir(mode=0o700, exist_ok=True)
        _openssh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(path))
        return path


def _expanded(path: str) -> Path:
    """OpenSSH takes ~ from the account, not from $HOME."""
    return Path(pwd.getpwuid(os.getuid()).pw_dir + path[1:] if path.startswith("~/") else path)


def public_key(private: Path) -> str:
    beside = private.with_name(f"{private.name}.pub")
    line = beside.read_text() if beside.exists() else _openssh("ssh-keygen", "-y", "-P", "", "-f", str(private))
    if not line.strip():
        fix = f"Write it with `ssh-keygen -y -f {private} > {beside}`."
        raise Problem("ssh-key-refused", f"The public half of {private} cannot be read.", fix=fix)
    return line.strip().splitlines()[0]


def fingerprint(key: paramiko.PKey) -> str:
    return "SHA256:" + base64.b64encode(hashlib.sha256(key.asbytes()).digest()).decode().rstrip("=")


def _link(login: Login, through: "Connection | None") -> Any:
    address = login.host, login.port
    if through:
        return through.transport.open_channel("direct-tcpip", address, ("127.0.0.1", 0), timeout=SECONDS)
    if login.command:
        return paramiko.ProxyCommand(shlex.join(["sh", "-c", login.command]))
    return socket.create_connection(address, SECONDS)


def usable_key(private: Path) -> paramiko.PKey | None:
    """One with a passphrase can be used only through the agent."""
    with contextlib.suppress(paramiko.SSHException, TypeError, ValueError):
        return paramiko.PKey.from_path(private)
    wanted = public_key(private).split()[1]
    return next((key for key in paramiko.Agent().get_keys() if key.get_base64() == wanted), None)


class Connection:
    """Its host key is compared as it opens, before anything is sent."""

    def __init__(self, login: Login, through: "Connection | None", shown: paramiko.PKey | None = None) -> None:
        """`shown` is the key that the user has accepted a moment ago."""
        self.login, lines = login, login.recorded()
        recorded = (
            [(shown.get_name(), shown.get_base64())]
            if shown
            else [(one[1], one[2]) for one in lines if one[0][0] != "@"]
        )
        kinds = {kind for kind, _ in recorded}
        try:
            link = _link(login, through)
            self.transport: paramiko.Transport = paramiko.Transport(link)
            options = self.transport.get_security_options()
            # A server has keys of several kinds, and must show one of a kind that is on record.
            options.key_types = sorted(
                options.key_types, key=lambda kind: re.sub("rsa-sha2-.*", "ssh-rsa", kind) not in kinds
            )
            self.transport.start_client(timeout=SECONDS)
            self.key = self.transport.get_remote_server_key()
        except (OSError, EOFError, paramiko.SSHException) as error:
            fix = f"Check that it is on, and that sshd listens on port {login.port}."
            raise Problem("node-unreachable", "It does not answer over SSH.", str(error), fix) from error
        self.is_new = not recorded
        revoked = any(one[0] == "@revoked" and self.key.get_base64() in one for one in lines)
        if revoked or (recorded and (self.key.get_name(), self.key.get_base64()) not in recorded):
            self.transport.close()
            fix = f"If it was reinstalled, run `ssh-keygen -R '{login.known_as}'`. If not, find out who answers there."
            message = (
                f"Its SSH host key is {'revoked' if revoked else 'not the one on record'}, so no password was sent."
            )
            raise Problem("ssh-host-key-changed", message, f"it shows {fingerprint(self.key)}", fix)

    def try_key(self, key: paramiko.PKey) -> bool:
        with contextlib.suppress(paramiko.SSHException):
            self.transport.auth_publickey(self.login.user, key)
        return bool(self.transport.is_authenticated())

    def install_key(self, private: Path, password: str) -> None:
        try:
            self.transport.auth_password(self.login.user, password)
            channel = self.transport.open_session(timeout=SECONDS)
            channel.settimeout(SECONDS)
            channel.set_combine_stderr(True)
            channel.exec_command(shlex.join(["sh", "-c", _INSTALL]))
            channel.sendall(f"{public_key(private)}\n".encode())
            channel.shutdown_write()
            printed, status = channel.makefile().read(2000).decode(errors="replace"), channel.recv_exit_status()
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
