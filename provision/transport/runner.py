"""Runs the collection's playbooks through ansible-runner, and keeps none of its artefacts."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from subprocess import DEVNULL
from typing import cast

from provision import features
from provision.cluster.plugins.module_utils.core.change import Data
from provision.model.snapshot import Target
from provision.transport import connection, inventory, inventory_text
from provision.transport.events import Event, Status
from provision.transport.inventory import Hosts
from provision.transport.looks import Looks, Requests
from provision.transport.programs import Programs

PACKAGE = Path(__file__).resolve().parents[1]
#: A fork mostly waits for its node, so memory is the limit: it and its ssh take up to 40 MB.
MOST_FORKS = max(5, min(50, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 // (40 << 20)))
_MODULES = ("provision.cluster.", "ansible.builtin.copy", "ansible.builtin.fetch", "ansible.builtin.reboot")
_SCRATCH = "provision-run-"
_STATUSES: dict[str, Status] = {
    "runner_on_start": "start",
    "runner_on_ok": "ok",
    "runner_on_failed": "failed",
    "runner_on_unreachable": "unreachable",
}


class Aborted(Exception):
    """Ansible stopped for a reason that belongs to no node."""


def link_collection(folder: Path) -> None:
    """Make `folder` a collections path that holds `provision.cluster`."""
    namespace = folder / "ansible_collections/provision"
    namespace.mkdir(parents=True, exist_ok=True)
    if not (namespace / "cluster").is_symlink():
        (namespace / "cluster").symlink_to(PACKAGE / "cluster")


def _clear_up_after_killed_runs() -> None:
    """Remove this user's scratch folders whose process has gone."""
    for folder in Path("/tmp").glob(f"{_SCRATCH}*-*"):
        with contextlib.suppress(OSError, ValueError):
            if folder.lstat().st_uid == os.geteuid():
                process_id = int(folder.name.split("-")[2])
                try:
                    os.kill(process_id, 0)
                except ProcessLookupError:
                    _close_connections(folder)
                    shutil.rmtree(folder)


def _close_connections(folder: Path) -> None:
    """End the shared connections, and with them any worker of Ansible's that still waits on one."""
    commands = [["ssh", "-Oexit", "-S", str(socket), "node"] for socket in folder.glob("ssh-*")]
    for process in [subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL) for command in commands]:
        process.wait()


def _skipping(hosts: Hosts) -> list[str]:
    """Return the option that leaves out the roles which no host gets. Ansible would fork to skip each task."""
    wanted = {role for _, own in hosts.values() for role in cast(list[str], own.get("provision_roles", []))}
    unwanted = [role.name for role in features.roles() if role.name not in wanted]
    return [f"--skip-tags={','.join(unwanted)}"] if wanted else []


class _EventHandler:
    """Turns ansible-runner's events for one playbook into ours."""

    def __init__(self, listen: Callable[[Event], None], secrets_file: Path) -> None:
        self._listen = listen
        self._secrets_file = secrets_file
        self.a_node_failed = False
        #: What Ansible has printed that belongs to no task.
        self.printed: list[str] = []

    def handle(self, raw: Data) -> bool:
        """Take one event. Returning False tells ansible-runner not to write it to disk."""
        kind = raw.get("event", "")
        if kind == "playbook_on_play_start":
            self._secrets_file.unlink(missing_ok=True)
        elif kind in _STATUSES:
            event = _task_event(_STATUSES[kind], raw.get("event_data", {}))
            self._listen(event)
            self.a_node_failed |= event.status in ("failed", "unreachable")
        elif kind in ("error", "verbose"):
            self.printed.append(raw.get("stdout", ""))
        return False


def _task_event(status: Status, details: Data) -> Event:
    action = details.get("task_action", "")
    return Event(
        status=status,
        host=details["host"],
        role=(details.get("role") or "").rpartition(".")[2],
        task=details.get("task", ""),
        module=action.rpartition(".")[2] if action.startswith(_MODULES) else "",
        result=details.get("res") or {},
        time=time.time(),
    )


class Runner:
    """Runs playbooks and looks. It lives for one command, so that they share their SSH connections."""

    def __init__(self) -> None:
        # Not under TMPDIR or the user's folder: the path of an SSH control socket must be short.
        prefix = f"{_SCRATCH}{os.getpid()}-"
        self._scratch = tempfile.TemporaryDirectory(prefix=prefix, dir="/tmp", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        self._playing = self._interrupted = False
        self._sharing = connection.Sharing(self._folder)
        self.programs = Programs(self._sharing)
        self._looks = Looks(self.programs)
        _clear_up_after_killed_runs()
        link_collection(self._folder)
        # The user's own settings for Ansible must not change what a run does.
        for name in [name for name in os.environ if name.startswith("ANSIBLE_")]:
            del os.environ[name]
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        """Handle a signal to stop.

        While Ansible runs, ansible-runner must end it first. Either way the private folder is then removed.
        """
        self._interrupted = True
        if not self._playing:
            raise KeyboardInterrupt

    def connect(self, targets: list[Target], password: str) -> None:
        """Start to log in to nodes, in the background. What fails is reported by their first look."""
        self._looks.prepare(targets, password)

    def look(self, look: str, requests: Requests, password: str, listen: Callable[[Event], None]) -> None:
        """Have some nodes take a look, and pass each one's start and result to `listen`."""
        self._looks.take(look, requests, password, listen)

    def _forks(self, targets: list[Target]) -> int:
        """Return on how many of these nodes Ansible may work at once."""
        logs_in_anew = [target for target in targets if not self._looks.keeps(target)]
        is_narrow = len(logs_in_anew) > connection.MOST_LOGINS and any(map(connection.has_own_proxy, logs_in_anew))
        return min(connection.MOST_LOGINS if is_narrow else MOST_FORKS, MOST_FORKS, len(targets) or 1)

    def close(self) -> None:
        self._looks.close()
        self.programs.close()
        _close_connections(self._folder)
        self._scratch.cleanup()

    def environment(self) -> dict[str, str]:
        """Return the variables that Ansible runs with, beyond this process's own."""
        return {
            "ANSIBLE_CONFIG": str(PACKAGE / "transport/ansible.cfg"),
            "ANSIBLE_HOME": str(self._folder / "home"),
            "ANSIBLE_COLLECTIONS_PATH": str(self._folder),
            "ANSIBLE_SSH_ARGS": " ".join(f"-o {option}" for option in self._sharing.node_options),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self._folder),
            "ANSIBLE_SSH_CONTROL_PATH": "%(directory)s/ssh-%%C",
            # ansible-runner turns this off unless it is given.
            "ANSIBLE_HOST_KEY_CHECKING": "True",
            "LC_ALL": "C.UTF-8",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        }

    def play(
        self, playbook: str, hosts: Hosts, secrets: Mapping[str, Data], listen: Callable[[Event], None], check: bool
    ) -> None:
        """Run a playbook, and pass each task's start and result to `listen`.

        `secrets` are variables by host. They are in a private folder only until Ansible has read them.
        """
        # It is slow to import, and a command that only looks has no need of it.
        import ansible_runner

        with tempfile.TemporaryDirectory(dir=self._folder) as private:
            secrets_file = Path(private, "inventory/secrets.yml")
            secrets_file.parent.mkdir()
            listed = inventory_text.dump(inventory.build(hosts, self._sharing), with_aliases=True)
            secrets_file.with_name("hosts.yml").write_text(listed, encoding="utf-8")
            secrets_file.touch(0o600)
            secrets_file.write_text(inventory_text.dump({"all": {"hosts": secrets}}), encoding="utf-8")
            handler = _EventHandler(listen, secrets_file)
            self._playing = True
            ended = ansible_runner.run(
                private_data_dir=private,
                playbook=f"provision.cluster.{playbook}",
                cmdline=" ".join(["--check"] * check + _skipping(hosts)) or None,
                forks=self._forks([target for target, _ in hosts.values()]),
                envvars=self.environment(),
                settings={"pexpect_timeout": 0.2, "suppress_output_file": True},
                event_handler=handler.handle,
                cancel_callback=lambda: self._interrupted,
                suppress_env_files=True,
                quiet=True,
            )
        self._playing = False
        if self._interrupted:
            # The command may still have to clean up.
            self._interrupted = False
            raise KeyboardInterrupt
        if ended.rc and not handler.a_node_failed:
            raise Aborted("\n".join(handler.printed[-10:]))
