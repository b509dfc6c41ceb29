"""A stand-in for the API server's store. Objects are named by kind, and by `namespace/name` or `name`."""

import base64
import json
import time
import uuid

from provision.cluster.plugins.module_utils.kube import trial_pods
from tests.command.standins import fields, plain, recording

_BUILT_IN = recording("api")["kinds"]
_BETA = "admissionregistration.k8s.io/v1beta1"
_POLICIES = {
    "MutatingAdmissionPolicy": {"name": "mutatingadmissionpolicies", "namespaced": False},
    "MutatingAdmissionPolicyBinding": {"name": "mutatingadmissionpolicybindings", "namespaced": False},
}


class Refusal(Exception):
    def __init__(self, reason, message):
        super().__init__(message)
        self.reason = reason


def name_of(item):
    return "/".join(filter(None, [item["metadata"].get("namespace"), item["metadata"]["name"]]))


def merged(target, patch):
    """By the rules of a JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    kept = {key: value for key, value in target.items() if key not in patch}
    return kept | {key: merged(target.get(key), value) for key, value in patch.items() if value is not None}


def _as_stored(item):
    item = plain(item)
    if texts := item.pop("stringData", None):
        item["data"] = item.get("data", {}) | {key: base64.b64encode(texts[key].encode()).decode() for key in texts}
    return item


def _owners(item):
    return [(entry, fields.decode(entry["fieldsV1"])) for entry in item["metadata"].get("managedFields", [])]


def _is_same(entry, other):
    return all(entry.get(key) == other.get(key) for key in ("manager", "operation", "subresource"))


class Api:
    """Kinds of one name in two groups are not told apart."""

    def __init__(self):
        #: By kind, then by name.
        self.objects = {}
        #: "Kind name" of each object that a client has deleted, in order. The health check's own trials are left out.
        self.deletions = []
        #: The name of each pod that a drain has evicted.
        self.evictions = []
        #: A page has at most so many objects. The real server may also send fewer than the limit.
        self.most_per_page = 500
        #: So many of the next requests for a further page, or for a watch, find their version compacted away.
        self.compactions = 0
        #: By token, what is left of a list. By list, its last version and a digest of each object that it then had.
        self.further_pages, self.last_listed = {}, {}
        self._serial = 0

    def serial(self):
        self._serial += 1
        return self._serial

    def dump(self):
        return json.dumps([item for named in self.objects.values() for item in named.values()])

    def load(self, text):
        self.objects = {}
        for item in json.loads(text):
            self.objects.setdefault(item["kind"], {})[name_of(item)] = item

    def kinds(self):
        """By API version and kind: the resource's `name`, and whether it is `namespaced`."""
        found = dict(_BUILT_IN)
        if _BETA in json.dumps(self.stored("ConfigMap").get("kube-system/kubeadm-config", {}).get("data")):
            found[_BETA] = _POLICIES
        for spec in (item["spec"] for item in self.stored("CustomResourceDefinition").values()):
            kind = {spec["names"]["kind"]: {"name": spec["names"]["plural"], "namespaced": spec["scope"] != "Cluster"}}
            for version in (f"{spec['group']}/{version['name']}" for version in spec["versions"]):
                found[version] = found.get(version, {}) | kind
        return found

    def stored(self, kind):
        """The objects themselves, for the stand-ins to read and to give a status."""
        return self.objects.setdefault(kind, {})

    def get(self, kind, name):
        """A copy of an object, or None."""
        return plain(self.stored(kind).get(name))

    def names(self, kind):
        return sorted(self.stored(kind))

    def placed(self, item):
        """The object in the namespace that it will have."""
        kind = self.kinds().get(item["apiVersion"], {}).get(item["kind"])
        if kind is None:
            raise Refusal("NoMatch", f'no matches for kind "{item["kind"]}" in version "{item["apiVersion"]}"')
        namespace = (item["metadata"].get("namespace") or "default") if kind["namespaced"] else None
        return (
            merged(item, {"metadata": {"namespace": namespace}})
            if namespace != item["metadata"].get("namespace")
            else item
        )

    def _blank(self, item):
        namespace = item["metadata"].get("namespace")
        if namespace and namespace not in self.stored("Namespace"):
            raise Refusal("NotFound", f'namespaces "{namespace}" not found')
        metadata = {key: item["metadata"][key] for key in ("name", "namespace") if key in item["metadata"]}
        uid = str(uuid.UUID(int=self.serial()))
        metadata |= {"uid": uid, "creationTimestamp": time.strftime("%FT%TZ", time.gmtime())}
        return {"apiVersion": item["apiVersion"], "kind": item["kind"], "metadata": metadata}

    def _store(self, live, values, owners, dry_run=False):
        item = fields.with_values(live, values)
        if item["kind"] in ("Deployment", "StatefulSet"):
            item["spec"].setdefault("replicas", 1)
        if item["kind"] == "Job" and "spec" in live and item["spec"]["template"] != live["spec"]["template"]:
            raise Refusal(
                "Invalid", f'Job.batch "{item["metadata"]["name"]}" is invalid: spec.template: field is immutable'
            )
        entries = [entry | {"fieldsType": "FieldsV1", "fieldsV1": fields.encode(own)} for entry, own in owners if own]
        item["metadata"]["managedFields"] = entries
        if item != live and not dry_run:
            item["metadata"]["resourceVersion"] = str(self.serial())
            self.stored(item["kind"])[name_of(item)] = item
        return plain(item)

    def apply(self, item, manager, force=False, dry_run=False):
        """Server-side apply."""
        item = _as_stored(self.placed(item))
        live = self.get(item["kind"], name_of(item)) or self._blank(item)
        own = {"manager": manager, "operation": "Apply", "apiVersion": item["apiVersion"]}
        values, given, owners = fields.of(live), fields.of(item), _owners(live)
        changed = {path for path in given if values.get(path) != given[path]}
        others = [(entry, paths) for entry, paths in owners if not _is_same(entry, own)]
        conflicts = [(entry, sorted(paths & changed)) for entry, paths in others if paths & changed]
        if conflicts and not force:
            raise Refusal("Conflict", fields.describe(conflicts))
        dropped = {path for entry, paths in owners if _is_same(entry, own) for path in paths}
        dropped -= {*given, *(path for _, paths in others for path in paths)}
        values = {path: value for path, value in values.items() if path not in dropped} | given
        return self._store(
            live, values, [(own, set(given)), *((one, paths - changed) for one, paths in others)], dry_run
        )

    def update(self, item, manager="kubectl-edit", subresource=""):
        """Write a whole object. The manager takes over the fields that it changes."""
        item = _as_stored(item)
        live = self.get(item["kind"], name_of(item)) or self._blank(item)
        own = {"manager": manager, "operation": "Update", "apiVersion": item["apiVersion"]}
        own |= {"subresource": subresource} if subresource else {}
        before, values, owners = fields.of(live), fields.of(item), _owners(live)
        changed = {path for path in {*before, *values} if before.get(path) != values.get(path)}
        taken = changed.union(*(paths for entry, paths in owners if _is_same(entry, own))) & set(values)
        others = [(entry, paths - changed) for entry, paths in owners if not _is_same(entry, own)]
        return self._store(live, values, [*others, (own, taken)])

    def create(self, item, manager="kubectl-create"):
        item = self.placed(item)
        if name_of(item) in self.stored(item["kind"]):
            raise Refusal("AlreadyExists", f'{item["kind"].lower()}s "{item["metadata"]["name"]}" already exists')
        return self.update(item, manager)

    def existing(self, kind, name):
        if name not in self.stored(kind):
            raise Refusal("NotFound", f'{kind.lower()}s "{name.rpartition("/")[2]}" not found')
        return self.get(kind, name)

    def patch(self, kind, name, patch, manager="kubectl-patch", subresource=""):
        live, version = self.existing(kind, name), patch.get("metadata", {}).get("resourceVersion")
        if version not in (None, live["metadata"].get("resourceVersion")):
            raise Refusal("Modified", f'Operation cannot be fulfilled on {kind.lower()}s "{name}"')
        return self.update(merged(live, patch), manager, subresource)

    def scale(self, name, replicas):
        """As `kubectl scale` does to a Deployment."""
        self.patch("Deployment", name, {"spec": {"replicas": replicas}}, "kubectl", "scale")

    def evict(self, name):
        del self.stored("Pod")[name]
        self.evictions.append(name)

    def delete(self, kind, name):
        if trial_pods.LABEL not in self.existing(kind, name)["metadata"].get("labels", {}):
            self.deletions.append(f"{kind} {name}")
        del self.stored(kind)[name]
        for named in self.objects.values() if kind == "Namespace" else ():
            for inner in [inner for inner in named if inner.startswith(f"{name}/")]:
                del named[inner]
