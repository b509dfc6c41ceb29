"""Upstream files: downloaded once on the controller, checked against their pinned SHA-256, and kept."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..module_utils.change import Data, Problem
from ..module_utils.logins import redact
from ..module_utils.web import Web

FAULT = "download-failed"


def _keep(content: bytes, path: Path) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(content)
        return Path(draft.name).replace(path)
    except OSError as error:
        fix = "Make that folder writable, with room to spare, then run the same command again."
        raise Problem(FAULT, f"This machine could not keep a download in {path.parent}.", str(error), fix) from error


def fetch(file: Data, cache: str, proxies: Mapping[str, str], authorities: str = "") -> Path:
    """`file` has a `path` on the controller, or `urls` to try in order and a `sha256`."""
    if file.get("path"):
        return Path(file["path"])
    kept = Path(cache).expanduser() / str(file["sha256"])
    if kept.exists() and hashlib.sha256(kept.read_bytes()).hexdigest() == file["sha256"]:
        return kept
    failures = []
    # The proxy is the nodes', and the controller may not be behind it.
    for url, route in [(url, route) for url in file["urls"] for route in ([proxies, {}] if proxies else [{}])]:
        try:
            content = Web(route, authorities, timeout=10).get(url)
        except OSError as error:
            failures.append(f"{url}: {getattr(error, 'reason', error)}")
            continue
        if hashlib.sha256(content).hexdigest() != file["sha256"]:
            failures.append(f"{url}: the content is not the pinned one (SHA-256 {file['sha256']})")
            continue
        return _keep(content, kept)
    raise Problem(
        FAULT,
        f"This machine could not download {file['urls'][0].rpartition('/')[2]}.",
        redact("\n".join(dict.fromkeys(failures))),
        "Set HTTPS_PROXY or FILE_MIRROR in env.conf to something that this machine can reach.",
    )
