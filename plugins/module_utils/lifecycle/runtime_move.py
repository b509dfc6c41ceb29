"""Takes a kubelet off dockershim, which 1.24 no longer has. Docker itself and its other containers run on."""

from __future__ import annotations

import re

from ..core import files, unfinished
from ..core.change import Change, Data, Problem
from ..core.consent import UPGRADE
from ..core.system import run
from ..kube.kubectl import Kubectl
from ..kubeadm import kubeadm
from ..kubeadm.kubelet_start import DROP_IN
from ..linux import systemd
from ..runtime import pod_containers
from ..runtime.guards import image_guard

NOTE, FLAGS = "runtime_move", "/var/lib/kubelet/kubeadm-flags.env"
_OF_DOCKERSHIM = r"network-plugin(?:-mtu)?|cni-(?:bin|cache|conf)-dir|docker-endpoint|image-pull-progress-deadline"
_REPLACED = rf"{_OF_DOCKERSHIM}|container-runtime(?:-endpoint)?"


def observe() -> Data:
    flags = systemd.flags(systemd.next_start(systemd.unit("kubelet"), ignoring=DROP_IN)[0])
    return {"flags": sorted(flags), "file": files.read(FLAGS), "note": files.load_record(NOTE)}


def on_dockershim(flags: Data | list[str]) -> bool:
    return "network-plugin" in flags and "container-runtime-endpoint" not in flags


def moved(text: str | None, socket: str) -> str:
    words = systemd.parse_environment(text or "").get("KUBELET_KUBEADM_ARGS", "").split()
    kept = [word for word in words if not re.match(rf"--({_REPLACED})=", word)]
    return f'KUBELET_KUBEADM_ARGS="{" ".join(kept)} --container-runtime=remote --container-runtime-endpoint={socket}"\n'


def diff(state: Data, want: Data) -> list[Change]:
    if not (on_dockershim(state["flags"]) or state["note"]):
        return []
    theirs = [
        flag for flag in state["flags"] if re.fullmatch(_REPLACED, flag) and f"--{flag}=" not in (state["file"] or "")
    ]
    if theirs:
        fix = "Take them out of the file that `systemctl cat kubelet` shows them in. They need no restart."
        raise Problem(
            "upgrade-refused", "kubelet has flags of yours that belong to dockershim.", ", ".join(theirs), fix
        )
    target = "cri-dockerd" if want["runtime"] == "docker" else "containerd"
    return [Change("kubelet.service", f"Move its pods to {target}", consent=[UPGRADE], stops_pods=True)]


def _drop_guard_flag() -> None:
    """The next kubelet does not start with it, and its package comes before our drop-in is written again."""
    text, flag = files.read(DROP_IN), f" --{image_guard.FLAG}={image_guard.ENDPOINT}"
    if text and flag in text:
        files.write(DROP_IN, text.replace(flag, ""), text)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    socket = kubeadm.socket(want)
    if not state["note"]:
        Kubectl().run(
            "annotate", "--overwrite", "node", want["name"], f"kubeadm.alpha.kubernetes.io/cri-socket={socket}"
        )
        unfinished.begin(NOTE)
    run("systemctl", "stop", "kubelet", timeout=120)
    pod_containers.remove_from_docker()
    files.write(FLAGS, moved(state["file"], socket), state["file"])
    _drop_guard_flag()
    if want["runtime"] != "docker":
        image_guard.remove()
    systemd.restart("kubelet")
    Kubectl().await_api(600)
    unfinished.end(NOTE)
