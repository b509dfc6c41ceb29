"""Knows the API server's optional features that we use, and the flags that turn them on in each release.

Both flags hold a list of `key=value` entries, and the operator may have entries there too.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Dict, Iterable, Mapping

from ..core.change import Data
from ..core.system import version_of

#: Each flag's entries, by the flag's name.
Flags = Dict[str, Dict[str, str]]
GATES, APIS = "feature-gates", "runtime-config"
MUTATING_POLICIES, CRI_DOCKERD_STREAMS = "mutating-policies", "cri-dockerd-streams"


@dataclass(frozen=True)
class Feature:
    #: It ends the sentence "Restart the API server so that ...".
    purpose: str
    #: The minors that need the flags, and are known to take them.
    minors: range
    flags: Flags


FEATURES = {
    MUTATING_POLICIES: Feature(
        "admission policies can complete pods that ask for NPUs",
        range(34, 36),
        {GATES: {"MutatingAdmissionPolicy": "true"}, APIS: {"admissionregistration.k8s.io/v1beta1": "true"}},
    ),
    CRI_DOCKERD_STREAMS: Feature(
        "`kubectl exec` works through cri-dockerd",
        range(36, 38),
        {GATES: {"ExtendWebSocketsToKubelet": "false"}},
    ),
}


def suited(features: Iterable[str], version: str) -> list[str]:
    """Return the features that need their flags in this release."""
    return [name for name in features if version_of(version)[1] in FEATURES[name].minors]


def _parse_entries(values: list[str]) -> dict[str, str]:
    pairs = [entry.partition("=") for entry in ",".join(values).split(",") if entry.strip()]
    return {key.strip(): value.strip() for key, _equals, value in pairs}


def parse(values: Mapping[str, list[str]]) -> Flags:
    """Read the two flags from a command line's options. The entries of a flag that is given twice add up."""
    return {flag: _parse_entries(values.get(flag, [])) for flag in (GATES, APIS)}


def render(entries: Mapping[str, str]) -> str:
    """Write one flag's entries as its value."""
    return ",".join(f"{key}={value}" if value else key for key, value in entries.items())


def _entries(feature: str) -> list[tuple[str, str, str]]:
    """List the flag, key and value of each entry that a feature needs."""
    return [(flag, key, value) for flag, entries in FEATURES[feature].flags.items() for key, value in entries.items()]


def allowed(present: Flags, features: Iterable[str]) -> list[str]:
    """Return the features of which the operator has set no entry to another value.

    Half of a feature is worse than none: with the gate but not the API, a server never becomes ready.
    """
    return [
        name
        for name in features
        if all((present[flag].get(key) or value).lower() == value for flag, key, value in _entries(name))
    ]


def lacking(present: Flags, features: Iterable[str]) -> list[str]:
    """Return the allowed features of which an entry is missing."""
    candidates = allowed(present, features)
    return [name for name in candidates if any(key not in present[flag] for flag, key, _value in _entries(name))]


def with_features(present: Flags, features: Iterable[str]) -> Flags:
    """Return the flags with the missing entries of these features added."""
    flags = {flag: dict(entries) for flag, entries in present.items()}
    for name in lacking(present, features):
        for flag, key, value in _entries(name):
            flags[flag].setdefault(key, value)
    return flags


def without_ended_gates(present: Flags, version: str) -> Flags:
    """Return the flags without those of our gates that this release has dropped or locked.

    A server refuses to start with such a gate. An API version that we turned on stays on, since the operator's
    manifests may have come to use it.
    """
    ended = [feature for feature in FEATURES.values() if version_of(version)[1] >= feature.minors.stop]
    ended_gates = [entry for feature in ended for entry in feature.flags[GATES].items()]
    return {**present, GATES: {key: value for key, value in present[GATES].items() if (key, value) not in ended_gates}}


def extra_args(config: Data) -> list[Data]:
    """List the API server's `extraArgs` in a ClusterConfiguration. v1beta3 has a mapping there, and v1beta4 a list."""
    given = (config.get("apiServer") or {}).get("extraArgs") or []
    return [{"name": name, "value": value} for name, value in given.items()] if isinstance(given, dict) else given


def options_in(config: Data) -> dict[str, list[str]]:
    """Return each flag that a ClusterConfiguration gives the API server, with all its values."""
    options: dict[str, list[str]] = {}
    for argument in extra_args(config):
        options.setdefault(argument["name"], []).append(argument.get("value") or "")
    return options


def in_config(config: Data) -> Flags:
    """Read the two flags from a ClusterConfiguration."""
    return parse(options_in(config))


def with_extra_args(config: Data, values: Mapping[str, str]) -> Data:
    """Return a ClusterConfiguration with these flags in place of its own. A flag with no value is taken out."""
    if not values:
        return config
    arguments = [argument for argument in extra_args(config) if argument["name"] not in values]
    arguments += [{"name": flag, "value": value} for flag, value in values.items() if value]
    takes_a_mapping = config["apiVersion"].endswith("/v1beta3")
    written = {argument["name"]: argument["value"] for argument in arguments} if takes_a_mapping else arguments
    return {**config, "apiServer": {**(config.get("apiServer") or {}), "extraArgs": written}}


def config_with(config: Data, flags: Flags) -> Data:
    """Return a ClusterConfiguration with these entries in the two flags, and all else as it was."""
    changed = [flag for flag, entries in in_config(config).items() if entries != flags[flag]]
    return with_extra_args(config, {flag: render(flags[flag]) for flag in changed})


def config_for(config: Data, features: Iterable[str], version: str) -> Data:
    """Return a ClusterConfiguration with the entries that this release needs, and no gate that it has ended."""
    flags = without_ended_gates(in_config(config), version)
    return config_with(config, with_features(flags, suited(features, version)))
