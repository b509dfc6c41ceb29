"""Runs a command to its report and exit status, whatever goes wrong on the way."""

import contextlib
import dataclasses
import json
import os
import re
import traceback
from collections.abc import Callable

from rich.console import Console

from provision import config as settings
from provision.cluster.plugins.module_utils.core.change import Problem, some
from provision.cluster.plugins.module_utils.core.logins import redact
from provision.cluster.plugins.module_utils.core.scrub import scrub
from provision.commands import (
    backup,
    bundle,
    certs,
    converge,
    doctor,
    images,
    init,
    inventory,
    look,
    remove,
    reset,
    restore,
    status,
    upgrade,
    usage,
    verify,
)
from provision.config import Config
from provision.engine.session import Session
from provision.findings import Finding, UsageError
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.steps import refusal
from provision.output import explain, metrics, report
from provision.transport.locks import Locked
from provision.transport.runner import Aborted

_ON_NODES: dict[str, Callable[[Session], None]] = {
    "precheck": look.precheck,
    "plan": look.plan,
    "master": converge.converge,
    "worker": converge.converge,
    "apply": converge.converge,
    "status": status.status,
    "doctor": doctor.on_nodes,
    "verify": verify.verify,
    "inventory": inventory.resolved,
    "images": images.load,
    "remove": remove.remove,
    "reset": reset.reset,
    "certs": certs.certs,
    "backup": backup.backup,
    "restore": restore.restore,
    "upgrade": upgrade.upgrade,
}


def _without_ansible(options: Options, config: Config, outcome: Outcome) -> bool:
    match options.command, options.action:
        case "inventory", _ if not options.resolve:
            inventory.unresolved(config, outcome)
        case "images", "":
            images.listing(config, outcome)
        case "bundle", "create":
            bundle.create(options, config, outcome)
        case "bundle", "push":
            bundle.push(options, config, outcome)
        case "trust", _:
            # paramiko takes a while to import.
            from provision.commands.trust import trust

            trust(options, config, outcome)
        case _:
            return False
    return True


def _without_config(options: Options, outcome: Outcome) -> bool:
    match options.command, options.action:
        case "init", _:
            init.init(options, outcome)
        case "explain", _:
            explain.explain(options.id, outcome)
        case "bundle", "verify":
            bundle.verify(options, outcome)
        case "doctor", _:
            doctor.check_options(options)
            return doctor.without_nodes(options, outcome)
        case _:
            return False
    return True


def _run(options: Options, outcome: Outcome) -> None:
    usage.check_action(options)
    options = usage.with_limit_expanded(options)
    if _without_config(options, outcome):
        return
    config = settings.load(options.config, os.environ)
    outcome.findings += usage.config_warnings(options, config)
    usage.check_options(options, config)
    usage.check_own_objects(options, config)
    options = usage.keeping_refusals(options, outcome)
    if not _without_ansible(options, config, outcome):
        with contextlib.closing(Session(options, config, outcome)) as session:
            _ON_NODES[options.command](session)


def _write_metrics(options: Options, outcome: Outcome) -> None:
    try:
        if options.metrics:
            metrics.write(outcome, options.metrics)
    except OSError as error:
        message, fix = f"{options.metrics} could not be written.", "Name a file in a folder that you can write to."
        outcome.findings.append(Finding("controller-failed", "error", None, message, error.strerror or "", fix))
    except UsageError as error:
        outcome.findings += [dataclasses.replace(finding, id="controller-failed") for finding in error.findings]


def _finish(outcome: Outcome, as_json: bool, verbose: bool = False) -> int:
    if as_json:
        print(json.dumps(outcome.document(), indent=2))
    else:
        # The inventory alone goes to standard output, so that it can be redirected to a file.
        report.show(Console(stderr=outcome.command == "inventory" or outcome.bad_usage), outcome, verbose)
        print(outcome.extra.get("yaml", ""), end="")
    return outcome.status


def _interrupted(outcome: Outcome) -> Finding:
    busy = [f"{row.name}: {row.task}" for row in outcome.rows if row.task]
    message = "The run was interrupted." + " A step that had begun on a node runs to its end there." * bool(busy)
    fix = "Run the same command again. It waits for any such step, and carries on from where the nodes are."
    return Finding("interrupted", "error", None, message, some(busy), fix)


def execute(options: Options) -> int:
    outcome = Outcome(options.command)
    try:
        _run(options, outcome)
    except UsageError as error:
        outcome.findings += error.findings
        outcome.bad_usage = True
    except Problem as problem:
        outcome.findings.append(refusal(problem, None))
    except Locked as locked:
        outcome.findings.append(locked.finding)
    except KeyboardInterrupt:
        outcome.findings.append(_interrupted(outcome))
    except Aborted as error:
        evidence = scrub(re.sub(r"\x1b\[[0-9;]*m", "", str(error)))
        fix = "Check the installation of provision and ansible-core on this machine."
        outcome.findings.append(Finding("ansible-failed", "error", None, "Ansible could not run.", evidence, fix))
    except OSError as error:
        fix = "Correct this on the machine that runs provision, then run the same command again."
        outcome.findings.append(Finding("controller-failed", "error", None, f"{error}.", fix=fix))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        evidence = redact(f"{error!r} at {os.path.basename(frame.filename)}:{frame.lineno}")[:500]
        outcome.findings.append(
            Finding("internal-error", "error", None, "provision has a bug.", evidence, "Please report it.")
        )
    # A command that looks twice meets a node's fault twice.
    outcome.findings = list({repr(finding): finding for finding in outcome.findings}.values())
    _write_metrics(options, outcome)
    return _finish(outcome, options.json, options.verbose)


def reject(command: str, message: str) -> int:
    """The JSON form of a command line that could not be read."""
    return _finish(
        Outcome(command, findings=[usage.mistake(message, "See `provision --help`.")], bad_usage=True), as_json=True
    )
