"""Finds the signs on the API server's way to its webhooks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.net import web
from provision.doctor.case import DEFAULT_SCHEDULER, Case, Pod, Webhook
from provision.doctor.signs import Sign
from provision.features.addons.volcano import VOLCANO
from provision.features.vendors.nvidia import gpus
from provision.findings import Severity

HAMI = "hami-webhook-unreachable"
LEAK = "control-plane-proxy-leak"
_VOLCANO_DOWN = "volcano-admission-down"
_UNAVAILABLE = "webhook-unavailable"
_STALE = "webhook-certificate-stale"
#: What makes the API server refuse an object for a webhook's sake.
REFUSING = (_VOLCANO_DOWN, _UNAVAILABLE, _STALE, LEAK)
#: What a leaked proxy is reported under, once it has cut HAMi off.
BY_PROXY = (HAMI, "proxy")


class _Break(NamedTuple):
    """Where the way to a webhook ends."""

    topic: str
    reason: str
    evidence: str
    fix: str


def _proxied_server(case: Case, service: str) -> Pod | None:
    """Return an API server that would ask its proxy for a Service, given as namespace/name."""
    namespace, _, name = service.partition("/")
    url = f"https://{name}.{namespace}.svc"
    return next((pod for pod in case.api.pods if pod.proxy and web.proxy_for(url, pod.proxy)), None)


def _backends(case: Case, hook: Webhook) -> list[str]:
    if not hook.backends:
        return []
    namespace = hook.service.partition("/")[0]
    return [
        pod.key for pod in case.api.pods if hook.backends.items() <= pod.labels.items() and pod.namespace == namespace
    ]


def leaks(case: Case) -> Iterator[Sign]:
    # This name stands for any webhook.
    if server := _proxied_server(case, "default/webhook"):
        message = "The API server sends its calls to webhooks to a proxy, which cannot reach them."
        evidence = " ".join(f"{name}={value}" for name, value in server.proxy.items())
        severity: Severity = "error" if any(hook.fails_closed for hook in case.api.webhooks) else "warning"
        yield Sign(LEAK, severity, message, evidence, server.node, suspects=[BY_PROXY, (LEAK, server.node)])


def _break_before(case: Case, hook: Webhook) -> _Break:
    if not hook.endpoints:
        fix = f"Make the pods of the Service {hook.service} Ready, and see that its selector matches them."
        return _Break("endpoint", f"the Service {hook.service} has no ready endpoint", "", fix)
    if server := _proxied_server(case, hook.service):
        evidence = f"HTTPS_PROXY={server.proxy['HTTPS_PROXY']}"
        fix = "Delete the proxy variables from /etc/kubernetes/manifests/kube-apiserver.yaml on each master."
        return _Break("proxy", "the API server sends the call to a proxy", evidence, fix)
    if hook.certificate:
        fix = f"Restart the pods behind {hook.service}. If that fails, install HAMi again for a new certificate."
        return _Break("certificate", "its certificate does not match its caBundle", hook.certificate, fix)
    fix = "Open the way from the masters to the pods' network: see the firewall, and calico-node on both nodes."
    return _Break("path", "the path from the API server to its pod is blocked", hook.path, fix)


def hami(case: Case) -> Iterator[Sign]:
    """Report HAMi's webhook where the dry run of a GPU pod did not come back with HAMi's scheduler.

    That webhook fails open, so running pods prove nothing.
    """
    for hook in case.api.webhooks:
        complaint = case.api.dry_runs.get(hook.name)
        if not complaint:
            continue
        if "keeps the scheduler" not in complaint and "webhook" not in complaint:
            yield Sign("not-examined", "info", "HAMi's webhook could not be tried.", complaint, fix="Nothing.")
            continue
        broken = _break_before(case, hook)
        missed = [
            pod.key for pod in case.api.pods if gpus.RESOURCE in pod.devices and pod.scheduler == DEFAULT_SCHEDULER
        ]
        evidence = [complaint, broken.evidence, f"not placed by HAMi: {some(missed, 5)}" if missed else ""]
        yield Sign(
            HAMI,
            "error",
            f"HAMi's webhook changes no pod: {broken.reason}.",
            "\n".join(filter(None, evidence)),
            fix=f"{broken.fix} Then create the GPU pods again.",
            topic=broken.topic,
            explains=missed + _backends(case, hook),
        )


def _sign_of_a_service(case: Case, service: str, hooks: list[Webhook]) -> Sign | None:
    strict = next((hook for hook in hooks if hook.fails_closed), None)
    if stale := next((hook for hook in hooks if hook.certificate), None):
        message = f"The certificate that {service} serves does not match the caBundle of {stale.name}."
        return Sign(_STALE, "error" if strict else "warning", message, stale.certificate, topic=service)
    if strict is None or (strict.endpoints and not strict.path):
        return None
    id = _VOLCANO_DOWN if VOLCANO.name in service else _UNAVAILABLE
    reason = "cannot be reached from the master" if strict.endpoints else "has no ready endpoint"
    message = f"{service} {reason}, so the API server refuses all that its webhooks check."
    names = some([hook.name for hook in hooks], 4)
    evidence = "\n".join(filter(None, [names, strict.path]))
    return Sign(id, "error", message, evidence, topic=service, explains=_backends(case, strict))


def other_webhooks(case: Case) -> Iterator[Sign]:
    """Judge, Service by Service, the webhooks that no dry run has complained of."""
    by_service = defaultdict(list)
    for hook in case.api.webhooks:
        if not case.api.dry_runs.get(hook.name):
            by_service[hook.service].append(hook)
    for service, hooks in by_service.items():
        if sign := _sign_of_a_service(case, service, hooks):
            yield sign


CHECKS = (leaks, hami, other_webhooks)
