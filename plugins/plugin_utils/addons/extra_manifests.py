"""Reads a user's own manifests as people save them: YAML or JSON, lists, and the output of `kubectl get`."""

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


def _items(document: Any, path: Path, line: int) -> Iterator[Data]:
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
    """What the cluster that an object was saved from had chosen for it."""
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
    """All the files are measured before any is built, so that too many of them are refused quickly."""
    budget = user_files.Budget()
    with refusing():
        listed = user_files.files_under(list(map(Path, paths)), _SUFFIXES, budget)
        files = {path: user_yaml.read(path, user_yaml.MANIFEST, budget) for path in listed}
        for path, file in files.items():
            for document in file.documents():
                yield from ((path, item) for item in _items(document.value, path, document.line))


def read(paths: list[str]) -> list[tuple[Path, Data]]:
    """Each object once, with its file."""
    found: dict[str, tuple[Path, Data]] = {}
    for file, item in _objects(paths):
        earlier, same = found.setdefault(identity(kinds.moved(item, True)), (file, item))
        if kinds.moved(same, True) != kinds.moved(item, True):
            raise invalid(file, f"{identity(item)} is also in {earlier}, and differs")
    return list(found.values())


def build(want: Data) -> list[Data]:
    return [item for _, item in read(want["paths"])]
