"""Builds MindCluster's images with Docker from the vendor's zips, where no registry has them."""

from __future__ import annotations

import zipfile
from pathlib import Path

from ...core import archives, installers
from ...core.change import Change, Problem
from ...core.concern import BaseSettings
from ...core.system import attempt, last_lines, run
from ...core.typed import NotRequired, TypedDict
from ...linux import proxy
from ...runtime import images

State = images.State
observe = images.observe


class Build(TypedDict):
    image: str
    zip: installers.Download
    #: Its name in the zip.
    dockerfile: str


class Settings(installers.Route, BaseSettings):
    #: Whose store kubelet reads.
    runtime: str
    builds: list[Build]
    logins: NotRequired[dict[str, str]]


def diff(state: State, want: Settings) -> list[Change]:
    present = state["docker"] if want["runtime"] == "docker" else state["containerd"]
    return [
        Change(build["image"], f"Build it from {build['zip']['name']}", step=build)
        for build in want["builds"]
        if build["image"] not in present
    ]


def _build(build: Build, path: Path, scratch: Path, want: Settings) -> None:
    """Build one image from the zip at `path`, and put it where kubelet finds it."""
    with archives.opened(path) as archive:
        dockerfile = Path(_unpack(archive, scratch), archives.member(archive, build["dockerfile"]))
    # Docker takes these from the environment, which keeps a password off the command line.
    proxies = {name.lower(): value for name, value in proxy.proxies(want).items()}
    options = [f"--tag={build['image']}", f"--file={dockerfile}", *(f"--build-arg={name}" for name in proxies)]
    command = ["docker", "build", "--force-rm", "--network=host", *options, str(dockerfile.parent)]
    done = attempt(*command, timeout=3600, env=proxies)
    if done.returncode:
        fix = "Its base image comes from Docker Hub: set REGISTRY_MIRRORS, or load that image into Docker there."
        evidence = last_lines(done.stdout + done.stderr, 4)
        raise Problem("image-build-failed", f"Docker could not build {build['image']}.", evidence, fix)
    if want["runtime"] == "containerd":
        run("docker", "save", f"--output={scratch}/image.tar", build["image"], timeout=900)
        images.load("containerd", scratch / "image.tar")
        images.await_listing("containerd", [build["image"]])


def _unpack(archive: zipfile.ZipFile, scratch: Path) -> Path:
    """Unpack a zip with its modes. zipfile drops them, and not every Dockerfile sets its program's."""
    for entry in archive.infolist():
        extracted = Path(archive.extract(entry, scratch / "context"))
        stored_mode = (entry.external_attr >> 16) & 0o755
        extracted.chmod(stored_mode if stored_mode and not entry.is_dir() else 0o755)
    return scratch / "context"


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    builds: list[Build] = [change.step for change in changes]
    # Every zip has been copied here, and `staged` deletes it whether or not it is needed.
    zips = {build["zip"]["name"]: build["zip"] for build in want["builds"]}
    for name, file in zips.items():
        with installers.staged(file) as (path, scratch):
            for build in builds:
                if build["zip"]["name"] == name:
                    _build(build, path, scratch, want)
