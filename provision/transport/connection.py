"""Says how to reach a node and become root there, both for Ansible and for an ssh command of our own."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from provision.config.nodes import destination
from provision.model.snapshot import Target
from provision.transport import ssh_config

_KEEP_ALIVE = ("ServerAliveInterval=10", "ServerAliveCountMax=3")
_SSH_OPTIONS = ("BatchMode=yes", *_KEEP_ALIVE)
_BECOME = {"ansible_become": True, "ansible_become_method": "provision.cluster.root"}
#: A jump host's sshd turns connections away while ten have not logged in.
MOST_LOGINS = 8
#: The jump hosts as `ssh -G` prints them, if they have no token such as %r, which only ssh can expand.
_JUMPS = re.compile(
    r"(?!.*%)(?:(?P<earlier>.*),)?(?:(?P<user>.*)@)?(?:\[(?P<address>.*)\]|(?P<name>[^:]+))(?::(?P<port>\d+))?"
)


@dataclass(frozen=True)
class Sharing:
    """How a command's ssh processes share connections, through sockets in a private folder."""

    folder: Path
    #: A node's connection closes soon after its last use, so that a large fleet has few open at once.
    node_options = ("ControlMaster=auto", "ControlPersist=2s")

    @property
    def jump_options(self) -> list[str]:
        """One connection to a jump host carries those of all nodes."""
        options = ("ControlMaster=auto", "ControlPersist=30m", *_KEEP_ALIVE)
        return [*(f"-o{option}" for option in options), "-S", f"{self.folder}/ssh-jump-%C"]


def variables(target: Target, sharing: Sharing | None = None) -> dict[str, object]:
    """Return the variables that tell Ansible how to reach a node and become root there."""
    if target.entry is None:
        return {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, **_BECOME}
    config = target.config
    user, port = login(target)
    candidates = {
        "ansible_connection": "ssh",
        "ansible_host": target.entry.host,
        "ansible_user": user,
        "ansible_port": port,
        "ansible_ssh_private_key_file": config.ssh_key and str(config.ssh_key),
        "ansible_ssh_common_args": shlex.join(_ssh_options(target, target.entry.host, sharing)),
        "ansible_python_interpreter": config.node_python,
        **_BECOME,
    }
    return {name: value for name, value in candidates.items() if value}


def ssh_command(target: Target, sharing: Sharing, keep: bool) -> list[str]:
    """Return the ssh command that reaches a node as Ansible does. The remote command is still to be added.

    With `keep` it shares Ansible's connection. Otherwise it has one of its own, which closes with it.
    """
    assert target.entry, "this machine is not reached over SSH"
    user, port = login(target)
    command = ["ssh", "-T", "-oConnectTimeout=10", "-S", f"{sharing.folder}/ssh-%C" if keep else "none"]
    command += [f"-o{option}" for option in sharing.node_options]
    command += _flags(("-l", user), ("-p", port), ("-i", target.config.ssh_key))
    return [*command, *_ssh_options(target, target.entry.host, sharing), "--", target.entry.host]


def login(target: Target) -> tuple[str | None, int | None]:
    """Return a node's SSH user and port: those of its entry, else SSH_USER and SSH_PORT. None leaves it to OpenSSH."""
    entry, config = target.entry, target.config
    if entry is None:
        return config.ssh_user, config.ssh_port
    return entry.user or config.ssh_user, entry.port or config.ssh_port


def _users_setting(target: Target, name: str) -> str:
    return dict(ssh_config.settings(target.entry.host, *login(target))).get(name, "") if target.entry else ""


def is_indirect(target: Target) -> bool:
    """Whether a node is reached through some other host."""
    ways = target.config.ssh_jump, _users_setting(target, "proxyjump"), _users_setting(target, "proxycommand")
    return bool(target.entry) and any(ways)


def has_own_proxy(target: Target) -> bool:
    """Whether the user's way to a node is one that we cannot share. Each connection is then a new login on the way."""
    return is_indirect(target) and not (target.config.ssh_jump or _JUMPS.fullmatch(_users_setting(target, "proxyjump")))


def _flags(*pairs: tuple[str, object]) -> list[str]:
    return [word for flag, value in pairs if value for word in (flag, str(value))]


def _ssh_options(target: Target, host: str, sharing: Sharing | None) -> list[str]:
    options = [*_SSH_OPTIONS, ssh_config.host_key_option(host, *login(target))]
    if target.config.ssh_jump:
        # It is not ProxyJump, whose own connection would get neither our key nor our options, and would prompt.
        earlier, _, last = target.config.ssh_jump.rpartition(",")
        user, jump, port = destination(last)
        ours = ["ConnectTimeout=10", *_SSH_OPTIONS, ssh_config.host_key_option(jump, user, port)]
        words = [*(f"-o{option}" for option in ours), *_flags(("-i", target.config.ssh_key))]
        options.append(_proxy_command(words, earlier, (jump, user, port), sharing))
    elif sharing and (found := _JUMPS.fullmatch(_users_setting(target, "proxyjump"))):
        named = found["address"] or found["name"], found["user"], int(found["port"] or 0) or None
        options.append(_proxy_command([], found["earlier"] or "", named, sharing))
    return [word for option in options for word in ("-o", option)]


def _proxy_command(
    options: list[str], earlier: str, jump: tuple[str, str | None, int | None], sharing: Sharing | None
) -> str:
    """Return the option that connects through a jump host, given as its host, user and port.

    A user who shares connections to it may have logged in there with a second factor, so that sharing stays.
    """
    host, user, port = jump
    if sharing and not ssh_config.has_lasting_connection(*jump):
        options = [*options, *sharing.jump_options]
    words = ["ssh", *options, *_flags(("-J", earlier), ("-l", user), ("-p", port))]
    before, after = (shlex.join(part).replace("%", "%%") for part in (words, ["--", host]))
    return f"ProxyCommand={before} -W '[%h]:%p' {after}"
