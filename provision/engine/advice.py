"""Says what to do next, after a command that changes nodes."""

import shlex

from provision import features
from provision.cluster.plugins.module_utils.core.change import Data
from provision.features.cluster_roles import LABELS
from provision.model import device_pods
from provision.model.desired import Desired
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.snapshot import Snapshot
from provision.output.ranges import compact
from provision.planning import gates

JOIN_LINE_HOURS = 2


def nothing_to_change(outcome: Outcome) -> str:
    if outcome.left_out:
        return "Nothing to change within --limit. Changes are pending outside it."
    return "Nothing to change."


def _after_success(outcome: Outcome, desired: Desired) -> str:
    members = gates.members(outcome.steps, desired)
    all_have_joined = all(node.name in members for node in desired.nodes)
    is_a_lone_worker = desired.master is None
    if is_a_lone_worker and not all_have_joined:
        return "This node is prepared. Next: run `provision master` on the master, and here the line that it prints."
    if is_a_lone_worker and any(step.role == LABELS.name for step in outcome.steps):
        return "Next: run `provision master` on the master again. It labels this node, and adds its add-ons."
    if not all_have_joined:
        return "Next: provision worker"
    if not outcome.steps:
        return nothing_to_change(outcome)
    return "Next: provision verify" if desired.devices else "Next: provision status"


def example_pods(outcome: Outcome, fleet: Snapshot, desired: Desired) -> list[Data]:
    """Return a pod's manifest for each kind of accelerator that the cluster offers after this run."""
    members = gates.members(outcome.steps, desired) | set(fleet.registered)
    manifests = {}
    for name, hardware in sorted(desired.hardware.items()):
        vendor, registered, wanted = features.vendor_of(hardware), fleet.registered.get(name), desired.labels.get(name)
        if not (desired.master and vendor and hardware.usable and name in members):
            continue
        is_offered = name in desired.devices or (registered and registered["offers"].get(hardware.sure_resource))
        is_tainted = wanted and (wanted.get("taints") or wanted.get("own_taints"))
        if is_offered and not is_tainted:
            labels = (wanted.get("labels") if wanted else None) or {}
            manifest = vendor.device_pod(hardware, labels, desired.stack).manifest(desired.verify_image)
            manifests[manifest["metadata"]["name"]] = manifest
    return list(manifests.values())


def _show_examples(outcome: Outcome, examples: list[Data]) -> None:
    for manifest in examples:
        name = manifest["metadata"]["name"]
        outcome.next.append(f"This pod gets one device here, and `kubectl logs {name}` then names it:")
        outcome.next.append(device_pods.as_command(manifest))
    if examples:
        outcome.extra["example_pods"] = examples


def advise_on_holds(outcome: Outcome) -> bool:
    """Say how to give the consent that held steps wait for. Return whether any do."""
    kinds = sorted({kind for step in outcome.steps_in("held") for kind in step.consent})
    if kinds:
        outcome.next.append(f"To go ahead with what is held, run this again with --allow {','.join(kinds)}")
    return bool(kinds)


def retry_line(outcome: Outcome, options: Options) -> str:
    """Return the command to run again. With only workers at fault, it is limited to those that are not done."""
    unfinished = {error.node for error in outcome.errors} | {step.node for step in outcome.pending}
    workers = [row.name for row in outcome.rows if row.role == "worker" and row.name in unfinished]
    only_workers_are_left = len(workers) == len(unfinished) and len(outcome.rows) > 1
    # A command that replaces the whole cluster takes no --limit.
    limit = compact(workers if only_workers_are_left and not options.traits.replaces_cluster else options.limit)
    if options.node:
        limit = []
    words = ["provision", options.command, *filter(None, [options.action, options.file, options.node])]
    if options.maintain.end:
        words.append("--end")
    if str(options.config) != "env.conf":
        words += ["-c", str(options.config)]
    for flag, names in (("--limit", limit), ("--allow", options.allow), ("--skip-check", options.skip_check)):
        if names:
            words += [flag, ",".join(names)]
    if options.batch > 1:
        words += ["--batch", str(options.batch)]
    if options.yes:
        words.append("--yes")
    if options.reboot:
        words.append("--reboot")
    return shlex.join(words)


def advise(outcome: Outcome, fleet: Snapshot, desired: Desired, options: Options) -> None:
    """Add the last lines of the report of a command that converges."""
    if line := outcome.extra.get("join"):
        outcome.next.append(f"To add a server in local mode within {JOIN_LINE_HOURS} hours, run there:")
        outcome.next.append(f"  provision worker --join {shlex.quote(line)}")
        outcome.next.append("Where other users could read its command line, give `--join -` and paste the line in.")
    is_held = advise_on_holds(outcome)
    if outcome.errors:
        again = "the same command again" if desired.config.local else f"`{retry_line(outcome, options)}`"
        outcome.next.append(f"Correct the errors above, then run {again}.")
    elif not is_held:
        _show_examples(outcome, example_pods(outcome, fleet, desired))
        outcome.next.append(_after_success(outcome, desired))
