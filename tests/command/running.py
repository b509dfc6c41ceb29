"""Runs the real command line in this process, on a simulated world."""

import contextlib
import functools
import io
import json
import os
import shlex
import sys
from dataclasses import dataclass
from unittest import mock

import pytest
import typer.main
from rich.console import Console
from rich.prompt import PromptBase

from provision import cli
from provision.commands import running
from tests import support
from tests.command.standins import seams

#: Typer would build the parsers of all commands anew for each run.
_command_line = functools.cache(typer.main.get_command)
#: Importing Ansible replaces this with a slow one, which the driver does not have.
_INTERN = getattr(type(sys.intern), "unpatched_implementation", sys.intern)


@dataclass
class Run(support.Run):
    """`document` is empty for a run without --json."""

    #: What was asked on the terminal.
    questions: list[str]
    #: The calls of a concern's `apply`, the objects that were deleted, and the looks and playbooks, each in order.
    effects: list
    deletions: list[str]
    playbooks: list[str]

    def expect(self, status):
        if self.document:
            return super().expect(status)
        assert self.status == status, self.printed
        return self

    def errors(self):
        """The node and id of each error. The node is empty for the cluster's."""
        return support.errors(self)

    def roles(self, node):
        """The roles and modules that have acted on a node, in order."""
        return [effect.role for effect in self.effects if effect.node == node]


def _attach_terminal(patch, answers, questions):
    def answer(cls, console, prompt, password, stream=None):
        questions.append(prompt.plain)
        if not answers:
            pytest.fail(f"No answer is left for: {prompt.plain}")
        return answers.pop(0)

    patch.setattr(sys.stdin, "isatty", lambda: True, raising=False)
    patch.setattr(Console, "is_terminal", True)
    patch.setattr(PromptBase, "get_input", classmethod(answer))


def _note_exceptions(patch, raised):
    """The product turns a bug into a finding, which hides its traceback."""
    real = running._run

    def noting(*arguments):
        try:
            real(*arguments)
        except Exception as error:
            raised.append(error)
            raise

    patch.setattr(running, "_run", noting)


class _Input(io.StringIO):
    """Unlike its base, it lets `isatty` be replaced."""


def run(world, line, config, home, env, answers, as_json):
    arguments = [*shlex.split(line), "--config", str(config), *(["--json"] if as_json else [])]
    environment = {"HOME": str(home), "PATH": "", "COLUMNS": "200", "TERM": "dumb", **env}
    printed, complaints, questions, raised = io.StringIO(), io.StringIO(), [], []
    world.effects, world.playbooks, world.locked = [], [], []
    earlier = {authority: len(cluster.deletions) for authority, cluster in world.clusters.items()}
    with (
        pytest.MonkeyPatch.context() as patch,
        mock.patch.dict(os.environ, environment, clear=True),
        contextlib.chdir(config.parent),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(complaints),
        seams.replaced(world),
        pytest.raises(SystemExit) as ended,
    ):
        patch.setattr(sys, "argv", ["provision", *arguments])
        patch.setattr(sys, "stdin", _Input())
        patch.setattr(sys, "excepthook", sys.excepthook)
        patch.setattr(sys, "intern", _INTERN)
        patch.setattr(typer.main, "get_command", _command_line)
        _note_exceptions(patch, raised)
        if answers is not None:
            _attach_terminal(patch, list(answers), questions)
        cli.main()
    text = printed.getvalue() + complaints.getvalue()
    if raised and "provision has a bug" in text:
        raise raised[0]
    world.settle()
    deletions = [one for key, cluster in world.clusters.items() for one in cluster.deletions[earlier.get(key, 0) :]]
    document = json.loads(printed.getvalue()) if as_json else {}
    return Run(ended.value.code or 0, document, text, questions, world.effects, deletions, world.playbooks)
