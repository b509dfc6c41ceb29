"""Fetches and reads the upstream manifests from which most add-ons are made."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ...module_utils.core import archives
from ...module_utils.core.change import Data
from ...module_utils.core.installers import Download
from ..artifacts import downloads
from ..reading import user_yaml
from . import helm, manifests
from .settings import AddonSettings, Logins, UpstreamSettings

Settings = TypeVar("Settings", bound=UpstreamSettings)


def files(want: AddonSettings) -> list[Download]:
    """List the upstream files that an add-on is made from."""
    return [want["manifest"]] if "manifest" in want else list(want.get("manifests", []))


def _read(file: Download, path: Path, kubernetes: str) -> list[Data]:
    """Read the objects of a member of a zip, of a chart, or of a plain manifest."""
    if file.get("member"):
        with archives.opened(path) as archive, archive.open(archives.member(archive, file["member"])) as member:
            return manifests.load(Path(file["member"]), member.read(user_yaml.MANIFEST.size + 1))
    if file.get("release"):
        return manifests.load(path, helm.render(path, file["release"], kubernetes))
    return manifests.load(path)


def edited(
    want: Settings, logins: Logins, edit: Callable[[list[Data], Settings], None], kubernetes: str = ""
) -> list[Data]:
    """Return the objects of an add-on's files, with our images and after its `edit`. With no file it has none.

    An add-on that may come as a chart gives the version of `kubernetes` to render it for.
    """
    objects = []
    for file in files(want):
        objects += _read(file, downloads.fetch_for(file, want, logins), kubernetes)
    if objects:
        manifests.rename_images(objects, want["images"])
        edit(objects, want)
    return objects
