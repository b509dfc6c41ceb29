"""Runs a job as AWX does, on the real ansible-runner.

It follows AWX's `Inventory.get_script_data`, `RunJob` and `AWXReceptorJob`. In place of a container, the worker gets an
empty environment and home.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from lab.cache import CHECKOUT

BIN = Path(sys.executable).parent


def tool(*command, cwd, **environment):
    done = subprocess.run(
        [BIN / command[0], *command[1:]],
        cwd=cwd,
        env={"HOME": str(cwd), "LC_ALL": "C.UTF-8", **environment},
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_collection(folder):
    """Build the collection into `folder`/dist, as `make dist` does, and return its file."""
    tool("ansible-galaxy", "collection", "build", CHECKOUT, "--output-path=dist", cwd=folder)
    return next(folder.glob("dist/*.tar.gz"))


def imported(text, folder):
    """Return what AWX stores of an inventory file in a project."""
    (folder / "hosts.yml").write_text(text, encoding="utf-8")
    return json.loads(tool("ansible-inventory", "--list", "--export", "--inventory=hosts.yml", cwd=folder))


def sliced(stored, number, count):
    """Return the inventory of slice `number`, counted from 1. Of the other hosts it has nothing."""
    hostvars = stored["_meta"]["hostvars"]
    names = sorted(hostvars)[number - 1 :: count]
    groups = {group: stored.get(group, {}).get("hosts", []) for group in ("masters", "workers")}
    members = {group: [name for name in names if name in hosts] for group, hosts in groups.items()}
    return {
        "all": {"vars": stored["all"]["vars"], "hosts": [], "children": list(groups)},
        **{group: {"hosts": hosts} for group, hosts in members.items() if hosts},
        "_meta": {"hostvars": {name: hostvars[name] for name in names}},
    }


@dataclass
class Ended:
    status: str
    events: list[dict]

    def results(self, kind):
        """The data of each event of a kind, such as "runner_on_failed"."""
        return [event["event_data"] for event in self.events if event["event"] == kind]

    def changed(self):
        return sorted(
            {(data["host"], data["task"]) for data in self.results("runner_on_ok") if data["res"].get("changed")}
        )

    def expect(self, status):
        assert self.status == status, "\n".join(event.get("stdout", "") for event in self.events)[-6000:]
        return self


class Job:
    """One job, or one slice of it. Making it starts it. `wrap` may put the worker's command on another network."""

    def __init__(
        self, folder, inventory, playbook, environment, *, key=None, extra_vars=None, wrap=lambda *words: words
    ):
        self._folder = folder
        files = {
            "inventory/hosts": f"#! /usr/bin/env python3\nprint({json.dumps(inventory)!r})\n",
            "project/site.yml": playbook,
            "env/extravars": json.dumps(extra_vars or {}),
            "env/envvars": json.dumps(environment),
            "env/cmdline": "-u root",
            **({"env/ssh_key": key} if key else {}),
        }
        for name, text in files.items():
            (path := folder / "sent" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            path.chmod(0o700)
        for name in ("home", "runner", "received"):
            (folder / name).mkdir()
        clean = {"PATH": f"{BIN}:/usr/sbin:/usr/bin", "HOME": str(folder / "home"), "LC_ALL": "C.UTF-8"}
        commands = [
            ["ansible-runner", "transmit", folder / "sent", "--playbook=site.yml", "--ident=1"],
            wrap("ansible-runner", "worker", f"--private-data-dir={folder / 'runner'}"),
            ["ansible-runner", "process", folder / "received", "--ident=1"],
        ]
        self._processes = []
        with (folder / "output").open("w") as output:
            for command in commands:
                source = self._processes[-1].stdout if self._processes else subprocess.DEVNULL
                sink = output if command is commands[-1] else subprocess.PIPE
                self._processes.append(subprocess.Popen(command, stdin=source, stdout=sink, stderr=output, env=clean))
        for process in self._processes[:-1]:
            process.stdout.close()

    def wait(self):
        for process in self._processes:
            process.wait(timeout=3600)
        artifacts = self._folder / "received/artifacts/1"
        assert (artifacts / "status").exists(), (self._folder / "output").read_text()
        events = [json.loads(path.read_text()) for path in artifacts.glob("job_events/*.json")]
        return Ended((artifacts / "status").read_text(), sorted(events, key=lambda event: event["counter"]))
