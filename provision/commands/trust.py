"""`provision trust`. It has a file of its own, since only it needs paramiko, which takes a while to import."""

from provision.commands.command import WithoutAnsible
from provision.engine.phases.trust import FindRoutes, ForEachHop, InstallKey, RecordHostKeys, TrustRun

TRUST = WithoutAnsible(TrustRun, [FindRoutes(), ForEachHop([RecordHostKeys(), InstallKey()])])
