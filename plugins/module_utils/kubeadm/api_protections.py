"""The API server's flags for encrypted Secrets and the audit log. Of two values for one, the last counts."""

from __future__ import annotations

from typing import Dict, Mapping

from ..core.change import Data
from . import api_flags, audit, encryption

#: Each flag's value, by its name.
Values = Dict[str, str]
ENCRYPTION, AUDIT = "encryption", "audit"
#: What a new cluster gets, unless its settings name fewer.
ALL = [ENCRYPTION, AUDIT]
_FLAGS = (encryption.FLAG, *audit.FLAGS, "audit-webhook-config-file")


def parse(given: Mapping[str, list[str]]) -> Values:
    return {flag: given[flag][-1] for flag in _FLAGS if given.get(flag) and given[flag][-1]}


def in_config(config: Data) -> Values:
    """Those of a ClusterConfiguration."""
    return parse({one["name"]: [one.get("value") or ""] for one in api_flags.extra_args(config)})


def has_their_encryption(values: Values) -> bool:
    return values.get(encryption.FLAG) not in (None, encryption.CONFIG, encryption.READING_CONFIG)


def has_their_audit(values: Values) -> bool:
    """A site that has its own policy, or sends the log somewhere itself."""
    if "audit-policy-file" in values:
        return values["audit-policy-file"] != audit.POLICY
    ours = audit.FLAGS["audit-log-path"]
    return "audit-webhook-config-file" in values or values.get("audit-log-path", ours) != ours


def lacking(present: Values, audits: bool, stage: str) -> Values:
    """The flags to set, for the audit log and this stage of encryption. A stage never goes back."""
    flags = {}
    if audits and not has_their_audit(present):
        flags = {flag: value for flag, value in audit.FLAGS.items() if flag not in present}
    now, wanted = present.get(encryption.FLAG), encryption.CONFIG
    if stage == encryption.READ:
        wanted = now or encryption.READING_CONFIG
    if stage and now != wanted and not has_their_encryption(present):
        flags[encryption.FLAG] = wanted
    return flags


def needs_log_folder(flags: Values) -> bool:
    return flags.get("audit-log-path") == audit.FLAGS["audit-log-path"]


def config_with(config: Data, audits: bool, encrypts: bool) -> Data:
    """A ClusterConfiguration with these protections, and all else as it was."""
    flags = lacking(in_config(config), audits, encryption.WRITE if encrypts else "")
    config = api_flags.with_extra_args(config, flags)
    volumes = (config.get("apiServer") or {}).get("extraVolumes") or []
    if not needs_log_folder(flags) or any(volume.get("mountPath") == audit.FOLDER for volume in volumes):
        return config
    return {**config, "apiServer": {**config["apiServer"], "extraVolumes": [*volumes, audit.VOLUME]}}


def of_new_cluster(want: Data) -> list[str]:
    chosen = want.get("protections")
    return ALL if chosen is None else list(chosen)
