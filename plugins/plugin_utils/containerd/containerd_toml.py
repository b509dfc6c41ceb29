"""Works out containerd's new config.toml and hosts.toml files, on the controller."""

from ...module_utils.core import owned
from ...module_utils.core.change import Change, Problem
from ...module_utils.linux import daemon
from ...module_utils.runtime import containerd
from ...module_utils.runtime.containerd_types import Edit, FileChange, Settings, State
from ...module_utils.runtime.guards import device_guard
from . import containerd_pulls, containerd_registries, containerd_rules, containerd_settings, toml_text
from .containerd_layout import File, invalid, keys_of, recorded


def _replaces_a_default(edit: owned.Edit) -> bool:
    """containerd's own dump of its defaults spells them out, and "not set" as an empty string."""
    return edit.before in ("", "runc") or containerd_pulls.replaces_a_built_in(edit)


def _changes(state: State, path: str, edits: list[owned.Edit]) -> list[Change]:
    """Return the changes that show a file's edits. Replacing a value that is only a default needs no consent."""
    device_guard.explain(edits)
    is_as_packaged = state["packaged"] and path == state["path"]
    return [edit.change(path, is_as_packaged or _replaces_a_default(edit)) for edit in edits]


def _for_the_node(change: Change) -> FileChange:
    return {**change.public(), "fault": change.fault}


def _edit(state: State, want: Settings | None) -> Edit:
    observed = containerd.observed_texts(state)
    main = File.read(state["path"], state["text"])
    if want is None:
        wanted = containerd_settings.kept_by_a_reset(state, main)
    else:
        wanted = containerd_settings.wanted(state, want, main)
    result: Edit = {"files": {}, "owned": {}}
    # A file that is recorded and no longer wanted loses our settings.
    for path in {**state["record"].get("owned", {}), **wanted}:
        text, edits, record = toml_text.merge(path, observed.get(path), wanted.get(path, []), recorded(state, path))
        changes = _changes(state, path, edits)
        if want and path == main.path:
            merged = File(path, main.text, keys_of(path, text))
            containerd_rules.check(state, merged)
            result["expected"] = containerd_settings.expected(state, want, merged)
        elif want and (reordered := containerd_registries.with_the_registry_last(path, text, want)) != text:
            text = reordered
            changes.append(Change(path, f"Try our mirrors before {containerd_registries.title_of(path)}"))
        if record:
            result["owned"][path] = record
        if changes:
            result["files"][path] = {
                "base": daemon.checksum(observed.get(path)),
                "text": text if text.strip() else None,
                "changes": [_for_the_node(change) for change in changes],
            }
    return result


def containerd_edit(state: State, want: Settings | None) -> Edit:
    """Return the `edit` that goes to the containerd module, for a node in this state. With no `want`, ours come off."""
    try:
        return _edit(state, want)
    except Problem as problem:
        return {"problem": problem.details}
    except (owned.WrongType, AttributeError, TypeError) as error:
        cause = f"a key holds the wrong kind of value ({error})"
        return {"problem": invalid(state["path"], cause).details}
