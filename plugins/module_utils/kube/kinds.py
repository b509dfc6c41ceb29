"""What an API object is called, what kind of thing it is, and whether that kind lives in a namespace."""

from __future__ import annotations

from urllib.parse import quote

from ..core.change import Data, Problem
from .kubectl import Kubectl

UNSERVED = "removed-api-version"
WORKLOADS = ("DaemonSet", "Deployment", "StatefulSet")


def is_custom(item: Data) -> bool:
    group = item["apiVersion"].rpartition("/")[0]
    return "." in group and not group.endswith(".k8s.io")


def of(item: Data) -> str:
    """With its group unless that is Kubernetes' own: Volcano's Job is no Job."""
    return f"{item['kind']}.{item['apiVersion'].rpartition('/')[0]}" if is_custom(item) else str(item["kind"])


def identity(item: Data) -> str:
    metadata = item["metadata"]
    return " ".join([of(item), "/".join(filter(None, [metadata.get("namespace"), metadata["name"]]))])


def reference(item: Data) -> Data:
    metadata = {key: item["metadata"][key] for key in ("name", "namespace") if key in item["metadata"]}
    return {"apiVersion": item["apiVersion"], "kind": item["kind"], "metadata": metadata}


def annotations_of(item: Data) -> dict[str, str]:
    return item["metadata"].get("annotations") or {}


def images(item: Data) -> dict[str, str]:
    """By container, for a pod, something with a pod's template, or Volcano's Job with one for each task."""
    spec, found = item.get("spec") or {}, {}
    for holder in spec.get("tasks") or [spec]:
        pod = holder["template"].get("spec", {}) if "template" in holder else holder
        for container in pod.get("containers") or []:
            found[f"{holder.get('name', '')}/{container.get('name', '')}"] = container.get("image", "")
    return found


def _key(item: Data) -> str:
    return f"{item['apiVersion']} {item['kind']}"


def defined(objects: list[Data]) -> dict[str, bool]:
    """For each "version kind" that the CRDs among these define, whether it is namespaced."""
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
    listed = (kubectl.get(_root(version)) or {}).get("resources", [])
    return {one["kind"]: one for one in listed if "/" not in one["name"]}


def paths(kubectl: Kubectl, objects: list[Data]) -> dict[str, Data]:
    """Those whose kind the server knows, by where it keeps them."""
    served, found = {version: _served(kubectl, version) for version in {item["apiVersion"] for item in objects}}, {}
    for item in objects:
        kind, metadata = served[item["apiVersion"]].get(item["kind"]), item["metadata"]
        if kind:
            within = ["namespaces", metadata.get("namespace") or "default"] if kind["namespaced"] else []
            parts = [quote(part, safe=":") for part in (*within, kind["name"], metadata["name"])]
            found["/".join([_root(item["apiVersion"]), *parts])] = item
    return found


def scopes(kubectl: Kubectl, objects: list[Data], former: list[Data]) -> dict[str, bool]:
    """The same with the server's kinds, for `former` objects too. Only `objects` must be of a kind that it serves.

    A version that it lacks altogether may yet come with another add-on.
    """
    found = defined(objects)
    for version in sorted({item["apiVersion"] for item in objects + former if _key(item) not in found}):
        listed = _served(kubectl, version)
        found.update({f"{version} {kind}": one["namespaced"] for kind, one in listed.items()})
        for item in objects:
            if listed and item["apiVersion"] == version and _key(item) not in found:
                fix = "Correct its kind or apiVersion. `kubectl api-resources` lists those that the cluster serves."
                message = f"The cluster serves no {item['kind']} in {version}."
                raise Problem(UNSERVED, message, f"{item['kind']} {item['metadata']['name']}", fix)
    return found


def moved(item: Data, namespaced: bool) -> Data:
    metadata = dict(item["metadata"])
    namespace = metadata.pop("namespace", "default")
    return {**item, "metadata": {**metadata, "namespace": namespace} if namespaced else metadata}


def placed(objects: list[Data], known: dict[str, bool]) -> list[Data]:
    """As the server will keep them: in `default` if they need a namespace, and in none if they cannot have one."""
    return [moved(item, known[_key(item)]) if _key(item) in known else item for item in objects]
