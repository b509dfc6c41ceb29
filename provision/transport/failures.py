"""Turns a failed Ansible task into a finding that names the cause and the fix."""

import re
from typing import NamedTuple

from provision.cluster.plugins.module_utils.core.change import ProblemDetails
from provision.cluster.plugins.module_utils.core.logins import redact
from provision.findings import Finding
from provision.model.snapshot import Target
from provision.transport import connection
from provision.transport.events import Event

#: The id, message and fix.
UNKNOWN_HOST_KEY = (
    "ssh-host-key-unknown",
    "No SSH host key is on record for it or its jump host, and your ssh_config has StrictHostKeyChecking yes.",
    "Run `provision trust` on a terminal, without --yes, and compare the fingerprints. Or add the key to known_hosts.",
)


class _Cause(NamedTuple):
    """A known reason for a task to fail."""

    #: What Ansible, ssh or sudo prints.
    pattern: str
    id: str
    message: str
    #: It may name {login}, the arguments for ssh, and {known_host}, the node's name in known_hosts.
    fix: str


#: The first that matches is reported.
_CAUSES = (
    _Cause(r"No \S+ host key is known for", *UNKNOWN_HOST_KEY),
    _Cause(
        r"HOST IDENTIFICATION HAS CHANGED|Host key verification failed",
        "ssh-host-key-changed",
        "Its SSH host key is not the one on record.",
        "If it was reinstalled, run `ssh-keygen -R {known_host}`. If not, find out who answers at that address.",
    ),
    # A shared connection discards what the jump host's own ssh says.
    _Cause(
        r"closed by UNKNOWN port 65535",
        "node-unreachable",
        "It cannot be reached through its jump host.",
        "Run `provision trust` on a terminal. It tells a host key that is not on record from a host that is down.",
    ),
    _Cause(
        r"Permissions \d+ for .* are too open",
        "ssh-key-refused",
        "ssh will not use our key, because other users can read its file.",
        "Run `chmod 600` on that file.",
    ),
    _Cause(
        r"Permission denied \(|Too many authentication failures",
        "ssh-key-refused",
        "It refused our SSH key.",
        "Install the key with `provision trust` or `ssh-copy-id {login}`, or correct SSH_USER and SSH_KEY.",
    ),
    _Cause(
        r"Incorrect \S+ password|Sorry, try again|Duplicate become password prompt|incorrect password attempt",
        "sudo-password-refused",
        "sudo does not accept the password.",
        "Correct SUDO_PASSWORD in this shell's environment.",
    ),
    _Cause(
        r"python[\d.]*: (No such file|(command )?not found)|interpreter .* was not found",
        "python-missing",
        "It has no Python where we look for one.",
        "Install python3 there, or name its path in NODE_PYTHON.",
    ),
    _Cause(
        r"sudo: (?!unable to resolve host|setrlimit)|sudoers|may not run sudo",
        "sudo-unavailable",
        "The login cannot become root through sudo.",
        "If sudo wants a password, export SUDO_PASSWORD. Else install sudo and list that user, or log in as root.",
    ),
    _Cause(
        r"No space left on device|Disk quota exceeded|No usable temporary directory",
        "disk-full",
        "A disk is so full that no step can start there.",
        "Find it with `df -h` and `df -i` there, free some space, then run the same command again.",
    ),
    _Cause(
        r"Timed out waiting for (last boot time|post-reboot)",
        "reboot-failed",
        "It has not come back from its reboot.",
        "Look at its console. Once it is up, run the same command again.",
    ),
    _Cause(
        r"requires (a minimum of )?Python[^\n]*|SyntaxError",
        "python-too-old",
        "Its Python is too old for this ansible-core.",
        "For Python 3.7 or 3.8, install provision with the extra `old-nodes`. Or name a newer one in NODE_PYTHON.",
    ),
)


def explain(event: Event, target: Target, node: str) -> Finding:
    """Return the finding for a task that failed on a node, or could not reach it."""
    problem: ProblemDetails | None = event.result.get("problem")
    if problem:
        return Finding(problem["id"], "error", node, problem["message"], problem["evidence"], problem["fix"])
    text = "\n".join(str(event.result.get(key) or "") for key in ("msg", "module_stdout", "module_stderr"))
    login, known_host = _ssh_names(target)
    for cause in _CAUSES:
        if re.search(cause.pattern, text):
            fix = cause.fix.format(known_host=known_host, login=login)
            return Finding(cause.id, "error", node, cause.message, _evidence(text, cause.pattern), fix)
    if event.status == "unreachable":
        fix = f"Check that it is on, and that `ssh {login}` works from here."
        return Finding("node-unreachable", "error", node, "It does not answer over SSH.", _evidence(text, "ssh:"), fix)
    # The task that makes a join token is no_log, so Ansible withholds its problem too.
    if event.module == "access" and "censored" in event.result:
        fix = "Correct any error on the master first. `kubeadm token create` there shows the cause."
        return Finding("join-token-failed", "error", node, "The master could not make credentials for it.", fix=fix)
    message = f'The step "{event.task}" failed.'
    fix = "Run the same command again. If it fails again, report it with the log under .provision/logs."
    return Finding("step-failed", "error", node, message, _evidence(text, r"Error|error"), fix)


def _ssh_names(target: Target) -> tuple[str, str]:
    """Return how a user names a node to `ssh`, and to `ssh-keygen -R`."""
    host = target.entry.host if target.entry else "localhost"
    user, port = connection.login(target)
    login = f"{user}@{host}" if user else host
    if port in (None, 22):
        return login, host
    return f"-p {port} {login}", f"'[{host}]:{port}'"


def _evidence(text: str, pattern: str) -> str:
    """Pick the last line that matches the pattern, else the last line, without Ansible's prefix or any login."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and "Permanently added" not in line]
    matching = [line for line in lines if re.search(pattern, line)]
    chosen = (matching or lines or [""])[-1]
    cause = chosen.removeprefix("Task failed: ").removeprefix("Failed to connect to the host via ssh: ")
    return redact(cause)[:500]
