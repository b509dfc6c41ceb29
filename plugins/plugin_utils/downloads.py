"""Upstream files: downloaded once on the controller, checked against their SHA-256 where one is pinned, and kept."""

import hashlib
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ..module_utils import proxy
from ..module_utils.change import Data, Problem
from ..module_utils.logins import redact
from ..module_utils.web import Web

FAULT = "download-failed"


def _intact(path: Path, pinned: str) -> bool:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for piece in iter(partial(stream.read, 1 << 20), b"") if pinned else ():
            digest.update(piece)
    return pinned in ("", digest.hexdigest())


def _download(web: Web, url: str, pinned: str, kept: Path) -> None:
    with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
        draft = Path(scratch, "draft")
        web.save(url, draft)
        if not _intact(draft, pinned):
            raise OSError(f"the content is not the pinned one (SHA-256 {pinned})")
        # A proxy that wants a login answers with a page of its own, and with no pin it would be kept for good.
        with draft.open("rb") as stream:
            if not pinned and stream.read(100).lstrip().startswith(b"<"):
                raise OSError("the answer is a web page, not the file")
        draft.replace(kept)


def fetch(file: Data, cache: str, proxies: Mapping[str, str], authorities: str = "") -> Path:
    """`file` has a `path` on the controller, or `urls` to try in order and a `sha256`, which may be empty."""
    if file.get("path"):
        return Path(file["path"])
    pinned, name = str(file["sha256"]), file["urls"][0].rpartition("/")[2]
    kept = Path(cache).expanduser() / (pinned or f"{hashlib.sha256(file['urls'][0].encode()).hexdigest()[:16]}-{name}")
    if kept.exists() and _intact(kept, pinned):
        return kept
    try:
        kept.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        fix = "Make that folder writable, with room to spare, then run the same command again."
        raise Problem(FAULT, f"This machine could not keep a download in {kept.parent}.", str(error), fix) from error
    failures = []
    # The proxy is the nodes', and the controller may not be behind it.
    for url, route in [(url, route) for url in file["urls"] for route in ([proxies, {}] if proxies else [{}])]:
        try:
            _download(Web(route, authorities, timeout=10), url, pinned, kept)
        except OSError as error:
            failures.append(f"{url}: {getattr(error, 'reason', error)}")
        else:
            return kept
    offline = f" Or download it yourself, and set {file['instead']}." if file.get("instead") else ""
    raise Problem(
        FAULT,
        f"This machine could not download {name}.",
        redact("\n".join(dict.fromkeys(failures))),
        f"Set HTTPS_PROXY or FILE_MIRROR in env.conf to something that this machine can reach.{offline}",
    )


def fetch_for(file: Data, want: Data, logins: Data) -> Path:
    """By the route in a role's settings: its `cache`, `proxy` and `ca_bundle`."""
    return fetch(file, want["cache"], proxy.proxies({"proxy": want["proxy"], "logins": logins}), want["ca_bundle"])
