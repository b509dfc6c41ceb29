"""Reads manifests, and makes the edits that every add-on needs."""

import contextlib
import copy
from collections.abc import Iterator
from pathlib import Path

import yaml

from ...module_utils.core.change import Data, Problem
from ..reading import user_yaml
from ..reading.user_files import BadFile

WORKLOADS = ("DaemonSet", "Deployment", "Job")


def invalid(path: object, cause: object, fix: str = "Replace or correct the file.") -> Problem:
    """Make the Problem for a manifest that cannot be used."""
    return Problem("manifest-invalid", f"{path} is not a usable manifest.", str(cause), fix)


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    """Report a bad file as `manifest-invalid`."""
    try:
        yield
    except BadFile as bad:
        raise invalid(bad.path, bad, bad.fix) from None


def named_object(file: user_yaml.File, document: user_yaml.Document, needed: tuple[str, ...]) -> Data:
    """Return a document that has metadata.name and the `needed` fields."""
    item = document.value if isinstance(document.value, dict) else {}
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    if not all(isinstance(field, str) for field in (metadata.get("name"), *map(item.get, needed))):
        cause = f"line {document.line}: each document must have {', '.join(needed)} and metadata.name, as text"
        raise invalid(file.path, cause)
    return item


def load(path: Path, content: bytes | None = None) -> list[Data]:
    """Read the objects of a file, or of its `content` from an archive or from Helm."""
    with refusing():
        file = user_yaml.read(path, user_yaml.MANIFEST, content=content)
        return [named_object(file, document, ("apiVersion", "kind")) for document in file.documents()]


def find(objects: list[Data], kind: str, name: str) -> Data:
    """Return the object of this kind and name, which the manifest must have."""
    for item in objects:
        if (item["kind"], item["metadata"].get("name")) == (kind, name):
            return item
    raise invalid("The manifest", f"it has no {kind} named {name}")


@contextlib.contextmanager
def embedded(objects: list[Data], name: str, key: str) -> Iterator[Data]:
    """Give a YAML document inside a ConfigMap to edit. Its text stays unless the edit changes something."""
    data = find(objects, "ConfigMap", name).get("data") or {}
    with refusing():
        documents = user_yaml.read(Path(name, key), user_yaml.MANIFEST, content=str(data.get(key)).encode()).documents()
    document = documents[0].value if documents else {}
    if key not in data or len(documents) > 1 or not isinstance(document, dict):
        raise invalid("The manifest", f"its ConfigMap {name} has no mapping in {key}")
    before = copy.deepcopy(document)
    yield document
    if document != before:
        data[key] = yaml.safe_dump(document, sort_keys=False)


def workloads(objects: list[Data]) -> list[Data]:
    """Return the objects that have a pod's template."""
    return [item for item in objects if item["kind"] in WORKLOADS]


def containers(objects: list[Data]) -> Iterator[Data]:
    """Yield every container of the workloads, init containers included."""
    for item in workloads(objects):
        pod = item["spec"]["template"]["spec"]
        yield from pod.get("initContainers", []) + pod["containers"]


def set_variable(container: Data, name: str, value: str) -> None:
    """Set an environment variable of a container, in place of any of that name."""
    others = [variable for variable in container.get("env", []) if variable["name"] != name]
    container["env"] = [*others, {"name": name, "value": value}]


def rename_images(objects: list[Data], images: dict[str, str]) -> None:
    """Point the containers at our images. `images` is keyed by the last part of an image's name."""
    for container in containers(objects):
        name = container["image"].rpartition("/")[2].partition(":")[0]
        container["image"] = images.get(name, container["image"])
