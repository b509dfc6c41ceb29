"""Restarts a master's API server with an edited manifest, and puts the earlier one back if it does not come up."""

from __future__ import annotations

import glob
import os
from typing import Callable, Tuple

from ..core import files, unfinished, yaml_text
from ..core.change import Problem
from ..core.scrub import decisive
from ..core.system import wait_until
from ..kube import static_pods
from ..kube.kubeconfigs import API_MANIFEST
from ..kube.kubectl import Kubectl
from ..linux import systemd
from . import api_flags, api_protections
from .api_manifest import PROGRAM

NOTE = "api_server"
SECONDS = 420
LOGS = f"/var/log/pods/kube-system_{PROGRAM}-*/{PROGRAM}/*.log"
#: The flags that we may change, by which one server is told from the next.
OurFlags = Tuple[api_flags.Flags, api_protections.Values]


def _ours(given: dict[str, list[str]]) -> OurFlags:
    return api_flags.parse(given), api_protections.parse(given)


def in_manifest(text: str | None) -> OurFlags:
    return _ours(static_pods.flags(yaml_text.mapping(text)))


def is_same_server(process: dict[str, list[str]], manifest: dict[str, list[str]]) -> bool:
    """kubelet fills in a value that has `$(NAME)`, so such a one tells nothing."""
    telling = [flag for flag in ("advertise-address", "etcd-servers") if "$(" not in str(manifest.get(flag))]
    return all(process.get(flag) == manifest.get(flag) for flag in telling)


def _running() -> list[OurFlags]:
    """The flags of each process of this cluster's API server. A pod or a container here may run another cluster's."""
    commands = (systemd.command_of(int(os.path.basename(folder))) for folder in glob.glob("/proc/[0-9]*"))
    servers = [systemd.flags(command) for command in commands if command and os.path.basename(command[0]) == PROGRAM]
    manifest = static_pods.flags(yaml_text.mapping(files.read(API_MANIFEST)))
    return [_ours(server) for server in servers if is_same_server(server, manifest)]


def _comes_up(flags: OurFlags, replaced: OurFlags) -> bool:
    """The server that is being replaced answers too, until kubelet has stopped it."""
    kubectl = Kubectl()

    def is_up() -> bool:
        running = _running()
        return flags in running and replaced not in running and not kubectl.complaint(15)

    return wait_until(is_up, SECONDS, 2)


def _last_words() -> str:
    logs = sorted(glob.glob(LOGS), key=os.path.getmtime)
    return decisive(files.read(logs[-1]) or "") if logs else systemd.complaint("kubelet")


def _is_the_last_of_several(kubectl: Kubectl) -> bool:
    """Each API server that runs keeps its address in the Endpoints of the Service `kubernetes`."""
    masters = kubectl.items("/api/v1/nodes?labelSelector=node-role.kubernetes.io%2Fcontrol-plane")
    endpoints = kubectl.get("/api/v1/namespaces/default/endpoints/kubernetes") or {}
    running = [address for subset in endpoints.get("subsets", []) for address in subset.get("addresses", [])]
    return len(masters) > 1 and len(running) < 2


def _await_another_server() -> None:
    """Masters restart in turn, and the one before may not have come back. An API that is down has nothing to lose."""
    kubectl = Kubectl()
    if kubectl.complaint(15):
        return
    if not wait_until(lambda: not _is_the_last_of_several(kubectl), min(SECONDS, 60), 2):
        message = "No other master's API server runs, so this one was not restarted."
        raise Problem("api-server-down", message, fix="Bring the others back, or `provision remove` them. Then rerun.")


def restart(edit: Callable[[str], str]) -> None:
    text = files.read(API_MANIFEST) or ""
    earlier, written = files.load_record(NOTE).get("earlier", text), edit(text)
    before, after = in_manifest(earlier), in_manifest(written)
    if written != text:
        _await_another_server()
    unfinished.begin(NOTE, earlier=earlier)
    files.write(API_MANIFEST, written, text, 0o600)
    if before == after or _comes_up(after, before):
        files.save_record(NOTE, {})
        return
    evidence = f"{Kubectl().complaint(15)}\n{_last_words()}".strip()
    files.write(API_MANIFEST, earlier, written, 0o600)
    is_back = _comes_up(before, after)
    files.save_record(NOTE, {})
    message = "The API server did not come up with its new flags. Its earlier manifest is back in place"
    fix = "Correct what the evidence names, then run the same command again."
    raise Problem("api-server-down", f"{message}, and it {'runs' if is_back else 'is still down'}.", evidence, fix)
