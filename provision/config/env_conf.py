"""Reads env.conf into a layer of settings."""

from collections.abc import Mapping
from pathlib import Path

from provision.config import proxies, shell
from provision.config.files import Unreadable, read_text
from provision.config.mistakes import Invalid, Mistakes, Origin, shorten
from provision.config.model import KEYS, Layer
from provision.config.settings import MAX_UNKNOWN_KEYS, Converter, Setting
from provision.findings import UsageError

UNSET = "config-unset-variable"
_ENVIRONMENT = Origin("this shell's environment")
_LOWER_CASE_PROXIES = tuple(name.lower() for name in proxies.NAMES)
# The MindIE script reads this one; provision has no use for it.
_ACCEPTED = ("CALICO_YAML",)


def read_env_conf(path: Path, environ: Mapping[str, str], converter: Converter) -> Layer:
    mistakes = converter.mistakes
    inherited = {**environ, **dict.fromkeys(proxies.NAMES, "")}
    variables = shell.parse(_text(path, mistakes), path.name, inherited, mistakes)

    layer = Layer({}, {})
    attempted = set()  # Keys that the file tries to set. A failed try is reported once, not again as missing.
    unknown = 0
    for name, variable in variables.items():
        origin = Origin(path.name, variable.line)
        if variable.broken or _text_of(name, variable).strip(", \t\n"):
            attempted.add(name)
        if variable.broken or name in _ACCEPTED:
            continue
        _warn_of_unset(name, variable, origin, mistakes)
        if variable.replaces and name in KEYS:
            message = f"{name} is set again, so line {variable.replaces} has no effect"
            fix = f'Keep one line. To add to a list, write {name}="${name},more".'
            mistakes.warn("config-key-repeated", origin, message, fix)
        if name in KEYS and KEYS[name].scope == "node":
            if name in attempted:
                mistakes.error(origin, f"{name} belongs to one node", "Move it to host_vars/<node>.yml.")
        elif name in KEYS:
            _set(layer, Setting(name, _text_of(name, variable), origin), converter)
        elif not variable.used and name not in _LOWER_CASE_PROXIES and unknown < MAX_UNKNOWN_KEYS:
            unknown += 1
            attempted.add(converter.unknown(name, origin) or name)

    if "MASTERS" in variables and variables["MASTERS"].has_only_comments:
        # An empty list would mean local mode, which changes this machine.
        mistakes.error(Origin(path.name, variables["MASTERS"].line), "MASTERS has only comments", "List a master.")
        attempted.add("MASTERS")
    local = "MASTERS" not in attempted
    for name in _LOWER_CASE_PROXIES:
        if name in layer.values or (name in variables and variables[name].broken):
            continue
        if name in variables:
            origin = Origin(path.name, variables[name].line)
            _set(layer, Setting(name, _text_of(name, variables[name]), origin), converter)
        elif local:
            _inherit(layer, Setting(name, environ.get(name, ""), _ENVIRONMENT), converter)
            layer.left_open.extend([] if name in layer.values else [name])

    if local and "WORKERS" in attempted:
        origin = Origin(path.name, variables["WORKERS"].line if "WORKERS" in variables else 0)
        mistakes.error(origin, "WORKERS is set, but MASTERS is not", "Set MASTERS to the control-plane node.")
    elif local and "HOST_IP" not in attempted:
        origin = Origin(path.name, variables["HOST_IP"].line if "HOST_IP" in variables else 0)
        fix = "Set HOST_IP to this machine's address, or MASTERS and WORKERS to drive nodes over SSH."
        mistakes.error(origin, "HOST_IP is empty" if origin.line else "neither HOST_IP nor MASTERS is set", fix)
    return layer


def _text_of(name: str, variable: shell.Variable) -> str:
    key = KEYS.get(name.upper())
    return variable.as_list if key and key.collect else variable.value


def _text(path: Path, mistakes: Mistakes) -> str:
    try:
        return read_text(path)
    except Unreadable as invalid:
        fix = "Write one with `provision init`, or name yours with --config."
        mistakes.error(Origin(path.name), f"{path} {invalid.problem}", fix)
    except Invalid as invalid:
        mistakes.error(Origin(path.name, 1), f"the file {invalid.problem}", invalid.fix)
    raise mistakes.refusal()


def _set(layer: Layer, setting: Setting, converter: Converter) -> None:
    value = converter.convert(setting)
    if value is not None:
        layer.values[setting.name.lower()] = value
        layer.origins[setting.name.lower()] = setting.origin


def accepts(name: str, text: str) -> bool:
    """Whether a key that names no file may have this value."""
    trial = Converter(Path(), None, Mistakes())
    try:
        trial.convert(Setting(name, text, _ENVIRONMENT))
        trial.mistakes.raise_if_any()
    except UsageError:
        return False
    return True


def _inherit(layer: Layer, setting: Setting, converter: Converter) -> None:
    """Takes a proxy variable from the shell. One that we cannot use is no fault of env.conf, so it only warns."""
    if not accepts(setting.name, setting.text):
        message = f"{setting.name} is not in a form that provision can use, and is ignored"
        fix = f"Set {setting.name.upper()} in env.conf if the nodes need it."
        converter.mistakes.warn("config-inherited-proxy", setting.origin, message, fix)
    else:
        _set(layer, setting, converter)


def _warn_of_unset(name: str, variable: shell.Variable, origin: Origin, mistakes: Mistakes) -> None:
    unset = [reference for reference in variable.unset_references if reference not in _LOWER_CASE_PROXIES]
    if unset:
        # The "name" may be the second half of a password that holds a $.
        safe = name in KEYS and not KEYS[name].secret and "@" not in variable.value
        what = f"${shorten(unset[0])}, which" if safe else "a $variable that"
        fix = "Set the variable on an earlier line. To mean the $ itself, put the value in single quotes."
        mistakes.warn(UNSET, origin, f"{shorten(name)} uses {what} is not set", fix)
