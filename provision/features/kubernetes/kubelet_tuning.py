"""Chooses kubelet's settings for a big server: what it reserves, its CPU and topology managers, and how it pulls.

A default never replaces what the operator has set, and waits while it would harm a pod. A key of env.conf does not
wait: the node's own comparison then asks for consent.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.concern import BaseSettings
from provision.cluster.plugins.module_utils.kube import amounts
from provision.cluster.plugins.module_utils.kube.amounts import CPU, MEMORY, RESOURCES, Amounts
from provision.cluster.plugins.module_utils.kubeadm import kubelet
from provision.cluster.plugins.module_utils.kubeadm.tuning import harm, options
from provision.cluster.plugins.module_utils.kubeadm.tuning.options import Options
from provision.config.kubeadm_patches import patch_texts
from provision.features import hardening
from provision.features.kubernetes import reservation
from provision.features.runtime import patience, shared_store
from provision.model.cluster_settings import ClusterSettings
from provision.model.desired import Node

RESERVED_KEYS = {CPU: "SYSTEM_RESERVED_CPU", MEMORY: "SYSTEM_RESERVED_MEMORY"}
POLICY_KEYS = {options.CPU_POLICY: "CPU_MANAGER_POLICY", options.TOPOLOGY_POLICY: "TOPOLOGY_MANAGER_POLICY"}
KEYS = (*RESERVED_KEYS.values(), *POLICY_KEYS.values())
#: The topology manager takes no more NUMA nodes than this, unless it has the option, which came with that minor.
MOST_NUMA_NODES, NUMA_OPTION, NUMA_OPTION_SINCE = 8, "max-allowable-numa-nodes", 31
#: Before this minor --config-dir is an alpha feature, which kubelet refuses unless a variable allows it.
_CONFIG_DIR_SINCE = 30
#: A change of these may harm pods.
_WEIGHED = (options.SYSTEM_RESERVED, *options.POLICIES, options.TOPOLOGY_OPTIONS)


def _given(node: Node, keys: dict[str, str]) -> dict[str, str]:
    return {name: value for name, key in keys.items() if (value := getattr(node.config, key.lower())) is not None}


def _joined_as_a_flag(entries: dict[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in entries.items())


@dataclass(frozen=True)
class Tuning:
    """The decisions for one node."""

    node: Node
    release: Release
    masters: list[Node]

    @cached_property
    def state(self) -> kubelet.State:
        """kubelet's state. Before a join, its file is the one that kubeadm is expected to write, like a master's."""
        state, config = self.node.parts["kubelet"], self.node.config
        if self.node.seen.joined:
            return state
        inherited = next((master.parts["kubelet"]["config"] for master in self.masters if master.seen.joined), None)
        patches = patch_texts(config.kubeadm_patches) if config.kubeadm_patches and self.node.is_master else {}
        of_kubelet = [patches[name] for name in sorted(patches) if name.startswith("kubeletconfiguration")]
        return {**state, "config": inherited, "other_configs": [*of_kubelet, *state.get("other_configs", [])]}

    @cached_property
    def theirs(self) -> Options:
        return options.operators(self.state)

    @cached_property
    def capacity(self) -> Amounts:
        facts = self.node.parts["facts"]
        return {CPU: facts["cpus"] * 1000, MEMORY: facts["memory_kib"] << 10}

    @cached_property
    def _present(self) -> dict[str, str]:
        """Our flags as they are. A running kubelet remembers them when the drop-in has gone."""
        if self.state["drop_in"] is not None:
            return options.ours(self.state)
        running = self.state["running_flags"]
        return {name: running[name][0] for name in _WEIGHED if name in running and name not in self.theirs.flags}

    @cached_property
    def _present_reservation(self) -> dict[str, str]:
        return options.entries(self._present.get(options.SYSTEM_RESERVED, ""))

    def _gets_a_default(self, flag: str) -> bool:
        """Whether a default is for this node. On an adopted one, that takes HARDEN=yes, and it then stays."""
        is_ours_to_tune = hardening.is_wanted(self.node.config, [self.node.seen]) and not options.is_wrapped(self.state)
        return is_ours_to_tune or flag in options.ours(self.state)

    def overruled(self) -> Iterator[tuple[str, str]]:
        """Yield each key that cannot have its way, with the operator's setting that stands against it."""
        for flag, policy in _given(self.node, POLICY_KEYS).items():
            if flag in self.theirs.flags and self.theirs.value(flag) != policy:
                yield POLICY_KEYS[flag], flag
        for resource, quantity in _given(self.node, RESERVED_KEYS).items():
            flag, wanted = self._pinned_by(resource), amounts.parse(resource, quantity)
            has = self.theirs.with_ours(self._present).entries(options.SYSTEM_RESERVED).get(resource)
            if flag and amounts.parse(resource, has) != wanted:
                yield RESERVED_KEYS[resource], flag

    def _pinned_by(self, resource: str) -> str:
        """Return the operator's setting that would beat our amount of a resource, or that must add up with it."""
        theirs, listing = self.theirs, options.RESERVED_CPUS if resource == CPU else options.RESERVED_MEMORY
        if options.SYSTEM_RESERVED in theirs.flags and resource in theirs.entries(options.SYSTEM_RESERVED):
            return options.SYSTEM_RESERVED
        return listing if theirs.value(listing) else ""

    @cached_property
    def _managers(self) -> dict[str, str]:
        given = _given(self.node, POLICY_KEYS)
        flags = {flag: policy for flag, policy in given.items() if flag not in self.theirs.flags}
        numa_nodes = self.state.get("numa_nodes", 0)
        needs_the_option = flags.get(options.TOPOLOGY_POLICY, "none") != "none" and numa_nodes > MOST_NUMA_NODES
        can_have_it = self.release.minor >= NUMA_OPTION_SINCE and not self.theirs.value(options.TOPOLOGY_OPTIONS)
        if needs_the_option and can_have_it:
            flags[options.TOPOLOGY_OPTIONS] = f"{NUMA_OPTION}={numa_nodes}"
        return flags

    @cached_property
    def _has_static_cpus(self) -> bool:
        return self.theirs.with_ours(self._managers).policy(options.CPU_POLICY) == "static"

    @cached_property
    def _fixed_amounts(self) -> dict[str, str]:
        """The amounts that env.conf gives, and our memory where the operator's --reserved-memory has counted it in."""
        given = _given(self.node, RESERVED_KEYS)
        fixed = {resource: quantity for resource, quantity in given.items() if not self._pinned_by(resource)}
        if self._pinned_by(MEMORY) == options.RESERVED_MEMORY and MEMORY in self._present_reservation:
            fixed[MEMORY] = self._present_reservation[MEMORY]
        return fixed

    @cached_property
    def _default_amounts(self) -> dict[str, str]:
        """The default for each resource of which nobody has reserved any."""
        is_asked_for = bool(self._fixed_amounts) or self._managers.get(options.CPU_POLICY) == "static"
        is_ours_to_set = is_asked_for or self._gets_a_default(options.SYSTEM_RESERVED)
        # Our flag would hide the whole of the file's key.
        if not is_ours_to_set or options.SYSTEM_RESERVED in self.theirs.file:
            return {}
        present = amounts.total(self._present_reservation)
        defaults = reservation.by_default(self.capacity, present, self._has_static_cpus)
        taken = {*self._fixed_amounts, *self.theirs.entries(options.KUBE_RESERVED), *filter(self._pinned_by, RESOURCES)}
        return {
            resource: amounts.spelt(resource, amount)
            for resource, amount in defaults.items()
            if amount and resource not in taken
        }

    def _with_reservation(self, defaults: dict[str, str]) -> dict[str, str]:
        """Return the flags that weigh on pods, given the default amounts."""
        ours = dict(sorted({**defaults, **self._fixed_amounts}.items()))
        if not ours:
            return self._managers
        hidden = {} if options.SYSTEM_RESERVED in self.theirs.flags else self.theirs.entries(options.SYSTEM_RESERVED)
        return {**self._managers, options.SYSTEM_RESERVED: _joined_as_a_flag({**hidden, **ours})}

    @cached_property
    def is_blind(self) -> bool:
        """Whether this is a member whose pods are not known. What weighs on them then stays, so repairs can go on."""
        is_unknown = self.node.seen.joined and self.state.get("load") is None
        return is_unknown and not harm.is_blocked_by_its_checkpoint(self.state)

    @cached_property
    def deferred_defaults(self) -> dict[str, str]:
        """Why each default amount has to wait."""
        if not self.node.seen.joined:
            return {}
        shortages = harm.shortages(self.state, self._with_reservation(self._default_amounts))
        indispensable = [CPU] if self._has_static_cpus and CPU not in self._present_reservation else []
        waiting = [resource for resource in self._default_amounts if resource not in indispensable]
        return {resource: shortages[resource] for resource in waiting if resource in shortages}

    @property
    def has_deferred_keys(self) -> bool:
        """Whether a key of env.conf waits until the node's pods are known."""
        has_keys = bool(self._managers or self._fixed_amounts)
        return self.is_blind and has_keys and self._with_reservation(self._default_amounts) != self._weighed

    @cached_property
    def _weighed(self) -> dict[str, str]:
        if self.is_blind:
            return {name: value for name, value in self._present.items() if name in _WEIGHED}
        defaults = dict(self._default_amounts)
        for resource in self.deferred_defaults:
            defaults[resource] = self._present_reservation.get(resource, "")
        return self._with_reservation({resource: quantity for resource, quantity in defaults.items() if quantity})

    @cached_property
    def _pulls(self) -> dict[str, str]:
        """The flags for parallel and patient pulls."""
        defaults = {options.REQUEST_TIMEOUT: patience.REQUEST_TIMEOUT}
        if self.theirs.value(options.MOST_PULLS) != "1":
            defaults[options.SERIAL_PULLS] = "false"
        if self.node.runtime == "docker" and shared_store.uses_dockershim(self.node, self.release):
            defaults[options.PULL_DEADLINE] = patience.STALLED_PULL
        return {
            flag: value
            for flag, value in defaults.items()
            if self._gets_a_default(flag) and not self.theirs.value(flag)
        }

    @property
    def flags(self) -> dict[str, str]:
        return {**self._weighed, **self._pulls}

    @property
    def max_parallel_pulls(self) -> int:
        """The bound on the pulls that we have made parallel. kubelet reads only one folder, so the operator's wins."""
        is_theirs = self.theirs.value(options.MOST_PULLS) or self.theirs.value(options.CONFIG_DIR)
        can_be_bounded = self.release.minor >= _CONFIG_DIR_SINCE and not is_theirs
        return options.PULLS_AT_ONCE if options.SERIAL_PULLS in self._pulls and can_be_bounded else 0


class TuningSettings(BaseSettings):
    """Those of kubelet's settings that are chosen here."""

    flags: dict[str, str]
    max_parallel_pulls: int


def settings(node: Node, cluster: ClusterSettings) -> TuningSettings:
    tuning = Tuning(node, cluster.release, cluster.masters)
    return {"flags": tuning.flags, "max_parallel_pulls": tuning.max_parallel_pulls}
