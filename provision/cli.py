"""The command line. The work is imported only when a command runs, so that --help stays quick."""

import dataclasses
import functools
import importlib.metadata
import inspect
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from provision.model.options import Doctoring, Options, Packing

app = typer.Typer(
    help="Turns bare GPU and NPU servers into a Kubernetes cluster, and keeps it that way.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Names = list[str] | None
Config = Annotated[Path, typer.Option("-c", "--config", envvar="ENV_FILE", metavar="FILE", help="The env.conf to use.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Limit = Annotated[Names, typer.Option(metavar="NODE[,NODE]", help="Change only these nodes.")]
Yes = Annotated[bool, typer.Option("--yes", help="Consent to what interrupts work, and to nothing that loses.")]
Allow = Annotated[Names, typer.Option(metavar="KIND[,KIND]", help="Consent to these kinds of change.")]
Skip = Annotated[Names, typer.Option(metavar="ID[,ID]", help="Do not let these checks stop the run.")]
Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="Show every diff.")]
Join = Annotated[
    str | None, typer.Option(metavar="LINE", help="Local mode: the line that `master` printed; - reads it.")
]
NodeName = Annotated[str | None, typer.Option(metavar="NAME", help="Local mode: this node's name.")]
Resolve = Annotated[bool, typer.Option("--resolve", help="Look at the nodes, and fill in every role's variables.")]
Action = Annotated[str, typer.Argument(metavar="[ACTION]", show_default=False)]
File = Annotated[str | None, typer.Argument(metavar="[FILE]", show_default=False)]
Platforms = Annotated[
    Names, typer.Option(metavar="SYSTEM/ARCH", help="create: such as openeuler-22.03/arm64. Else this machine's.")
]
Repositories = Annotated[
    Names, typer.Option(metavar="'URL [SUITE PARTS]'", help="create: get the system's own packages from here.")
]
Keyring = Annotated[
    Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="create: the key of those packages.")
]
Pythons = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", exists=True, dir_okay=False, help="create: your copy of a standalone Python 3.11."),
]
Pod = Annotated[str, typer.Option(metavar="NAMESPACE/NAME", help="Say only why this pod does not work.")]
Kubeconfig = Annotated[
    Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Use only this, and no env.conf.")
]
Save = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a redacted support file.")]
Source = Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Read a support file, and no cluster.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the report as one page.")]
Batch = Annotated[int, typer.Option(metavar="N", min=1, help="Interrupt the work of N workers at a time.")]
Reboot = Annotated[bool, typer.Option("--reboot", help="Carry out the reboots that are due.")]
Metrics = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write gauges for Prometheus.")]
Node = Annotated[str, typer.Argument(metavar="NODE", show_default=False)]
Id = Annotated[str, typer.Argument(metavar="ID", show_default=False)]
DEFAULT_CONFIG = Path("env.conf")

COMMANDS = {
    "init": "Write a commented env.conf, filled in from this host and any cluster that it is the master of.",
    "trust": "Record the nodes' host keys, and install an SSH key given a password.",
    "precheck": "Predict whether an install will work. Changes nothing.",
    "master": "Converge the control plane and the cluster's add-ons.",
    "worker": "Converge the workers, join and label them, and add what their accelerators need.",
    "apply": "Do both, overlapping the work that can overlap.",
    "plan": "Show what apply would change. On a built cluster, this is the drift report.",
    "status": "Show a row for each node and add-on.",
    "doctor": "Find why the cluster, or an accelerator in it, does not work. Changes nothing.",
    "explain": "Give the cause, the check and the fix for a finding's id.",
    "verify": "Prove the cluster and its accelerators with short-lived pods.",
    "remove": "Drain a node, take it out of the cluster and clean it. It may be dead.",
    "reset": "Destroy the cluster, and take off the nodes what provision put on them.",
    "certs": "List when the certificates expire. `renew` renews them.",
    "backup": "Write etcd's snapshot, the PKI and env.conf to one file.",
    "restore": "Rebuild the control plane from a backup.",
    "upgrade": "Take the cluster to K8S_VERSION, one minor at a time.",
    "inventory": "Print the generated Ansible inventory.",
    "images": "List the images that env.conf needs. `load FILE|NAME` puts one of yours on the nodes.",
    "bundle": "`create FILE` packs all that an offline install needs; `verify FILE` checks it; "
    "`push FILE` fills IMAGE_REGISTRY.",
}
ONLY_FOR = {
    "join": ("precheck", "plan", "worker"),
    "node_name": ("precheck", "plan", "master", "worker", "apply"),
    "batch": ("master", "worker", "apply", "upgrade"),
    "reboot": ("plan", "master", "worker", "apply"),
    "resolve": ("inventory",),
    "action": ("images", "bundle", "certs"),
    "file": ("images", "bundle", "backup", "restore"),
    "node": ("remove",),
    **dict.fromkeys(["platform", "repository", "keyring", "python"], ("bundle",)),
    **dict.fromkeys(["pod", "kubeconfig", "save", "source", "html"], ("doctor",)),
    "id": ("explain",),
    "metrics": ("plan",),
}


def _split(values: Names) -> list[str]:
    return [name for value in values or [] for name in value.replace(",", " ").split()]


def _command(
    context: typer.Context,
    config: Config = DEFAULT_CONFIG,
    json: Json = False,
    limit: Limit = None,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: Skip = None,
    verbose: Verbose = False,
    batch: Batch = 1,
    reboot: Reboot = False,
    join: Join = None,
    node_name: NodeName = None,
    resolve: Resolve = False,
    action: Action = "",
    file: File = None,
    platform: Platforms = None,
    repository: Repositories = None,
    keyring: Keyring = None,
    python: Pythons = None,
    pod: Pod = "",
    kubeconfig: Kubeconfig = None,
    save: Save = None,
    source: Source = None,
    html: Html = None,
    id: Id = "",
    node: Node = "",
    metrics: Metrics = None,
) -> None:
    from provision.commands import execute

    name = str(context.info_name)
    # Any user can read a command line, and that one holds a token.
    join = sys.stdin.read().strip() if join == "-" else join
    lists = (limit or [], yes, _split(allow), _split(skip_check))
    options = Options(name, config, json, *lists, verbose, join, node_name, resolve, action, file)
    options = dataclasses.replace(options, batch=batch, reboot=reboot, node=node)
    packing = Packing(_split(platform), repository or [], keyring, python or [])
    doctor = Doctoring(pod, kubeconfig, save, source, html)
    raise typer.Exit(execute(dataclasses.replace(options, packing=packing, doctor=doctor, id=id, metrics=metrics)))


def _register(name: str, summary: str) -> None:
    """Every command takes the common options, and those of ONLY_FOR that name it."""
    command, signature = functools.update_wrapper(functools.partial(_command), _command), inspect.signature(_command)
    own = [option for option in signature.parameters.values() if name in ONLY_FOR.get(option.name, COMMANDS)]
    command.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    app.command(name, help=summary)(command)


for _name, _summary in COMMANDS.items():
    _register(_name, _summary)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"provision {importlib.metadata.version('provision')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True)] = False,
) -> None:
    pass


def main() -> None:
    if "--json" not in sys.argv[1:]:
        app()
    try:
        sys.exit(app(standalone_mode=False))
    except Exception as error:
        # Typer's errors about usage: with --json they too are one document.
        describe: Any = getattr(error, "format_message", None)
        if describe is None:
            raise
        from provision.commands import reject

        sys.exit(reject(sys.argv[1], describe()))
