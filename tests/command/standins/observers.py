"""The parts of a snapshot that come from the recording, and the failing of any observer.

Every other observer is the real one, reading the simulated node.
"""

from collections import defaultdict

from provision.cluster.plugins.module_utils.core import gaps
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.host import sysctl_files
from provision.cluster.plugins.module_utils.inspection import look, snapshot
from tests.command.standins import guard, plain, recording, vendors
from tests.command.standins.modules import Crash
from tests.command.standins.programs import Hang

RECORDED_PARTS = ("facts", "network", "kernel", "basics", "limits", "inotify", "later", "disks", "folders")
_LISTENING = {name: parts["network"]["listening"] for name, parts in recording("built").items()}
_LOOK_AT = look.Look.at


def names():
    """Every observer of a snapshot."""
    request = defaultdict(lambda: defaultdict(list))
    first = [*snapshot._observers(request), *snapshot._advisers(request)]
    return [*first, "disks", "absent_mounts", "folders", "routes", "rehearsal"]


def recorded(part):
    return lambda *_: plain(guard.current().parts[part])


def facts():
    node = guard.current()
    return plain(node.parts["facts"]) | {
        "boot_id": node.disk.read("/proc/sys/kernel/random/boot_id"),
        "cni_files": [path.rpartition("/")[2] for path in node.disk.glob("/etc/cni/net.d/*")],
        "updates_want_a_reboot": "/run/reboot-required" in node.disk,
        "pci": vendors.pci_devices(node),
    }


def network(request):
    node = guard.current()
    listening = {"listening": _LISTENING["m1" if node.is_master else "w1"]} if node.runs("kubelet") else {}
    return plain(node.parts["network"] | listening)


def basics(programs):
    node = guard.current()
    is_forwarding = sysctl_files.in_force(sysctl_files.FORWARDING) == "1"
    return plain(node.parts["basics"] | ({"not_forwarding": []} if is_forwarding else {}))


def disks(paths):
    return plain(dict.fromkeys(paths, guard.current().parts["disks"]["/"]))


def folders(paths, files):
    known = guard.current().parts["folders"]["folders"]
    return plain({"folders": {path: known.get(path, known["/etc"]) for path in paths}, "files": {}})


def _or_failing(name, observe):
    def attempt():
        fault = guard.current().failing_probes.get(name)
        if fault:
            raise Hang if fault == "hangs" else OSError(5, "Input/output error, made by the test")
        try:
            return observe()
        except (Problem, OSError):
            raise
        except Exception as error:
            raise Crash(f"the observer {name}") from error

    return observe if getattr(observe, "func", None) is gaps.blank else attempt


def look_at(self, observers, seconds=None):
    """In place of `Look.at`."""
    return _LOOK_AT(self, {name: _or_failing(name, observe) for name, observe in observers.items()}, seconds)
