"""Which accelerator add-ons the cluster gets, and in which versions."""

from dataclasses import dataclass, field
from typing import Literal

from provision.model.npu_servers import Server


@dataclass(frozen=True)
class Stack:
    #: The vendors whose devices some Node has.
    vendors: frozenset[str] = frozenset()
    #: By add-on, a workload of it that someone else installed. Such an add-on is left alone.
    foreign: dict[str, str] = field(default_factory=dict)
    #: The add-ons that we have installed.
    installed: frozenset[str] = frozenset()
    #: Those of them that no hardware in sight calls for. They are left as they are.
    idle: frozenset[str] = frozenset()
    #: Whose build of Volcano the cluster gets, if any.
    volcano: Literal["", "ascend", "community"] = ""
    #: Empty when no release of that build suits the cluster.
    volcano_version: str = ""

    # MindCluster has a build of Volcano, so its choices stand beside Volcano's.
    #: The `accelerator` labels of the cluster's NPU nodes.
    npus: frozenset[str] = frozenset()
    mindcluster: str = ""
    #: MindCluster's components that we install, its Volcano among them.
    components: tuple[str, ...] = ()
    #: The community's Volcano is to take the place of the build that Ascend's plugin needs, and that plugin still runs.
    leaves_ascends_volcano: bool = False
    #: The kinds of NPU server.
    servers: tuple[Server, ...] = ()
    #: The API server adds to a plain pod what Volcano and Ascend's plugin need.
    completes_pods: bool = False

    def manages(self, addon: str, is_wanted: bool) -> bool:
        """Whether this run installs, updates or removes an accelerator add-on."""
        is_left_alone = addon in self.foreign or addon in self.idle
        return not is_left_alone and (is_wanted or addon in self.installed)
