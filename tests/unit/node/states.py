"""States of a node, built on a recorded look at a bare one."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl

BARE = (Path(__file__).parents[1] / "recorded/bare.json").read_text()
HARDWARE = Path(__file__).parents[4] / "shared/hardware"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def bare(part, **changes):
    return json.loads(BARE)["w1"][part] | changes


def running(name, **changes):
    return bare(name)["service"] | {"exists": True, "active": True, "enabled": True, "pid": 700} | changes


def container(name, pod=False, restarts=False):
    return {"name": name, "pod": pod, "restarts": restarts}


def summaries(changes):
    return [change.summary for change in changes]


def consents(changes):
    return sorted({kind for change in changes for kind in change.consent})


def refusal(function, *arguments):
    with pytest.raises(Problem) as caught:
        function(*arguments)
    return caught.value.details


def hardware(name):
    """What a real tool printed. The recordings are kept beside the checkout."""
    if not (HARDWARE / name).exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{HARDWARE / name} is absent")
    return (HARDWARE / name).read_text()


def printed(transcript, command):
    """One command's part of a recording, up to the first empty line."""
    return hardware(transcript).split(f"{command}\n")[1].split("\n\n")[0] + "\n"


def kubectl(monkeypatch, **answers):
    """Stands in for every kubectl, and returns the list that its calls go to. `answers` has each verb's output."""
    calls = []

    def attempt(self, *arguments, **options):
        calls.append(arguments)
        return SimpleNamespace(returncode=0, stdout=answers.get(arguments[0], ""), stderr="")

    monkeypatch.setattr(Kubectl, "attempt", attempt)
    monkeypatch.setattr(Kubectl, "await_api", lambda self: True)
    return calls
