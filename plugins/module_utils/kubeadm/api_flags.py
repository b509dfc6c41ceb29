"""The API server's optional features that we use, and the flags that give them in each release.

Both flags hold a list of `key=value`, which may have entries of the operator's too.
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
    return [name for name in features if version_of(version)[1] in FEATURES[name].minors]


def parse(values: Mapping[str, list[str]]) -> Flags:
    """A flag that is given twice adds up."""
    entries = {flag: ",".join(values.get(flag, [])).split(",") for flag in (GATES, APIS)}
    split = {flag: [entry.partition("=") for entry in listed if entry.strip()] for flag, listed in entries.items()}
    return {flag: {key.strip(): value.strip() for key, _, value in listed} for flag, listed in split.items()}


def render(entries: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" if value else key for key, value in entries.items())


def _entries(feature: str) -> list[tuple[str, str, str]]:
    return [(flag, key, value) for flag, entries in FEATURES[feature].flags.items() for key, value in entries.items()]


def allowed(present: Flags, features: Iterable[str]) -> list[str]:
    """The features of which the operator has set no part otherwise.

    Half of one is worse than none: with the gate but not the API, a server never becomes ready.
    """
    return [
        name
        for name in features
        if all((present[flag].get(key) or value).lower() == value for flag, key, value in _entries(name))
    ]


def lacking(present: Flags, features: Iterable[str]) -> list[str]:
    candidates = allowed(present, features)
    return [name for name in candidates if any(key not in present[flag] for flag, key, _ in _entries(name))]


def with_features(present: Flags, features: Iterable[str]) -> Flags:
    flags = {flag: dict(entries) for flag, entries in present.items()}
    for name in lacking(present, features):
        for flag, key, value in _entries(name):
            flags[flag].setdefault(key, value)
    return flags


def without_ended_gates(present: Flags, version: str) -> Flags:
    """A server refuses to start with a gate that its release has dropped or locked.

    An API version that we turned on stays on, since the operator's manifests may have come to use it.
    """
    ended = [feature for feature in FEATURES.values() if version_of(version)[1] >= feature.minors.stop]
    ours = [entry for feature in ended for entry in feature.flags[GATES].items()]
    return {**present, GATES: {key: value for key, value in present[GATES].items() if (key, value) not in ours}}


def extra_args(config: Data) -> list[Data]:
    """kubeadm's v1beta3 has a mapping, and v1beta4 a list."""
    given = (config.get("apiServer") or {}).get("extraArgs") or []
    return [{"name": name, "value": value} for name, value in given.items()] if isinstance(given, dict) else given


def in_config(config: Data) -> Flags:
    """Those of a ClusterConfiguration."""
    given = extra_args(config)
    return parse({flag: [one.get("value") or "" for one in given if one["name"] == flag] for flag in (GATES, APIS)})


def with_extra_args(config: Data, values: Mapping[str, str]) -> Data:
    """A ClusterConfiguration with these flags in place of its own. One with no value is taken out."""
    if not values:
        return config
    given = [one for one in extra_args(config) if one["name"] not in values]
    given += [{"name": flag, "value": value} for flag, value in values.items() if value]
    as_mapping = config["apiVersion"].endswith("/v1beta3")
    written = {one["name"]: one["value"] for one in given} if as_mapping else given
    return {**config, "apiServer": {**(config.get("apiServer") or {}), "extraArgs": written}}


def config_with(config: Data, flags: Flags) -> Data:
    """A ClusterConfiguration with these flags in place of its own, and all else as it was."""
    changed = [flag for flag, entries in in_config(config).items() if entries != flags[flag]]
    return with_extra_args(config, {flag: render(flags[flag]) for flag in changed})


def config_for(config: Data, features: Iterable[str], version: str) -> Data:
    """A ClusterConfiguration with the flags that this release needs for the features, and no gate that it has ended."""
    flags = with_features(without_ended_gates(in_config(config), version), suited(features, version))
    return config_with(config, flags)
