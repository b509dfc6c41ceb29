"""Puts the images that a node needs into the store that kubelet uses: pulled in parallel, or loaded from a bundle."""

from __future__ import annotations

import json
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from ..core import files, installers, logins, unfinished
from ..core.change import Change, Problem, ProblemDetails
from ..core.concern import BaseSettings
from ..core.scrub import scrub
from ..core.system import attempt, last_lines, output, run, wait_until
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal
from ..linux import systemd
from . import cri, crictl, image_pins, registry_logins
from .crictl import CTR

PULL_SECONDS = 3600
PULLS_AT_ONCE = 4
#: The archive in which the role brings a bundle's images to the node.
PARCEL = "images.tar"
NOTE = "pulling"
_PAUSES_BEFORE_EACH_TRY = (0, 1, 5)


class State(TypedDict):
    #: The names of the images in each runtime, less those that a power cut may have damaged.
    docker: list[str]
    containerd: list[str]
    #: For each runtime, the id of each image by its name.
    ids: dict[str, dict[str, str]]
    #: The problem of each runtime that could not list its images.
    failures: NotRequired[dict[str, ProblemDetails]]
    logins: registry_logins.State
    pinned: NotRequired[list[str]]


class Settings(registry_logins.Settings, image_pins.Settings, BaseSettings):
    images: list[str]
    #: For an image whose own registry does not answer, the name under which to pull it.
    pull_from: NotRequired[dict[str, str]]
    #: With these the controller packs the bundle's images for this node.
    bundle: NotRequired[str]
    architecture: NotRequired[str]
    cache: NotRequired[str]


def full_name(reference: str) -> str:
    """Return an image's name with its registry. Docker leaves its own out of the names that it lists."""
    first, slash, _rest = reference.partition("/")
    if not slash:
        return f"docker.io/library/{reference}"
    is_a_registry = "." in first or ":" in first or first == "localhost"
    return reference if is_a_registry else f"docker.io/{reference}"


def _doubtful() -> list[str]:
    """Return the images that we were bringing when the node lost power.

    Runtimes list an image before its files are on disk, so those files may be empty.
    """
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


def observe() -> State:
    """List both runtimes' images. One that fails is noted in `failures`, which matters only if it is kubelet's."""
    ids: dict[str, dict[str, str]] = {}
    failures: dict[str, ProblemDetails] = {}
    for runtime, list_images in (("docker", _in_docker), ("containerd", _in_containerd)):
        try:
            ids[runtime] = list_images()
        except Problem as problem:
            ids[runtime] = {}
            failures[runtime] = {**problem.details, "evidence": scrub(problem.details["evidence"])}
    doubtful = _doubtful()
    return {
        "docker": sorted(name for name in ids["docker"] if name not in doubtful),
        "containerd": sorted(name for name in ids["containerd"] if name not in doubtful),
        "ids": ids,
        "failures": failures,
        "logins": registry_logins.observe(),
        "pinned": image_pins.observe(),
    }


def lacking(state: State, want: Settings) -> list[str]:
    """Return the wanted images that kubelet's runtime does not have."""
    present = state["docker"] if want["runtime"] == "docker" else state["containerd"]
    return [name for name in want["images"] if name not in present]


def _pulled_as(want: Settings, name: str) -> str:
    return (want.get("pull_from") or {}).get(name, name)


def diff(state: State, want: Settings) -> list[Change]:
    failure = state.get("failures", {}).get(want["runtime"])
    if failure:
        raise Problem(**failure)
    changes = registry_logins.diff(state["logins"], want)
    due = lacking(state, want)
    for name in due:
        reference = _pulled_as(want, name)
        if name in (want.get("bundled") or {}):
            changes.append(Change(name, "Load the image from the bundle", step="load"))
        else:
            summary = "Pull the image" if reference == name else f"Pull the image as {reference}"
            changes.append(Change(name, summary, step="pull"))
    return changes + image_pins.diff(state.get("pinned", []), want, due)


def _try_pull(want: Settings, reference: str) -> str | None:
    """Pull an image once. Return the runtime's complaint if that fails."""
    registry = reference.partition("/")[0]
    login = (want.get("logins") or {}).get(registry)
    if want["runtime"] != "docker":
        return crictl.pull(reference, PULL_SECONDS, logins.parts(login) if login else None)
    with tempfile.TemporaryDirectory(dir="/run", prefix="provision-docker-") as folder:
        Path(folder, "config.json").write_text(json.dumps({"auths": registry_logins.entries(want)}))
        environment = {"DOCKER_CONFIG": folder} if login else {}
        done = attempt("docker", "pull", reference, timeout=PULL_SECONDS, env=environment)
    return done.stderr if done.returncode else None


def _pull(want: Settings, name: str) -> str | None:
    """Pull an image, in up to three tries, and give it its own name. Return the last complaint if all fail.

    A mirror often fails once and then works. The runtime keeps the layers that it has got.
    """
    reference = _pulled_as(want, name)
    for pause in _PAUSES_BEFORE_EACH_TRY:
        time.sleep(pause)
        complaint = _try_pull(want, reference)
        if complaint is None:
            break
    if complaint is None and reference != name:
        tag = ("docker", "tag") if want["runtime"] == "docker" else (*CTR, "images", "tag", "--force")
        run(*tag, reference, name)
    return complaint


def _pull_all(want: Settings, names: list[str]) -> None:
    with ThreadPoolExecutor(PULLS_AT_ONCE) as pool:
        complaints = list(pool.map(partial(_pull, want), names))
    failures = {name: complaint for name, complaint in zip(names, complaints) if complaint is not None}
    if failures:
        raise Problem(
            "image-pull-failed",
            f"{want['runtime']} could not pull {', '.join(failures)}.",
            last_lines(next(iter(failures.values())), 1),
            "Check MIRROR, IMAGE_REGISTRY and the proxy in env.conf with `provision precheck`, then run this again.",
        )


def load(runtime: str, archive: Path) -> None:
    """Put an archive's images into a runtime's store."""
    command = ("docker", "load", "--input") if runtime == "docker" else (*CTR, "images", "import")
    run(*command, str(archive), timeout=PULL_SECONDS)


def await_listing(runtime: str, names: list[str]) -> None:
    """Wait until containerd's CRI plugin lists these images. It hears of ctr's work a moment later."""
    if runtime == "containerd":
        wait_until(lambda: set(names) <= set(cri.images()), 30)


def _drop_leases_of_earlier_boots() -> None:
    """Let containerd delete the layers of pulls that never ended. The next pull would take them as they are."""
    booted = time.gmtime(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))
    listing = run(*CTR, "leases", "list", env={"TZ": "UTC"})
    for id, created in re.findall(r"(?m)^(\S+) +(\S+) .*gc\.expire", listing):
        if created < time.strftime("%Y-%m-%dT%H:%M:%S", booted):
            run(*CTR, "leases", "delete", "--sync", id, timeout=300)


def _remove_doubtful(state: State, runtime: str) -> None:
    """Remove what a power cut may have damaged, so that it is brought again in full."""
    doubtful = _doubtful()
    if not doubtful:
        return
    ids = [id for name, id in state["ids"][runtime].items() if name in doubtful]
    if runtime == "docker":
        attempt("docker", "rmi", "--force", *ids, timeout=300)
        return
    for id in ids:
        crictl.remove_image(id)
    _drop_leases_of_earlier_boots()


def _store(runtime: str) -> str:
    """Return the folder that holds a runtime's images."""
    if runtime == "docker":
        return output("docker", "info", "--format", "{{.DockerRootDir}}").strip()
    return cri.root() or "/var/lib/containerd"


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    runtime = want["runtime"]
    to_load = [change.target for change in changes if change.step == "load"]
    to_pull = [change.target for change in changes if change.step == "pull"]
    if any(change.target == state["logins"]["path"] for change in changes):
        registry_logins.apply(state["logins"], want)
    _remove_doubtful(state, runtime)
    store = _store(runtime)
    unfinished.begin(NOTE, images=to_load + to_pull)
    try:
        if to_load:
            with installers.staged({"name": PARCEL}) as (archive, _scratch):
                load(runtime, archive)
        _pull_all(want, to_pull)
        await_listing(runtime, want["images"])
    finally:
        unfinished.end(NOTE, "/var/lib", store)
    image_pins.apply([change for change in changes if change.target == image_pins.TARGET])


def undo(order: Order) -> list[Removal]:
    """Take off the pins and the registries' logins. The images stay."""
    unpinning = image_pins.removal(image_pins.observe())
    login_state = registry_logins.observe()
    return [
        Removal(unpinning, partial(image_pins.apply, unpinning)),
        Removal(registry_logins.diff(login_state, {}), partial(registry_logins.apply, login_state, {})),
    ]
