"""Helps the checks to read a runtime's settings files, and to say where a setting is."""

from provision.cluster.plugins.module_utils.core import owned
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.linux.named_paths import line_of
from provision.cluster.plugins.module_utils.runtime import containerd
from provision.cluster.plugins.plugin_utils.containerd.containerd_layout import File, imported

#: What stops the reading of a file. The role's own refusal names it.
UNREADABLE = (Problem, owned.WrongType, AttributeError, TypeError)


def place_of(path: str, text: str | None, *words: str) -> str:
    """Return the file and line that hold these words. A setting that is not in the file is a flag."""
    if words[0] not in (text or ""):
        return "the flags of its unit"
    return f"{path}, line {line_of(text, *words)}"


def containerds_files(state: containerd.State) -> list[File]:
    """Return its main file and those that it imports. A later one overrides an earlier one."""
    return [File.read(state["path"], state["text"]), *imported(state)]
