"""From an add-on's settings to its API objects: fetch, read, make our edits, then the site's."""

from collections.abc import Callable
from pathlib import Path

from ...module_utils.core import archives
from ...module_utils.core.change import Data
from ..artifacts import downloads
from ..reading import user_yaml
from . import (
    calico,
    extra_manifests,
    extra_schedulers,
    gpu_plugin,
    helm,
    manifests,
    mindcluster,
    npu_admission,
    patches,
    storage,
    volcano,
)

_EDITS: dict[str, Callable[[list[Data], Data], None]] = {
    "calico": calico.edit,
    "volcano": volcano.edit,
    "mindcluster": mindcluster.edit,
    "gpu-plugin": gpu_plugin.edit,
    "storage": storage.edit,
}
#: These have no upstream manifest.
_BUILDS: dict[str, Callable[[Data], list[Data]]] = {
    "extra-schedulers": extra_schedulers.build,
    "extra-manifests": extra_manifests.build,
}


def _read(manifest: Data, want: Data, logins: Data) -> list[Data]:
    path = downloads.fetch_for(manifest, want, logins)
    if manifest.get("member"):
        with archives.opened(path) as archive, archive.open(archives.member(archive, manifest["member"])) as member:
            return manifests.load(Path(manifest["member"]), member.read(user_yaml.MANIFEST.size + 1))
    if manifest.get("release"):
        return manifests.load(path, helm.render(path, manifest["release"], want["kubernetes"]))
    return manifests.load(path)


def files(want: Data) -> list[Data]:
    return [want["manifest"]] if "manifest" in want else list(want.get("manifests", []))


def objects(want: Data, logins: Data) -> list[Data]:
    """An add-on with no manifest has none, which removes it."""
    found = [item for manifest in files(want) for item in _read(manifest, want, logins)]
    if found:
        manifests.rename_images(found, want["images"])
        _EDITS[want["name"]](found, want)
    if want["name"] in _BUILDS:
        found = _BUILDS[want["name"]](want)
    edits = patches.load(want.get("patches") or "")
    found = patches.apply(found, edits)
    if want.get("admission"):
        found += patches.apply(npu_admission.build(want["admission"], found), edits)
    return found
