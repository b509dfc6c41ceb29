"""Reads `host_vars/<name>.yml` beside env.conf into a layer of settings for each node."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from provision.config.files import MEGABYTE, read_text
from provision.config.mistakes import Invalid, Origin, mistyped
from provision.config.model import KEYS, Config, Key, Layer
from provision.config.settings import MAX_UNKNOWN_KEYS, Converter, Setting

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_EVENTS = 10_000
_MAX_DEPTH = 20
_STANDARD_TAG = "tag:yaml.org,2002:"
_SHAPE = "Write one `KEY: value` on each line, with a space after the colon."


def read_host_vars(converter: Converter) -> dict[str, Layer]:
    mistakes = converter.mistakes
    try:
        paths = sorted((converter.folder / "host_vars").iterdir())
    except FileNotFoundError:
        return {}
    except OSError as error:
        fix = "Make it a folder that this user can read."
        mistakes.error(Origin("host_vars"), f"the folder cannot be read ({error.strerror})", fix)
        return {}

    layers: dict[str, Layer] = {}
    for path in paths:
        origin = Origin(f"host_vars/{path.name}")
        name = path.stem.lower()
        if path.name.startswith(".") or path.name.endswith(("~", ".bak", ".orig", ".md")):
            continue
        if path.suffix not in (".yml", ".yaml"):
            fix = "Put a node's settings in host_vars/<node>.yml."
            mistakes.warn("config-ignored-file", origin, "this is not a .yml file and is ignored", fix)
        elif name in layers:
            mistakes.error(origin, f"{name} has another file in host_vars", "Merge the two files.")
        else:
            layers[name] = _layer(_pairs(path, origin, converter), origin.file, converter)
    return layers


def _pairs(path: Path, origin: Origin, converter: Converter) -> list[tuple[yaml.Node, yaml.Node]]:
    """The file's keys and values as YAML nodes, which keep their lines and their spelling: `1.10` stays "1.10"."""
    try:
        text = read_text(path)
        _check_size(text)
        root = yaml.compose(text, Loader=_LOADER)
        if isinstance(root, yaml.MappingNode):
            return list(root.value)
        if root is not None and root.tag != f"{_STANDARD_TAG}null":
            raise mistyped(text) or Invalid("is not a mapping of keys to values", _SHAPE)
    except Invalid as invalid:
        fix = invalid.fix or "Make it a file that this user can read."
        converter.mistakes.error(Origin(origin.file, 1), f"the file {invalid.problem}", fix)
    except yaml.YAMLError as error:
        # PyYAML's own text quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        if isinstance(error, yaml.scanner.ScannerError):
            mark = error.context_mark or mark  # Where an unclosed quote opens, not where the file ends.
        fix = f"{_SHAPE} Indent with spaces, close every quote, and quote values that hold punctuation."
        converter.mistakes.error(Origin(origin.file, mark.line + 1 if mark else 1), "this is not valid YAML", fix)
    return []


def _check_size(text: str) -> None:
    """Composing recurses and is slow, so count first."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=_LOADER)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if count > _MAX_EVENTS or depth > _MAX_DEPTH:
            raise Invalid("is too long or too deeply nested", "Keep only this node's settings in it.")


def _layer(pairs: list[tuple[yaml.Node, yaml.Node]], file: str, converter: Converter) -> Layer:
    layer = Layer({}, {})
    unknown = 0
    for name_node, value_node in pairs:
        origin = Origin(file, name_node.start_mark.line + 1)
        name = name_node.value if isinstance(name_node, yaml.ScalarNode) else ""
        key = KEYS.get(name.upper()) if name.isascii() else None
        if not name.replace("-", "_").isidentifier():
            converter.mistakes.error(origin, "this line does not start with a key", _SHAPE)
        elif key is None:
            unknown += 1
            if unknown <= MAX_UNKNOWN_KEYS:
                converter.unknown(name, origin)
        elif key.scope == "cluster":
            fix = "Use NODE_IP for this node's address." if name.upper() == "HOST_IP" else "Move it to env.conf."
            converter.mistakes.error(origin, f"{name} cannot be set for one node", fix)
        elif name.lower() in layer.origins:
            converter.mistakes.error(origin, f"{name} is set twice", "Keep one of the two.")
        else:
            _set(layer, name, key, value_node, origin, converter)
    return layer


def _set(layer: Layer, name: str, key: Key, node: yaml.Node, origin: Origin, converter: Converter) -> None:
    try:
        text = _text(key, node)
    except Invalid as invalid:
        fix = invalid.fix or f"Write it like {name}: '{key.example}'."
        converter.mistakes.error(origin, f"{name} {invalid.problem}", fix)
        return
    value = converter.convert(Setting(name, text, origin, separator=": "))
    field = name.lower()
    if value is None and text.strip(", \t\n"):
        return
    layer.values[field] = Config.model_fields[field].get_default(call_default_factory=True) if value is None else value
    layer.origins[field] = origin


def _text(key: Key, node: yaml.Node) -> str:
    """The value as env.conf would spell it."""
    if isinstance(node, yaml.SequenceNode) and key.collect:
        return _join([(_scalar(entry),) for entry in node.value])
    if isinstance(node, yaml.MappingNode) and key.collect is dict and not key.secret:
        labels = [(_scalar(name), _scalar(value)) for name, value in node.value]
        text = _join(labels)
        if len(text.replace(",", " ").split()) != len(labels):
            raise Invalid("has a label with a comma or a space", "Use letters, digits and . _ - in labels.")
        return text
    return _scalar(node)


def _join(entries: Sequence[tuple[str, ...]]) -> str:
    # Aliases let a small file repeat a long value thousands of times.
    if sum(len(part) for entry in entries for part in entry) > MEGABYTE:
        raise Invalid("expands to more than 1 MB", "Shorten the list.")
    return ",".join("=".join(entry) for entry in entries)


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise Invalid("has a list, a mapping or {{ ... }} where plain text belongs")
    if not node.tag.startswith(_STANDARD_TAG) and node.tag != "!unsafe":
        raise Invalid("has a YAML tag such as !vault, which provision does not read", "Write the value in quotes.")
    return "" if node.tag == f"{_STANDARD_TAG}null" else str(node.value)
