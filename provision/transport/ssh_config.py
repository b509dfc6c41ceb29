"""Asks OpenSSH for the settings that it would use for a host, after every Host, Match and Include."""

import functools
import shutil
import subprocess


def settings(host: str, user: str | None, port: int | None) -> list[tuple[str, str]]:
    """Each setting's name and value. Empty when there is no ssh, or it rejects its settings."""
    program = shutil.which("ssh")
    return _printed_by(program, host, user, port) if program else []


@functools.cache
def _printed_by(program: str, host: str, user: str | None, port: int | None) -> list[tuple[str, str]]:
    command = [program, "-G", *(["-l", user] if user else []), *(["-p", str(port)] if port else []), "--", host]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    return [line.partition(" ")[::2] for line in done.stdout.splitlines()]


def is_strict(host: str, user: str | None, port: int | None) -> bool:
    """Whether `StrictHostKeyChecking yes` holds for it. Settings that cannot be read count as that."""
    return dict(settings(host, user, port)).get("stricthostkeychecking", "true") in ("true", "yes")


def host_key_option(host: str, user: str | None, port: int | None) -> str:
    """An option on the command line overrides the user's, so it must repeat a `yes`. A changed key never passes."""
    return f"StrictHostKeyChecking={'yes' if is_strict(host, user, port) else 'accept-new'}"
