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
    """Every finding by its id, from the files in catalogue/findings."""
    files = sorted(Path(catalogue.__file__).with_name("findings").glob("*.yml"))
    return {id: one for file in files for id, one in yaml.load(file.read_bytes(), LOADER).items()}


def entry(id: str) -> dict[str, str] | None:
    """Its layer, cause, check and fix."""
    found = entries().get(id)
    return dict(found) if found else None


def _closest(id: str) -> list[str]:
    ids, word = list(entries()), id.strip().lower()
    containing = [one for one in ids if word and word in one]
    return (containing or difflib.get_close_matches(word, ids))[:MOST_SUGGESTIONS]


def explain(id: str, outcome: Outcome) -> None:
    found = entry(id)
    if found is None:
        guess = f"Did you mean {' or '.join(closest)}? " if (closest := _closest(id)) else ""
        raise UsageError.of(f"No finding has the id {id!r}.", f"{guess}docs/findings.md lists them all.")
    outcome.extra["explanation"] = {"id": id, **found}
    outcome.next.append(f"{id} (layer: {found['layer']})")
    outcome.next += [f"{part.capitalize()}: {found[part]}" for part in ("cause", "check", "fix")]


def render_page() -> str:
    layers = {layer: {id: one for id, one in entries().items() if one["layer"] == layer} for layer in LAYERS}
    return templates.environment().get_template("findings.md.j2").render(layers=layers, titles=_TITLES)


if __name__ == "__main__":
    print(render_page(), end="")
