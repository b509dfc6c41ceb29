"""What to do next, after a command that changes nodes."""

import shlex

from provision import features
from provision.cluster.plugins.module_utils.core.change import Data
from provision.model import device_pods
from provision.model.desired import Desired
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.snapshot import Snapshot
from provision.planning import gates

JOIN_LINE_HOURS = 2


def nothing_to_change(outcome: Outcome) -> str:
    return (
        "Nothing to change within --limit. Changes are pending outside it."
        if outcome.left_out
        else "Nothing to change."
    )


def _after_success(outcome: Outcome, desired: Desired) -> str:
    outside = {node.name for node in desired.nodes} - gates.members(outcome.steps, desired)
    if desired.master is None and outside:
        return "This node is prepared. Next: run `provision master` on the master, and here the line that it prints."
    if desired.master is None and any(step.role == "labels" for step in outcome.steps):
        return "Next: run `provision master` on the master again. It labels this node, and adds its add-ons."
    if outside:
        return "Next: provision worker"
    if not outcome.steps:
        return nothing_to_change(outcome)
    return f"Next: provision {'verify' if desired.devices else 'status'}"


def example_pods(outcome: Outcome, fleet: Snapshot, desired: Desired) -> list[Data]:
    """A pod for each kind of accelerator that the cluster offers after this run."""
    registered = fleet.api.get("nodes", {})
    members, found = gates.members(outcome.steps, desired) | set(registered), {}
    for name, hardware in sorted(desired.hardware.items()):
        offered = name in desired.devices or registered.get(name, {}).get("offers", {}).get(hardware.resource)
        wanted = desired.labels.get(name, {})
        if desired.master and name in members and hardware.usable and offered and not wanted.get("taints"):
            vendor = features.vendor_of(hardware)
            assert vendor
            pod = vendor.device_pod(hardware, wanted.get("labels", {}), desired.stack)
            manifest = pod.manifest(desired.verify_image)
            found[manifest["metadata"]["name"]] = manifest
    return list(found.values())


def _show_examples(outcome: Outcome, examples: list[Data]) -> None:
    for manifest in examples:
        name = manifest["metadata"]["name"]
        outcome.next.append(f"This pod gets one device here, and `kubectl logs {name}` then names it:")
        outcome.next.append(device_pods.as_command(manifest))
    if examples:
        outcome.extra["example_pods"] = examples


def advise_on_holds(outcome: Outcome) -> bool:
    kinds = sorted({kind for step in outcome.steps if step.state == "held" for kind in step.consent})
    if kinds:
        outcome.next.append(f"To go ahead with what is held, run this again with --allow {','.join(kinds)}")
    return bool(kinds)


def retry_line(outcome: Outcome, options: Options) -> str:
    """With only some workers at fault, it is limited to them and to what they kept from being done."""
    failed = {finding.node for finding in outcome.errors}
    left = failed | {step.node for step in outcome.steps if step.state != "done"}
    workers = [row.name for row in outcome.rows if row.role == "worker" and row.name in left]
    limit = workers if len(workers) == len(left) and len(outcome.rows) > 1 else options.limit
    words = ["provision", options.command, *filter(None, [options.action, options.file, options.node])]
    words += ["-c", str(options.config)] if str(options.config) != "env.conf" else []
    for flag, names in (("--limit", limit), ("--allow", options.allow), ("--skip-check", options.skip_check)):
        words += [flag, ",".join(names)] if names else []
    words += ["--batch", str(options.batch)] if options.batch > 1 else []
    return shlex.join(words + ["--yes"] * options.yes + ["--reboot"] * options.reboot)


def advise(outcome: Outcome, fleet: Snapshot, desired: Desired, options: Options) -> None:
    if line := outcome.extra.get("join"):
        outcome.next.append(f"To add a server in local mode within {JOIN_LINE_HOURS} hours, run there:")
        outcome.next.append(f"  provision worker --join {shlex.quote(line)}")
        outcome.next.append("Where other users could read its command line, give `--join -` and paste the line in.")
    held = advise_on_holds(outcome)
    if outcome.errors:
        again = "the same command again" if desired.config.local else f"`{retry_line(outcome, options)}`"
        outcome.next.append(f"Correct the errors above, then run {again}.")
    elif not held:
        _show_examples(outcome, example_pods(outcome, fleet, desired))
        outcome.next.append(_after_success(outcome, desired))
