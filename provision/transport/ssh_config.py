"""Asks OpenSSH for the settings that it would use for a host, after every Host, Match and Include."""

import functools
import shutil
import subprocess


def settings(host: str, user: str | None, port: int | None) -> list[tuple[str, str]]:
    """List each setting's name and value. The list is empty when there is no ssh, or it rejects its settings."""
    program = shutil.which("ssh")
    return _printed_by(program, host, user, port) if program else []


@functools.cache
def _printed_by(program: str, host: str, user: str | None, port: int | None) -> list[tuple[str, str]]:
    command = [program, "-G"]
    if user:
        command += ["-l", user]
    if port:
        command += ["-p", str(port)]
    command += ["--", host]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    split_lines = [line.partition(" ") for line in done.stdout.splitlines()]
    return [(name, value) for name, _, value in split_lines]


def has_lasting_connection(host: str, user: str | None, port: int | None) -> bool:
    """Tell whether the user's own settings share one connection to a host, which outlasts any of its uses."""
    found = dict(settings(host, user, port))
    if "controlpath" not in found:
        return False
    opens_one = found.get("controlmaster", "false") != "false" and found.get("controlpersist", "no") != "no"
    return opens_one or _is_open(found["controlpath"])


@functools.cache
def _is_open(socket: str) -> bool:
    command = ["ssh", "-Ocheck", "-S", socket.replace("%", "%%"), "host"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def is_strict(host: str, user: str | None, port: int | None) -> bool:
    """Tell whether `StrictHostKeyChecking yes` holds for a host. Settings that cannot be read count as that."""
    return dict(settings(host, user, port)).get("stricthostkeychecking", "true") in ("true", "yes")


def host_key_option(host: str, user: str | None, port: int | None) -> str:
    """Return the option that accepts a new host key, unless the user forbids that. A changed key never passes.

    An option on the command line overrides the user's, so it must repeat a `yes`.
    """
    return f"StrictHostKeyChecking={'yes' if is_strict(host, user, port) else 'accept-new'}"
