"""Which accelerator add-ons the cluster gets, and in which versions."""

from dataclasses import dataclass, field
from typing import Literal

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.model.npu_servers import Server


@dataclass(frozen=True)
class Stack:
    #: The `accelerator` labels of the cluster's NPU nodes.
    npus: frozenset[str] = frozenset()
    gpus: bool = False
    mindcluster: str = ""
    #: MindCluster's components that we install, its Volcano among them.
    components: tuple[str, ...] = ()
    volcano: Literal["", "ascend", "community"] = ""
    #: Empty when none of that kind suits the cluster.
    volcano_version: str = ""
    #: By role, a workload of that add-on which someone else installed. Such an add-on is left alone.
    foreign: dict[str, str] = field(default_factory=dict)
    #: The roles whose add-on we have installed.
    installed: frozenset[str] = frozenset()
    #: Those of them that no hardware in sight calls for. They are left as they are.
    idle: frozenset[str] = frozenset()
    #: The community's Volcano is to take the place of the build that Ascend's plugin needs, and that plugin still runs.
    leaves_ascends_volcano: bool = False
    #: The kinds of NPU server.
    servers: tuple[Server, ...] = ()
    #: The API server adds to a plain pod what Volcano and Ascend's plugin need.
    completes_pods: bool = False

    @property
    def release(self) -> Data:
        found: Data = catalogue.table("mindcluster")["releases"][self.mindcluster]
        return found

    def parts(self, master: bool, npu: bool) -> dict[str, Data]:
        """The components that run on such a node."""
        table, here = catalogue.table("mindcluster")["components"], {"master": master, "npu": npu}
        return {name: table[name] for name in self.components if here[table[name]["runs_on"]]}
