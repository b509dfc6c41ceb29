"""Cuts out of a bundle the images or packages that one node lacks. Nodes that lack the same share a parcel."""

import base64
import hashlib
import io
import json
import tarfile
from collections.abc import Mapping
from pathlib import Path

from ...module_utils.core.change import Data
from ...module_utils.linux.package_manager import MANAGERS
from . import bundles, downloads
from .bundles import Bundle, blob

FOLDER = "parcels"


def _parcel(bundle: Bundle, cache: str, members: Mapping[str, str], own: Mapping[str, object]) -> Path:
    """`members` maps a name in the parcel to one in the bundle, and `own` to a JSON document."""
    key = json.dumps([{name: bundle.sums[member] for name, member in members.items()}, own], sort_keys=True)
    path = Path(cache, FOLDER, f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.tar")
    with downloads.alone(path.parent):
        if not path.exists():
            with tarfile.open(path.with_suffix(".draft"), "w") as archive:
                for name, document in own.items():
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


def images(names: list[str], want: Data) -> Path:
    """An OCI layout for containerd, with the manifest.json that Docker reads beside it."""
    bundle, index, for_docker, blobs = bundles.opened(want["bundle"]), [], [], []
    for name in names:
        descriptor = bundle.images[want["bundled"][name]][want["architecture"]]
        manifest = bundle.image_json(descriptor)
        config, *layers = (blob(part["digest"]) for part in (manifest["config"], *manifest["layers"]))
        index.append(descriptor | {"annotations": {"io.containerd.image.name": name}})
        for_docker.append({"Config": config, "RepoTags": [name], "Layers": layers})
        blobs += [blob(descriptor["digest"]), config, *layers]
    own = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": {"schemaVersion": 2, "manifests": index},
        "manifest.json": for_docker,
    }
    return _parcel(bundle, want["cache"], {name: f"images/{name}" for name in blobs}, own)


def _repository(want: Data) -> tuple[Bundle, dict[str, str], dict[str, str]]:
    """The bundle, each package's member by its file's name, and the members of the index."""
    bundle = bundles.opened(want["bundle"])
    found = bundle.under(f"packages/{want['platform']}")
    files = {name: member for name, member in found.items() if name.rpartition(".")[2] in MANAGERS}
    return bundle, files, {name: member for name, member in found.items() if name not in files}


def _package_name(file: str) -> str:
    return str(MANAGERS[file.rpartition(".")[2]].name_of(file))


def package_names(want: Data) -> set[str]:
    return set(map(_package_name, _repository(want)[1]))


def packages(names: list[str], want: Data) -> Path:
    bundle, files, _ = _repository(want)
    return _parcel(bundle, want["cache"], {file: files[file] for file in files if _package_name(file) in names}, {})


def package_index(want: Data) -> dict[str, str]:
    bundle, _, index = _repository(want)
    return {name: base64.b64encode(bundle.read(member)).decode() for name, member in index.items()}
