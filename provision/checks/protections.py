"""Checks that Secrets are encrypted and requests audited, where no role is about to see to it."""

import re
from collections.abc import Iterator
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.kubeadm import api_server, encryption
from provision.cluster.plugins.module_utils.kubeadm.api_protections import AUDIT, ENCRYPTION, has_their_encryption
from provision.cluster.plugins.plugin_utils.reading import user_yaml
from provision.features import hardening
from provision.features.kubernetes import protections
from provision.features.kubernetes.api_server import API_SERVER
from provision.features.kubernetes.protections import Servers
from provision.findings import Finding
from provision.model.checks import check, finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot

NOT_STORED = "encryption-flag-not-stored"
_EDIT_KUBEADMS_SETTINGS = "`kubectl -n kube-system edit configmap kubeadm-config`"


def _is_left_out(protection: str, servers: Servers, desired: Desired) -> bool:
    """Whether it is certain that neither provision nor the site gives the cluster a protection."""
    has_a_gap = any(API_SERVER.part_name in lost_parts(node.parts) for node in desired.masters)
    if not servers.states or has_a_gap:
        return False
    return protection not in protections.chosen(servers, desired.masters) and not servers.is_the_sites(protection)


def _lacks_kubeadms_settings(fleet: Snapshot, servers: Servers) -> bool:
    is_unread = bool(servers.states) and all(state["stored"] is None for state in servers.states.values())
    return "nodes" in fleet.api and is_unread and not servers.writes_encrypted()


@check(api_server.NOT_ENCRYPTED)
def secrets_in_plain_text(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    servers = Servers.of(fleet, desired.masters)
    is_chosen = ENCRYPTION in protections.chosen(servers, desired.masters)
    is_half_done = any(state["reading_keys"] for state in servers.states.values())
    if _is_left_out(ENCRYPTION, servers, desired):
        yield finding("warning", "Secrets lie in etcd, and in its snapshots, as plain text.", hardening.ON_REQUEST)
    elif is_chosen and _lacks_kubeadms_settings(fleet, servers):
        message = "Secrets lie in etcd as plain text, and kubeadm's settings, which must name the key, cannot be read."
        yield finding("warning", message, f"Correct them with {_EDIT_KUBEADMS_SETTINGS}.")
    elif is_half_done and servers.unseen and "nodes" in fleet.api:
        message = "Secrets are not all encrypted until one run reaches every master."
        fix = "List them all in MASTERS, and bring them up or `provision remove` them. Then run `provision apply`."
        yield finding("warning", message, fix, some(servers.unseen))


@check(api_server.NOT_AUDITED)
def no_audit_log(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if _is_left_out(AUDIT, Servers.of(fleet, desired.masters), desired):
        yield finding("warning", "Nothing records who changes the cluster or reads a Secret.", hardening.ON_REQUEST)


@check("encryption-keys-differ")
def different_keys(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    servers = Servers.of(fleet, desired.masters)
    if not servers.have_one_key():
        evidence = "\n".join(f"{name}: {state['keys']}" for name, state in servers.states.items() if state["keys"])
        fix = f"Give {encryption.CONFIG} on every master all the keys that any has, and restart the API servers."
        yield finding("warning", "The masters have different keys for Secrets.", fix, evidence)


def _replaces_a_command(operation: Data) -> bool:
    return operation["op"] != "test" and bool(re.fullmatch(r"/spec/containers/\d+/command", operation["path"]))


def _new_commands(patch: Data | list[Data]) -> list[object]:
    """Return what a patch puts in place of a container's whole command. A list is a JSON patch."""
    if isinstance(patch, list):
        return [operation.get("value") for operation in patch if _replaces_a_command(operation)]
    spec = patch.get("spec")
    containers = spec.get("containers") if isinstance(spec, dict) else None
    if not isinstance(containers, list):
        return []
    return [container["command"] for container in containers if isinstance(container, dict) and "command" in container]


@check("kubeadm-patch-drops-flags")
def patch_names_another_key(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Refuse a patch with its own file of keys. After the next upgrade or join, that server could read no Secret."""
    servers = Servers.of(fleet, desired.masters)
    files_in_use = {state["protections"].get(encryption.FLAG) for state in servers.states.values()}
    if ENCRYPTION in servers.patched and encryption.CONFIG in files_in_use:
        message = "KUBEADM_PATCHES names another encryption file than the one with which Secrets are stored."
        fix = f"Edit {encryption.CONFIG} instead. Or copy its key into your file on every master, and skip this check."
        yield finding("error", message, fix)


@check("kubeadm-patch-drops-flags")
def patch_drops_the_key(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Refuse a patch that gives the API server a whole new command, without our file of keys."""
    if ENCRYPTION not in protections.chosen(Servers.of(fleet, desired.masters), desired.masters):
        return
    for name, text in protections.api_server_patches(desired.masters).items():
        documents = user_yaml.read(Path(name), user_yaml.SETTINGS, content=text.encode()).documents()
        commands = [command for document in documents for command in _new_commands(document.value)]
        if any(f"--{encryption.FLAG}={encryption.CONFIG}" not in str(command) for command in commands):
            message = f"{name} in KUBEADM_PATCHES replaces the API server's command, with its key for Secrets."
            yield finding("error", message, "Give your own flags under `args`, which adds them to the command.")


@check(NOT_STORED)
def key_only_in_the_static_pod(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Report a site's own file of keys that kubeadm does not know of.

    kubeadm makes an upgraded or a further API server from its stored settings.
    """
    servers = Servers.of(fleet, desired.masters)
    unstored = [
        name
        for name, state in servers.states.items()
        if has_their_encryption(state["protections"])
        if state["stored_protections"] is not None and encryption.FLAG not in state["stored_protections"]
    ]
    if not unstored or ENCRYPTION in servers.patched:
        return
    message = f"Only the static pod has --{encryption.FLAG}, so an API server that kubeadm makes could read no Secret."
    fix = f"Add the flag and its volume under `apiServer`, with {_EDIT_KUBEADMS_SETTINGS}."
    yield finding("error" if fleet.assumed else "warning", message, fix, some(unstored))
    for node in desired.masters:
        if not node.seen.joined:
            yield finding("error", message, fix, some(unstored), node.name)
