"""The commands that report on a cluster: `status`, `doctor`, `verify`, `explain` and `inventory`."""

import re

from provision.commands.command import FromConfig, OnNodes, Standalone
from provision.config import Config
from provision.doctor import masking, page, support_file
from provision.engine.phases import doctor, load, status, verify
from provision.engine.phases.assess import Observe
from provision.engine.phases.predictions import WriteInventory
from provision.engine.phases.servers import DescribeServers
from provision.engine.run import Run
from provision.findings import UsageError
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.snapshot import targets
from provision.model.traits import Traits
from provision.output import explain
from provision.transport import inventory, inventory_text

#: A run that would change things is more patient with a node's daemons and tools.
DOCTOR_SECONDS = 24


def _check_doctors_options(options: Options) -> None:
    asked = options.doctor
    if asked.pod and not re.fullmatch(r"[^/\s]+/[^/\s]+", asked.pod):
        raise UsageError.of("--pod needs NAMESPACE/NAME.", "`kubectl get pods -A` shows both.")
    if asked.kubeconfig and asked.source:
        raise UsageError.of("--kubeconfig and --from exclude each other.", "Give one of them.")
    if asked.save and asked.html and asked.save.resolve() == asked.html.resolve():
        raise UsageError.of("--save and --html name the same file.", "Give each a file of its own.")
    if asked.save:
        support_file.FILE.check(asked.save)
    if asked.html:
        page.FILE.check(asked.html)


def _diagnose_without_nodes(options: Options, outcome: Outcome) -> None:
    asked = options.doctor
    if asked.source:
        doctor.report_on(masking.scrubbed(support_file.load(asked.source)), options, outcome)
    elif asked.kubeconfig:
        doctor.report_on(doctor.case_from_the_api(asked.kubeconfig, asked.pod), options, outcome)


def _list_hosts(options: Options, config: Config, outcome: Outcome) -> None:
    hosts = inventory.build({target.alias: (target, {}) for target in targets(config)})
    outcome.extra.update({"inventory": hosts, "yaml": inventory_text.dump(hosts)})


STATUS = OnNodes(
    Run,
    [Observe(probe=False), status.ListStatus(), status.CheckHealth()],
    traits=Traits(judges_health=True),
)

# `doctor` changes nothing, so it may be told to keep quiet about anything.
_DOCTORS_TRAITS = Traits(skips_any_check=True, patience_seconds=DOCTOR_SECONDS, judges_health=True, ranks_findings=True)
DOCTOR = OnNodes(
    doctor.DoctorRun,
    [Observe(probe=False), doctor.CollectEvidence(), doctor.Diagnose()],
    traits=_DOCTORS_TRAITS,
    check_options=_check_doctors_options,
)
DOCTOR_WITHOUT_NODES = Standalone(_diagnose_without_nodes, traits=_DOCTORS_TRAITS, check_options=_check_doctors_options)

VERIFY = OnNodes(
    load.LoadTestRun,
    [
        Observe(probe=False),
        DescribeServers(),
        verify.TryPods(),
        verify.TryDevices(),
        load.FindIdleDevices(),
        load.GetImages(),
        load.Measure(),
        verify.SumUpTrials(),
    ],
    traits=Traits(observes_npu_ports=True),
)

EXPLAIN = Standalone(lambda options, outcome: explain.explain(options.id, outcome))

INVENTORY = FromConfig(_list_hosts, traits=Traits(prints_data=True))
RESOLVED_INVENTORY = OnNodes(Run, [Observe(), WriteInventory()], traits=Traits(prints_data=True))
