"""The phases of `provision doctor`. It gets a case from the nodes, a kubeconfig or a file, and reports on it."""

import base64
import contextlib
import dataclasses
import json
import shutil
import time
import urllib.parse
from dataclasses import dataclass, field
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.core.scrub import scrub
from provision.cluster.plugins.module_utils.inspection import api_survey, examination
from provision.cluster.plugins.module_utils.kube import membership
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.doctor import intake, masking, page, support_file
from provision.doctor.case import Case, Cluster, Origin
from provision.doctor.diagnosis import diagnose
from provision.engine.phase import Phase
from provision.engine.results import result_of
from provision.engine.run import Run
from provision.findings import Finding
from provision.model import certificates
from provision.model.options import Options
from provision.model.outcome import Outcome, Row
from provision.output import pages
from provision.store.cluster_identity import cluster_name
from provision.supply import proxies
from provision.transport.events import Event


@dataclass
class DoctorRun(Run):
    case: Case = field(init=False)


def _origin(authority: str, endpoint: str) -> Origin:
    return Origin(
        name=cluster_name(authority), endpoint=endpoint, taken=int(time.time()), provision=pages.own_version()
    )


class CollectEvidence(Phase[DoctorRun]):
    """Read the services' journals and the cluster's objects, and make a case of them and of the snapshot."""

    title = "Collect logs and the cluster's objects"

    def run(self, run: DoctorRun) -> None:
        session, nodes = run.session, run.desired.nodes
        evidence = self._collect(run)
        session.report(certificates.stale_kubeconfig(session.workspace.kubeconfig))
        clusters = (Cluster.model_validate(part["cluster"]) for part in evidence.values() if "cluster" in part)
        case = Case(
            origin=_origin(run.fleet.authority, run.desired.endpoint),
            hosts=[intake.host(node, evidence.get(node.seen.target.alias)) for node in nodes],
            findings=self._take_findings(run),
            cluster=next(clusters, None),
        )
        configs = [session.config, *(node.config for node in nodes)]
        run.case = masking.without([url for config in configs for url in proxies.secrets(config).values()], case)

    def _collect(self, run: Run) -> dict[str, examination.State]:
        """Return what each node has gathered, by its alias."""
        evidence: dict[str, examination.State] = {}

        def listen(event: Event) -> None:
            if event.status == "ok":
                evidence[event.host] = result_of(event)["examination"]

        hosts = {}
        for node in run.desired.nodes:
            reads_the_api = node is run.desired.master
            request = {"services": intake.services(node), "api": reads_the_api, "pod": run.options.doctor.pod}
            hosts[node.seen.target.alias] = node.seen.target, request
        run.session.look("examination", hosts, listen)
        return evidence

    def _take_findings(self, run: Run) -> list[Finding]:
        """Move the findings so far out of the outcome. The diagnosis gives them back, each under its cause."""
        findings = run.outcome.all_findings
        run.outcome.revise(lambda _: [])
        if run.desired.gateway:
            findings += intake.findings(run.fleet, run.desired)
        return [dataclasses.replace(finding, evidence=scrub(finding.evidence)) for finding in findings]


class Diagnose(Phase[DoctorRun]):
    title = "Find the causes"

    def run(self, run: DoctorRun) -> None:
        report_on(run.case, run.options, run.outcome)


def _origin_in_the_kubeconfig(kubectl: Kubectl) -> Origin:
    """Name the cluster of the current context. That needs no answer from its API server."""
    view = kubectl.attempt("config", "view", "--minify", "--flatten", "--output=jsonpath={.clusters[0].cluster}")
    with contextlib.suppress(ValueError):
        entry = json.loads(view.stdout)
        authority = base64.b64decode(entry.get("certificate-authority-data", "")).decode()
        endpoint = urllib.parse.urlsplit(entry.get("server", "")).netloc.rpartition("@")[2]
        return _origin(membership.fingerprint(authority), endpoint)
    return _origin("", "")


def case_from_the_api(kubeconfig: Path, pod: str) -> Case:
    program = shutil.which("kubectl")
    if not program:
        fix = "Install it, or use an env.conf in its place."
        raise Problem("tool-missing", "This machine has no kubectl.", fix=fix)
    kubectl = Kubectl(str(kubeconfig), program)
    objects = api_survey.take(kubectl, pod, on_master=False)
    return Case(origin=_origin_in_the_kubeconfig(kubectl), cluster=Cluster.model_validate(objects))


def _rows(case: Case) -> list[Row]:
    rows = [Row(host.name, host.address, host.role) for host in case.hosts]
    for node in case.api.nodes:
        if node.key not in case.host:
            rows.append(Row(node.key, node.address, "master" if CONTROL_PLANE in node.labels else "worker"))
    return rows


def report_on(case: Case, options: Options, outcome: Outcome) -> None:
    """Diagnose a case, and write the files that the options ask for."""
    asked = options.doctor
    findings = [
        dataclasses.replace(finding, severity="info") if finding.id in options.skip_check else finding
        for finding in diagnose(case, asked.pod)
    ]
    outcome.add(*findings)
    outcome.rows = outcome.rows or _rows(case)
    if asked.save:
        support_file.save(case, asked.save)
        outcome.next.append(f"Wrote {asked.save}. It names your nodes and pods, and holds some of their logs' lines.")
    if asked.html:
        page.FILE.write(asked.html, page.render(case, findings, asked.source.name if asked.source else "").encode())
        outcome.next.append(f"Wrote {asked.html}.")
    if causes := [finding for finding in findings if finding.severity != "info"]:
        outcome.next.append(f"Start with the first. For more: provision explain {causes[0].id}")
    elif asked.pod:
        return
    elif any(finding.id == "not-examined" for finding in findings):
        outcome.next.append("No fault shows in the part that was examined. The notes above name the rest.")
    else:
        outcome.next.append("Nothing was found wrong. `provision verify` tries real pods.")
