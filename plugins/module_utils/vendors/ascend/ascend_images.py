"""MindCluster's images, built with Docker from the vendor's zips where no registry has them."""

from __future__ import annotations

import zipfile
from pathlib import Path

from ...core import archives, installers
from ...core.change import Change, Data, Problem
from ...core.system import attempt, last_lines, run
from ...linux import proxy
from ...runtime import images

observe = images.observe


def diff(state: Data, want: Data) -> list[Change]:
    return [
        Change(build["image"], f"Build it from {build['zip']['name']}", step=build)
        for build in want["builds"]
        if build["image"] not in state[want["runtime"]]
    ]


def _build(build: Data, path: Path, scratch: Path, want: Data) -> None:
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
    """zipfile drops the modes, and not every Dockerfile sets its program's."""
    for entry in archive.infolist():
        extracted = Path(archive.extract(entry, scratch / "context"))
        extracted.chmod(0o755 if entry.is_dir() else entry.external_attr >> 16 & 0o755 or 0o755)
    return scratch / "context"


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    builds = [change.step for change in changes]
    for name, file in {build["zip"]["name"]: build["zip"] for build in want["builds"]}.items():
        with installers.staged(file) as (path, scratch):
            for build in builds:
                if build["zip"]["name"] == name:
                    _build(build, path, scratch, want)
