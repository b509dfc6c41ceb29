"""Says how to reach a node and become root there, both for Ansible and for an ssh command of our own."""

import shlex
import sys
from pathlib import Path

from provision.config.nodes import destination
from provision.model.snapshot import Target
from provision.transport import ssh_config

_SSH_OPTIONS = ("BatchMode=yes", "ServerAliveInterval=10", "ServerAliveCountMax=3")
_BECOME = {"ansible_become": True, "ansible_become_method": "provision.cluster.root"}


def variables(target: Target) -> dict[str, object]:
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
        "ansible_ssh_common_args": shlex.join(_ssh_options(target, target.entry.host)),
        "ansible_python_interpreter": config.node_python,
        **_BECOME,
    }
    return {name: value for name, value in candidates.items() if value}


def ssh_command(target: Target, options: list[str]) -> list[str]:
    """Return the ssh command that makes the same connection as Ansible. The remote command is still to be added."""
    assert target.entry, "this machine is not reached over SSH"
    user, port = login(target)
    command = ["ssh", "-T", *options]
    for flag, value in (("-l", user), ("-p", port), ("-i", target.config.ssh_key)):
        if value:
            command += [flag, str(value)]
    return [*command, *_ssh_options(target, target.entry.host), "--", target.entry.host]


def login(target: Target) -> tuple[str | None, int | None]:
    """Return a node's SSH user and port: those of its entry, else SSH_USER and SSH_PORT. None leaves it to OpenSSH."""
    entry, config = target.entry, target.config
    if entry is None:
        return config.ssh_user, config.ssh_port
    return entry.user or config.ssh_user, entry.port or config.ssh_port


def _ssh_options(target: Target, host: str) -> list[str]:
    options = [*_SSH_OPTIONS, ssh_config.host_key_option(host, *login(target))]
    if target.config.ssh_jump:
        options.append(_proxy_command(target.config.ssh_jump, target.config.ssh_key))
    return [word for option in options for word in ("-o", option)]


def _proxy_command(jumps: str, key: Path | None) -> str:
    """Return the option that connects through the jump hosts.

    It is not ProxyJump, whose own connection would get neither our key nor our options, and would prompt.
    """
    *earlier, last = jumps.split(",")
    user, host, port = destination(last)
    options = [*_SSH_OPTIONS, ssh_config.host_key_option(host, user, port)]
    words = ["ssh", "-oConnectTimeout=10", *(f"-o{option}" for option in options)]
    if key:
        words += ["-i", str(key)]
    if earlier:
        words += ["-J", ",".join(earlier)]
    command = shlex.join([*words, f"ssh://{last}"]).replace("%", "%%")
    return f"ProxyCommand={command} -W %h:%p"
