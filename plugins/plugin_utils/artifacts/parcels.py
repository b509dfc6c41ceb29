"""Cuts out of a bundle the images or packages that one node lacks. Nodes that lack the same share a parcel."""

import base64
import hashlib
import io
import json
import tarfile
from collections.abc import Mapping
from pathlib import Path

from ...module_utils.linux.bundle_packages import Settings as PackageSettings
from ...module_utils.linux.package_manager import MANAGERS
from ...module_utils.runtime.images import Settings as ImageSettings
from . import bundles, downloads
from .bundles import Bundle, blob

FOLDER = "parcels"


def _parcel(bundle: Bundle, cache: str, members: Mapping[str, str], documents: Mapping[str, object]) -> Path:
    """Write a tar in the cache, unless the same one is there, and return its path.

    `members` maps a name in the parcel to one in the bundle, and `documents` to a value to write as JSON.
    """
    key = json.dumps([{name: bundle.sums[member] for name, member in members.items()}, documents], sort_keys=True)
    path = Path(cache, FOLDER, f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.tar").expanduser()
    with downloads.alone(path.parent):
        if not path.exists():
            with tarfile.open(path.with_suffix(".draft"), "w") as archive:
                for name, document in documents.items():
                    entry, content = tarfile.TarInfo(name), json.dumps(document).encode()
                    entry.size = len(content)
                    archive.addfile(entry, io.BytesIO(content))
                for name, member in members.items():
                    entry = tarfile.TarInfo(name)
                    entry.size = bundle.members[member].size
                    with bundle.at(member) as stream:
                        archive.addfile(entry, stream)
            path.with_suffix(".draft").replace(path)
    return path


def images(names: list[str], want: ImageSettings) -> Path:
    """Pack images as an OCI layout for containerd, with the manifest.json that Docker reads beside it."""
    bundle = bundles.opened(want["bundle"])
    index, for_docker, blobs = [], [], []
    for name in names:
        descriptor = bundle.images[want["bundled"][name]][want["architecture"]]
        manifest = bundle.image_json(descriptor)
        config, *layers = (blob(part["digest"]) for part in (manifest["config"], *manifest["layers"]))
        index.append(descriptor | {"annotations": {"io.containerd.image.name": name}})
        for_docker.append({"Config": config, "RepoTags": [name], "Layers": layers})
        blobs += [blob(descriptor["digest"]), config, *layers]
    documents = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": {"schemaVersion": 2, "manifests": index},
        "manifest.json": for_docker,
    }
    return _parcel(bundle, want["cache"], {name: f"images/{name}" for name in blobs}, documents)


def _repository(want: PackageSettings) -> dict[str, str]:
    """Return the bundle's members for a node's platform, by their path in its repository."""
    return bundles.opened(want["bundle"]).under(f"packages/{want['platform']}")


def _is_package(file: str) -> bool:
    return file.rpartition(".")[2] in MANAGERS


def _package_name(file: str) -> str:
    return str(MANAGERS[file.rpartition(".")[2]].name_of(file))


def package_names(want: PackageSettings) -> set[str]:
    """Name the packages that the bundle has for a node's platform."""
    return {_package_name(file) for file in _repository(want) if _is_package(file)}


def packages(names: list[str], want: PackageSettings) -> Path:
    """Pack the files of these packages."""
    repository = _repository(want)
    members = {file: repository[file] for file in repository if _is_package(file) and _package_name(file) in names}
    return _parcel(bundles.opened(want["bundle"]), want["cache"], members, {})


def package_index(want: PackageSettings) -> dict[str, str]:
    """Return the files of the repository's index, in base64, by path."""
    bundle = bundles.opened(want["bundle"])
    index = {file: member for file, member in _repository(want).items() if not _is_package(file)}
    return {file: base64.b64encode(bundle.read(member)).decode() for file, member in index.items()}
