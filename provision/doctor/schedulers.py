"""Finds the components that the API server refuses: a scheduler without its rights, or any that uses a removed API."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.doctor.case import DEFAULT_SCHEDULER, Case, Workload
from provision.doctor.signs import Sign

RIGHTS, REMOVED = "scheduler-rbac-missing", "removed-api-version"


class _StockRole(NamedTuple):
    name: str
    #: The words of `kubectl create` that bind it.
    binding: str
    option: str
    #: A pattern of the refusals that it cures.
    cures: str


_STOCK_ROLES = (
    _StockRole("extension-apiserver-authentication-reader", "rolebinding -n kube-system", "--role", "configmaps"),
    _StockRole("system:kube-scheduler", "clusterrolebinding", "--clusterrole", "pods|nodes"),
    _StockRole("system:volume-scheduler", "clusterrolebinding", "--clusterrole", "storageclasses"),
)
#: The two ways in which a Go client logs that an API is not served.
_NOT_SERVED = (
    re.compile(r"\*(?P<version>v\w+)\.(?P<kind>\w+): the server could not find"),
    re.compile(r'kind "(?P<kind>\w+)" in version "[\w.]+/(?P<version>v\w+)"'),
)


def _granting_commands(workload: Workload, denied: list[str]) -> str:
    return "; ".join(
        f"kubectl create {role.binding} {workload.account}-{role.name.rpartition(':')[2]} {role.option}={role.name} "
        f"--serviceaccount={workload.namespace}:{workload.account}"
        for role in _STOCK_ROLES
        if re.search(role.cures, " ".join(denied))
    )


def missing_rights(case: Case) -> Iterator[Sign]:
    """Report a scheduler that lacks rights, but only beside trouble.

    Some builds do without a right, and not everything that looks like a scheduler places pods.
    """
    has_ignored_pods = any(
        not pod.node and not pod.considered and pod.scheduler != DEFAULT_SCHEDULER for pod in case.api.pods
    )
    for workload in case.api.deployments:
        denied = case.api.denied.get(workload.key)
        if not workload.schedules or not denied:
            continue
        pods = [pod.key for pod in case.pods_of.get(workload.key, [])]
        refusals = [line for pod in pods for line in case.api.logs.get(pod, "").splitlines() if "forbidden" in line]
        if refusals or has_ignored_pods:
            yield Sign(
                RIGHTS,
                "error",
                f"The scheduler {workload.key} may not {some(denied)}.",
                refusals[-1] if refusals else "",
                fix=_granting_commands(workload, denied),
                topic=workload.key,
                explains=pods,
            )


def _removed_api_in(line: str, case: Case) -> str:
    """Return, in words, the removed API that a line of a log asks for, or ""."""
    asked = next(filter(None, (pattern.search(line) for pattern in _NOT_SERVED)), None)
    if asked is None:
        return ""
    # It is empty where the server's version is not known.
    minor = version_of(case.api.version)[1:2]
    for entry in catalogue.table("removed_apis")["removed"]:
        is_gone = entry["version"] not in case.api.served or minor >= (entry["minor"],)
        if is_gone and entry["version"].endswith(f"/{asked['version']}") and asked["kind"] in entry["kinds"]:
            return f"{asked['kind']} in {entry['version']}, which Kubernetes 1.{entry['minor']} removed"
    return ""


def removed_apis(case: Case) -> Iterator[Sign]:
    """Report a program that asks for a removed API. Only its log shows that, and what the cluster serves settles it."""
    for pod in case.api.pods:
        for line in case.api.logs.get(pod.key, "").splitlines():
            if api := _removed_api_in(line, case):
                siblings = [sibling.key for sibling in case.pods_of[pod.owner]]
                message = f"{pod.owner} asks for {api}."
                yield Sign(REMOVED, "error", message, line, topic=f"{pod.owner} {api}", explains=siblings)


CHECKS = (missing_rights, removed_apis)
