"""The images that a node needs, in the store that kubelet uses: pulled side by side, or loaded from a bundle."""

from __future__ import annotations

import json
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from ..core import files, installers, logins, unfinished
from ..core.change import Change, Data, Problem
from ..core.scrub import scrub
from ..core.system import attempt, last_lines, output, run, wait_until
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal
from ..linux import systemd
from . import cri, image_pins, registry_logins

PULL_SECONDS = 3600
AT_ONCE = 4
PARCEL = {"name": "images.tar"}
NOTE = "pulling"
_CTR = ("ctr", "--namespace=k8s.io", "images")


class State(TypedDict):
    docker: list[str]
    containerd: list[str]
    ids: dict[str, dict[str, str]]
    failures: NotRequired[dict[str, dict[str, str]]]
    logins: registry_logins.State
    pinned: NotRequired[list[str]]


class Settings(TypedDict):
    runtime: str
    images: list[str]
    pull_from: NotRequired[dict[str, str] | None]
    registries: NotRequired[list[str] | None]
    bundled: NotRequired[dict[str, str]]
    bundle: NotRequired[str]
    architecture: NotRequired[str]
    cache: NotRequired[str]
    logins: NotRequired[dict[str, str] | None]
    consent: NotRequired[list[str]]


def full_name(reference: str) -> str:
    """Docker leaves its own registry out of the names that it lists."""
    first = reference.split("/")[0]
    if "/" in reference and ("." in first or ":" in first or first == "localhost"):
        return reference
    return f"docker.io/{reference}" if "/" in reference else f"docker.io/library/{reference}"


def _doubtful() -> list[str]:
    """Runtimes list an image before its files are on disk, so after a power cut those may be empty."""
    note = files.load_record(NOTE)
    return list(note["images"]) if unfinished.lost_power(note) else []


def _in_docker() -> dict[str, str]:
    # Asking a stopped Docker would start it.
    if not systemd.unit("docker")["active"]:
        return {}
    listing = output("docker", "images", "--no-trunc", "--format", "{{.Repository}}:{{.Tag}} {{.ID}}")
    return {full_name(name): id for name, id in map(str.split, listing.splitlines())}


def _in_containerd() -> dict[str, str]:
    return cri.images() if cri.serves() else {}


def observe() -> Data:
    """A runtime that fails is among the `failures`, which matter only if it is kubelet's."""
    ids, failures = {}, {}
    for runtime, listing in (("docker", _in_docker), ("containerd", _in_containerd)):
        try:
            ids[runtime] = listing()
        except Problem as problem:
            ids[runtime], failures[runtime] = {}, {**problem.details, "evidence": scrub(problem.details["evidence"])}
    doubtful = set(_doubtful())
    sound = {runtime: sorted(set(ids[runtime]) - doubtful) for runtime in ids}
    return {
        **sound,
        "ids": ids,
        "failures": failures,
        "logins": registry_logins.observe(),
        "pinned": image_pins.observe(),
    }


def lacking(state: Data, want: Data) -> list[str]:
    return [name for name in want["images"] if name not in state[want["runtime"]]]


def diff(state: Data, want: Data) -> list[Change]:
    if want["runtime"] in state.get("failures", {}):
        raise Problem(**state["failures"][want["runtime"]])
    changes, elsewhere = registry_logins.diff(state["logins"], want), want.get("pull_from") or {}
    for name in lacking(state, want):
        if name in (want.get("bundled") or {}):
            changes.append(Change(name, "Load the image from the bundle", step="load"))
        else:
            summary = f"Pull the image as {elsewhere[name]}" if name in elsewhere else "Pull the image"
            changes.append(Change(name, summary, step="pull"))
    return changes + image_pins.diff(state.get("pinned", []), want, lacking(state, want))


def _try_pull(want: Data, reference: str) -> str | None:
    """The runtime's complaint, or None when the image is there."""
    host = reference.split("/")[0]
    login = (want.get("logins") or {}).get(host)
    if want["runtime"] != "docker":
        pulled = cri.pull(reference, PULL_SECONDS, logins.parts(login) if login else None)
        return None if pulled else systemd.complaint("containerd", reference)
    with tempfile.TemporaryDirectory(dir="/run", prefix="provision-docker-") as folder:
        Path(folder, "config.json").write_text(json.dumps({"auths": registry_logins.entries(want)}))
        done = attempt(
            "docker", "pull", reference, timeout=PULL_SECONDS, env={"DOCKER_CONFIG": folder} if login else {}
        )
    return done.stderr if done.returncode else None


def _pull(want: Data, name: str) -> str | None:
    """A mirror often fails once and then works. The runtime keeps the layers that it has got."""
    reference = (want.get("pull_from") or {}).get(name, name)
    for pause in (0, 1, 5):
        time.sleep(pause)
        complaint = _try_pull(want, reference)
        if complaint is None:
            break
    if complaint is None and reference != name:
        run(*(("docker", "tag") if want["runtime"] == "docker" else (*_CTR, "tag", "--force")), reference, name)
    return complaint


def load(runtime: str, archive: Path) -> None:
    command = ("docker", "load", "--input") if runtime == "docker" else (*_CTR, "import")
    run(*command, str(archive), timeout=PULL_SECONDS)


def await_listing(runtime: str, names: list[str]) -> None:
    """containerd's CRI plugin hears of ctr's work a moment later."""
    if runtime == "containerd":
        wait_until(lambda: set(names) <= set(cri.images()), 30)


def _forget(runtime: str, ids: list[str]) -> None:
    if runtime == "docker":
        attempt("docker", "rmi", "--force", *ids, timeout=300)
        return
    for id in ids:
        cri.remove(id)
    # The layers of a pull that never ended are kept by its lease, and the next pull would take them as they are.
    leases, booted = (*_CTR[:2], "leases"), time.gmtime(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))
    for id, made in re.findall(r"(?m)^(\S+) +(\S+) .*gc\.expire", run(*leases, "list", env={"TZ": "UTC"})):
        if made < time.strftime("%Y-%m-%dT%H:%M:%S", booted):
            run(*leases, "delete", "--sync", id, timeout=300)


def _store(runtime: str) -> str:
    if runtime == "docker":
        return output("docker", "info", "--format", "{{.DockerRootDir}}").strip()
    return str((cri.config() or {}).get("containerdRootDir") or "/var/lib/containerd")


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    runtime, due = want["runtime"], [change.target for change in changes if change.step in ("load", "pull")]
    if not all(change.step for change in changes):
        registry_logins.apply(state["logins"], want)
    doubtful = _doubtful()
    if doubtful:
        _forget(runtime, [id for name, id in state["ids"][runtime].items() if name in doubtful])
    store = _store(runtime)
    unfinished.begin(NOTE, images=due)
    try:
        _bring(want, changes)
    finally:
        unfinished.end(NOTE, "/var/lib", store)
    image_pins.apply([change for change in changes if change.target == image_pins.TARGET])


def _bring(want: Data, changes: list[Change]) -> None:
    steps, references = [change.step for change in changes], [one.target for one in changes if one.step == "pull"]
    if "load" in steps:
        with installers.staged(PARCEL) as (archive, _):
            load(want["runtime"], archive)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        complaints = dict(zip(references, pool.map(lambda reference: _pull(want, reference), references)))
    failed = [reference for reference in references if complaints[reference] is not None]
    if failed:
        raise Problem(
            "image-pull-failed",
            f"{want['runtime']} could not pull {', '.join(failed)}.",
            last_lines(complaints[failed[0]] or "", 1),
            "Check MIRROR, IMAGE_REGISTRY and the proxy in env.conf with `provision precheck`, then run this again.",
        )
    await_listing(want["runtime"], want["images"])


def undo(order: Order) -> list[Removal]:
    """Take off the pins and the registries' logins. The images stay."""
    pins, logins = image_pins.removal(image_pins.observe()), registry_logins.observe()
    return [
        Removal(pins, partial(image_pins.apply, pins)),
        Removal(registry_logins.diff(logins, {}), partial(registry_logins.apply, logins, {})),
    ]
