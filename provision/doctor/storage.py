"""Signs in claims that get no volume."""

from collections import defaultdict
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.inspection.api_survey import LOCAL_PATH
from provision.doctor.case import Case, Claim, StorageClass
from provision.doctor.signs import Sign
from provision.findings import Severity

BROKEN = "storage-provisioner-broken"
#: How long a working provisioner may take.
PATIENCE = 120
_LOCAL_SETTINGS = ("config.json", "helperPod.yaml", "setup", "teardown")


def _local_path(case: Case) -> tuple[str, list[str], list[str]]:
    """The id, what is wrong with the provisioner, and the pods that show it."""
    workloads = [one for one in case.api.deployments if any(LOCAL_PATH in image for image in one.images)]
    if not workloads:
        return BROKEN, [] if "deployments" in case.api.unseen else ["no local-path provisioner is installed"], []
    own = workloads[0]
    helpers = [pod for pod in case.api.pods if pod.key.startswith(f"{own.namespace}/helper-pod-")]
    for container in (one for pod in helpers for one in pod.containers if "Image" in one.reason):
        return (
            "storage-helper-image-missing",
            [f"its helper cannot pull {container.image}"],
            [pod.key for pod in helpers],
        )
    pods, settings = case.pods_of.get(own.key, []), case.api.settings.get(own.key)
    lacking = [name for name in _LOCAL_SETTINGS if settings and name not in settings.keys]
    faults = [f"its ConfigMap lacks {some(lacking)}"] if lacking else []
    faults += [f"it may not {some(denied)}"] if (denied := case.api.denied.get(own.key)) else []
    faults += [f"{own.key} is not running"] if not own.ready else []
    return BROKEN, faults, [pod.key for pod in pods + helpers]


def _sign(case: Case, name: str | None, found: StorageClass | None, claims: list[Claim]) -> Sign | None:
    keys, id = [claim.key for claim in claims], BROKEN
    faults: list[str] = []
    pods: list[str] = []
    if name == "" or (found and found.provisioner == "kubernetes.io/no-provisioner"):
        id, faults = "claim-pending", ["they ask for a volume that someone must create by hand"]
    elif found is None:
        faults = [f"there is no class {name}" if name else "they name no class, and got no default one"]
    elif found.provisioner == "rancher.io/local-path":
        id, faults, pods = _local_path(case)
    if not faults and all(case.api.taken - claim.since < PATIENCE for claim in claims):
        return None
    faults = faults or [f"{found.provisioner if found else ''} does not answer them"]
    said = [event.message for key in keys for event in case.events.get(f"PersistentVolumeClaim {key}", [])][-1:]
    said += [case.api.logs[key] for key in pods if case.api.logs.get(key)][:1]
    waiting = set(keys)
    users = [pod.key for pod in case.api.pods if not waiting.isdisjoint(pod.claims)]
    message = f"Claims get no volume: {'; '.join(faults)}."
    severity: Severity = "warning" if id == "claim-pending" else "error"
    return Sign(id, severity, message, "\n".join([some(keys, 5), *said]), topic=name or "", explains=users + pods)


def claims(case: Case) -> Iterator[Sign]:
    classes, waiting = {one.key: one for one in case.api.classes}, defaultdict(list)
    for claim in case.api.claims if "classes" not in case.api.unseen else ():
        found = classes.get(claim.storage_class or "")
        # One that only waits for its first consumer is no fault.
        if not claim.bound and (claim.consumed or not (found and found.waits)):
            waiting[claim.storage_class].append(claim)
    yield from filter(None, (_sign(case, name, classes.get(name or ""), listed) for name, listed in waiting.items()))


CHECKS = (claims,)
