"""`precheck`, `plan`, `master`, `worker` and `apply`."""

from collections.abc import Sequence

from provision.commands.command import OnNodes
from provision.engine.phase import Phase
from provision.engine.phases.assess import ASSESS, Check, Observe, Plan, Rehearse
from provision.engine.phases.consent import AskConsent
from provision.engine.phases.converge import (
    ConvergeCluster,
    ConvergeNodes,
    FinishApiServers,
    InstallDrivers,
    MarkNodes,
    MoveToReflectors,
    RecoverApi,
    RollOut,
)
from provision.engine.phases.finish import HandOver, SumUp
from provision.engine.phases.predictions import SumUpPlan, SumUpPrecheck
from provision.engine.run import Run
from provision.model.traits import Traits

#: `upgrade` and `restore` end with these too.
APPLY_PHASES: Sequence[Phase[Run]] = [
    Observe(),
    Check(),
    Plan(),
    AskConsent(ASSESS),
    RecoverApi(),
    MarkNodes(),
    InstallDrivers(),
    RollOut(),
    ConvergeNodes(),
    FinishApiServers(),
    MoveToReflectors(),
    MarkNodes(),
    ConvergeCluster(),
    HandOver(),
    SumUp(),
]

APPLY = OnNodes(Run, APPLY_PHASES, traits=Traits(changes_nodes=True, founds_cluster=True, reads_manifests=True))
MASTER = OnNodes(
    Run,
    APPLY_PHASES,
    traits=Traits(changes_nodes=True, only_role="master", founds_cluster=True, reads_manifests=True),
)
WORKER = OnNodes(Run, APPLY_PHASES, traits=Traits(changes_nodes=True, only_role="worker"))

PRECHECK = OnNodes(
    Run,
    [Observe(), Check(), Rehearse(), SumUpPrecheck()],
    traits=Traits(founds_cluster=True, reads_manifests=True),
)
PLAN = OnNodes(
    Run,
    [Observe(), Check(), Plan(), SumUpPlan()],
    traits=Traits(founds_cluster=True, reads_manifests=True, only_predicts=True),
)
