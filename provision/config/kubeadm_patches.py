"""Reads the folder that KUBEADM_PATCHES names. kubeadm itself would find a fault only halfway through its work."""

import re
from pathlib import Path

from provision.cluster.plugins.plugin_utils.reading import user_files, user_yaml
from provision.cluster.plugins.plugin_utils.reading.user_files import BadFile
from provision.config import values
from provision.config.mistakes import Invalid, shorten

_NAME = re.compile(
    r"(etcd|kube-(apiserver|controller-manager|scheduler)|kubeletconfiguration|corednsdeployment)"
    r"[^+]*(\+(?P<type>strategic|merge|json))?\.(yaml|json)"
)
_OPERATIONS = ("add", "remove", "replace", "move", "copy", "test")


def _files(folder: Path) -> dict[str, user_yaml.File]:
    """Read the folder's YAML and JSON files, by name."""
    budget = user_files.Budget()
    paths = [path for path in user_files.entries(folder, budget) if path.suffix in (".yaml", ".yml", ".json")]
    return {path.name: user_yaml.read(path, user_yaml.SETTINGS, budget) for path in paths}


def patch_texts(folder: Path) -> dict[str, str]:
    """Return the text of each patch by its file's name."""
    return {name: file.text for name, file in _files(folder).items()}


def _is_operation(entry: object) -> bool:
    return isinstance(entry, dict) and entry.get("op") in _OPERATIONS and isinstance(entry.get("path"), str)


def _check_shape(file: user_yaml.File, patch_type: str | None) -> None:
    """Refuse a file whose content is not of the type of patch that its name says."""
    for document in file.documents():
        if patch_type != "json" and not isinstance(document.value, dict):
            fix = "Write the fields to change, from `spec:` down. Operations need a name like etcd+json.yaml."
            raise BadFile(file.path, "is not a mapping", fix, document.line)
        if patch_type == "json" and not (isinstance(document.value, list) and all(map(_is_operation, document.value))):
            fix = "Give each entry an `op` and a `path`, or take +json out of the file's name."
            raise BadFile(file.path, "is not a list of operations", fix, document.line)


def checked_folder(text: str) -> Path:
    """Parse the folder's path, and check the name and shape of every patch in it."""
    folder = values.existing_folder(text)
    try:
        for name, file in _files(folder).items():
            if not (parts := _NAME.fullmatch(name)):
                targets = "etcd, kube-apiserver, kube-controller-manager or kube-scheduler"
                fix = f"Start its name with {targets}; end it in .yaml."
                raise Invalid(f"holds {shorten(name)}, which kubeadm would not read", fix)
            _check_shape(file, parts["type"])
    except BadFile as bad:
        raise Invalid.in_file(bad) from None
    return folder
