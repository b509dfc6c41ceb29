"""Tells what an API object is called, what kind of thing it is, and whether that kind lives in a namespace."""

from __future__ import annotations

from urllib.parse import quote

from ..core.change import Data, Problem
from .kubectl import Kubectl

UNSERVED = "removed-api-version"
WORKLOADS = ("DaemonSet", "Deployment", "StatefulSet")


def is_custom(item: Data) -> bool:
    """Tell whether an object's API group is not one of Kubernetes' own."""
    group = item["apiVersion"].rpartition("/")[0]
    return "." in group and not group.endswith(".k8s.io")


def of(item: Data) -> str:
    """Return an object's kind, with its group if it is custom, so that Volcano's Job is not taken for a Job."""
    return f"{item['kind']}.{item['apiVersion'].rpartition('/')[0]}" if is_custom(item) else str(item["kind"])


def identity(item: Data) -> str:
    """Name an object as "Kind namespace/name", or as "Kind name" if it has no namespace."""
    metadata = item["metadata"]
    return " ".join([of(item), "/".join(filter(None, [metadata.get("namespace"), metadata["name"]]))])


def reference(item: Data) -> Data:
    """Return just enough of an object to find it."""
    metadata = {key: item["metadata"][key] for key in ("name", "namespace") if key in item["metadata"]}
    return {"apiVersion": item["apiVersion"], "kind": item["kind"], "metadata": metadata}


def labels_of(item: Data) -> dict[str, str]:
    return item["metadata"].get("labels") or {}


def annotations_of(item: Data) -> dict[str, str]:
    return item["metadata"].get("annotations") or {}


def images(item: Data) -> dict[str, str]:
    """Return each container's image, for a pod, a workload, or Volcano's Job with a pod for each task."""
    spec, by_container = item.get("spec") or {}, {}
    for holder in spec.get("tasks") or [spec]:
        pod = holder["template"].get("spec", {}) if "template" in holder else holder
        for container in pod.get("containers") or []:
            by_container[f"{holder.get('name', '')}/{container.get('name', '')}"] = container.get("image", "")
    return by_container


def _key(item: Data) -> str:
    return f"{item['apiVersion']} {item['kind']}"


def defined(objects: list[Data]) -> dict[str, bool]:
    """Tell, for each "version kind" that the CRDs among these objects define, whether it is namespaced."""
    specs = [item.get("spec", {}) for item in objects if of(item) == "CustomResourceDefinition"]
    return {
        f"{spec.get('group')}/{version.get('name')} {spec.get('names', {}).get('kind')}": spec.get("scope") != "Cluster"
        for spec in specs
        for version in spec.get("versions") or []
        if version.get("served")
    }


def _root(version: str) -> str:
    return f"/apis/{version}" if "/" in version else f"/api/{version}"


def _served(kubectl: Kubectl, version: str) -> dict[str, Data]:
    """Ask the server for the kinds in an API version, by name."""
    return {resource["kind"]: resource for resource in kubectl.resources(_root(version)) if "/" not in resource["name"]}


def paths(kubectl: Kubectl, objects: list[Data]) -> dict[str, Data]:
    """Return the objects whose kind the server knows, by their API path."""
    served = {version: _served(kubectl, version) for version in {item["apiVersion"] for item in objects}}
    by_path = {}
    for item in objects:
        kind, metadata = served[item["apiVersion"]].get(item["kind"]), item["metadata"]
        if kind:
            within = ["namespaces", metadata.get("namespace") or "default"] if kind["namespaced"] else []
            parts = [quote(part, safe=":") for part in (*within, kind["name"], metadata["name"])]
            by_path["/".join([_root(item["apiVersion"]), *parts])] = item
    return by_path


def scopes(kubectl: Kubectl, objects: list[Data], former: list[Data]) -> dict[str, bool]:
    """Tell, for each "version kind" of these objects and the `former` ones, whether it is namespaced.

    One of `objects` is refused if the server has its version but not its kind. A version that the server lacks
    altogether may yet come with another add-on.
    """
    is_namespaced = defined(objects)
    for version in sorted({item["apiVersion"] for item in objects + former if _key(item) not in is_namespaced}):
        listed = _served(kubectl, version)
        is_namespaced.update({f"{version} {kind}": resource["namespaced"] for kind, resource in listed.items()})
        for item in objects:
            if listed and item["apiVersion"] == version and _key(item) not in is_namespaced:
                fix = "Correct its kind or apiVersion. `kubectl api-resources` lists those that the cluster serves."
                message = f"The cluster serves no {item['kind']} in {version}."
                raise Problem(UNSERVED, message, f"{item['kind']} {item['metadata']['name']}", fix)
    return is_namespaced


def moved(item: Data, namespaced: bool) -> Data:
    """Return an object with a namespace, by default `default`, or with none."""
    metadata = dict(item["metadata"])
    namespace = metadata.pop("namespace", "default")
    return {**item, "metadata": {**metadata, "namespace": namespace} if namespaced else metadata}


def placed(objects: list[Data], known: dict[str, bool]) -> list[Data]:
    """Return the objects as the server will keep them: with a namespace only if their kind has one."""
    return [moved(item, known[_key(item)]) if _key(item) in known else item for item in objects]
