"""Works out the API server's flags for encrypted Secrets and for the audit log."""

from __future__ import annotations

from typing import Dict, Mapping

from ..core.change import Data
from . import api_flags, audit, encryption

#: Each flag's value, by its name.
Values = Dict[str, str]
ENCRYPTION, AUDIT = "encryption", "audit"
#: What a new cluster gets, unless its settings name fewer.
ALL = [ENCRYPTION, AUDIT]
_FLAGS = (encryption.FLAG, *audit.FLAGS, audit.WEBHOOK_FLAG)


def parse(given: Mapping[str, list[str]]) -> Values:
    """Read these flags from a command line's options. Of two values for one flag, the last counts."""
    return {flag: given[flag][-1] for flag in _FLAGS if given.get(flag) and given[flag][-1]}


def in_config(config: Data) -> Values:
    """Read these flags from a ClusterConfiguration."""
    return parse(api_flags.options_in(config))


def has_their_encryption(values: Values) -> bool:
    """Tell whether the site encrypts Secrets by a file of its own."""
    return values.get(encryption.FLAG) not in (None, encryption.CONFIG, encryption.READING_CONFIG)


def has_their_audit(values: Values) -> bool:
    """Tell whether the site has an audit policy of its own, or sends the log somewhere itself."""
    if audit.POLICY_FLAG in values:
        return not audit.names_our_policy(values)
    logs_elsewhere = audit.PATH_FLAG in values and not needs_log_folder(values)
    return logs_elsewhere or audit.WEBHOOK_FLAG in values


def lacking(present: Values, audits: bool, stage: str) -> Values:
    """Return the flags to set for the audit log and for this stage of encryption. A stage never goes back."""
    flags = {}
    if audits and not has_their_audit(present):
        flags = {flag: value for flag, value in audit.FLAGS.items() if flag not in present}
    if stage and not has_their_encryption(present):
        if stage == encryption.READ:
            wanted = present.get(encryption.FLAG) or encryption.READING_CONFIG
        else:
            wanted = encryption.CONFIG
        if present.get(encryption.FLAG) != wanted:
            flags[encryption.FLAG] = wanted
    return flags


def needs_log_folder(flags: Values) -> bool:
    """Tell whether these flags send the audit log to our folder, which the pod must then mount."""
    return flags.get(audit.PATH_FLAG) == audit.FLAGS[audit.PATH_FLAG]


def config_with(config: Data, audits: bool, encrypts: bool) -> Data:
    """Return a ClusterConfiguration with these protections, and all else as it was."""
    flags = lacking(in_config(config), audits, encryption.WRITE if encrypts else "")
    config = api_flags.with_extra_args(config, flags)
    volumes = (config.get("apiServer") or {}).get("extraVolumes") or []
    if not needs_log_folder(flags) or any(volume.get("mountPath") == audit.FOLDER for volume in volumes):
        return config
    return {**config, "apiServer": {**config["apiServer"], "extraVolumes": [*volumes, audit.VOLUME]}}


def config_with_encryption(config: Data) -> Data:
    """Return a ClusterConfiguration whose API servers encrypt Secrets, and all else as it was."""
    return config_with(config, audits=False, encrypts=True)


def of_new_cluster(chosen: list[str] | None) -> list[str]:
    """Return the protections of a new cluster, given those that its settings name, if they name any."""
    return ALL if chosen is None else list(chosen)
