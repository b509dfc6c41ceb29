"""Drives the lab and the real `provision` command, as a user would."""

import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest

from lab import nodes
from lab.cache import CHECKOUT
from lab.network import WORK, inside
from provision.cluster.plugins.module_utils.core import run_lock

STATE_OF_A_NODE = """
find / -xdev \\( -path /var/log -o -path /tmp -o -path /var/tmp \\) -prune -o -printf '%p %m %U %s %T@\\n' | sort
ls -A /tmp
systemctl list-units --type=service --state=active --no-legend --plain | cut -d' ' -f1
cat /proc/swaps; cut -d' ' -f1 /proc/modules; sysctl net.ipv4.ip_forward
"""


def need(found, what):
    """Gives something from upstream, or ends the test without it."""
    return found or (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what}: not available here")


def lab(*arguments):
    subprocess.run([sys.executable, "-m", "lab", *arguments], cwd=CHECKOUT, check=True)


def _run(command, stdin="", **options):
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=2400, **options)


def _output(done):
    assert done.returncode == 0, f"{done.args[-1]}\n{done.stdout}\n{done.stderr}"
    return done.stdout.strip()


def on(node, script, stdin=""):
    """The output of a shell script that must succeed on a node."""
    return _output(_run(nodes.ssh(node, "sh", "-ec", script), stdin))


def state_before_a_run(node):
    """A node's state, with the empty lock files that any run since boot leaves in /run: runs lock, then look."""
    on(node, f"umask 077; touch {run_lock.RUN} {run_lock.STEP}")
    return on(node, STATE_OF_A_NODE)


def put(node, path, text):
    on(node, f'mkdir -p "$(dirname {path})"; cat > {path}', text)


def send(node, folder, *names):
    """Copy some of a folder's files to the same place on a node."""
    with subprocess.Popen(
        ["tar", "-c", *(str(folder / name)[1:] for name in names)], cwd="/", stdout=subprocess.PIPE
    ) as tar:
        subprocess.run(nodes.ssh(node, "tar", "-x", "-C", "/"), stdin=tar.stdout, check=True)


def kubectl(line, stdin=""):
    return _output(_run(inside("kubectl", *shlex.split(line)), stdin, env=nodes.environment()))


def eventually(condition, seconds=240):
    """Poll until `condition` gives something true, and return that. Until then, a failed command is not yet true."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except AssertionError:
            pass
        time.sleep(2)
    result = condition()
    assert result, f"still false after {seconds} seconds"
    return result


@dataclass
class Run:
    status: int
    document: dict
    printed: str

    def expect(self, status):
        if self.status != status:
            changes = [[one[key] for key in ("node", "state", "target", "summary")] for one in self.changes()]
            shown = "\n".join(map(str, changes + (self.findings(severity="error") or self.findings())))
            pytest.fail(f"exit {self.status} in place of {status}\n{shown}")
        assert self.document["ok"] is (status == 0)
        assert "Traceback" not in self.printed
        return self

    def changes(self, state=None, **fields):
        wanted = fields | ({"state": state} if state else {})
        return [change for change in self.document["changes"] if wanted.items() <= change.items()]

    def findings(self, **fields):
        return [finding for finding in self.document["findings"] if fields.items() <= finding.items()]

    def node(self, name):
        return next(node for node in self.document["nodes"] if node["name"] == name)


def parsed(done):
    assert done.stdout, done.stderr
    return Run(done.returncode, json.loads(done.stdout), done.stdout + done.stderr)


def start(line, config=WORK / "env.conf", program="provision", **environ):
    """Start provision on the lab's network. Without MASTERS it would work on this very machine."""
    assert "\nMASTERS=" in f"\n{config.read_text()}"
    command = inside(program, *shlex.split(line), "--json", "-c", config)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=nodes.environment() | environ, **pipes)


def finish(process):
    try:
        printed = process.communicate(timeout=2400)
    finally:
        process.kill()
    return parsed(subprocess.CompletedProcess(process.args, process.returncode, *printed))


def provision(*arguments, **options):
    return finish(start(*arguments, **options))


def provision_on(node, *arguments):
    """Run provision in local mode on a node."""
    return parsed(_run(nodes.ssh(node, "provision", *arguments, "--json")))


def configure(name="env.conf", **keys):
    """Write the lab's env.conf with some keys changed; None removes a key."""
    kept = [line for line in (WORK / "env.conf").read_text().splitlines() if line.split("=")[0] not in keys]
    added = [f"{key}={shlex.quote(value)}" for key, value in keys.items() if value is not None]
    (WORK / name).write_text("\n".join([*kept, *added, ""]))
    return WORK / name


def main_pid(node, service):
    return on(node, f"systemctl show --value -p MainPID {service}")


def errors(run):
    return sorted((finding["node"] or "", finding["id"]) for finding in run.findings(severity="error"))
