"""The settings that were last applied to a cluster, and how env.conf differs from them.

A key that has gone from env.conf may only mean an older copy of the file. So the steps that it shapes wait for consent.
"""

import contextlib
import functools
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from provision import features
from provision.cluster.plugins.module_utils.core.change import Problem, pack, unpack
from provision.cluster.plugins.module_utils.core.consent import (
    DELETE_OBJECTS,
    REMOVE_ADDON,
    REMOVE_SETTINGS,
    SHARED_DEVICES,
)
from provision.cluster.plugins.module_utils.core.logins import redact
from provision.cluster.plugins.module_utils.kube import applied as on_node
from provision.cluster.plugins.plugin_utils.addons import patches
from provision.config import Config, NodeEntry
from provision.config.kubeadm_patches import patch_texts
from provision.config.model import KEYS
from provision.model.desired import Node
from provision.model.document import AppliedEntry, DifferenceEntry
from provision.model.steps import Step

#: In the second format, `cluster` and `nodes` are packed. It is only for a record that a ConfigMap could not hold.
FORMAT, PACKED_FORMAT = 1, 2
#: A ConfigMap holds 1 MiB.
_MOST_BYTES = 1000 << 10
Value = str | list[str] | dict[str, str]
Settings = dict[str, Value]

#: The keys whose loss takes nothing away. Each feature lists the keys that shape it, and any other key counts for all.
_SHAPE_NOTHING = {
    # These say only how a run goes.
    *("SSH_USER", "SSH_KEY", "SSH_PORT", "SSH_JUMP", "NODE_PYTHON", "DRAIN_SECONDS"),
    *("KUBEADM_IGNORE_PREFLIGHT", "VERIFY_IMAGE", "ASCEND_ACCEPT_EULA", "CHECKSUMS"),
    *("LOAD_GPU_IMAGE", "LOAD_NPU_IMAGE", "LOAD_RDMA_IMAGE"),
    # Without these, what the cluster has stays.
    *("HOST_IP", "MASTERS", "WORKERS", "API_ENDPOINT", "API_VIP", "K8S_VERSION", "POD_CIDR", "SERVICE_CIDR"),
    *("MINDCLUSTER_VERSION", "NVIDIA_DRIVER", "ASCEND_DRIVER", "ASCEND_FIRMWARE", "NPU_ADDRESSES", "NPU_GATEWAYS"),
    "HARDEN",
    # What these lose has a kind of consent of its own.
    *("EXTRA_MANIFESTS", "EXTRA_SCHEDULERS", "SELINUX", "MIG_PROFILES"),
}


class Applied(BaseModel):
    """What the ConfigMap holds. It has no secret."""

    by: str = ""
    at: str = ""
    file: str = ""
    cluster: Settings = {}
    #: What each node's groups and host_vars set.
    nodes: dict[str, Settings] = {}

    @classmethod
    def read(cls, data: Mapping[str, str] | None) -> "Applied | None":
        """Parse the ConfigMap's data. A cluster that has none yet gives None."""
        if data is None:
            return None
        where = f"The ConfigMap kube-system/{on_node.NAME}"
        try:
            if int(data["format"]) > PACKED_FORMAT:
                raise Problem("record-unreadable", f"{where} is a newer provision's.", fix="Upgrade provision.")
            decode = unpack if int(data["format"]) == PACKED_FORMAT else json.loads
            return cls.model_validate({**data, **{key: decode(data[key]) for key in ("cluster", "nodes")}})
        except (KeyError, ValueError, zlib.error) as error:
            fix = "Check that env.conf is current, then delete the ConfigMap. The next run writes it anew."
            raise Problem("record-unreadable", f"{where} is damaged.", str(error)[:200], fix) from error

    def data(self) -> dict[str, str]:
        texts = {key: json.dumps(getattr(self, key), sort_keys=True) for key in ("cluster", "nodes")}
        form = FORMAT if sum(map(len, texts.values())) <= _MOST_BYTES else PACKED_FORMAT
        if form == PACKED_FORMAT:
            texts = {key: pack(json.loads(text)) for key, text in texts.items()}
        return {"format": str(form), "by": self.by, "at": self.at, "file": self.file, **texts}


@dataclass(frozen=True)
class Difference:
    #: None for a key of env.conf itself.
    node: str | None
    key: str
    before: Value | None
    now: Value | None
    #: The key, or an entry of its list, has gone.
    dropped: bool

    def shapes(self, step: Step) -> bool:
        """Whether a step's changes may follow from this key."""
        # The step `apply` stands for all that an upgrade leaves to its last part.
        if self.shapes_nothing or step.role == "apply":
            return not self.shapes_nothing
        if not self._roles:
            return self.node in (None, step.node)
        return step.role in self._roles and (self.node is None or step.node in (None, self.node))

    @functools.cached_property
    def _roles(self) -> set[str]:
        return {name for name, feature in features.by_name().items() if self.key in feature.keys}

    @property
    def consent(self) -> str:
        return SHARED_DEVICES if self.key == "RESERVED_DEVICES" else REMOVE_SETTINGS

    @property
    def shapes_nothing(self) -> bool:
        return self.key in _SHAPE_NOTHING

    def __str__(self) -> str:
        where = f"{self.node}: " if self.node else ""
        return f"{where}{self.key} was {_shown(self.before)}, and is {_shown(self.now)}"


def _shown(value: Value | None) -> str:
    entries = [f"{key}={entry}" for key, entry in value.items()] if isinstance(value, dict) else value
    text = ",".join(entries) if isinstance(entries, list) else entries
    if text is None:
        return "not set"
    return text if len(text) <= 200 else f"{text[:200]}..."


def _text(value: Any, folder: Path) -> str:
    if isinstance(value, NodeEntry):
        return f"{value.name}={value.host}" if value.name else value.host
    if isinstance(value, BaseModel):
        return str(value.model_dump()["name"])
    # A copy of the folder elsewhere holds the same settings.
    return redact(str(value).removeprefix(f"{folder}/"))


def _patched(folder: Path) -> tuple[str, ...]:
    """Name the objects that ADDON_PATCHES edits. The add-ons' comparison reports a file that cannot be read."""
    with contextlib.suppress(Problem):
        return tuple(
            dict.fromkeys(f"{patch['kind']}/{patch['metadata']['name']}" for patch in patches.load(str(folder)))
        )
    return ()


def _kubeadm_patches(folder: Path) -> tuple[str, ...]:
    return tuple(name for name, text in patch_texts(folder).items() if text.strip())


#: A key that names a folder counts as what is in it, so that emptying the folder is like dropping the key.
_CONTENTS = {"ADDON_PATCHES": _patched, "KUBEADM_PATCHES": _kubeadm_patches}


def _settings(config: Config, from_file: Callable[[str], bool]) -> Settings:
    """Return the keys that some files set, without their secrets."""
    values: Settings = {}
    for key in KEYS:
        value, origin = getattr(config, key.lower()), config.origins.get(key.lower())
        if not (origin and from_file(origin.file)):
            continue
        value = _CONTENTS[key](value) if key in _CONTENTS else value
        if value in (None, "", (), {}):
            continue
        if isinstance(value, dict):
            values[key] = {name: "***" if KEYS[key].secret else entry for name, entry in value.items()}
        elif isinstance(value, tuple):
            values[key] = [_text(entry, config.path.parent) for entry in value]
        else:
            values[key] = _text(value, config.path.parent)
    return values


def current(config: Config, nodes: list[Node]) -> Applied:
    """Return the record of what env.conf, group_vars and host_vars say now."""
    by_node = {node.name: _settings(node.config, lambda file: file != config.path.name) for node in nodes}
    return Applied(cluster=_settings(config, lambda file: file == config.path.name), nodes=by_node)


def _loses_entries(before: Value | None, now: Value | None) -> bool:
    return before is not None and (now is None or (not isinstance(before, str) and bool(set(before) - set(now))))


def _compare(node: str | None, before: Settings, now: Settings, fallback: Settings) -> Iterator[Difference]:
    """Yield the keys that differ. `fallback` has the values that a node goes back to without its own."""
    for key in [key for key in KEYS if key in before or key in now]:
        old, new = before.get(key), now.get(key, fallback.get(key))
        if old != new:
            dropped = _loses_entries(old, new) or (key not in now and isinstance(old, str))
            yield Difference(node, key, old, new, dropped)


def differences(last: Applied, now: Applied) -> list[Difference]:
    """Compare two records. A node that did not answer is not compared."""
    changed = list(_compare(None, last.cluster, now.cluster, {}))
    for name, keys in now.nodes.items():
        changed += _compare(name, last.nodes.get(name, {}), keys, now.cluster)
    return changed


class _Steps:
    """Finds the steps that a difference shapes, without going through every other node's."""

    def __init__(self, steps: list[Step]) -> None:
        self._all = steps
        self._by_node: dict[str | None, list[Step]] = defaultdict(list)
        for step in steps:
            self._by_node[step.node].append(step)

    def shaped_by(self, difference: Difference) -> list[Step]:
        near = self._by_node[difference.node] + self._by_node[None] if difference.node else self._all
        return list(filter(difference.shapes, near))


def hold_for_dropped_keys(steps: list[Step], changed: list[Difference]) -> None:
    """Make each step that follows from a dropped key wait. One that asks to delete needs no second question."""
    waiting = _Steps([step for step in steps if not step.urgent])
    for difference in [difference for difference in changed if difference.dropped]:
        for step in waiting.shaped_by(difference):
            is_asked = not step.consent.isdisjoint({REMOVE_ADDON, DELETE_OBJECTS})
            if not (is_asked and difference.consent == REMOVE_SETTINGS):
                step.wait_for(difference.consent, str(difference))


def _with_what_was_dropped(difference: Difference) -> Value:
    before, now = difference.before, difference.now
    assert before is not None
    if isinstance(before, dict) and isinstance(now, dict):
        return before | now
    return list(dict.fromkeys(before + now)) if isinstance(before, list) and isinstance(now, list) else before


def _to_record(difference: Difference, steps: _Steps, unreached: set[str | None]) -> Value | None:
    """Return the value to record. A dropped key stays until it has gone everywhere."""
    states = {step.state for step in steps.shaped_by(difference)}
    is_waiting = bool(states - {"done"})
    if not difference.dropped:
        return difference.before if is_waiting and "done" not in states else difference.now
    if difference.node is None:
        is_unreached = None in unreached and any(
            difference.shapes(Step(None, addon.name)) for addon in features.addons()
        )
    else:
        is_unreached = difference.node in unreached and not difference.shapes_nothing
    stays = is_waiting or is_unreached
    return _with_what_was_dropped(difference) if stays else difference.now


def after_a_run(last: Applied, now: Applied, steps: list[Step], unreached: set[str | None]) -> Applied:
    """Return the record that a run leaves. `unreached` has the nodes it did not finish, and None for add-ons."""
    cluster, nodes = dict(now.cluster), {name: dict(keys) for name, keys in (last.nodes | now.nodes).items()}
    of_the_run = _Steps(steps)
    for difference in differences(last, now):
        keys = nodes[difference.node] if difference.node else cluster
        value = _to_record(difference, of_the_run, unreached)
        if value is None:
            keys.pop(difference.key, None)
        elif value != difference.now:
            keys[difference.key] = value
        if difference.node is None and difference.dropped and value == difference.now and not difference.shapes_nothing:
            # The nodes that still have it keep it as a key of their own.
            for name in filter(None, unreached):
                nodes.setdefault(name, {}).setdefault(difference.key, _with_what_was_dropped(difference))
    return last.model_copy(update={"cluster": cluster, "nodes": {name: keys for name, keys in nodes.items() if keys}})


def document(last: Applied, changed: list[Difference]) -> AppliedEntry:
    """Return the field `applied` of a command's JSON."""
    entries = [
        DifferenceEntry(node=item.node, key=item.key, before=item.before, now=item.now, dropped=item.dropped)
        for item in changed
    ]
    return {"by": last.by, "at": last.at, "file": last.file, "differences": entries}
