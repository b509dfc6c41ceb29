"""Gives a running master's API server the features and protections that the cluster has come to need."""

from __future__ import annotations

import contextlib
from functools import partial

from ..core import files
from ..core.change import Change, Data, Problem, text_diff
from ..core.consent import API_RESTART
from ..core.typed import NotRequired, TypedDict
from ..kube import etcd, membership, static_pods
from ..kube.kubeconfigs import API_MANIFEST
from ..kube.kubectl import Kubectl
from . import api_flags, api_manifest, api_protections, api_restart, audit, encryption, kubeadm_config, plain_secrets
from .api_flags import Flags
from .api_protections import Values

NOT_ENCRYPTED, NOT_AUDITED = "secrets-not-encrypted", "audit-log-missing"


class State(TypedDict):
    image: str
    flags: Flags
    stored: Flags | None
    protections: Values
    stored_protections: Values | None
    audit_policy: str | None
    keys: str
    reading_keys: str
    unfinished: bool


class Settings(TypedDict):
    version: str
    features: list[str]
    audit: NotRequired[bool]
    encryption: NotRequired[str]
    texts: NotRequired[dict[str, str]]
    consent: NotRequired[list[str]]


def observe() -> Data:
    """The stored flags are None while the API server does not say what kubeadm's settings are."""
    text, config = files.read(API_MANIFEST), None
    with contextlib.suppress(Problem):
        config = kubeadm_config.read(Kubectl()) if text else None
    flags, protections = api_restart.in_manifest(text)
    return {
        "image": static_pods.summary(text)["image"],
        "flags": flags,
        "stored": config and api_flags.in_config(config),
        "protections": protections,
        "stored_protections": config and api_protections.in_config(config),
        "audit_policy": files.read(audit.POLICY),
        **encryption.observe(),
        "unfinished": bool(files.load_record(api_restart.NOTE)),
    }


def _shown(before: Flags, after: Flags) -> str:
    changed = [flag for flag in after if after[flag] != before[flag]]
    sides = [(sign, flag, side[flag]) for flag in changed for sign, side in (("-", before), ("+", after))]
    return "\n".join(f"{sign}--{flag}={api_flags.render(entries)}" for sign, flag, entries in sides if entries)


def _listed(flags: Values) -> str:
    return "\n".join(f"+--{flag}={value}" for flag, value in flags.items())


def _to_set(present: Values, want: Data) -> Values:
    return api_protections.lacking(present, bool(want.get("audit")), want.get("encryption") or "")


def _to_store(state: Data, want: Data) -> tuple[bool, bool]:
    """Whether kubeadm's settings get the audit log, and the key: that only once this server writes with it."""
    coming = {**state["protections"], **_to_set(state["protections"], want)}
    audits = bool(want.get("audit")) and coming.get("audit-policy-file") == audit.POLICY
    return audits, bool(want.get("encryption")) and coming.get(encryption.FLAG) == encryption.CONFIG


def _file_changes(state: Data, want: Data) -> list[Change]:
    """The files that the flags name, or are about to. An API server does not start without them."""
    changes, present = [], state["protections"]
    coming = {**present, **_to_set(present, want)}
    if coming.get("audit-policy-file") == audit.POLICY and state["audit_policy"] != audit.TEXT:
        shown = text_diff(state["audit_policy"], audit.TEXT) if state["audit_policy"] else ""
        changes.append(Change(audit.POLICY, "Write the audit policy", shown, step="policy"))
    in_use = coming.get(encryption.FLAG)
    if in_use in (encryption.CONFIG, encryption.READING_CONFIG) and not state["keys"]:
        changes.append(Change(encryption.CONFIG, "Write the key for Secrets", step="key"))
    if in_use == encryption.READING_CONFIG and not state["reading_keys"]:
        changes.append(Change(encryption.READING_CONFIG, "Write the key for the first stage", step="key"))
    return changes


def _restarts(state: Data, want: Data) -> list[Change]:
    """The reasons for one restart."""
    changes, features = [], api_flags.suited(want["features"], want["version"])

    def restart(summary: str, shown: str, fault: str = "") -> None:
        changes.append(Change(API_MANIFEST, summary, shown, [API_RESTART], fault, "restart"))

    lacking = api_flags.lacking(state["flags"], features)
    if lacking:
        purposes = " and ".join(api_flags.FEATURES[name].purpose for name in lacking)
        shown = _shown(state["flags"], api_flags.with_features(state["flags"], features))
        restart(f"Restart the API server with flags by which {purposes}", shown)
    flags = _to_set(state["protections"], want)
    config = flags.pop(encryption.FLAG, "")
    if flags:
        restart("Restart the API server with an audit log", _listed(flags), NOT_AUDITED)
    if config:
        twice = "Encrypt Secrets: restart the API server twice, then rewrite them all"
        summary = twice if config == encryption.READING_CONFIG else "Restart the API server to encrypt Secrets"
        restart(summary, _listed({encryption.FLAG: config}), NOT_ENCRYPTED)
    return changes


def _stored_changes(state: Data, want: Data) -> list[Change]:
    # What the operator has turned off on this master must not come on with its next upgrade.
    features = api_flags.allowed(state["flags"], api_flags.suited(want["features"], want["version"]))
    audits, encrypts = _to_store(state, want)
    protections = api_protections.lacking(state["stored_protections"], audits, encryption.WRITE if encrypts else "")
    shown = [_shown(state["stored"], api_flags.with_features(state["stored"], features)), _listed(protections)]
    summary = "Keep the flags for further masters and upgrades"
    return [Change("kubeadm-config", summary, "\n".join(shown).strip(), step="store")] if any(shown) else []


def diff(state: Data, want: Data) -> list[Change]:
    # Ahead of an upgrade the flags are those of another release, and kubeadm brings them.
    if f":v{want['version']}" not in state["image"]:
        return _file_changes(state, {})
    interrupted = Change(API_MANIFEST, "Finish the interrupted restart of the API server", step="restart")
    if state["stored"] is None:
        return [*_file_changes(state, want), interrupted] if state["unfinished"] else _file_changes(state, {})
    changes = [*_file_changes(state, want), *([interrupted] if state["unfinished"] else _restarts(state, want))]
    changes += _stored_changes(state, want)
    if want.get("encryption") == encryption.REWRITE and state["reading_keys"]:
        summary = "Rewrite the earlier Secrets encrypted, and compact the database, which pauses it"
        changes.append(Change("etcd", summary, consent=[API_RESTART], fault=NOT_ENCRYPTED, step="rewrite"))
    return changes


def edited(text: str, want: Data) -> str:
    """The manifest with all that it lacks."""
    present, protections = api_restart.in_manifest(text)
    coming = api_flags.with_features(present, api_flags.suited(want["features"], want["version"]))
    # These flags add up, so ours go beside the operator's.
    added = {flag: {key: one for key, one in coming[flag].items() if key not in present[flag]} for flag in coming}
    flags = _to_set(protections, want)
    if encryption.FLAG in flags and encryption.FLAG in protections:
        text = api_manifest.with_replaced(text, protections[encryption.FLAG], flags.pop(encryption.FLAG))
    if api_protections.needs_log_folder(flags):
        text = api_manifest.with_volume(text, audit.VOLUME)
    flags = {**{flag: api_flags.render(entries) for flag, entries in added.items() if entries}, **flags}
    return api_manifest.with_added_flags(text, flags)


def _with_our_flags(state: Data, want: Data, config: Data) -> Data:
    features = api_flags.allowed(state["flags"], api_flags.suited(want["features"], want["version"]))
    config = api_flags.config_with(config, api_flags.with_features(api_flags.in_config(config), features))
    return api_protections.config_with(config, *_to_store(state, want))


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    steps = {change.step for change in changes}
    if "policy" in steps:
        audit.write_policy()
    if "key" in steps:
        encryption.write_missing([change.target for change in changes if change.step == "key"])
    if "restart" in steps and encryption.FLAG not in state["protections"] and _to_store(state, want)[1]:
        encryption.note_plain_secrets()
    # Before a Secret is written with the key, or an upgrade would make a server without it.
    if "store" in steps and _to_store(state, want)[1]:
        kubeadm_config.edit(Kubectl(), partial(api_protections.config_with, audits=False, encrypts=True))
    if "restart" in steps:
        api_restart.restart(partial(edited, want=want))
    # After any restart: the API may have been down when this run began.
    if steps & {"restart", "store"}:
        kubeadm_config.edit(Kubectl(), partial(_with_our_flags, state, want))
    if "rewrite" in steps:
        plain_secrets.clear(etcd.data_folder(membership.observe()["static_pods"]))
