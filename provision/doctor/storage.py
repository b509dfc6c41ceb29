"""Finds the claims that get no volume, and says why."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.inspection.api_survey import LOCAL_PATH
from provision.doctor.case import Case, Claim, StorageClass
from provision.doctor.signs import Sign
from provision.findings import Severity

#: The seconds that a working provisioner may take.
PATIENCE = 120
_LOCAL_PATH_SETTINGS = ("config.json", "helperPod.yaml", "setup", "teardown")


@dataclass(frozen=True)
class _Verdict:
    """Why the claims of one class wait."""

    #: Empty when nothing shows.
    reasons: list[str]
    id: str = "storage-provisioner-broken"
    severity: Severity = "error"
    #: The provisioner's pods that show it.
    pods: list[str] = field(default_factory=list)


def _judge_local_path(case: Case) -> _Verdict:
    deployments = (workload for workload in case.api.deployments if any(LOCAL_PATH in name for name in workload.images))
    provisioner = next(deployments, None)
    if provisioner is None:
        return _Verdict([] if "deployments" in case.api.unseen else ["no local-path provisioner is installed"])
    helpers = [pod for pod in case.api.pods if pod.key.startswith(f"{provisioner.namespace}/helper-pod-")]
    if unpulled := [container.image for pod in helpers for container in pod.containers if container.lacks_its_image]:
        reason = f"its helper cannot pull {unpulled[0]}"
        return _Verdict([reason], "storage-helper-image-missing", pods=[pod.key for pod in helpers])
    reasons = []
    settings = case.api.settings.get(provisioner.key)
    if settings and (lacking := [name for name in _LOCAL_PATH_SETTINGS if name not in settings.keys]):
        reasons.append(f"its ConfigMap lacks {some(lacking)}")
    if denied := case.api.denied.get(provisioner.key):
        reasons.append(f"it may not {some(denied)}")
    if not provisioner.ready:
        reasons.append(f"{provisioner.key} is not running")
    return _Verdict(reasons, pods=[pod.key for pod in case.pods_of.get(provisioner.key, []) + helpers])


def _judge(case: Case, name: str | None, storage_class: StorageClass | None) -> _Verdict:
    """Judge the class that claims name. To Kubernetes, "" asks for no class, and None for the default one."""
    provisioner = storage_class.provisioner if storage_class else None
    if name == "" or provisioner == "kubernetes.io/no-provisioner":
        return _Verdict(["they ask for a volume that someone must create by hand"], "claim-pending", "warning")
    if provisioner is None:
        return _Verdict([f"there is no class {name}" if name else "they name no class, and got no default one"])
    return _judge_local_path(case) if provisioner == "rancher.io/local-path" else _Verdict([])


def _evidence(case: Case, claims: list[Claim], pods: list[str]) -> str:
    """Return the claims' names, the last event about them, and the first log of the provisioner's pods."""
    keys = [claim.key for claim in claims]
    events = [event.message for key in keys for event in case.events.get(f"PersistentVolumeClaim {key}", [])]
    logs = [case.api.logs[pod] for pod in pods if case.api.logs.get(pod)]
    return "\n".join([some(keys, 5), *events[-1:], *logs[:1]])


def _sign(case: Case, name: str | None, storage_class: StorageClass | None, claims: list[Claim]) -> Sign | None:
    verdict = _judge(case, name, storage_class)
    is_overdue = any(case.api.taken - claim.since >= PATIENCE for claim in claims)
    if verdict.reasons:
        reason = "; ".join(verdict.reasons)
    elif storage_class and is_overdue:
        reason = f"{storage_class.provisioner} does not answer them"
    else:
        return None
    keys = {claim.key for claim in claims}
    waiting_pods = [pod.key for pod in case.api.pods if not keys.isdisjoint(pod.claims)]
    return Sign(
        verdict.id,
        verdict.severity,
        f"Claims get no volume: {reason}.",
        _evidence(case, claims, verdict.pods),
        topic=name or "",
        explains=waiting_pods + verdict.pods,
    )


def waiting_claims(case: Case) -> Iterator[Sign]:
    if "classes" in case.api.unseen:
        return
    classes = {storage_class.key: storage_class for storage_class in case.api.classes}
    by_class = defaultdict(list)
    for claim in case.api.claims:
        storage_class = classes.get(claim.storage_class or "")
        awaits_a_consumer = storage_class is not None and storage_class.waits and not claim.consumed
        if not claim.bound and not awaits_a_consumer:
            by_class[claim.storage_class].append(claim)
    for name, claims in by_class.items():
        if sign := _sign(case, name, classes.get(name or ""), claims):
            yield sign
