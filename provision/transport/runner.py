"""Runs the collection's playbooks through ansible-runner, and keeps none of its artefacts."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from typing import Literal

import ansible_runner

from provision.cluster.plugins.module_utils.core.change import Data
from provision.model.snapshot import Target
from provision.transport import connection, inventory_text
from provision.transport.inventory import Inventory

PACKAGE = Path(__file__).resolve().parents[1]
#: A fork mostly waits for its node, so memory is the limit: it and its ssh take up to 40 MB.
MOST_FORKS = max(5, min(50, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 // (40 << 20)))
#: Observing a node is short, so more at once only queue for this machine's cores, and crowd the mirrors that they test.
_MOST_OBSERVING_FORKS = min(MOST_FORKS, 8 * max(2, os.cpu_count() or 0))
_MODULES = ("provision.cluster.", "ansible.builtin.copy", "ansible.builtin.fetch", "ansible.builtin.reboot")
_SCRATCH = "provision-run-"
_SHARING = ("ControlMaster=auto", "ControlPersist=60s")
#: A jump host's sshd turns connections away while ten have not logged in.
_MOST_EARLY_LOGINS = 8
Status = Literal["start", "ok", "failed", "unreachable"]
_STATUSES: dict[str, Status] = {
    "runner_on_start": "start",
    "runner_on_ok": "ok",
    "runner_on_failed": "failed",
    "runner_on_unreachable": "unreachable",
}


@dataclass(frozen=True)
class Event:
    """The start or the result of one task on one host."""

    status: Status
    host: str
    role: str
    task: str
    #: The name of the module, when the task runs one.
    module: str
    #: Ansible's JSON of the task's result. Its keys depend on the module.
    result: Data
    time: float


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
                    shutil.rmtree(folder)


def _start_quietly(command: Sequence[str | Path]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)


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
    """Runs playbooks. It lives for one command, so that they share their SSH connections."""

    def __init__(self) -> None:
        # Not under TMPDIR or the user's folder: the path of an SSH control socket must be short.
        prefix = f"{_SCRATCH}{os.getpid()}-"
        self._scratch = tempfile.TemporaryDirectory(prefix=prefix, dir="/tmp", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        self._playing = self._interrupted = False
        self._opening: list[subprocess.Popen[bytes]] = []
        sharing = [f"-o{option}" for option in _SHARING]
        #: For a connection of our own that is shared with Ansible's.
        self.ssh_options = [*sharing, "-oConnectTimeout=10", "-S", f"{self._folder}/ssh-%C"]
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

    def connect(self, targets: list[Target]) -> None:
        """Log in while Ansible is still starting. What fails here fails again there, and is then reported."""
        remote = [target for target in targets if target.entry]
        for target in remote[: _MOST_EARLY_LOGINS - len(self._opening)]:
            self._opening.append(_start_quietly([*connection.ssh_command(target, self.ssh_options), "true"]))

    def close(self) -> None:
        """End the shared connections, and with them any worker of Ansible's that still waits on one."""
        for process in self._opening:
            process.terminate()
            process.wait()
        closing = [_start_quietly(["ssh", "-Oexit", "-S", socket, "node"]) for socket in self._folder.glob("ssh-*")]
        for process in closing:
            process.wait()
        self._scratch.cleanup()

    def environment(self) -> dict[str, str]:
        """Return the variables that Ansible runs with, beyond this process's own."""
        return {
            "ANSIBLE_CONFIG": str(PACKAGE / "transport/ansible.cfg"),
            "ANSIBLE_HOME": str(self._folder / "home"),
            "ANSIBLE_COLLECTIONS_PATH": str(self._folder),
            "ANSIBLE_SSH_ARGS": " ".join(f"-o {option}" for option in _SHARING),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self._folder),
            "ANSIBLE_SSH_CONTROL_PATH": "%(directory)s/ssh-%%C",
            # ansible-runner turns this off unless it is given.
            "ANSIBLE_HOST_KEY_CHECKING": "True",
            "LC_ALL": "C.UTF-8",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        }

    def play(
        self,
        playbook: str,
        hosts: Inventory,
        secrets: Mapping[str, Mapping[str, object]],
        listen: Callable[[Event], None],
        check: bool = False,
    ) -> None:
        """Run a playbook, and pass each task's start and result to `listen`.

        `secrets` are variables by host. They are in a private folder only until Ansible has read them.
        """
        host_count = sum(len(group["hosts"]) for group in hosts["all"]["children"].values())
        most_forks = _MOST_OBSERVING_FORKS if playbook == "observe" else MOST_FORKS
        with tempfile.TemporaryDirectory(dir=self._folder) as private:
            secrets_file = Path(private, "inventory/secrets.yml")
            secrets_file.parent.mkdir()
            secrets_file.with_name("hosts.yml").write_text(
                inventory_text.dump(hosts, with_aliases=True), encoding="utf-8"
            )
            secrets_file.touch(0o600)
            secrets_file.write_text(inventory_text.dump({"all": {"hosts": secrets}}), encoding="utf-8")
            handler = _EventHandler(listen, secrets_file)
            self._playing = True
            ended = ansible_runner.run(
                private_data_dir=private,
                playbook=f"provision.cluster.{playbook}",
                cmdline="--check" if check else None,
                forks=min(most_forks, host_count or 1),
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
