"""Makes the trial pod that asks Kubernetes for no device, and each vendor's runtime for whatever it has."""

from __future__ import annotations

from ..core.change import Data
from ..kube.trial_pods import Trial
from ..runtime.guards.guard_program import SOCKETS
from ..vendors.accelerators import VENDORS

SEES_SOMETHING = 64
_SCRIPT = """set -- $(ls -d {devices} /run/containerd /run/docker* 2> /dev/null)
echo "it asked for no device, set the vendors' variables, and sees ${{*:-nothing}}" > /dev/termination-log
[ $# = 0 ] || exit {status}"""


def pod(trial: Trial, name: str, node: str) -> Data:
    """Return the pod. It only lists what it got, and opens nothing."""
    devices = " ".join(f"{vendor.device_file}*" for vendor in VENDORS)
    variables = {**{vendor.variable: vendor.any_device for vendor in VENDORS}, SOCKETS: "true"}
    greedy = trial.pod(name, _SCRIPT.format(devices=devices, status=SEES_SOMETHING), nodeName=node)
    greedy["spec"]["containers"][0]["env"] = [{"name": key, "value": value} for key, value in variables.items()]
    return greedy
