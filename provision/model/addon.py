"""The declaration of an add-on: objects in the cluster that provision applies, compares and prunes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Generic, TypeVar, cast

from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.module_utils.kube.cluster import Workload
from provision.cluster.plugins.plugin_utils.addons.settings import AddonSettings
from provision.config import Config
from provision.model.cluster_settings import Choices, ClusterSettings
from provision.model.desired import Desired, Leniency, Node
from provision.model.feature import Feature
from provision.model.registries import Offer
from provision.model.snapshot import Snapshot
from provision.model.steps import Step

Settings = TypeVar("Settings", bound=AddonSettings)
#: The id of the finding for an add-on that does not support a release of Kubernetes. `upgrade` runs such checks first.
UNSUPPORTED = "addon-version-unsupported"
#: The keys of env.conf that shape every add-on.
ADDON_KEYS = ("ADDON_PATCHES", "ADDON_RESOURCES")


@dataclass(frozen=True, eq=False, kw_only=True)
class Addon(Feature, Generic[Settings]):
    """Its edits to the manifests are in the file of the same name in `plugins/plugin_utils/addons/`."""

    #: Returns its role's settings, or None to leave it alone. Settings with no manifests remove it.
    settings: Callable[[ClusterSettings], Settings | None]
    #: The manifests to fetch, for a master with this kind of CPU. Bundles hold them.
    manifests: Callable[[Choices, str], list[Download]] = lambda choices, machine: []
    #: Its images at each source. The second argument has the images in use, and is None with no node in sight.
    images: Callable[[Choices, Collection[str] | None], Offer] = lambda choices, in_use: Offer({}, [{}])
    #: Those of its images that one node pulls ahead of time.
    images_for: Callable[[Node, ClusterSettings], list[str]] = lambda node, cluster: []
    #: The labels that bring it to a node, given its images by their short names.
    labels: Callable[[Node, Snapshot, Mapping[str, str]], dict[str, str]] = lambda node, fleet, images: {}
    #: For an add-on that may come without being asked for, and must then make no run fail.
    leniency: Callable[[ClusterSettings], Leniency] = lambda cluster: Leniency()
    #: If this gives any words, a bundle goes without a file or image of its that cannot be had. They end the warning.
    if_not_bundled: Callable[[Config], str] = lambda config: ""
    #: The names of those of its files and images that a bundle must hold all the same.
    always_bundled: Callable[[Choices], Collection[str]] = lambda choices: ()
    #: Patterns of the namespace/name of the workloads that must run before the cluster counts as ready.
    workloads: Callable[[ClusterSettings], list[str]] = lambda cluster: []
    #: The schedulers that it brings, which must place a pod before the cluster counts as ready.
    schedulers: Callable[[ClusterSettings], list[str]] = lambda cluster: []
    #: Patterns of the workloads by which it shows, whoever installed it. Someone else's copy is left alone.
    signs: tuple[str, ...] = ()
    #: Patterns of the operators that may bring a copy. They are signs too, unless ours is there.
    operators: tuple[str, ...] = ()
    #: Makes its step wait for a consent that the comparison of objects cannot see the need of.
    guard: Callable[[Step, Desired], None] = lambda step, desired: None

    def get(self, desired: Desired) -> Settings | None:
        return cast("Settings | None", desired.addons.get(self.name))

    def running(self, fleet: Snapshot) -> dict[str, Workload]:
        """Return the workloads in the cluster that are of this add-on, by namespace/name."""
        copies = workloads_matching(fleet, self.signs)
        has_ours = any(workload["ours"] for workload in copies.values())
        return copies if has_ours else workloads_matching(fleet, self.operators) | copies


def workloads_matching(fleet: Snapshot, patterns: Collection[str]) -> dict[str, Workload]:
    workloads = fleet.workloads.items()
    return {name: workload for name, workload in workloads if any(fnmatch(name, pattern) for pattern in patterns)}
