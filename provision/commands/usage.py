"""What is wrong with a command line, found before any node is contacted."""

import dataclasses

from provision import features
from provision.checks.cluster import NEVER_SKIPPED
from provision.cluster.plugins.plugin_utils.addons import extra_manifests, manifests, patches
from provision.config import Config, host_ranges, nodes
from provision.config.env_conf import UNSET
from provision.config.mistakes import Invalid
from provision.findings import Finding, UsageError
from provision.model import consent
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.output import explain
from provision.resolve.identity import valid_name
from provision.transport.discovery import parse

#: What may follow each command that takes words.
_FORMS = {
    "images": ("", "load FILE"),
    "bundle": ("create FILE", "verify FILE", "push FILE"),
    "certs": ("", "renew"),
    "remove": ("NODE",),
    **dict.fromkeys(["backup", "restore"], ("FILE",)),
}


def mistake(message: str, fix: str) -> Finding:
    return Finding("usage", "error", None, message, fix=fix)


def check_options(options: Options, config: Config) -> None:
    mistakes = []
    kinds = [*consent.INTERRUPTING, *features.losing_consents()]
    for kind in sorted(set(options.allow) - set(kinds)):
        mistakes.append(mistake(f"--allow has no kind {kind}.", f"Use one of {', '.join(kinds)}."))
    if not config.local and (options.join is not None or options.node_name is not None):
        mistakes.append(
            mistake("--join and --node-name are for local mode.", "With MASTERS set, list the node in WORKERS.")
        )
    if options.node_name is not None and valid_name(options.node_name) != options.node_name:
        mistakes.append(mistake("--node-name is not a valid node name.", f"Try {valid_name(options.node_name)}."))
    if mistakes:
        raise UsageError(mistakes)
    if options.join is not None:
        parse(options.join)


def with_limit_expanded(options: Options) -> Options:
    """--limit takes the ranges that WORKERS does."""
    try:
        words = [word for text in options.limit for word in host_ranges.ENTRY.findall(text)]
        return dataclasses.replace(options, limit=nodes.limited_to(words))
    except Invalid as invalid:
        raise UsageError.of(f"--limit {invalid.problem}.", invalid.fix or "Write it like gpu[01-16].") from None


def check_own_objects(options: Options, config: Config) -> None:
    """Refuse a bad manifest or patch before the nodes are looked at. It stops only the commands that apply them."""
    if options.command in ("precheck", "plan", "master", "apply", "upgrade"):
        patches.load(str(config.addon_patches or ""))
        extra_manifests.read(list(map(str, config.extra_manifests)))
        hami = config.hami_manifest if config.gpu_sharing == "hami" else None
        for path in filter(None, [config.calico_manifest, hami]):
            manifests.load(path)


def config_warnings(options: Options, config: Config) -> list[Finding]:
    """An unset variable would reach the nodes as an empty value, so it stops a command that changes them."""
    if options.changes_nodes and (unset := [one for one in config.warnings if one.id == UNSET]):
        raise UsageError([dataclasses.replace(one, severity="error") for one in unset])
    return list(config.warnings)


def keeping_refusals(options: Options, outcome: Outcome) -> Options:
    """`doctor` changes nothing, so it may be told to keep quiet about anything."""
    kept = [id for id in NEVER_SKIPPED if id in options.skip_check and options.command != "doctor"]
    for id in kept:
        outcome.findings.append(Finding("usage", "warning", None, f"{id} cannot be skipped.", fix="Leave it out."))
    for id in [id for id in options.skip_check if explain.entry(id) is None]:
        message, fix = f"--skip-check names {id}, which is no finding's id.", "docs/findings.md lists them all."
        outcome.findings.append(Finding("usage", "warning", None, message, fix=fix))
    return dataclasses.replace(options, skip_check=[id for id in options.skip_check if id not in kept])


def check_action(options: Options) -> None:
    known = _FORMS.get(options.command, ("",))
    if " ".join(filter(None, [options.action, options.file and "FILE", options.node and "NODE"])) not in known:
        forms = ", ".join(f"`{f'provision {options.command} {form}'.strip()}`" for form in known)
        raise UsageError.of(f"That is not a form of `{options.command}`.", f"Use one of {forms}.")
