"""How much CPU and memory a machine keeps from its pods when env.conf does not say."""

from typing import NamedTuple

from provision.cluster.plugins.module_utils.kube.amounts import CPU, MEMORY, MIB, Amounts


class _Scale(NamedTuple):
    """A share of the machine up to a size, and a smaller share of the rest."""

    share: float
    up_to: int
    share_of_the_rest: float
    #: The result is rounded down to a multiple of this, so a very small machine keeps nothing.
    step: int

    def of(self, capacity: int) -> int:
        exact = self.share * min(capacity, self.up_to) + self.share_of_the_rest * max(capacity - self.up_to, 0)
        return round(exact) // self.step * self.step


_SCALES = {
    CPU: _Scale(share=0.02, up_to=64_000, share_of_the_rest=0.005, step=100),
    MEMORY: _Scale(share=0.05, up_to=128 << 30, share_of_the_rest=0.02, step=32 * MIB),
}


def by_default(capacity: Amounts, present: Amounts, static_cpus: bool) -> Amounts:
    """Return the reservation for a machine of this size, whose kubelet has the `present` one from us.

    MemTotal differs a little from one boot to the next, so an amount of memory that is nearly right stays.
    """
    cpu, memory = _SCALES[CPU].of(capacity[CPU]), _SCALES[MEMORY].of(capacity[MEMORY])
    if static_cpus:
        # That policy does not start with none.
        cpu = max(cpu, _SCALES[CPU].step)
    is_nearly_right = abs(present[MEMORY] - memory) <= max(memory // 10, _SCALES[MEMORY].step)
    return {CPU: cpu, MEMORY: present[MEMORY] if present[MEMORY] and is_nearly_right else memory}
