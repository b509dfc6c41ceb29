"""Runs Debian's registry."""

import json
from collections.abc import Mapping
from pathlib import Path

import bcrypt

from lab import programs


def registry_command(
    config: Path,
    storage: Path,
    http: Mapping[str, object],
    login: tuple[str, str] | None = None,
    token: Mapping[str, str] | None = None,
) -> list[str]:
    """The command that serves `storage`, with the `http` and `auth.token` sections of the registry's settings."""
    settings = {"version": 0.1, "storage": {"filesystem": {"rootdirectory": str(storage)}}, "http": http}
    if login:
        users = config.with_suffix(".htpasswd")
        users.write_text(f"{login[0]}:{bcrypt.hashpw(login[1].encode(), bcrypt.gensalt(4)).decode()}\n")
        settings["auth"] = {"htpasswd": {"realm": "lab", "path": str(users)}}
    if token:
        settings["auth"] = {"token": token}
    config.write_text(json.dumps(settings))
    return [str(programs.registry()), "serve", str(config)]
