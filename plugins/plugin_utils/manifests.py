"""Reads manifests, and makes the edits that every add-on needs."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import yaml

from ..module_utils.change import Data, Problem

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
WORKLOADS = ("DaemonSet", "Deployment", "Job")


def invalid(path: object, cause: object) -> Problem:
    return Problem("manifest-invalid", f"{path} is not a usable manifest.", str(cause), "Replace or correct the file.")


def parse(content: bytes, name: object, needed: tuple[str, ...] = ("apiVersion", "kind")) -> list[Data]:
    try:
        objects = [item for item in yaml.load_all(content, LOADER) if item]
    except yaml.YAMLError as error:
        raise invalid(name, error) from error
    for item in objects:
        metadata = item.get("metadata") if isinstance(item, dict) else None
        if not (isinstance(metadata, dict) and "name" in metadata and set(needed) <= set(item)):
            raise invalid(name, f"each document must have {', '.join(needed)} and metadata.name")
    return objects


def load(path: Path, needed: tuple[str, ...] = ("apiVersion", "kind")) -> list[Data]:
    try:
        return parse(path.read_bytes(), path, needed)
    except OSError as error:
        raise invalid(path, error) from error


def find(objects: list[Data], kind: str, name: str) -> Data:
    for item in objects:
        if (item["kind"], item["metadata"].get("name")) == (kind, name):
            return item
    raise invalid("The manifest", f"it has no {kind} named {name}")


@contextlib.contextmanager
def embedded(objects: list[Data], name: str, key: str) -> Iterator[Data]:
    """A YAML document inside a ConfigMap, to edit. Its text stays as it is unless the edit changes something."""
    data = find(objects, "ConfigMap", name)["data"]
    before, document = (yaml.safe_load(data[key]) for _ in range(2))
    yield document
    if document != before:
        data[key] = yaml.safe_dump(document, sort_keys=False)


def workloads(objects: list[Data]) -> list[Data]:
    return [item for item in objects if item["kind"] in WORKLOADS]


def containers(objects: list[Data]) -> Iterator[Data]:
    for item in workloads(objects):
        pod = item["spec"]["template"]["spec"]
        yield from pod.get("initContainers", []) + pod["containers"]


def set_variable(container: Data, name: str, value: str) -> None:
    others = [variable for variable in container.get("env", []) if variable["name"] != name]
    container["env"] = [*others, {"name": name, "value": value}]


def rename_images(objects: list[Data], images: dict[str, str]) -> None:
    """`images` maps the last part of an image's name to the reference to use."""
    for container in containers(objects):
        name = container["image"].rpartition("/")[2].partition(":")[0]
        container["image"] = images.get(name, container["image"])
