"""Time sync: chrony on each node whose clock nothing keeps right.

Its sources are NTP_SERVERS. Without those the masters serve the others, from the public pool or from their own clocks.
"""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.host import time_sync
from provision.cluster.plugins.module_utils.host.time_sync import CLOCK_STEP, FAULT, PACKAGE, SKEW_FAULT
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.linux import bundle_packages
from provision.cluster.plugins.plugin_utils import templates
from provision.cluster.plugins.plugin_utils.artifacts import parcels
from provision.features import hardening
from provision.findings import Finding
from provision.model.checks import blocking, check, finding, node_check
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern, Packages, Pins, unpinned
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.model.stages import Stage
from provision.supply import sources

NAME, NTP_PORT = "time_sync", 123
#: The strata at which the masters serve their own clocks. Any real time server has a lower one.
FIRST_STRATUM, LAST_STRATUM = 10, 14
#: The seconds from the master's clock that get a warning, and those that keep a node from joining.
NOTABLE_SKEW, HARMFUL_SKEW = 10, 60


def _state(node: Node) -> time_sync.State | None:
    """Return None where the look could not tell."""
    return TIME_SYNC.state(node) if NAME in node.parts and NAME not in lost_parts(node.parts) else None


def _cannot_get_chrony(node: Node) -> bool:
    """Whether the bundle lacks it, or the rehearsal of its install has failed. The cluster then goes on without."""
    if bundle := sources.bundle(node.config):
        platform = str(node.platform)
        if platform not in bundle.platforms:
            return True
        asked: bundle_packages.Settings = {
            "bundle": str(bundle.path),
            "platform": platform,
            "packages": {},
            "cache": "",
        }
        if PACKAGE not in parcels.package_names(asked):
            return True
    rehearsal = node.parts.get("rehearsal")
    was_rehearsed = rehearsal is not None and NAME in rehearsal.get("installs", {})
    return bool(rehearsal and was_rehearsed and any(problem["role"] in ("", NAME) for problem in rehearsal["problems"]))


def _obstacle(node: Node, state: time_sync.State) -> tuple[str, str] | None:
    """Return why a node whose clock nothing keeps right gets no chrony of ours, and what to do about that."""
    is_asked_for = bool(node.config.ntp_servers) or time_sync.is_ours(state)
    configured = [daemon["name"] for daemon in state["stock"] if daemon["configured"]]
    if state["rivals"]:
        return f"{state['rivals'][0]} is installed", "Make it work. Or uninstall it, and run `provision apply`."
    if configured and not is_asked_for:
        return f"someone has set up {configured[0]}", "Make it work, or set NTP_SERVERS to have it replaced."
    running = [daemon["name"] for daemon in state["stock"] if daemon["active"]]
    if running and node.seen.joined and not is_asked_for:
        # Its servers may only be out for a while.
        return f"{running[0]} runs there", "See that it reaches its servers, or set NTP_SERVERS to have it replaced."
    if not (is_asked_for or hardening.is_wanted(node.config, [node.seen])):
        return "provision did not set this node up", "Set NTP_SERVERS, or HARDEN=yes, then run `provision apply`."
    if not state["installed"] and _cannot_get_chrony(node):
        return "chrony cannot be installed", "Correct the node's package sources, or make the bundle again."
    return None


def _needs_ours(state: time_sync.State | None) -> bool:
    """Whether we keep this clock already, or nothing does. A daemon that has only just started gets its time."""
    if state is None or time_sync.is_ours(state):
        return state is not None
    return not state["synchronised"] and not any(daemon["settling"] for daemon in state["stock"])


def _runs_ours(node: Node) -> bool:
    state = _state(node)
    if state is None or not _needs_ours(state) or _obstacle(node, state):
        return False
    # A first install that failed would keep the later roles from bringing a member's kubelet back.
    awaits_repair = node.seen.joined and not node.parts["kubelet"]["service"]["active"]
    return time_sync.is_ours(state) or not awaits_repair


def _rank(master: Node) -> int:
    """Return a master's place in MASTERS. Each follows those before it, so the first one's clock is the cluster's."""
    entry = master.seen.target.entry
    return master.config.masters.index(entry) if entry else 0


def _masters_serve(cluster: ClusterSettings) -> bool:
    """They do unless one has time sync of its own, from which the others' own clocks would drift away."""
    return all(_state(master) is None or _runs_ours(master) for master in cluster.masters)


def _serving_masters(node: Node, cluster: ClusterSettings) -> list[str]:
    """Return the addresses of the masters that a node follows. While one cannot be seen, none is dropped."""
    if not cluster.masters and cluster.config.local:
        return [address for address in [cluster.config.host_ip] if address and address not in node.seen.addresses]
    if not _masters_serve(cluster):
        return []
    ahead = [master for master in cluster.masters if not node.is_master or _rank(master) < _rank(node)]
    serving = {master.ip for master in ahead if _runs_ours(master)}
    is_one_silent = any(target.role == "master" for target in cluster.fleet.unseen)
    if is_one_silent or any(_state(master) is None for master in cluster.masters):
        serving.update(time_sync.present_servers(TIME_SYNC.state(node)))
    return sorted(serving)


def _skew(node: Node, fleet: Snapshot) -> float:
    """Return the seconds by which a node's clock is at least away from the master's."""
    if fleet.master is None:
        return abs(fleet.invitation.clock_offset) if fleet.invitation else 0
    (earliest, latest), (master_earliest, master_latest) = node.seen.offset, fleet.master.offset
    return max(earliest - master_latest, master_earliest - latest)


def _is_too_far_to_join(node: Node, fleet: Snapshot) -> bool:
    return not node.seen.joined and _skew(node, fleet) > HARMFUL_SKEW


def _settings(node: Node, cluster: ClusterSettings) -> time_sync.Settings | None:
    if not _runs_ours(node):
        return None
    named, is_online = list(node.config.ntp_servers), not node.config.bundle
    servers = named or _serving_masters(node, cluster)
    # A worker on its own cannot tell whether its master serves the time.
    follows_the_masters = bool(servers and cluster.masters) and not node.is_master
    pool = is_online and not named and not follows_the_masters
    serves = node.is_master and not named and _masters_serve(cluster)
    if not (servers or pool or serves):
        return None
    return {
        "servers": servers,
        "pool": pool,
        "clients": cluster.peers.subnets + cluster.peers.strays if serves else [],
        "stratum": min(FIRST_STRATUM + _rank(node), LAST_STRATUM) if serves else FIRST_STRATUM,
        "joining": not node.seen.joined,
        "step": bool(servers) and _is_too_far_to_join(node, cluster.fleet),
        "proxy": {},
    }


def _lacking(node: Node, settings: time_sync.Settings) -> Pins | None:
    return None if TIME_SYNC.state(node)["installed"] else unpinned([PACKAGE])


@node_check(FAULT)
def unkept_clocks(node: Node, desired: Desired) -> Iterator[Finding]:
    state, settings = _state(node), TIME_SYNC.get(node)
    if state is None or not _needs_ours(state):
        return
    if settings is None:
        no_source = "it has no time server", "Name the site's time servers in NTP_SERVERS."
        reason, fix = _obstacle(node, state) or no_source
        yield finding("warning", f"Nothing keeps its clock right, and it gets no chrony because {reason}.", fix)
        return
    has_tried = "tracking" in state and not state["settling"]
    if has_tried and not state["tracking"]["has_source"] and not settings["clients"]:
        fix = "See that it reaches their UDP port 123, or name others in NTP_SERVERS. `chronyc sources` shows more."
        yield finding("warning", "None of its time servers answers.", fix, ", ".join(settings["servers"]))


@node_check(SKEW_FAULT)
def clocks_that_cannot_go_back(node: Node, desired: Desired) -> Iterator[Finding]:
    state = _state(node)
    if state and time_sync.would_outdate_certificates(state) and time_sync.is_far_off(state["tracking"]):
        message = f"Its clock is {-state['tracking']['offset']:.0f} seconds ahead of its time servers."
        fix = "A step now would put it before its certificates. Wait that long, and `provision apply` offers one."
        yield finding("warning", message, fix)


def _is_to_be_stepped(node: Node) -> bool:
    settings = TIME_SYNC.get(node)
    changes = time_sync.diff(TIME_SYNC.state(node), templates.with_texts(settings, NAME)) if settings else []
    return any(CLOCK_STEP in change.consent for change in changes)


@check(SKEW_FAULT)
def skewed_clocks(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """A step that is planned has a warning of its own, and holds the node back until it gets consent."""
    for node in desired.nodes:
        skew = _skew(node, fleet)
        if skew > NOTABLE_SKEW and not _is_to_be_stepped(node):
            yield finding(
                blocking(node) if skew > HARMFUL_SKEW else "warning",
                f"Its clock is at least {skew:.0f} seconds from the master's, so new certificates may look invalid.",
                "Give both the same time servers, as in NTP_SERVERS. A step in time can disturb running jobs.",
                node=node.name,
            )


TIME_SYNC: Concern[time_sync.State, time_sync.Settings] = Concern(
    name=NAME,
    stage=Stage.SERVICES,
    node=time_sync,
    settings=_settings,
    packages=Packages(lacking=_lacking, for_bundle=lambda prospect, platform: unpinned([PACKAGE])),
    udp_ports=lambda settings: [NTP_PORT] if settings["clients"] else [],
    consents={CLOCK_STEP: "Make these clocks jump, although running jobs and databases may be disturbed?"},
    keys=("NTP_SERVERS",),
    checks=(unkept_clocks, clocks_that_cannot_go_back, skewed_clocks),
)
