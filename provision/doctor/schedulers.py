"""Signs in components that the API server refuses: a scheduler without its rights, or any with a removed API."""

import re
from collections.abc import Iterator

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.doctor.case import Case, Workload
from provision.doctor.signs import Sign

RIGHTS, REMOVED = "scheduler-rbac-missing", "removed-api-version"
#: How each stock role is bound, and the refusals that it cures.
_ROLES = (
    ("rolebinding -n kube-system", "--role", "extension-apiserver-authentication-reader", "configmaps"),
    ("clusterrolebinding", "--clusterrole", "system:kube-scheduler", "pods|nodes"),
    ("clusterrolebinding", "--clusterrole", "system:volume-scheduler", "storageclasses"),
)
_ASKED = re.compile(r'\*(v\w+)\.(\w+): the server could not find|kind "(\w+)" in version "[\w.]+/(v\w+)"')


def _grants(workload: Workload, denied: list[str]) -> str:
    return "; ".join(
        f"kubectl create {binding} {workload.account}-{role.rpartition(':')[2]} {option}={role} "
        f"--serviceaccount={workload.namespace}:{workload.account}"
        for binding, option, role, words in _ROLES
        if re.search(words, " ".join(denied))
    )


def rights(case: Case) -> Iterator[Sign]:
    """A refusal counts only beside trouble: some builds do without a right, and not every "scheduler" places pods."""
    unplaced = any(
        not pod.node and not pod.considered and pod.scheduler != "default-scheduler" for pod in case.api.pods
    )
    for workload in case.api.deployments:
        pods, denied = case.pods_of.get(workload.key, []), case.api.denied.get(workload.key)
        said = [line for pod in pods for line in case.api.logs.get(pod.key, "").splitlines() if "forbidden" in line]
        if workload.schedules and denied and (said or unplaced):
            message = f"The scheduler {workload.key} may not {some(denied)}."
            explains = [pod.key for pod in pods]
            yield Sign(
                RIGHTS,
                "error",
                message,
                "".join(said[-1:]),
                fix=_grants(workload, denied),
                topic=workload.key,
                explains=explains,
            )


def _removal(case: Case, version: str, kind: str) -> str:
    minor = version_of(case.api.version)[1:2]
    for entry in catalogue.table("removed_apis")["removed"]:
        gone = entry["version"] not in case.api.served or minor >= (entry["minor"],)
        if gone and entry["version"].endswith(f"/{version}") and kind in entry["kinds"]:
            return f"{kind} in {entry['version']}, which Kubernetes 1.{entry['minor']} removed"
    return ""


def removed(case: Case) -> Iterator[Sign]:
    """Only its log shows what a program asks for. What the cluster serves then settles it."""
    owners = {pod.key: pod.owner for pod in case.api.pods if pod.key in case.api.logs}
    for key, owner in owners.items():
        for line in case.api.logs[key].splitlines():
            asked = _ASKED.search(line)
            if asked and (what := _removal(case, asked[1] or asked[4], asked[2] or asked[3])):
                explains = [pod.key for pod in case.pods_of[owner]]
                yield Sign(
                    REMOVED, "error", f"{owner} asks for {what}.", line, topic=f"{owner} {what}", explains=explains
                )


CHECKS = (rights, removed)
