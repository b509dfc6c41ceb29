import pytest

from provision.cluster.plugins.module_utils.runtime.guards import guard_program
from provision.cluster.plugins.module_utils.vendors import ungiven_devices
from tests.pod_specs import GPUS, NPUS, SOCKETS, UID, checkpoint, entry, in_containerd

FOUR = [f"/dev/nvidia{index}" for index in range(4)]
SOCKET = [("/run/containerd", "/run/containerd")]
ONE_GPU = entry({GPUS: "GPU-a"}, devices=["/dev/nvidiactl", "/dev/nvidia0"])


def hooked(*env, **more):
    """As NVIDIA's runtime leaves it in legacy mode."""
    return in_containerd(*env, **more) | {"hooks": {"prestart": [{"path": "/usr/bin/nvidia-container-runtime-hook"}]}}


CASES = {
    "a CUDA image": (in_containerd(f"{GPUS}=all", f"{GPUS}=void", devices=FOUR), [], FOUR),
    "more than its one": (in_containerd(f"{GPUS}=void", devices=FOUR), [ONE_GPU], FOUR),
    "another than its one": (in_containerd(f"{GPUS}=void", devices=FOUR[1:2]), [ONE_GPU], FOUR[1:2]),
    "its one": (in_containerd(f"{GPUS}=void", devices=FOUR[:1]), [ONE_GPU], []),
    "its one, known only by UUID": (in_containerd(f"{GPUS}=void", devices=FOUR[:1]), [entry({GPUS: "GPU-a"})], []),
    "all by the hook": (hooked(f"{GPUS}=all", devices=FOUR[:1]), [ONE_GPU], ["GPU all"]),
    "its one by the hook": (hooked(f"{GPUS}=GPU-a", devices=FOUR[:1]), [ONE_GPU], []),
    "all by the hook, and given all": (hooked(f"{GPUS}=all"), [entry({GPUS: "a,b,c,d"})], []),
    "only the driver": (hooked(f"{GPUS}=none"), [], []),
    "the exporter": (in_containerd(f"{GPUS}=all", devices=FOUR, capabilities=["CAP_SYS_ADMIN"]), [], []),
    "a variable that no runtime read": (in_containerd(f"{GPUS}=all", f"{NPUS}=0", f"{SOCKETS}=1"), [], []),
    "another chip": (in_containerd(f"{NPUS}=3", devices=["/dev/davinci3"]), [entry({NPUS: "2"})], ["/dev/davinci3"]),
    "Volcano's chip": (in_containerd(f"{NPUS}=Ascend910-2", devices=["/dev/davinci2"]), [entry({NPUS: "2"})], []),
    "Volcano's, swapped": (in_containerd(f"{NPUS}=Ascend910-3", devices=["/dev/davinci3"]), [entry({NPUS: "2"})], []),
    "its chips as a range": (in_containerd(f"{NPUS}=2-3", devices=["/dev/davinci2"]), [entry({NPUS: "2,3"})], []),
    "the socket": (in_containerd(f"{SOCKETS}=", mounts=SOCKET), [], ["/run/containerd"]),
    "a hostPath volume": (in_containerd(mounts=SOCKET), [], []),
}


@pytest.mark.parametrize(("spec", "entries", "holds"), CASES.values(), ids=CASES)
def test_what_a_container_holds_beyond_its_allocation(spec, entries, holds):
    allocation = guard_program.Allocation.of(checkpoint(*entries), UID, "main")
    assert ungiven_devices.ungiven(spec, allocation, 4) == holds
