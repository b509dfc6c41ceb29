"""`provision doctor`: gets a case from the nodes, a kubeconfig or a file, and reports on it."""

import dataclasses
import re
import shutil
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Data, Problem, unpack
from provision.cluster.plugins.module_utils.core.scrub import scrub
from provision.cluster.plugins.module_utils.inspection import api_survey
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.doctor import intake, masking, page, support_file
from provision.doctor.case import Case, Cluster
from provision.doctor.diagnosis import diagnose
from provision.engine.observing import observe
from provision.engine.session import Session
from provision.findings import Finding, UsageError
from provision.model import certificates
from provision.model.options import Options
from provision.model.outcome import Outcome, Row
from provision.supply import proxies
from provision.transport.runner import Event


def check_options(options: Options) -> None:
    own = options.doctor
    if own.pod and not re.fullmatch(r"[^/\s]+/[^/\s]+", own.pod):
        raise UsageError.of("--pod needs NAMESPACE/NAME.", "`kubectl get pods -A` shows both.")
    if own.kubeconfig and own.source:
        raise UsageError.of("--kubeconfig and --from exclude each other.", "Give one of them.")
    if own.save and own.html and own.save.resolve() == own.html.resolve():
        raise UsageError.of("--save and --html name the same file.", "Give each a file of its own.")
    if own.save:
        support_file.FILE.check(own.save)
    if own.html:
        page.FILE.check(own.html)


def _scrubbed(finding: Finding) -> Finding:
    return dataclasses.replace(finding, evidence=scrub(finding.evidence))


def _from_the_nodes(session: Session) -> Case:
    fleet, desired = observe(session, probe=False)
    examined: dict[str, Data] = {}

    def listen(event: Event) -> None:
        if "examination" in event.result:
            examined[event.host] = unpack(event.result["examination"])

    hosts = {}
    for node in desired.nodes:
        request = {"services": intake.services(node), "api": node is desired.master, "pod": session.options.doctor.pod}
        hosts[node.seen.target.alias] = node.seen.target, {"provision_request": request}
    if hosts:
        session.play("examine", hosts, {}, listen)
    session.report(certificates.stale_kubeconfig(session.workspace.kubeconfig))
    found = session.outcome.findings + list(intake.findings(fleet, desired) if desired.gateway else ())
    session.outcome.findings = []
    case = Case(
        hosts=[intake.host(node, examined.get(node.seen.target.alias, {})) for node in desired.nodes],
        findings=list(map(_scrubbed, found)),
        cluster=next((Cluster.model_validate(one["cluster"]) for one in examined.values() if "cluster" in one), None),
    )
    configs = [session.config, *(node.config for node in desired.nodes)]
    return masking.without([url for config in configs for url in proxies.secrets(config).values()], case)


def _from_the_api(kubeconfig: Path, pod: str) -> Case:
    program = shutil.which("kubectl")
    if not program:
        raise Problem(
            "tool-missing", "This machine has no kubectl.", fix="Install it, or use an env.conf in its place."
        )
    return Case(
        cluster=Cluster.model_validate(api_survey.take(Kubectl(str(kubeconfig), program), pod, on_master=False))
    )


def _report(case: Case, options: Options, outcome: Outcome) -> None:
    own, findings = options.doctor, diagnose(case, options.doctor.pod)
    findings = [dataclasses.replace(one, severity="info") if one.id in options.skip_check else one for one in findings]
    outcome.findings += findings
    if not outcome.rows:
        outcome.rows = [Row(host.name, host.address, host.role) for host in case.hosts]
        for node in [node for node in case.api.nodes if node.key not in case.host]:
            role = "master" if "node-role.kubernetes.io/control-plane" in node.labels else "worker"
            outcome.rows.append(Row(node.key, node.address, role))
    if own.save:
        support_file.save(case, own.save)
        outcome.next.append(f"Wrote {own.save}. It names your nodes and pods, and holds some of their logs' lines.")
    if own.html:
        page.FILE.write(own.html, page.render(case, findings).encode())
        outcome.next.append(f"Wrote {own.html}.")
    causes = [one for one in findings if one.severity != "info"]
    if causes:
        outcome.next.append(f"Start with the first. For more: provision explain {causes[0].id}")
    elif any(one.id == "not-examined" for one in findings) and not own.pod:
        outcome.next.append("No fault shows in the part that was examined. The notes above name the rest.")
    elif not own.pod:
        outcome.next.append("Nothing was found wrong. `provision verify` tries real pods.")


def on_nodes(session: Session) -> None:
    _report(_from_the_nodes(session), session.options, session.outcome)


def without_nodes(options: Options, outcome: Outcome) -> bool:
    """False when it takes an env.conf."""
    own = options.doctor
    if own.source:
        _report(masking.scrubbed(support_file.load(own.source)), options, outcome)
    elif own.kubeconfig:
        _report(_from_the_api(own.kubeconfig, own.pod), options, outcome)
    return bool(own.source or own.kubeconfig)
