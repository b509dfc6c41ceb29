"""Are Secrets encrypted and requests audited, where no role is about to see to it?"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from provision.checks.registry import check, found
from provision.cluster.plugins.module_utils import encryption
from provision.cluster.plugins.module_utils.api_protections import AUDIT, ENCRYPTION
from provision.cluster.plugins.module_utils.api_server import NOT_AUDITED, NOT_ENCRYPTED
from provision.cluster.plugins.module_utils.change import some
from provision.cluster.plugins.module_utils.look import lost_parts
from provision.cluster.plugins.plugin_utils import user_yaml
from provision.desired import Desired
from provision.findings import Finding
from provision.resolve import hardening, protections
from provision.resolve.protections import Servers
from provision.snapshot import Snapshot


def _is_left_out(protection: str, servers: Servers, desired: Desired) -> bool:
    is_known = servers.states and not any("api_server" in lost_parts(node.seen.parts) for node in desired.masters)
    is_given = protection in protections.chosen(servers, desired.masters)
    return bool(is_known) and not (is_given or servers.is_the_sites(protection))


@check(NOT_ENCRYPTED)
def secrets_in_plain_text(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    servers = Servers.of(fleet, desired.masters)
    if _is_left_out(ENCRYPTION, servers, desired):
        yield found("warning", "Secrets lie in etcd, and in its snapshots, as plain text.", hardening.ON_REQUEST)
    elif servers.unseen and "nodes" in fleet.api and any(state["reading_keys"] for state in servers.states.values()):
        message = "Secrets are not all encrypted until one run reaches every master."
        fix = "List them all in MASTERS, and bring them up or `provision remove` them. Then run `provision apply`."
        yield found("warning", message, fix, some(servers.unseen))


@check(NOT_AUDITED)
def no_audit_log(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if _is_left_out(AUDIT, Servers.of(fleet, desired.masters), desired):
        yield found("warning", "Nothing records who changes the cluster or reads a Secret.", hardening.ON_REQUEST)


@check("encryption-keys-differ")
def different_keys(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    servers = Servers.of(fleet, desired.masters)
    if not servers.have_one_key():
        evidence = "\n".join(f"{name}: {state['keys']}" for name, state in servers.states.items() if state["keys"])
        fix = f"Give {encryption.CONFIG} on every master all the keys that any has, and restart the API servers."
        yield found("warning", "The masters have different keys for Secrets.", fix, evidence)


def _new_commands(patch: Any) -> list[Any]:
    """What a patch puts in place of a container's whole command. A list is a JSON patch."""
    if isinstance(patch, list):
        whole = [one for one in patch if re.fullmatch(r"/spec/containers/\d+/command", one["path"])]
        return [one.get("value") for one in whole if one["op"] != "test"]
    spec = patch.get("spec")
    containers = spec.get("containers") if isinstance(spec, dict) else None
    listed = containers if isinstance(containers, list) else []
    return [one["command"] for one in listed if isinstance(one, dict) and "command" in one]


@check("kubeadm-patch-drops-flags")
def patch_drops_the_key(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """After the next upgrade or join, that API server could read no Secret."""
    if ENCRYPTION not in protections.chosen(Servers.of(fleet, desired.masters), desired.masters):
        return
    for name, text in protections.api_server_patches(desired.masters).items():
        documents = user_yaml.read(Path(name), user_yaml.SETTINGS, content=text.encode()).documents()
        commands = [command for document in documents for command in _new_commands(document.value)]
        if any(f"--{encryption.FLAG}={encryption.CONFIG}" not in str(command) for command in commands):
            message = f"{name} in KUBEADM_PATCHES replaces the API server's command, with its key for Secrets."
            yield found("error", message, "Give your own flags under `args`, which adds them to the command.")
