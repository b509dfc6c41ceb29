"""Reads manifests, and makes the edits that every add-on needs."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from ..module_utils.change import Data, Problem

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
WORKLOADS = ("DaemonSet", "Deployment", "Job")


def invalid(path: object, cause: object) -> Problem:
    return Problem("manifest-invalid", f"{path} is not a usable manifest.", str(cause), "Replace or correct the file.")


def load(path: Path) -> list[Data]:
    try:
        objects = [item for item in yaml.load_all(path.read_bytes(), _LOADER) if item]
    except (OSError, yaml.YAMLError) as error:
        raise invalid(path, error) from error
    if not all(isinstance(item, dict) and {"apiVersion", "kind", "metadata"} <= set(item) for item in objects):
        raise invalid(path, "each document must have apiVersion, kind and metadata")
    return objects


def find(objects: list[Data], kind: str, name: str) -> Data:
    for item in objects:
        if (item["kind"], item["metadata"].get("name")) == (kind, name):
            return item
    raise invalid("The manifest", f"it has no {kind} named {name}")


def containers(objects: list[Data]) -> Iterator[Data]:
    for item in objects:
        if item["kind"] in WORKLOADS:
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
