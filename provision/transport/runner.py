"""Runs the collection's playbooks through ansible-runner, and keeps none of its artefacts."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import ansible_runner

from provision.cluster.plugins.module_utils.core.change import Data
from provision.model.snapshot import Target
from provision.transport import inventory

PACKAGE = Path(__file__).resolve().parents[1]
#: A fork mostly waits for its node, so memory is the limit: it and its ssh take up to 40 MB.
MOST_FORKS = max(5, min(50, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 // (40 << 20)))
#: A look is short, so more at once only queue for this machine's cores, and crowd the mirrors that they test.
_MOST_LOOKS = min(MOST_FORKS, 8 * max(2, os.cpu_count() or 0))
_MODULES = ("provision.cluster.", "ansible.builtin.copy", "ansible.builtin.fetch", "ansible.builtin.reboot")
_SCRATCH, _SHARING = "provision-run-", ("ControlMaster=auto", "ControlPersist=60s")
_SECRETS = "inventory/secrets.yml"
_QUIET: Data = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
#: A jump host's sshd turns connections away while ten have not logged in.
_EARLY = 8
Status = Literal["start", "ok", "failed", "unreachable"]
_STATUSES: dict[str, Status] = {
    "runner_on_start": "start",
    "runner_on_ok": "ok",
    "runner_on_failed": "failed",
    "runner_on_unreachable": "unreachable",
}


@dataclass(frozen=True)
class Event:
    status: Status
    host: str
    role: str
    task: str
    #: The name of the module, when the task runs one.
    module: str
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
    for folder in Path("/tmp").glob(f"{_SCRATCH}*-*"):
        with contextlib.suppress(OSError, ValueError):
            if folder.lstat().st_uid == os.geteuid():
                try:
                    os.kill(int(folder.name.split("-")[2]), 0)
                except ProcessLookupError:
                    shutil.rmtree(folder)


class Runner:
    """Lives for one command, so that its playbooks share their SSH connections."""

    def __init__(self) -> None:
        # Not under TMPDIR or the user's folder: the path of an SSH control socket must be short.
        prefix = f"{_SCRATCH}{os.getpid()}-"
        self._scratch = tempfile.TemporaryDirectory(prefix=prefix, dir="/tmp", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        self._playing = self._interrupted = False
        self._opening: list[subprocess.Popen[str]] = []
        #: For a connection of our own that is shared with Ansible's.
        self.ssh_options = [*(f"-o{one}" for one in _SHARING), "-oConnectTimeout=10", "-S", f"{self._folder}/ssh-%C"]
        _clear_up_after_killed_runs()
        link_collection(self._folder)
        for name in [name for name in os.environ if name.startswith("ANSIBLE_")]:
            del os.environ[name]
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        """While Ansible runs, ansible-runner must end it first. Either way the private folder is then removed."""
        self._interrupted = True
        if not self._playing:
            raise KeyboardInterrupt

    def connect(self, targets: list[Target]) -> None:
        """Log in while Ansible is still starting. What fails here fails again there, and is then reported."""
        for target in [target for target in targets if target.entry][: _EARLY - len(self._opening)]:
            self._opening.append(subprocess.Popen([*inventory.ssh_command(target, self.ssh_options), "true"], **_QUIET))

    def close(self) -> None:
        """Ending the shared connections also ends any worker of Ansible's that still waits on one."""
        for process in self._opening:
            process.terminate()
            process.wait()
        sockets = self._folder.glob("ssh-*")
        for process in [subprocess.Popen(["ssh", "-Oexit", "-S", path, "node"], **_QUIET) for path in sockets]:
            process.wait()
        self._scratch.cleanup()

    def environment(self) -> dict[str, str]:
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
        self, playbook: str, hosts: Data, secrets: Data, listen: Callable[[Event], None], check: bool = False
    ) -> None:
        """`secrets` are variables by host. They are in a private folder only until Ansible has read them."""
        failures: list[bool] = []
        printed: list[str] = []
        count = sum(len(group["hosts"]) for group in hosts["all"]["children"].values())

        def handle(raw: Data) -> bool:
            data, status = raw.get("event_data", {}), _STATUSES.get(raw.get("event", ""))
            if raw.get("event") == "playbook_on_play_start":
                Path(private, _SECRETS).unlink(missing_ok=True)
            if status:
                action = data.get("task_action", "")
                module = action.rpartition(".")[2] if action.startswith(_MODULES) else ""
                role = (data.get("role") or "").rpartition(".")[2]
                listen(
                    Event(status, data["host"], role, data.get("task", ""), module, data.get("res") or {}, time.time())
                )
                failures.append(status in ("failed", "unreachable"))
            elif raw.get("event") in ("error", "verbose"):
                printed.append(raw.get("stdout", ""))
            return False

        with tempfile.TemporaryDirectory(dir=self._folder) as private:
            Path(private, "inventory").mkdir()
            Path(private, "inventory/hosts.yml").write_text(inventory.dump(hosts), encoding="utf-8")
            Path(private, _SECRETS).touch(0o600)
            Path(private, _SECRETS).write_text(inventory.dump({"all": {"hosts": secrets}}), encoding="utf-8")
            self._playing = True
            ended = ansible_runner.run(
                private_data_dir=private,
                playbook=f"provision.cluster.{playbook}",
                cmdline="--check" if check else None,
                forks=min(_MOST_LOOKS if playbook == "observe" else MOST_FORKS, count or 1),
                envvars=self.environment(),
                settings={"pexpect_timeout": 0.2, "suppress_output_file": True},
                event_handler=handle,
                cancel_callback=lambda: self._interrupted,
                suppress_env_files=True,
                quiet=True,
            )
        self._playing = False
        if self._interrupted:
            # The command may still have to clean up.
            self._interrupted = False
            raise KeyboardInterrupt
        if ended.rc and not any(failures):
            raise Aborted("\n".join(printed[-10:]))
