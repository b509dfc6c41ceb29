"""What the tests of Docker and containerd share."""

import os

import pytest

from provision.cluster.plugins.module_utils.runtime import runtime_unit
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import HARDWARE, bare

SAMPLES = HARDWARE.parent / "samples"


def unlimited(name):
    """The unit of a runtime whose drop-ins for an accelerator node are in place."""
    unit = bare(name)["unit"]
    texts = runtime_unit.texts(unit, with_texts({"accelerator": {"name": "any"}}, name))
    return unit | {"drop_ins": unit["drop_ins"] | {path: text for path, (_, text) in texts.items()}}


def sample(name):
    """A file from a public guide or report. They are kept beside the checkout."""
    if not (SAMPLES / name).exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{SAMPLES / name} is absent")
    return (SAMPLES / name).read_text()
