"""Signs on the API server's way to its webhooks."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.net import web
from provision.doctor.case import Case, Pod, Webhook
from provision.doctor.signs import Sign
from provision.findings import Severity

HAMI, LEAK = "hami-webhook-unreachable", "control-plane-proxy-leak"
#: What a leaked proxy is reported under, once it has cut HAMi off.
BY_PROXY = (HAMI, "proxy")
_AGAIN = "Then create the GPU pods again."


def _host(hook: Webhook) -> str:
    return "{1}.{0}.svc".format(*hook.service.split("/", 1), "")


def _proxied(case: Case, hook: Webhook | None) -> Pod | None:
    """An API server that would ask its proxy for this webhook, or with none for any."""
    host = _host(hook) if hook else "webhook.default.svc"
    return next((pod for pod in case.api.pods if pod.proxy and web.proxy_for(f"https://{host}", pod.proxy)), None)


def _backends(case: Case, hook: Webhook) -> list[str]:
    namespace = hook.service.partition("/")[0]
    pods = case.api.pods if hook.backends else []
    return [pod.key for pod in pods if hook.backends.items() <= pod.labels.items() and pod.namespace == namespace]


def leaks(case: Case) -> Iterator[Sign]:
    if pod := _proxied(case, None):
        message = "The API server sends its calls to webhooks to a proxy, which cannot reach them."
        evidence = " ".join(f"{name}={value}" for name, value in pod.proxy.items())
        severity: Severity = "error" if any(hook.fails_closed for hook in case.api.webhooks) else "warning"
        yield Sign(LEAK, severity, message, evidence, pod.node, suspects=[BY_PROXY, (LEAK, pod.node)])


def _why_unreached(case: Case, hook: Webhook) -> tuple[str, str, str, str]:
    """The topic, the reason, the evidence and the fix."""
    if not hook.endpoints:
        fix = f"Make the pods of the Service {hook.service} Ready, and see that its selector matches them."
        return "endpoint", f"the Service {hook.service} has no ready endpoint", "", fix
    if pod := _proxied(case, hook):
        fix = "Delete the proxy variables from /etc/kubernetes/manifests/kube-apiserver.yaml on each master."
        return "proxy", "the API server sends the call to a proxy", f"HTTPS_PROXY={pod.proxy['HTTPS_PROXY']}", fix
    if hook.certificate:
        fix = (
            f"Restart the pods behind {hook.service}. If that does not help, install HAMi again for a new certificate."
        )
        return "certificate", "its certificate does not match its caBundle", hook.certificate, fix
    fix = "Open the way from the masters to the pods' network: see the firewall, and calico-node on both nodes."
    return "path", "the path from the API server to its pod is blocked", hook.path, fix


def hami(case: Case) -> Iterator[Sign]:
    """It fails open, so running pods prove nothing. A dry run of a GPU pod must come back with HAMi's scheduler."""
    for hook in case.api.webhooks:
        if complaint := case.api.dry_runs.get(hook.name):
            topic, reason, detail, fix = _why_unreached(case, hook)
            if "keeps the scheduler" not in complaint and "webhook" not in complaint:
                yield Sign("not-examined", "info", "HAMi's webhook could not be tried.", complaint, fix="Nothing.")
                continue
            missed = [
                pod.key
                for pod in case.api.pods
                if "nvidia.com/gpu" in pod.devices and pod.scheduler == "default-scheduler"
            ]
            evidence = [complaint, detail, f"not placed by HAMi: {some(missed, 5)}" if missed else ""]
            yield Sign(
                HAMI,
                "error",
                f"HAMi's webhook changes no pod: {reason}.",
                "\n".join(filter(None, evidence)),
                fix=f"{fix} {_AGAIN}",
                topic=topic,
                explains=missed + _backends(case, hook),
            )


def others(case: Case) -> Iterator[Sign]:
    by_service: dict[str, list[Webhook]] = {}
    for hook in case.api.webhooks:
        if not case.api.dry_runs.get(hook.name):
            by_service.setdefault(hook.service, []).append(hook)
    for service, hooks in by_service.items():
        closed, names = [hook for hook in hooks if hook.fails_closed], some([hook.name for hook in hooks], 4)
        if stale := next((hook for hook in hooks if hook.certificate), None):
            message = f"The certificate that {service} serves does not match the caBundle of {stale.name}."
            yield Sign(
                "webhook-certificate-stale", "error" if closed else "warning", message, stale.certificate, topic=service
            )
        elif closed and (not closed[0].endpoints or closed[0].path):
            id = "volcano-admission-down" if "volcano" in service else "webhook-unavailable"
            reason = "cannot be reached from the master" if closed[0].endpoints else "has no ready endpoint"
            message = f"{service} {reason}, so the API server refuses all that its webhooks check."
            evidence = "\n".join(filter(None, [names, closed[0].path]))
            yield Sign(id, "error", message, evidence, topic=service, explains=_backends(case, closed[0]))


CHECKS = (leaks, hami, others)
