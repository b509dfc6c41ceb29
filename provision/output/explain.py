"""`provision explain ID`. As a program, it prints docs/findings.md from the same data."""

import difflib
import functools
from pathlib import Path

import yaml

from provision import catalogue
from provision.cluster.plugins.plugin_utils import templates
from provision.cluster.plugins.plugin_utils.reading.user_yaml import LOADER
from provision.findings import UsageError
from provision.model.outcome import Outcome

_TITLES = {
    "access": "Access to the nodes",
    "host": "Host",
    "sources": "Sources of packages and images",
    "pci": "PCI devices",
    "driver": "Driver",
    "runtime": "Container runtime",
    "kubelet": "kubelet",
    "control-plane": "Control plane",
    "network": "Network and DNS",
    "plugin": "Device plugins and add-ons",
    "scheduler": "Schedulers and webhooks",
    "storage": "Storage",
    "pod": "Pods",
    "tool": "provision itself",
}
#: From the bottom up.
LAYERS = tuple(_TITLES)
MOST_SUGGESTIONS = 5


@functools.cache
def entries() -> dict[str, dict[str, str]]:
    """Return the description of every finding by its id, from the files in catalogue/findings."""
    files = sorted(Path(catalogue.__file__).with_name("findings").glob("*.yml"))
    return {id: described for file in files for id, described in yaml.load(file.read_bytes(), LOADER).items()}


def entry(id: str) -> dict[str, str] | None:
    """Return a finding's layer, cause, check and fix, or None for an id that no finding has."""
    described = entries().get(id)
    return dict(described) if described else None


def _closest(id: str) -> list[str]:
    """Return the ids that the user may have meant."""
    ids, word = list(entries()), id.strip().lower()
    containing = [known for known in ids if word and word in known]
    return (containing or difflib.get_close_matches(word, ids))[:MOST_SUGGESTIONS]


def explain(id: str, outcome: Outcome) -> None:
    described = entry(id)
    if described is None:
        guess = f"Did you mean {' or '.join(closest)}? " if (closest := _closest(id)) else ""
        raise UsageError.of(f"No finding has the id {id!r}.", f"{guess}docs/findings.md lists them all.")
    layer, cause, check, fix = (described[part] for part in ("layer", "cause", "check", "fix"))
    outcome.extra["explanation"] = {"id": id, "layer": layer, "cause": cause, "check": check, "fix": fix}
    outcome.next += [f"{id} (layer: {layer})", f"Cause: {cause}", f"Check: {check}", f"Fix: {fix}"]


def render_page() -> str:
    layers: dict[str, dict[str, dict[str, str]]] = {layer: {} for layer in LAYERS}
    for id, described in entries().items():
        layers[described["layer"]][id] = described
    return templates.environment().get_template("findings.md.j2").render(layers=layers, titles=_TITLES)


if __name__ == "__main__":
    print(render_page(), end="")
