"""Restarts a master's API server with an edited manifest, and puts the earlier one back if it does not come up."""

from __future__ import annotations

import glob
import os
from typing import Callable, NamedTuple

from ..core import files, unfinished, yaml_text
from ..core.change import Data, Problem
from ..core.scrub import decisive
from ..core.system import wait_until
from ..kube import static_pods
from ..kube.client import watches
from ..kube.kubeconfigs import API_MANIFEST
from ..kube.kubectl import Kubectl
from ..linux import systemd
from . import api_flags, api_protections
from .api_manifest import PROGRAM

#: The record of a restart that is under way. It holds the `earlier` manifest.
NOTE = "api_server"
SECONDS = 420
LOGS = f"/var/log/pods/kube-system_{PROGRAM}-*/{PROGRAM}/*.log"
#: The API's path to the masters' Nodes.
MASTERS = "/api/v1/nodes?labelSelector=node-role.kubernetes.io%2Fcontrol-plane"
_ENDPOINTS = "/api/v1/namespaces/default/endpoints"


class OurFlags(NamedTuple):
    """Holds the flags that we may change, by which one server is told from the next."""

    features: api_flags.Flags
    protections: api_protections.Values


def _our_flags(options: dict[str, list[str]]) -> OurFlags:
    return OurFlags(api_flags.parse(options), api_protections.parse(options))


def in_manifest(text: str | None) -> OurFlags:
    return _our_flags(static_pods.flags(yaml_text.mapping(text)))


def is_same_server(process: dict[str, list[str]], manifest: dict[str, list[str]]) -> bool:
    """Tell by their options whether a process is the server that a manifest describes.

    kubelet fills in a value that has `$(NAME)`, so such a value tells nothing.
    """
    telling = [flag for flag in ("advertise-address", "etcd-servers") if "$(" not in str(manifest.get(flag))]
    return all(process.get(flag) == manifest.get(flag) for flag in telling)


def _running() -> list[OurFlags]:
    """Return the flags of each process of this cluster's API server. A container here may run another cluster's."""
    commands = (systemd.command_of(int(os.path.basename(folder))) for folder in glob.glob("/proc/[0-9]*"))
    servers = [systemd.flags(command) for command in commands if command and os.path.basename(command[0]) == PROGRAM]
    manifest = static_pods.flags(yaml_text.mapping(files.read(API_MANIFEST)))
    return [_our_flags(server) for server in servers if is_same_server(server, manifest)]


def _comes_up(flags: OurFlags, replaced: OurFlags) -> bool:
    """Wait until a server with these flags answers. The one that it replaces answers too, until kubelet stops it."""
    kubectl = Kubectl()

    def is_up() -> bool:
        running = _running()
        return flags in running and replaced not in running and not kubectl.complaint(15)

    return wait_until(is_up, SECONDS, 2)


def _last_words() -> str:
    """Quote the server's newest log, or kubelet's if the server never got as far as writing one."""
    logs = sorted(glob.glob(LOGS), key=os.path.getmtime)
    return decisive(files.read(logs[-1]) or "") if logs else systemd.complaint("kubelet")


def _servers_in(endpoints: Data) -> int:
    return sum(len(subset.get("addresses", [])) for subset in endpoints.get("subsets", []))


def count_servers(kubectl: Kubectl) -> int:
    """Count the cluster's running API servers. Each keeps its address in the Endpoints of the Service `kubernetes`."""
    return _servers_in(kubectl.get(f"{_ENDPOINTS}/kubernetes") or {})


def _await_another_server() -> None:
    """Refuse to restart the only API server that runs in a cluster of several masters.

    Masters restart in turn, and the one before may not have come back. An API that is down has nothing to lose.
    """
    kubectl = Kubectl()
    if kubectl.complaint(15) or len(kubectl.items(MASTERS)) < 2:
        return
    servers = watches.Mirror(kubectl, watches.only(_ENDPOINTS, ["kubernetes"]), _servers_in)
    if not watches.wait([servers], lambda: servers.objects.get("kubernetes", 0) > 1, min(SECONDS, 60)):
        message = "No other master's API server runs, so this one was not restarted."
        fix = "Bring the other masters back, or take them out with `provision remove`. Then run the same command again."
        raise Problem("api-server-down", message, fix=fix)


def restart(edit: Callable[[str], str]) -> None:
    """Write what `edit` makes of the manifest, and wait for the server that kubelet starts from it."""
    present = files.read(API_MANIFEST) or ""
    # After a run that was cut short, the manifest to go back to is the one from before that run.
    earlier = files.load_record(NOTE).get("earlier", present)
    edited = edit(present)
    before, after = in_manifest(earlier), in_manifest(edited)
    if edited != present:
        _await_another_server()
    unfinished.begin(NOTE, earlier=earlier)
    files.write(API_MANIFEST, edited, present, 0o600)
    if before == after or _comes_up(after, before):
        files.save_record(NOTE, {})
        return

    evidence = f"{Kubectl().complaint(15)}\n{_last_words()}".strip()
    files.write(API_MANIFEST, earlier, edited, 0o600)
    is_back = _comes_up(before, after)
    files.save_record(NOTE, {})
    message = "The API server did not come up with its new flags. Its earlier manifest is back in place"
    fix = "Correct what the evidence names, then run the same command again."
    raise Problem("api-server-down", f"{message}, and it {'runs' if is_back else 'is still down'}.", evidence, fix)
