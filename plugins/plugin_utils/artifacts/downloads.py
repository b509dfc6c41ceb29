"""Downloads upstream files on the controller, once, and keeps them.

Each has a known SHA-256, or came over verified TLS.
"""

import contextlib
import fcntl
import hashlib
import os
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from ...module_utils.core.change import Problem
from ...module_utils.core.installers import Download, Route
from ...module_utils.linux import proxy
from ...module_utils.net import web_faults
from ...module_utils.net.web import Unverified, Web, check_listed
from . import bundles, sum_files

FAULT = "download-failed"
#: Seconds before each further try. A try that gets more of the file is not counted.
PAUSES = (1, 3)
#: How long a server may be silent: at first, and when it may be a mirror that is fetching the file itself.
SECONDS: float = 10
PATIENT_SECONDS: float = 120
#: How servers say that they have no such file. An object store says 403.
ABSENT = (403, 404, 410)
#: How they say that a later try may work.
_TEMPORARY = (429, 502, 503, 504)
#: The answer to a request to resume beyond the end of the file.
_BAD_RANGE = 416
#: Is told how many bytes have come, and how many there are.
Meter = Callable[[int, int], None]


def _silent(done: int, total: int) -> None:
    pass


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for piece in iter(partial(stream.read, 1 << 20), b""):
            digest.update(piece)
    return digest.hexdigest()


@contextlib.contextmanager
def alone(folder: Path) -> Iterator[None]:
    """Make a folder and hold its lock, since Ansible asks for the same file for many nodes at once."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)
    except OSError as error:
        fix = "Make that folder writable, with room to spare, then run the same command again."
        raise Problem(FAULT, f"This machine could not keep a download in {folder}.", str(error), fix) from error


def routes(proxies: Mapping[str, str]) -> list[Mapping[str, str]]:
    """List the ways out to try: env.conf's proxy, this machine's own, then none.

    env.conf's proxy is meant for the nodes, so it may not serve this machine.
    """
    machine = {f"{kind.upper()}_PROXY": url for kind, url in urllib.request.getproxies_environment().items()}
    proxied = [route for route in (proxies, machine) if route.get("HTTPS_PROXY") or route.get("HTTP_PROXY")]
    return [*proxied, {}]


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _save(web: Web, url: str, draft: Path, meter: Meter) -> None:
    """Download into `draft`, and resume after a break. A server that is not there, or says no, is not asked twice."""
    pauses, largest = list(PAUSES), _size(draft)
    while True:
        try:
            return web.save(url, draft, meter)
        except OSError as error:
            status = error.code if isinstance(error, urllib.error.HTTPError) else 0
            if status == _BAD_RANGE:
                draft.unlink(missing_ok=True)
            was_cut_off = not status and draft.exists()
            if _size(draft) > largest:
                largest = _size(draft)
            elif pauses and (was_cut_off or status in (_BAD_RANGE, *_TEMPORARY)):
                time.sleep(pauses.pop(0))
            else:
                raise


def _check(draft: Path, pinned: str) -> None:
    """Delete a draft and raise OSError, unless it is the pinned file or, with no pin, anything but a web page."""
    with draft.open("rb") as stream:
        # A proxy that wants a login answers with a page of its own, and with no pin it would be kept for good.
        page = not pinned and stream.read(100).lstrip().startswith(b"<")
    if page or (pinned and sha256(draft) != pinned):
        draft.unlink()
        raise OSError("the answer is a web page" if page else f"the content is not the pinned one (SHA-256 {pinned})")


def _save_unpinned(file: Download, draft: Path, url: str, web: Web, meter: Meter) -> None:
    """Download a file with no known SHA-256: over verified TLS, or else it must match one of its `checksums`."""
    # Only a pin can show that two halves belong together.
    draft.unlink(missing_ok=True)
    try:
        with web.tls_only():
            _save(web, url, draft, meter)
    except Unverified:
        if not file.get("checksums"):
            raise
        _save(web, url, draft, meter)
        check_listed(sha256(draft), file["checksums"])


def _save_pinned(file: Download, draft: Path, url: str, web: Web, meter: Meter) -> None:
    """Download a file with a known SHA-256, going on from an earlier draft if there is one."""
    resumed = draft.exists()
    _save(web, url, draft, meter)
    # The first part came from another server or run, and may be what is wrong.
    if resumed and sha256(draft) != file["sha256"]:
        draft.unlink()
        _save(web, url, draft, meter)


def _refusal(file: Download, failures: list[web_faults.Failure]) -> Problem:
    """Make the Problem for a file that no URL and no route gave."""
    evidence = "\n".join(dict.fromkeys(failure["evidence"] for failure in failures))
    offline = f" Or download it yourself, and set {file['instead']}." if file.get("instead") else ""
    if any(failure["cause"] == web_faults.UNVERIFIED for failure in failures):
        message = f"{name_of(file)} has neither a known checksum nor verified TLS, and is not used."
        fix = f"Run sha256sum on a copy that you trust, and add the result to CHECKSUMS. Or use https.{offline}"
        return Problem(web_faults.UNVERIFIED_FAULT, message, evidence, fix)
    fix = f"Set HTTPS_PROXY, CA_BUNDLE or FILE_MIRROR in env.conf so that this machine can reach it.{offline}"
    return Problem(FAULT, f"This machine could not download {name_of(file)}.", evidence, fix)


def _download(file: Download, kept: Path, webs: list[Web], meter: Meter) -> None:
    """Try each URL by each route. A server that took the request and then stalled gets more time, after the rest."""
    draft, failures = kept.with_name(f"{kept.name}.part"), []
    save = _save_pinned if file["sha256"] else _save_unpinned
    tries = [(url, web) for url in file["urls"] for web in webs]
    while tries:
        url, web = tries.pop(0)
        try:
            save(file, draft, url, web, meter)
            _check(draft, file["sha256"])
        except OSError as error:
            if file.get("may_be_absent") and isinstance(error, urllib.error.HTTPError) and error.code in ABSENT:
                kept.touch()
                return
            failures.append(web_faults.diagnose(error, url, web))
            # A connection that is never made is a URLError instead.
            if isinstance(error, TimeoutError) and web.timeout < PATIENT_SECONDS:
                tries.append((url, Web(web.proxies, web.authorities, PATIENT_SECONDS)))
        else:
            draft.replace(kept)
            return
    if not file["sha256"]:
        draft.unlink(missing_ok=True)
    raise _refusal(file, failures)


def _unbundle(file: Download, kept: Path, bundle: bundles.Bundle) -> None:
    """Copy a file out of a bundle, which must have the pinned version."""
    member, draft = f"files/{name_of(file)}", kept.with_name(f"{kept.name}.part")
    if member not in bundle.sums or file["sha256"] not in ("", bundle.sums[member]):
        fix = "Make the bundle again, from an env.conf with the same versions and accelerator keys."
        raise Problem(bundles.FAULT, f"The bundle lacks {name_of(file)}, or has another version of it.", fix=fix)
    bundle.extract(member, draft)
    draft.replace(kept)


def name_of(file: Download) -> str:
    """Return the name that a file has in a bundle and in messages."""
    return file.get("name") or (file.get("path") or file["urls"][0]).rpartition("/")[2]


def _on_this_machine(file: Download) -> Path:
    """Return the path of a file that the user has supplied, once it matches any checksum file beside it."""
    path, beside = Path(file["path"]), Path(file["path"] + sum_files.ENDING)
    if file.get("sum_file") and beside.is_file() and sum_files.digest_in(beside) != sha256(path):
        raise Problem(FAULT, f"{path} does not have the checksum in {beside}.", fix="Download both again.")
    return path


@contextlib.contextmanager
def _as_published(file: Download, get: Callable[[Download], Path]) -> Iterator[Download]:
    """Give the file, pinned to the checksum that is published beside it.

    The checksum's file is kept too, unless it may be what made the download fail.
    """
    name, optional = name_of(file) + sum_files.ENDING, file["sum_file"] == sum_files.OPTIONAL
    urls = [url + sum_files.ENDING for url in file["urls"]]
    try:
        kept = get({"name": name, "urls": urls, "sha256": "", "may_be_absent": optional})
    except Problem as problem:
        if problem.details["id"] != web_faults.UNVERIFIED_FAULT:
            raise
        # Whoever could change the file could change such a checksum too. So the file counts as having none.
        yield file
        return
    try:
        digest = sum_files.digest_in(kept)
        if not digest and (kept.stat().st_size or not optional):
            fix = "Look for a proxy or mirror that answers in its maker's place."
            raise Problem(FAULT, f"{name} holds no SHA-256.", urls[0], fix)
        yield file | {"sha256": digest}
    except Problem:
        kept.unlink(missing_ok=True)
        raise


def fetch(
    file: Download,
    cache: str,
    proxies: Mapping[str, str],
    authorities: str = "",
    bundle: str = "",
    meter:
    #: Is told how many bytes have come, and how many there are.
    Meter = _silent,
) -> Path:
    """Return the path of a file on this machine, after downloading it into `cache` if it is not there.

    `file` has a `path` on the controller, or `urls` to try in order and a `sha256`, which may be empty.
    With `sum_file`, the SHA-256 is in a file beside it. With neither, it must come over TLS or match one of its
    `checksums`. A bundle's files were checked when it was made.
    """
    if file.get("path"):
        return _on_this_machine(file)
    if file.get("sum_file") and not file["sha256"] and not bundle:
        get = partial(fetch, cache=cache, proxies=proxies, authorities=authorities)
        with _as_published(file, get) as published:
            return get(published | {"sum_file": ""}, meter=meter)
    pinned = file["sha256"]
    place = hashlib.sha256(file["urls"][0].encode()).hexdigest()[:16]
    if bundle and not pinned:
        pinned = bundles.opened(bundle).sums.get(f"files/{name_of(file)}", "")
    # A copy without this prefix is from a release that kept what came over plain HTTP too.
    kept = Path(cache).expanduser() / (pinned or f"verified-{place}-{name_of(file)}")
    with alone(kept.parent):
        if not kept.exists() or (pinned and sha256(kept) != pinned):
            if bundle:
                _unbundle(file, kept, bundles.opened(bundle))
            else:
                _download(file, kept, [Web(route, authorities, SECONDS) for route in routes(proxies)], meter)
    return kept


def fetch_for(
    file: Download,
    want: Route,
    logins: dict[str, str],
    meter:
    #: Is told how many bytes have come, and how many there are.
    Meter = _silent,
) -> Path:
    """Fetch a file by the route in a role's settings."""
    if file.get("path"):
        return _on_this_machine(file)
    proxies = proxy.proxies({"proxy": want["proxy"], "logins": logins})
    return fetch(file, want["cache"], proxies, want["ca_bundle"], want.get("bundle") or "", meter)
