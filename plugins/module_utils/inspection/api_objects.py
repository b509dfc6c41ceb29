"""API objects cut down to what `doctor` reads. No environment value, argument or annotation is kept unasked."""

from __future__ import annotations

import calendar
import re
import time

from ..core.change import Data
from ..core.logins import redact
from ..core.scrub import scrub
from ..kube import cluster

_KEPT_FLAGS = re.compile(r"-(?:useAscendDocker|volcanoType)=\w+")
_KEPT_ANNOTATIONS = (
    "huawei.com/schedule_policy",
    "huawei.com/schedule_minAvailable",
    "sp-block",
    "scheduling.k8s.io/group-name",
)
_SCHEDULER = re.compile(r"kube-scheduler|scheduler.* --(config|leader-elect|scheduler-name)")


def key(item: Data) -> str:
    return "/".join(filter(None, [item["metadata"].get("namespace"), item["metadata"]["name"]]))


def _seconds(stamp: str | None) -> int:
    return calendar.timegm(time.strptime(stamp[:19], "%Y-%m-%dT%H:%M:%S")) if stamp else 0


def _conditions(item: Data) -> dict[str, Data]:
    return {one["type"]: one for one in item.get("status", {}).get("conditions") or []}


def _container(status: Data, init: bool) -> Data:
    ((state, now),) = (status.get("state") or {"waiting": {}}).items()
    ended = now if state == "terminated" else status.get("lastState", {}).get("terminated", {})
    failed = bool(ended.get("exitCode"))
    return {
        "name": status["name"],
        "image": status.get("image", ""),
        "sound": (state == "terminated" and not failed)
        or (state == "running" and (init or status.get("ready", False))),
        "reason": now.get("reason", ""),
        "message": scrub("\n".join(dict.fromkeys(filter(None, [now.get("message"), failed and ended.get("message")])))),
        "last_exit": f"{ended.get('reason', 'Error')}, exit code {ended['exitCode']}" if failed else "",
        "restarts": status.get("restartCount", 0),
    }


def _proxy(containers: list[Data]) -> Data:
    variables = {one["name"].upper(): one.get("value", "") for item in containers for one in item.get("env") or []}
    return {name: redact(variables[name]) for name in ("HTTPS_PROXY", "NO_PROXY") if variables.get(name)}


def _owner(metadata: Data) -> str:
    owner = (metadata.get("ownerReferences") or [{"kind": "Node"}])[0]
    name = metadata["name"] if owner["kind"] == "Node" else owner["name"]
    return f"{metadata['namespace']}/{name.rpartition('-')[0] if owner['kind'] == 'ReplicaSet' else name}"


def _spec(spec: Data) -> Data:
    containers = spec["containers"]
    lines = [" ".join([one["image"], *one.get("command", []), *one.get("args", [])]) for one in containers]
    devices: dict[str, int] = {}
    for name, count in (pair for one in containers for pair in one.get("resources", {}).get("limits", {}).items()):
        if "/" in name and count.isdigit():
            devices[name] = devices.get(name, 0) + int(count)
    volumes = spec.get("volumes") or []
    return {
        "images": [one["image"] for one in containers],
        "selector": spec.get("nodeSelector", {}),
        "devices": devices,
        "account": spec.get("serviceAccountName", "default"),
        "config_maps": [volume["configMap"]["name"] for volume in volumes if "configMap" in volume],
        "flags": _KEPT_FLAGS.findall(" ".join(lines)),
        "schedules": any(_SCHEDULER.search(line) and "vc-scheduler" not in line for line in lines),
    }


def _bound_by_hand(item: Data) -> bool:
    """Whether its author gave it a node. The API server records no author for a scheduler's choice."""
    entries = item["metadata"].get("managedFields", [])
    return any("f:nodeName" in entry.get("fieldsV1", {}).get("f:spec", {}) for entry in entries)


def pod(item: Data) -> Data:
    metadata, spec, status, conditions = item["metadata"], item["spec"], item.get("status", {}), _conditions(item)
    containers = [_container(one, True) for one in status.get("initContainerStatuses", [])]
    containers += [_container(one, False) for one in status.get("containerStatuses", [])]
    annotations = metadata.get("annotations", {})
    placing, ready = conditions.get("PodScheduled", {}), conditions.get("Ready", {})
    claims = [
        volume["persistentVolumeClaim"] for volume in spec.get("volumes") or [] if "persistentVolumeClaim" in volume
    ]
    return {
        **_spec(spec),
        "key": key(item),
        "owner": _owner(metadata),
        "labels": metadata.get("labels", {}),
        "annotations": {name: annotations[name] for name in _KEPT_ANNOTATIONS if name in annotations},
        "node": spec.get("nodeName", ""),
        "bound_by_hand": _bound_by_hand(item),
        "scheduler": spec.get("schedulerName", ""),
        "phase": "Terminating" if "deletionTimestamp" in metadata else status.get("phase", "Pending"),
        "ready": ready.get("status") == "True",
        "since": _seconds(ready.get("lastTransitionTime") or metadata.get("creationTimestamp")),
        "message": scrub(" ".join(filter(None, [status.get("reason"), status.get("message"), placing.get("message")]))),
        "considered": bool(placing) or bool(spec.get("schedulingGates")),
        "containers": [one for one in containers if not one["sound"]],
        "claims": [f"{metadata['namespace']}/{claim['claimName']}" for claim in claims],
        "proxy": _proxy(spec["containers"]) if metadata.get("labels", {}).get("component") == "kube-apiserver" else {},
    }


def workload(item: Data) -> Data:
    status = item.get("status", {})
    return {
        **_spec(item["spec"]["template"]["spec"]),
        "key": key(item),
        "wanted": status.get("desiredNumberScheduled", item["spec"].get("replicas", 0)),
        "pods": status.get("currentNumberScheduled", status.get("replicas", 0)),
        "ready": status.get("numberReady", status.get("readyReplicas", 0)),
        "message": scrub(_conditions(item).get("ReplicaFailure", {}).get("message")),
    }


def node(item: Data) -> Data:
    found = cluster.node(item)
    return {
        **{name: found[name] for name in ("labels", "cordoned", "ready", "address", "offers")},
        "key": key(item),
        "why": scrub(found["why"]),
        "pressures": [
            name for name, one in _conditions(item).items() if "Pressure" in name and one["status"] == "True"
        ],
        "calico_address": found["annotations"].get("projectcalico.org/IPv4Address", "").partition("/")[0],
        "architecture": found["info"].get("architecture", ""),
    }


def claim(item: Data) -> Data:
    annotations = item["metadata"].get("annotations", {})
    return {
        "key": key(item),
        "bound": item.get("status", {}).get("phase") == "Bound",
        "storage_class": item["spec"].get(
            "storageClassName", annotations.get("volume.beta.kubernetes.io/storage-class")
        ),
        "consumed": "volume.kubernetes.io/selected-node" in annotations,
        "since": _seconds(item["metadata"].get("creationTimestamp")),
    }


def storage_class(item: Data) -> Data:
    return {
        "key": key(item),
        "provisioner": item["provisioner"],
        "waits": item.get("volumeBindingMode") == "WaitForFirstConsumer",
    }


def event(item: Data) -> Data:
    about = item["involvedObject"]
    return {
        "about": f"{about.get('kind')} {about.get('namespace', '')}/{about.get('name')}",
        "reason": item.get("reason", ""),
        "message": scrub(item.get("message")),
    }


def service(item: Data) -> Data:
    return {"key": key(item), "selector": item["spec"].get("selector") or {}, "ports": item["spec"].get("ports") or []}


def endpoints(item: Data) -> Data:
    ready = [
        {"address": address["ip"], "name": port.get("name", ""), "port": port["port"]}
        for subset in item.get("subsets") or []
        for address in subset.get("addresses", [])
        for port in subset.get("ports", [])
    ]
    return {"key": key(item), "ready": ready}


def webhooks(item: Data) -> Data:
    return {
        "hooks": [
            {
                "name": hook["name"],
                "service": "{namespace}/{name}".format(**hook["clientConfig"]["service"]),
                "port": hook["clientConfig"]["service"].get("port", 443),
                "fails_closed": hook.get("failurePolicy") == "Fail",
                "authority": hook["clientConfig"].get("caBundle", ""),
            }
            for hook in item.get("webhooks") or []
            if "service" in hook["clientConfig"]
        ]
    }
