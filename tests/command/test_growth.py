"""The driver's work grows no faster than the fleet. It is counted in lines of Python that run, and never timed."""

import json
import sys
from collections import Counter

import pytest

from provision.cluster.plugins.plugin_utils.containerd import containerd_layout
from provision.transport.events import Event
from provision.transport.runner import PACKAGE
from tests.command.crowd import Crowd
from tests.command.standins import runner

#: One master, and three times as many workers of each kind.
FEW, MANY = 7, 19


def lines_run(crowd, command):
    """Run a command with the crowd answering. Count the lines that each of the driver's functions has run."""
    counts, earlier = Counter(), sys.gettrace()

    def count(frame, *_):
        counts[frame.f_code] += 1
        return count

    def on_call(frame, *_):
        # `in` on a list of dataclasses calls their __eq__, which is in no file.
        is_counted = frame.f_code.co_filename.startswith(str(PACKAGE)) or frame.f_code.co_name == "__eq__"
        return count if is_counted else None

    def hear(listen, answer):
        sys.settrace(earlier)
        events = [Event(**json.loads(text)) for text in answer()]
        sys.settrace(on_call)
        for event in events:
            listen(event)

    class Runner(runner.Runner):
        def look(self, look, requests, password, listen):
            hear(listen, lambda: crowd.look(look, {host: request for host, (_, request) in requests.items()}))

        def play_inventory(self, playbook, hosts, secrets, listen, check):
            hear(listen, lambda: crowd.play(playbook, hosts, secrets, check))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "Runner", Runner)
        patch.setattr(runner.Locks, "answer", lambda *_: runner.Answer("held"))
        sys.settrace(on_call)
        try:
            run = crowd.fleet.run(command)
        finally:
            sys.settrace(earlier)
    assert len(run.expect(0).document["nodes"]) == crowd.count
    return counts


def test_no_function_works_more_than_in_proportion_to_the_nodes(tmp_path):
    crowds = [Crowd(tmp_path / str(count), count, masters=1) for count in (FEW, MANY)]
    for crowd in crowds:
        for number in range(1, crowd.count):
            crowd.fleet.host_vars(f"w{number}", "NODE_LABELS: team=a\n")
    for _run in ("install", "rerun"):
        few, many = (lines_run(crowd, "apply") for crowd in crowds)
        # Work for each pair of nodes would be seven times as much.
        assert {code: (few[code], lines) for code, lines in many.items() if lines > 4 * few[code] + 100} == {}


def test_a_file_that_many_nodes_have_is_parsed_once_and_shared_by_none(monkeypatch):
    parsed, parse = [], containerd_layout.parse
    monkeypatch.setattr(containerd_layout, "parse", lambda *file: parsed.append(file) or parse(*file))
    file = ("/etc/containerd/only-here.toml", "[plugins]\nkey = 1\n")
    containerd_layout.keys_of(*file)["plugins"].clear()
    assert (containerd_layout.keys_of(*file), parsed) == ({"plugins": {"key": 1}}, [file])
