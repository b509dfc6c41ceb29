"""States of a node, built on a recorded look at a bare one."""

import json
from pathlib import Path

import pytest
from hypothesis import settings

from provision.cluster.plugins.module_utils.change import Problem

BARE = (Path(__file__).parents[1] / "recorded/bare.json").read_text()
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
