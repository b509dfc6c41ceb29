"""Builds the add-on `extra-manifests` from a user's own files.

It reads them as people save them: YAML or JSON, lists, and the output of `kubectl get`.
"""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...module_utils.core.change import Data
from ...module_utils.kube import kinds
from ...module_utils.kube.addons import run_once, taken_fields
from ...module_utils.kube.kinds import identity
from ..reading import user_files, user_yaml
from .manifests import invalid, refusing
from .settings import AddonSettings, Logins

_SUFFIXES = (".yaml", ".yml", ".json")
_OWN_METADATA = ("name", "namespace", "labels", "annotations", "finalizers")
_SERVERS_ANNOTATIONS = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.",
    "pv.kubernetes.io/bind-completed",
    "pv.kubernetes.io/bound-by-controller",
    run_once.DIGEST,
    taken_fields.STAMP,
)


class Settings(AddonSettings):
    """It needs only `paths`. The node reads that key too, so it is declared with the node's settings."""


def _items(document: Any, path: Path, line: int) -> Iterator[Data]:
    """Yield the objects of a document, which may be one object or a list of them."""
    fields = document if isinstance(document, dict) else {}
    if path.stem == "kustomization" and "metadata" not in fields:
        raise invalid(path, "it is Kustomize's: save the output of `kubectl kustomize`, and name that")
    is_list = str(fields.get("kind")).endswith("List") and "items" in fields
    entries = (fields["items"] or []) if is_list else document
    if isinstance(entries, list):
        for entry in entries:
            yield from _items(entry, path, line)
        return
    metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    names = [fields.get("apiVersion"), fields.get("kind"), metadata.get("name"), metadata.get("namespace") or "default"]
    if not all(name and isinstance(name, str) for name in names):
        raise invalid(path, f"line {line}: each document must have apiVersion, kind and metadata.name, as text")
    try:
        mappings = (metadata.get("annotations"), metadata.get("labels"), fields.get("spec"))
        if not all(isinstance(part or {}, dict) for part in mappings):
            raise TypeError
        yield _as_input(fields)
    except (TypeError, AttributeError):
        raise invalid(path, f"line {line}: a part of {identity(fields)} must be a mapping, such as its spec") from None


def _drop_allocations(item: Data) -> None:
    """Take out what was allocated to a saved object by the cluster that it was saved from."""
    spec = item.get("spec") or {}
    if kinds.of(item) == "Service" and spec.get("clusterIP") != "None":
        item["spec"] = {key: value for key, value in spec.items() if key not in ("clusterIP", "clusterIPs")}
    if kinds.of(item) == "Job" and not spec.get("manualSelector"):
        spec.pop("selector", None)
        for metadata in (item["metadata"], spec.get("template", {}).get("metadata", {})):
            labels = metadata.get("labels", {})
            metadata["labels"] = {key: value for key, value in labels.items() if not key.endswith("controller-uid")}


def _encode_text(secret: Data) -> None:
    """Move `stringData` into `data`, where the server keeps it and notes who has changed it."""
    text, data = secret.get("stringData"), secret.get("data") or {}
    if isinstance(text, dict) and isinstance(data, dict) and all(isinstance(value, str) for value in text.values()):
        del secret["stringData"]
        secret["data"] = data | {key: base64.b64encode(value.encode()).decode() for key, value in text.items()}


def _as_input(item: Data) -> Data:
    """Return an object as it should be applied: without its status, and without the server's metadata."""
    if kinds.of(item) == "Secret":
        _encode_text(item)
    if "uid" in item["metadata"]:
        _drop_allocations(item)
    given = item["metadata"].get("annotations") or {}
    annotations = {key: value for key, value in given.items() if not key.startswith(_SERVERS_ANNOTATIONS)}
    if run_once.applies_to(item):
        annotations[run_once.DIGEST] = run_once.digest(item)
    metadata = item["metadata"] | {"annotations": annotations}
    fields = {key: value for key, value in item.items() if key != "status" and value is not None}
    return fields | {"metadata": {key: metadata[key] for key in _OWN_METADATA if metadata.get(key)}}


def _objects(paths: list[str]) -> Iterator[tuple[Path, Data]]:
    """Yield each object with its file.

    All the files are measured before any is built, so that too many of them are refused quickly.
    """
    budget = user_files.Budget()
    with refusing():
        listed = user_files.files_under(list(map(Path, paths)), _SUFFIXES, budget)
        files = {path: user_yaml.read(path, user_yaml.MANIFEST, budget) for path in listed}
        for path, file in files.items():
            for document in file.documents():
                yield from ((path, item) for item in _items(document.value, path, document.line))


def read(paths: list[str]) -> list[tuple[Path, Data]]:
    """Return each object once, with its file. An object may be repeated only if it is the same each time."""
    by_identity: dict[str, tuple[Path, Data]] = {}
    for file, item in _objects(paths):
        in_namespace = kinds.moved(item, namespaced=True)
        first_file, first_item = by_identity.setdefault(identity(in_namespace), (file, item))
        if kinds.moved(first_item, namespaced=True) != in_namespace:
            raise invalid(file, f"{identity(item)} is also in {first_file}, and differs")
    return list(by_identity.values())


def build(want: Settings, logins: Logins) -> list[Data]:
    return [item for _file, item in read(want["paths"])]
