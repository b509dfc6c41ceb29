"""The command line: one Typer function for each command, whose docstring is its help.

Each imports its work only when it runs, so that --help and completion stay quick.
"""

import atexit
import contextlib
import gc
import importlib.metadata
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from provision.model.options import Doctoring, Granting, Maintaining, Options, Packing, Verifying

if TYPE_CHECKING:
    from provision.commands.command import Command, Forms

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ENV_CONF = Path("env.conf")
Words = list[str] | None

# The options that several commands share.
Config = Annotated[Path, typer.Option("-c", "--config", envvar="ENV_FILE", metavar="FILE", help="The env.conf to use.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="Show every change with its diff, and the time spent.")]
Limit = Annotated[
    Words, typer.Option(metavar="NODE[,NODE]", help="Work only on these nodes, by name, address or group.")
]
Yes = Annotated[
    bool, typer.Option("--yes", help="Ask nothing. Allow what interrupts work, but nothing that loses data or access.")
]
Allow = Annotated[
    Words, typer.Option(metavar="KIND[,KIND]", help="Allow these kinds of change. A held change names its kind.")
]
SkipCheck = Annotated[Words, typer.Option(metavar="ID[,ID]", help="Treat these findings as notes, not as errors.")]
Batch = Annotated[int, typer.Option(metavar="N", min=1, help="Interrupt the work of N workers at a time.")]
Reboot = Annotated[bool, typer.Option("--reboot", help="Also reboot the nodes that need it.")]
Join = Annotated[
    str | None,
    typer.Option(metavar="LINE", help="Without MASTERS: the line that `master` printed, or - to read it from stdin."),
]
NodeName = Annotated[str | None, typer.Option(metavar="NAME", help="Without MASTERS: the name to give this node.")]
File = Annotated[str | None, typer.Argument(metavar="FILE", show_default=False)]


def _split(values: Words) -> list[str]:
    """Return the words of an option that may be repeated, and that takes lists with commas or spaces."""
    return [word for value in values or [] for word in value.replace(",", " ").split()]


def _join_line(given: str | None) -> str | None:
    """Return the join line. It holds a token, and any user can read a command line, so it may come from stdin."""
    return sys.stdin.read().strip() if given == "-" else given


def _run(command: "Command | Forms", options: Options) -> NoReturn:
    from provision.commands.running import execute

    raise typer.Exit(execute(command, options))


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"provision {importlib.metadata.version('provision')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turns bare GPU and NPU servers into a Kubernetes cluster, and keeps it that way.

    To begin, run `provision init`, edit the env.conf that it writes, and run `provision precheck` and then
    `provision apply`. For more on a command, run `provision COMMAND --help`.
    """


@app.command()
def init(config: Config = ENV_CONF, json: Json = False) -> None:
    """Write an env.conf to start from.

    It is filled in from this machine, and from any cluster that this machine is the master of. A file that exists is
    never replaced.
    """
    from provision.commands.init import INIT

    _run(INIT, Options("init", config, json))


@app.command()
def trust(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Annotated[bool, typer.Option("--yes", help="Record new host keys without showing them first.")] = False,
) -> None:
    """Set up SSH to the nodes, given their password.

    Records each node's host key, and installs your SSH key there. It asks for the password, or reads SSH_PASSWORD.
    """
    from provision.commands.trust import TRUST

    _run(TRUST, Options("trust", config, json, verbose, limit=limit or [], yes=yes))


@app.command()
def precheck(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    join: Join = None,
    node_name: NodeName = None,
) -> None:
    """Predict whether an install will work, changing nothing."""
    from provision.commands.converge import PRECHECK

    options = Options(
        "precheck",
        config,
        json,
        verbose,
        limit=limit or [],
        allow=_split(allow),
        skip_check=_split(skip_check),
        join=_join_line(join),
        node_name=node_name,
    )
    _run(PRECHECK, options)


@app.command()
def plan(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    reboot: Annotated[bool, typer.Option("--reboot", help="Also show the reboots that are due.")] = False,
    join: Join = None,
    node_name: NodeName = None,
    metrics: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the result as Prometheus gauges.")
    ] = None,
) -> None:
    """Show what apply would change, without changing it.

    On a cluster that is built, this shows what has drifted from env.conf. It exits with 3 when changes are pending.
    """
    from provision.commands.converge import PLAN

    options = Options(
        "plan",
        config,
        json,
        verbose,
        limit=limit or [],
        allow=_split(allow),
        skip_check=_split(skip_check),
        reboot=reboot,
        join=_join_line(join),
        node_name=node_name,
        metrics=metrics,
    )
    _run(PLAN, options)


@app.command()
def apply(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    batch: Batch = 1,
    reboot: Reboot = False,
    node_name: NodeName = None,
) -> None:
    """Build the cluster, or bring it back to what env.conf says.

    It checks first, and asks before anything that interrupts work. It is safe to run again: what is right already is
    left alone.
    """
    from provision.commands.converge import APPLY

    options = Options(
        "apply",
        config,
        json,
        verbose,
        limit=limit or [],
        yes=yes,
        allow=_split(allow),
        skip_check=_split(skip_check),
        batch=batch,
        reboot=reboot,
        node_name=node_name,
    )
    _run(APPLY, options)


@app.command()
def master(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    batch: Batch = 1,
    reboot: Reboot = False,
    node_name: NodeName = None,
) -> None:
    """Do apply's work on the masters and the add-ons only.

    It also prints the line with which a worker can join.
    """
    from provision.commands.converge import MASTER

    options = Options(
        "master",
        config,
        json,
        verbose,
        limit=limit or [],
        yes=yes,
        allow=_split(allow),
        skip_check=_split(skip_check),
        batch=batch,
        reboot=reboot,
        node_name=node_name,
    )
    _run(MASTER, options)


@app.command()
def worker(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    batch: Batch = 1,
    reboot: Reboot = False,
    join: Join = None,
    node_name: NodeName = None,
) -> None:
    """Do apply's work on the workers only.

    It prepares, joins and labels them, and installs the add-ons that their accelerators need.
    """
    from provision.commands.converge import WORKER

    options = Options(
        "worker",
        config,
        json,
        verbose,
        limit=limit or [],
        yes=yes,
        allow=_split(allow),
        skip_check=_split(skip_check),
        batch=batch,
        reboot=reboot,
        join=_join_line(join),
        node_name=node_name,
    )
    _run(WORKER, options)


@app.command()
def status(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
) -> None:
    """Show the state of each node and add-on."""
    from provision.commands.inspection import STATUS

    _run(STATUS, Options("status", config, json, verbose, allow=_split(allow), skip_check=_split(skip_check)))


@app.command()
def doctor(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    skip_check: SkipCheck = None,
    pod: Annotated[str, typer.Option(metavar="NAMESPACE/NAME", help="Say only why this pod does not work.")] = "",
    kubeconfig: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", exists=True, dir_okay=False, help="Ask only this cluster's API. Needs no env.conf."
        ),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a support file, without secrets.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Read a support file in place of a cluster.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the report as a web page.")
    ] = None,
) -> None:
    """Find why a cluster, accelerator or pod does not work.

    It changes nothing, and lists the deepest cause first.
    """
    from provision.commands.inspection import DOCTOR, DOCTOR_WITHOUT_NODES

    asked = Doctoring(pod, kubeconfig, save, source, html)
    options = Options("doctor", config, json, verbose, skip_check=_split(skip_check), doctor=asked)
    _run(DOCTOR_WITHOUT_NODES if kubeconfig or source else DOCTOR, options)


@app.command()
def explain(
    id: Annotated[str, typer.Argument(metavar="ID", show_default=False, help="Such as swap-enabled.")] = "",
    config: Config = ENV_CONF,
    json: Json = False,
) -> None:
    """Explain a finding: its cause, how to check it, and the fix."""
    from provision.commands.inspection import EXPLAIN

    _run(EXPLAIN, Options("explain", config, json, id=id))


@app.command()
def verify(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    skip_check: SkipCheck = None,
    load: Annotated[
        bool, typer.Option("--load", help="Also measure idle devices and the fabric, and name what is slow.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a report to sign, as a web page.")
    ] = None,
) -> None:
    """Test the cluster and its accelerators with short-lived pods."""
    from provision.commands.inspection import VERIFY

    asked = Verifying(load, html)
    options = Options("verify", config, json, verbose, limit=limit or [], skip_check=_split(skip_check), verify=asked)
    _run(VERIFY, options)


@app.command()
def maintain(
    node: Annotated[str, typer.Argument(metavar="NODE", show_default=False, help="Its name or address.")] = "",
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why it goes out of service.")] = None,
    end: Annotated[bool, typer.Option("--end", help="Bring it back, once its devices have passed a test.")] = False,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    reboot: Annotated[bool, typer.Option("--reboot", help="With --end: also reboot it if it needs that.")] = False,
) -> None:
    """Take a node out of service for repair, or bring it back.

    \b
    provision maintain NODE --reason TEXT    drains it; every command then leaves it alone
    provision maintain NODE --end            converges it, tests it, and opens it to pods
    """
    from provision.commands.fleet import END_MAINTENANCE, MAINTAIN

    options = Options(
        "maintain",
        config,
        json,
        verbose,
        yes=yes,
        allow=_split(allow),
        skip_check=_split(skip_check),
        reboot=reboot,
        node=node,
        maintain=Maintaining(reason, end),
    )
    _run(END_MAINTENANCE if end else MAINTAIN, options)


@app.command()
def remove(
    node: Annotated[str, typer.Argument(metavar="NODE", show_default=False, help="Its name or address.")] = "",
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    yes: Annotated[bool, typer.Option("--yes", help="Remove it without asking. Any other loss needs --allow.")] = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
) -> None:
    """Take a node out of the cluster.

    It is drained and cleaned first. A node that is dead can be removed too.
    """
    from provision.commands.lifecycle import REMOVE

    options = Options(
        "remove", config, json, verbose, yes=yes, allow=_split(allow), skip_check=_split(skip_check), node=node
    )
    _run(REMOVE, options)


@app.command()
def reset(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Annotated[bool, typer.Option("--yes", help="Destroy it without asking for the cluster's name.")] = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
) -> None:
    """Destroy the cluster, and undo provision's changes.

    Packages, images, drivers and the data of volumes stay on the nodes.
    """
    from provision.commands.lifecycle import RESET

    options = Options(
        "reset", config, json, verbose, limit=limit or [], yes=yes, allow=_split(allow), skip_check=_split(skip_check)
    )
    _run(RESET, options)


@app.command()
def kubeconfig(
    name: Annotated[str, typer.Argument(metavar="NAME", show_default=False, help="Whom it is for.")] = "",
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    namespace: Annotated[str, typer.Option("-n", "--namespace", metavar="NS", help="The namespace to work in.")] = "",
    devices: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="How many accelerators that namespace may use at once.")
    ] = None,
    rdma: Annotated[
        bool | None, typer.Option("--rdma/--no-rdma", help="Whether it may use the RDMA ports. At first it may not.")
    ] = None,
    days: Annotated[int | None, typer.Option(metavar="N", min=1, help="How long the file works.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", dir_okay=False, help="By default, NAME.kubeconfig.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="End NAME's access at once.")] = False,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
) -> None:
    """Give a colleague access to one namespace, or end it.

    \b
    provision kubeconfig NAME --namespace NS    writes a kubeconfig for NAME
    provision kubeconfig NAME --revoke          makes it stop working
    provision kubeconfig                        lists who has access
    """
    from provision.commands.access import command_for

    asked = Granting(name, namespace, devices, days, output, revoke, rdma)
    options = Options(
        "kubeconfig", config, json, verbose, yes=yes, allow=_split(allow), skip_check=_split(skip_check), grant=asked
    )
    _run(command_for(asked), options)


@app.command()
def certs(
    action: Annotated[str, typer.Argument(metavar="renew", show_default=False)] = "",
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
) -> None:
    """List when the certificates expire, or renew them.

    \b
    provision certs          lists them
    provision certs renew    renews them, and restarts what uses them
    """
    from provision.commands.lifecycle import CERTS

    options = Options(
        "certs",
        config,
        json,
        verbose,
        limit=limit or [],
        yes=yes,
        allow=_split(allow),
        skip_check=_split(skip_check),
        action=action,
    )
    _run(CERTS, options)


@app.command()
def backup(
    file: File = None,
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    yes: Annotated[bool, typer.Option("--yes", help="Replace FILE if it is an earlier backup.")] = False,
    skip_check: SkipCheck = None,
) -> None:
    """Save the control plane and env.conf to one file.

    The file holds etcd's data and the cluster's keys, and so every secret of the cluster.
    """
    from provision.commands.lifecycle import BACKUP

    _run(BACKUP, Options("backup", config, json, verbose, yes=yes, skip_check=_split(skip_check), file=file))


@app.command()
def restore(
    file: File = None,
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    yes: Annotated[bool, typer.Option("--yes", help="Restore without asking. Any other loss needs --allow.")] = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
) -> None:
    """Rebuild the control plane from a backup.

    What was created or changed in the cluster since the backup is lost.
    """
    from provision.commands.lifecycle import RESTORE

    options = Options(
        "restore", config, json, verbose, yes=yes, allow=_split(allow), skip_check=_split(skip_check), file=file
    )
    _run(RESTORE, options)


@app.command()
def upgrade(
    action: Annotated[str, typer.Argument(metavar="drivers", show_default=False)] = "",
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    batch: Batch = 1,
    reboot: Annotated[
        bool, typer.Option("--reboot", help="drivers: reboot a node where that is the only way to load its driver.")
    ] = False,
) -> None:
    """Upgrade Kubernetes, or the accelerators' drivers.

    \b
    provision upgrade            goes to K8S_VERSION, one minor at a time, with a backup before each
    provision upgrade drivers    installs the drivers that env.conf names, on one node first
    """
    from provision.commands.lifecycle import UPGRADE

    options = Options(
        "upgrade",
        config,
        json,
        verbose,
        limit=limit or [],
        yes=yes,
        allow=_split(allow),
        skip_check=_split(skip_check),
        batch=batch,
        reboot=reboot,
        action=action,
    )
    _run(UPGRADE, options)


@app.command()
def inventory(
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    resolve: Annotated[
        bool, typer.Option("--resolve", help="Contact the nodes, and add every role's variables.")
    ] = False,
) -> None:
    """Print an Ansible inventory, to run the roles yourself."""
    from provision.commands.inspection import INVENTORY, RESOLVED_INVENTORY

    _run(RESOLVED_INVENTORY if resolve else INVENTORY, Options("inventory", config, json, verbose))


@app.command()
def monitoring(
    action: Annotated[str, typer.Argument(metavar="scrape|alerts|dashboard|operator|account", show_default=False)] = "",
    config: Config = ENV_CONF,
    json: Json = False,
    api_server: Annotated[
        str, typer.Option(metavar="URL", help="scrape: the API's address, for a Prometheus that is not a pod.")
    ] = "",
) -> None:
    """Print a file for your Prometheus or Grafana.

    \b
    provision monitoring scrape       the jobs that find the exporters, for prometheus.yml
    provision monitoring alerts       the alerting rules
    provision monitoring dashboard    the dashboard, for Grafana to import
    provision monitoring operator     all three, as objects for the Prometheus Operator
    provision monitoring account      an account for a Prometheus that is not a pod
    """
    from provision.commands.monitoring import MONITORING

    _run(MONITORING, Options("monitoring", config, json, action=action, api_server=api_server))


@app.command()
def images(
    action: Annotated[str, typer.Argument(metavar="load", show_default=False)] = "",
    file: Annotated[str | None, typer.Argument(metavar="FILE|NAME", show_default=False)] = None,
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    limit: Limit = None,
    yes: Yes = False,
    allow: Allow = None,
    skip_check: SkipCheck = None,
    load: Annotated[bool, typer.Option("--load", help="Also list the large images of `verify --load`.")] = False,
) -> None:
    """List the images that are needed, or load one of yours.

    \b
    provision images              lists them, each with its sources
    provision images load FILE    puts an archive's images on the nodes
    provision images load NAME    does so for an image in the local Docker
    """
    from provision.commands.supplies import IMAGES

    options = Options(
        "images",
        config,
        json,
        verbose,
        limit=limit or [],
        yes=yes,
        allow=_split(allow),
        skip_check=_split(skip_check),
        action=action,
        file=file,
        packing=Packing(load=load),
    )
    _run(IMAGES, options)


@app.command()
def bundle(
    action: Annotated[str, typer.Argument(metavar="create|verify|push", show_default=False)] = "",
    file: File = None,
    config: Config = ENV_CONF,
    json: Json = False,
    verbose: Verbose = False,
    yes: Annotated[bool, typer.Option("--yes", help="create: replace FILE if it is an earlier bundle.")] = False,
    platform: Annotated[
        Words,
        typer.Option(
            metavar="SYSTEM/ARCH",
            help="create: the nodes' system, such as openeuler-22.03/arm64. By default, this machine's.",
        ),
    ] = None,
    repository: Annotated[
        Words, typer.Option(metavar="'URL [SUITE PARTS]'", help="create: get the system's own packages from here.")
    ] = None,
    keyring: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="create: the key that signs those packages."),
    ] = None,
    python: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", exists=True, dir_okay=False, help="create: your copy of a standalone Python 3.11."
        ),
    ] = None,
    load: Annotated[bool, typer.Option("--load", help="create: also the large images of `verify --load`.")] = False,
) -> None:
    """Pack everything for an install without internet.

    \b
    provision bundle create FILE    packs packages, images and provision itself
    provision bundle verify FILE    checks a bundle's checksums
    provision bundle push FILE      copies its images to IMAGE_REGISTRY
    """
    from provision.commands.supplies import BUNDLE

    packing = Packing(_split(platform), repository or [], keyring, python or [], load)
    _run(BUNDLE, Options("bundle", config, json, verbose, yes=yes, action=action, file=file, packing=packing))


@contextlib.contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Keep the garbage collector from going through the modules and the nodes' answers, which stay until the end."""
    usual = gc.get_threshold()
    gc.set_threshold(2_000_000)
    # Python would otherwise take every module apart at its exit, which is a third of the time that importing takes.
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def main() -> None:
    """Run the command line. With --json, even Typer's own errors about usage are one JSON document."""
    if "--json" not in sys.argv[1:]:
        app()
    try:
        sys.exit(app(standalone_mode=False))
    except Exception as error:
        # Those errors have this method. Their class is not part of Typer's public interface.
        if not hasattr(error, "format_message"):
            raise
        from provision.commands.running import reject

        sys.exit(reject(sys.argv[1], error.format_message()))
