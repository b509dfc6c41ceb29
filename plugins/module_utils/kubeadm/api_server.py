"""Gives a running master's API server the features and protections that the cluster has come to need."""

from __future__ import annotations

import contextlib
from functools import partial

from ..core import files
from ..core.change import Change, Data, Problem, text_diff
from ..core.concern import BaseSettings
from ..core.consent import API_RESTART
from ..core.typed import NotRequired
from ..kube import etcd, membership, static_pods
from ..kube.kubeconfigs import API_MANIFEST
from ..kube.kubectl import Kubectl
from . import api_flags, api_manifest, api_protections, api_restart, audit, encryption, kubeadm_config, plain_secrets
from .api_flags import Flags
from .api_protections import Values

NOT_ENCRYPTED, NOT_AUDITED = "secrets-not-encrypted", "audit-log-missing"


class State(encryption.State):
    image: str
    #: The flags in this master's manifest.
    flags: Flags
    protections: Values
    #: The flags in kubeadm's stored settings. They are None while the API server does not say what those are.
    stored: Flags | None
    stored_protections: Values | None
    audit_policy: str | None
    #: A restart was cut short.
    unfinished: bool


class Settings(BaseSettings):
    version: str
    features: list[str]
    audit: NotRequired[bool]
    #: The stage of encrypting Secrets: "read", "write" or "rewrite".
    encryption: NotRequired[str]


def observe() -> State:
    manifest, config = files.read(API_MANIFEST), None
    if manifest:
        with contextlib.suppress(Problem):
            config = kubeadm_config.read(Kubectl())
    flags = api_restart.in_manifest(manifest)
    return {
        "image": static_pods.summary(manifest)["image"],
        "flags": flags.features,
        "stored": api_flags.in_config(config) if config else None,
        "protections": flags.protections,
        "stored_protections": api_protections.in_config(config) if config else None,
        "audit_policy": files.read(audit.POLICY),
        **encryption.observe(),
        "unfinished": bool(files.load_record(api_restart.NOTE)),
    }


def _show_features(before: Flags, after: Flags) -> str:
    lines = []
    for flag in after:
        if after[flag] != before[flag]:
            sides = (("-", before[flag]), ("+", after[flag]))
            lines += [f"{sign}--{flag}={api_flags.render(entries)}" for sign, entries in sides if entries]
    return "\n".join(lines)


def _show_protections(flags: Values) -> str:
    return "\n".join(f"+--{flag}={value}" for flag, value in flags.items())


def _wanted_features(want: Settings) -> list[str]:
    return api_flags.suited(want["features"], want["version"])


def _lacking_protections(present: Values, want: Settings) -> Values:
    return api_protections.lacking(present, bool(want.get("audit")), want.get("encryption") or "")


def _coming_protections(state: State, want: Settings) -> Values:
    """Return the flags as they will be after the restart."""
    return {**state["protections"], **_lacking_protections(state["protections"], want)}


def _features_to_store(state: State, want: Settings) -> list[str]:
    """Leave out what the operator has turned off on this master, or it would come on with the next upgrade."""
    return api_flags.allowed(state["flags"], _wanted_features(want))


def _stores_audit(state: State, want: Settings) -> bool:
    return bool(want.get("audit")) and audit.names_our_policy(_coming_protections(state, want))


def _stores_encryption(state: State, want: Settings) -> bool:
    """Tell whether kubeadm's settings are to name the key, which they may only once this server writes with it."""
    return bool(want.get("encryption")) and _coming_protections(state, want).get(encryption.FLAG) == encryption.CONFIG


def _file_changes(state: State, want: Settings, flags: Values) -> list[Change]:
    """Plan the files that these flags name. An API server does not start without them."""
    changes = []
    if audit.names_our_policy(flags):
        policy = audit.policy_in(want["texts"])
        if state["audit_policy"] != policy:
            shown = text_diff(state["audit_policy"], policy) if state["audit_policy"] else ""
            changes.append(Change(audit.POLICY, "Write the audit policy", shown, step="policy"))
    key_file = flags.get(encryption.FLAG)
    if key_file in (encryption.CONFIG, encryption.READING_CONFIG) and not state["keys"]:
        changes.append(Change(encryption.CONFIG, "Write the key for Secrets", step="key"))
    if key_file == encryption.READING_CONFIG and not state["reading_keys"]:
        summary = "Write the copy of that key with which the API server only reads Secrets"
        changes.append(Change(encryption.READING_CONFIG, summary, step="key"))
    return changes


def _restart(summary: str, shown: str, fault: str = "") -> Change:
    return Change(API_MANIFEST, summary, shown, [API_RESTART], fault, "restart")


def _restarts(state: State, want: Settings) -> list[Change]:
    """Give each reason for a restart a change of its own. One restart serves them all."""
    changes = []
    features = api_flags.lacking(state["flags"], _wanted_features(want))
    if features:
        purposes = " and ".join(api_flags.FEATURES[name].purpose for name in features)
        shown = _show_features(state["flags"], api_flags.with_features(state["flags"], features))
        changes.append(_restart(f"Restart the API server so that {purposes}", shown))
    audit_flags = _lacking_protections(state["protections"], want)
    key_file = audit_flags.pop(encryption.FLAG, "")
    if audit_flags:
        changes.append(
            _restart("Restart the API server with an audit log", _show_protections(audit_flags), NOT_AUDITED)
        )
    if key_file:
        if key_file == encryption.READING_CONFIG:
            summary = "Encrypt Secrets: restart the API server twice, then rewrite them all"
        else:
            summary = "Restart the API server to encrypt Secrets"
        changes.append(_restart(summary, _show_protections({encryption.FLAG: key_file}), NOT_ENCRYPTED))
    return changes


def _stored_changes(state: State, want: Settings, stored: Flags) -> list[Change]:
    """Plan the same flags for kubeadm's stored settings."""
    features = api_flags.with_features(stored, _features_to_store(state, want))
    stage = encryption.WRITE if _stores_encryption(state, want) else ""
    protections = api_protections.lacking(state["stored_protections"] or {}, _stores_audit(state, want), stage)
    shown = f"{_show_features(stored, features)}\n{_show_protections(protections)}".strip()
    summary = "Keep the flags for further masters and upgrades"
    return [Change("kubeadm-config", summary, shown, step="store")] if shown else []


def diff(state: State, want: Settings) -> list[Change]:
    # Ahead of an upgrade the wanted flags are those of another release, and kubeadm brings them.
    awaits_upgrade = f":v{want['version']}" not in state["image"]
    if awaits_upgrade or (state["stored"] is None and not state["unfinished"]):
        return _file_changes(state, want, state["protections"])

    changes = _file_changes(state, want, _coming_protections(state, want))
    if state["unfinished"]:
        changes.append(Change(API_MANIFEST, "Finish the interrupted restart of the API server", step="restart"))
    else:
        changes += _restarts(state, want)
    if state["stored"] is None:
        return changes

    changes += _stored_changes(state, want, state["stored"])
    if want.get("encryption") == encryption.REWRITE and state["reading_keys"]:
        summary = "Rewrite the earlier Secrets encrypted, and compact the database, which pauses it"
        changes.append(Change("etcd", summary, consent=[API_RESTART], fault=NOT_ENCRYPTED, step="rewrite"))
    return changes


def _added_entries(present: Flags, want: Settings) -> Values:
    """Return the features' flags with only the missing entries. These flags add up, so they go beside the others."""
    flags = {}
    for flag, entries in api_flags.with_features(present, _wanted_features(want)).items():
        added = {key: value for key, value in entries.items() if key not in present[flag]}
        if added:
            flags[flag] = api_flags.render(added)
    return flags


def _edit_manifest(text: str, want: Settings) -> str:
    """Return the manifest with all that it lacks."""
    present = api_restart.in_manifest(text)
    protections = _lacking_protections(present.protections, want)
    if encryption.FLAG in protections and encryption.FLAG in present.protections:
        text = api_manifest.with_replaced(text, present.protections[encryption.FLAG], protections.pop(encryption.FLAG))
    if api_protections.needs_log_folder(protections):
        text = api_manifest.with_volume(text, audit.VOLUME)
    return api_manifest.with_added_flags(text, {**_added_entries(present.features, want), **protections})


def _edit_config(state: State, want: Settings, config: Data) -> Data:
    """Return kubeadm's stored settings with all that they lack."""
    flags = api_flags.with_features(api_flags.in_config(config), _features_to_store(state, want))
    config = api_flags.config_with(config, flags)
    return api_protections.config_with(config, _stores_audit(state, want), _stores_encryption(state, want))


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    steps = {change.step for change in changes}
    if "policy" in steps:
        audit.write_policy(want["texts"])
    if "key" in steps:
        encryption.write_missing([change.target for change in changes if change.step == "key"])
    if _stores_encryption(state, want):
        if "restart" in steps and encryption.FLAG not in state["protections"]:
            encryption.note_plain_secrets()
        # This comes before any Secret is written with the key, or an upgrade would make a server without it.
        if "store" in steps:
            kubeadm_config.edit(Kubectl(), api_protections.config_with_encryption)
    if "restart" in steps:
        api_restart.restart(partial(_edit_manifest, want=want))
    # This follows every restart, since the API may have been down when this run began.
    if "restart" in steps or "store" in steps:
        kubeadm_config.edit(Kubectl(), partial(_edit_config, state, want))
    if "rewrite" in steps:
        plain_secrets.clear(etcd.data_folder(membership.observe()["static_pods"]))
