"""Chooses the version of Kubernetes when neither env.conf, a bundle nor a running cluster names one."""

from collections.abc import Collection, Iterable

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.config import Config
from provision.model.snapshot import Seen, Snapshot
from provision.resolve import detection, identity, stack


def _add_ons_support(minor: int, vendors: Collection[str], volcano: str, mindcluster: str | None) -> bool:
    if "ascend" in vendors:
        versions = [mindcluster] if mindcluster else catalogue.table("mindcluster")["releases"]
        return any(stack.suits_kubernetes(version, minor, volcano != "no") for version in versions)
    needs_volcano = volcano == "yes" or (volcano == "auto" and bool(vendors))
    return not needs_volcano or bool(stack.community_volcano(minor))


def supported(vendors: Collection[str], volcano: str = "auto", mindcluster: str | None = None) -> list[Release]:
    """The minors that the add-ons of these vendors' accelerators support, oldest first."""
    minors = [minor for minor in catalogue.minors() if _add_ons_support(minor, vendors, volcano, mindcluster)]
    return list(filter(None, (catalogue.release(f"1.{minor}") for minor in minors)))


def _possible_vendors(configs: Iterable[Config]) -> set[str]:
    """Those of nodes that were not seen. A cluster cannot go back to an older minor, so `auto` counts as all."""
    chosen = {config.accelerator for config in configs}
    return {vendor for vendor in catalogue.table("accelerators")["vendors"] if chosen & {"auto", vendor}}


def _config_of(seen: Seen) -> Config:
    return seen.target.config.for_node(identity.name_of(seen))


def _host_suits(release: Release, seen: Seen) -> bool:
    facts, config = seen["facts"], _config_of(seen)
    coming = seen.parts.get("rehearsal", {}).get("versions", {}).get("containerd")
    containerd = seen["containerd"]["version"] or coming
    has_old_containerd = bool(containerd) and containerd < [2] and config.container_runtime != "docker"
    return (
        version_of(facts["kernel"]) >= version_of(release.kernel)
        and (facts["cgroup_v2"] or not release.needs_cgroup_v2)
        and not (has_old_containerd and release.needs_containerd_2)
    )


def _newest_minor(config: Config, fleet: Snapshot) -> int:
    known = [seen for seen in fleet.nodes if "facts" not in lost_parts(seen.parts)]
    aliases = {seen.target.alias for seen in known}
    unknown = [
        one.config for one in [*fleet.unseen, *(seen.target for seen in fleet.nodes)] if one.alias not in aliases
    ]
    if not known:
        unknown = [config, *map(config.for_node, config.host_vars)]
    vendors = _possible_vendors(unknown).union(*(detection.vendors(seen, _config_of(seen)) for seen in known))
    releases = supported(vendors, config.volcano, config.mindcluster_version)
    suitable = [release for release in releases if all(_host_suits(release, seen) for seen in known)]
    return (suitable or releases)[-1].minor


def installed(fleet: Snapshot) -> str:
    """The version on the nodes of a cluster that is half built, or whose control plane cannot be read. Else empty."""
    is_new = fleet.master is not None and not fleet.master.joined
    for seen in sorted(fleet.nodes, key=lambda seen: (not seen.joined, seen.target.role)):
        if not seen.has_packages:
            continue
        # Beside a new master, a member belongs to another cluster. A stranger's unused package says nothing.
        counts = not is_new if seen.joined else seen["packages"]["source"] or seen["membership"]["unfinished"]
        version = ".".join(map(str, version_of(seen["packages"]["installed"]["kubelet"]["version"])[:3]))
        if counts and version.count(".") == 2 and catalogue.release(version):
            return version
    return ""


def choose(config: Config, fleet: Snapshot) -> str:
    """A full version where the nodes have one. Else a minor: the MindIE guide's in local mode, or the newest."""
    if version := installed(fleet):
        return version
    return str(catalogue.table("kubernetes")["local_default"]) if config.local else f"1.{_newest_minor(config, fleet)}"
